"""Tasks and follow-ups by mail, and every way for a listener to end."""

import json
import re
import signal
import subprocess
from urllib.parse import unquote

import pytest

from email_me.listener import choice
from lab.machine import eventually, text_of
from listener.listening import says, worktree_of


def test_each_task_has_its_own_session_worktree_and_branch_from_the_current_head(make, machine, phone):
    listening = make("claude", install=True)
    machine.run("remote", "on", "--all")
    listening.start()
    assert says(listening.launcher, "Its commands have no network")
    first = listening.turn("write a note", listening.agent.shell("echo one > note"), "Wrote it.")
    assert says(first, "Wrote it.") and says(first, "the agent finished") and says(first, "note")
    listening.commit({"since.txt": ""})
    phone.write(unquote(re.search(r"New task: <mailto:[^?]+\?subject=([^>]+)", text_of(first))[1]), "another")
    second = listening.report()
    assert "write a note" not in str(listening.api.requests[-1]["messages"])
    files = [sorted(file.name for file in worktree_of(each).glob("[a-z]*")) for each in (first, second)]
    assert files == [["note"], ["since.txt"]] and listening.git("branch").count("email-me/") == 2
    assert first["Subject"].startswith("write a note · repo · email-me/")

    phone.reply(first, "/diff")
    phone.receive("+one")
    phone.reply(listening.launcher, "/status")
    assert text_of(phone.receive("Wrote it.")).count("email-me/") >= 2
    assert sum("Took" in text for text in phone.texts()) == 2, "our own hooks reported nothing"


@pytest.mark.slow
def test_follow_ups_queue_in_order_and_slash_stop_cancels_the_turn_but_not_the_session(
    either, machine, phone
):
    report = either.start().turn("begin here")
    worktree = either.hold("take long", after=report)
    assert "sleep 299" in either.running()
    for text in ("never this", "/stop"):
        phone.reply(report, text)
    assert says(phone.receive("being cancelled"), "never this")
    assert says(either.report(), "cancelled at your request") and not either.running()

    either.hold("take long again", after=report)
    for text in ("then one", "then two"):
        phone.reply(report, text)
    eventually(lambda: machine.query("SELECT * FROM inbox WHERE text = 'then two'"))
    (worktree / "go").touch()
    assert [says(either.report(), text) for text in ("take long again", "then one", "then two")] == [True] * 3
    assert [len(either.agent.heard(text)) for text in ("never this", "then one", "then two")] == [0, 1, 1]
    assert "begin here" in str(either.api.requests[-1]) and not either.running()


@pytest.mark.slow
def test_a_model_and_an_effort_hold_for_one_turn(either):
    model = {"claude": "claude-sonnet-4-6", "codex": "gpt-5.5"}[either.host]
    report = either.start().turn(f"${model} +low fix it")
    either.turn("$HOME is wrong", after=report)
    chosen, usual = either.api.requests
    efforts = [(each.get("output_config") or each.get("reasoning")).get("effort") for each in (chosen, usual)]
    assert chosen["model"] == model != usual["model"] and efforts[0] == "low" != efforts[1]
    assert "+low" not in either.sent() and either.agent.heard("$HOME is wrong")


def test_a_turn_can_go_to_the_other_host_in_the_same_worktree(make, machine):
    listening = make("claude", "codex").start()
    codex = machine.agents[1]
    report = listening.turn("write a note", listening.agent.shell("echo note-words > note"))
    codex.api.script.append(codex.shell("cat note"))
    listening.turn("$codex:mock-model review it", after=report)
    assert codex.heard("review it") and codex.heard("write a note") and codex.heard("note-words")
    listening.turn("back to you", after=report)
    assert listening.agent.heard("back to you") and not codex.heard("back to you")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$opus fix it", ("claude", "opus", "", "fix it")),
        ("+High $Opus\nfix it\n  so", ("claude", "opus", "high", "fix it\n  so")),
        ("＄sonnet ＋low 修复", ("claude", "sonnet", "low", "修复")),
        ("$gpt-5.5 fix it", ("codex", "gpt-5.5", "", "fix it")),
        ("$codex:org/any-name fix it", ("codex", "org/any-name", "", "fix it")),
        ("+high $PATH is wrong", ("claude", "", "high", "$PATH is wrong")),
        *(
            (text, ("claude", "", "", text))
            for text in (
                "+1 to that",
                "$5 is too much",
                "$env:PATH is",
                "$codex:--flag x",
                "use $opus",
                "$opus",
            )
        ),
    ],
)
def test_only_a_model_or_an_effort_is_taken_off_the_front_of_a_task(text, expected, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert choice.read(text, "claude") == expected


@pytest.mark.slow
def test_a_turn_that_fails_or_cannot_start_says_why_and_the_session_goes_on(either):
    other = {"claude": "codex", "codex": "claude"}[either.host]
    either.agent.env["PATH"] = f"{either.agent.folder}/bin:/usr/bin:/bin"
    report = either.start().turn("begin", {"status": 400, "sticky": True})
    either.api.script.clear()
    assert says(report, "The turn failed") and says(report, "mock failure")
    assert says(either.turn(f"${other}:any go", after=report), f"there is no `{other}` on PATH")
    assert says(either.turn("try again", "Better.", after=report), "Better.")


def test_a_failed_set_up_command_keeps_the_task_from_running(claude):
    report = claude.start("--trust", setup_command="echo no such package; false").turn("begin")
    assert says(report, "`setup_command` failed. no such package") and not claude.api.requests


def test_the_users_own_login_and_provider_settings_are_used(either):
    home, env = either.agent.home, either.agent.env
    if either.host == "claude":
        own = {"env": {"ANTHROPIC_BASE_URL": env.pop("ANTHROPIC_BASE_URL")}, "model": "claude-sonnet-4-6"}
        own["apiKeyHelper"] = f"echo {env.pop('ANTHROPIC_API_KEY')}"
        (home / ".claude/settings.json").write_text(json.dumps(own))
    else:
        file = home / ".codex/config.toml"
        file.write_text(file.read_text().replace("wire_api", "requires_openai_auth = true\nwire_api"))
        (home / ".codex/auth.json").write_text('{"OPENAI_API_KEY": "made-up-login"}')
    headers = []

    class Noting(either.api.handler):
        def do_POST(self):
            headers.append(str(self.headers))
            super().do_POST()

    either.api.RequestHandlerClass = Noting
    assert says(either.start().turn("hello", "Logged in."), "Logged in.") and "made-up" in headers[-1]
    assert either.api.requests[0]["model"] in ("claude-sonnet-4-6", "mock-model")


@pytest.mark.slow
def test_a_long_turn_says_once_that_it_has_begun_and_a_short_one_does_not(claude, phone):
    report = claude.start().turn("a short one")
    worktree = claude.hold("a long one", after=report)
    assert says(phone.receive("Begun, and still working", 40), "a long one")
    (worktree / "go").touch()
    claude.report()
    assert sum("Begun, and" in text for text in phone.texts()) == 1


def _kill_both(listening):
    listening.process.send_signal(signal.SIGSTOP)  # or it would start another bridge
    listening.machine.kill_bridge()
    listening.process.kill()


ENDINGS = {
    "ctrl-c": (lambda listening: listening.process.send_signal(signal.SIGINT), "stopped at the terminal"),
    "killed": (lambda listening: listening.process.kill(), "process has died"),
    "killed with the bridge": (_kill_both, "process has died"),
    "bridge stop": (lambda listening: listening.run("bridge", "stop"), "stopped at the terminal"),
    "by mail": (lambda listening: listening.phone.reply(listening.launcher, "stop"), "Stopped: the listener"),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.slow
def test_however_it_ends_nothing_runs_on_and_every_mail_is_accounted_for(make, machine, phone, ending):
    listening = make("codex" if ending in ("killed", "by mail") else "claude").start()
    report = listening.turn("begin")
    worktree = listening.hold("cut short", after=report)
    phone.reply(report, "never run")
    eventually(lambda: machine.query("SELECT * FROM inbox WHERE text = 'never run'"))
    assert "sleep 299" in listening.running()
    end, news = ENDINGS[ending]
    end(listening)
    assert not says(phone.receive(news), "New task: <mailto")
    assert says(listening.report(), "because the listener ended")
    assert says(phone.receive("that listener has ended"), "never run")
    assert listening.process.wait(20) == (-signal.SIGKILL if "killed" in ending else 0)
    eventually(lambda: not listening.running())
    assert not machine.query("SELECT * FROM threads WHERE closed = ''") and any(worktree.glob("held*"))
    paused = machine.query("SELECT * FROM threads WHERE closed = 'closure.task_paused'")
    assert len(paused) == (ending != "by mail")
    assert sum("Took" in text for text in phone.texts()) == 2
    assert bool(machine.bridge_pid()) == (ending != "bridge stop")


def test_the_time_to_live_ends_it_and_a_later_task_is_refused(claude, phone):
    claude.start("--ttl", "1s")
    phone.receive("time is up")
    assert claude.process.wait(20) == 0
    phone.reply(claude.launcher, "too late")
    phone.receive("that listener has ended")


def test_an_unproved_task_runs_only_once_it_is_confirmed(claude, machine, phone):
    machine.configure({"proof": "confirm", "authserv_id": None})
    phone.reply(claude.start().launcher, "is it me")
    request = phone.receive("is it me")
    assert not claude.api.requests and claude.git("worktree", "list").count("\n") == 0
    claude.turn("yes", after=request)
    assert claude.agent.heard("is it me")


def test_what_cannot_work_is_refused_in_one_line_before_any_mail(either, folder, phone):
    def refusal(*options, **more):
        done = either.run("listen", "--host", either.host, *options, **more)
        assert done.returncode == 1 and done.stderr.strip().count("\n") == 0, done
        return done.stderr

    (folder / "plain").mkdir()
    subprocess.run(["git", "init", "-q", folder / "empty"], check=True)
    assert "not in a git repository" in refusal("--yes", cwd=folder / "plain")
    assert "has no commits" in refusal("--yes", cwd=folder / "empty")
    assert "is not installed" in refusal("--yes", env={"PATH": "/usr/bin:/bin"})
    assert "like 90m" in refusal("--yes", "--ttl", "soon")
    assert "Add --yes" in refusal()
    # Codex brings a bwrap of its own, so there it is the whole that is made to fail.
    broken = either.agent.folder / "bin" / ("bwrap" if either.host == "claude" else "codex")
    broken.unlink(missing_ok=True)
    broken.write_text("#!/bin/sh\necho 'bwrap: no permission to create a namespace' >&2; exit 1")
    broken.chmod(0o755)
    assert "sandbox is unavailable" in refusal("--yes")
    assert not phone.texts()
