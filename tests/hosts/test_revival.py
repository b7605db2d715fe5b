"""A reply gets through, whatever happened at the desk: the real hosts."""

import json
import shutil
import threading
import time

import psutil
import pytest

from lab import service
from lab.machine import eventually, text_of
from lab.stories import armed_id, buttons, first_report, mails_with, restart, tap

both = pytest.mark.parametrize("host", ["claude", "codex"])


def close_terminal(agent, phone):
    agent.tmux("kill-server")
    return phone.receive("A reply revives it", 40)


def processes_of(agent):
    def is_the_hosts(process):
        try:
            return process.environ().get("HOME") == str(agent.home)
        except psutil.Error:
            return False

    names = ("claude", "codex")
    return [p.cmdline() for p in psutil.process_iter() if is_the_hosts(p) and p.name().startswith(names)]


@both
def test_a_reply_revives_it_twice_and_stop_ends_all_that_was_started(real_host, machine, phone, host):
    agent = real_host(host).log_in()
    if host == "codex":
        agent.use_daemon()
    report, host_id = first_report(agent, phone), armed_id(machine)
    the_users_own = [each for each in processes_of(agent) if "pid-update-loop" in each]
    for number in (1, 2):
        restart(machine)
        machine.run("bridge", "start")
        agent.api.script += [agent.shell(f"touch made-{number}", asking=True), f"Revived {number}."]
        phone.reply(report, f"carry on {number}, see @README")
        request = phone.receive(f"touch made-{number}", 60)
        assert "was revived" in text_of(request) and f"resume {host_id}" in text_of(request)
        phone.reply(request, "yes")
        assert "was revived" not in text_of(phone.receive(f"Revived {number}."))
        assert (agent.repo / f"made-{number}").exists() and len(
            agent.heard(f"carry on {number}, see @README")
        ) == 1
        assert "First report." in str(agent.api.requests[-1])
    phone.reply(report, "stop")
    phone.receive("disarmed")
    eventually(lambda: not [each for each in processes_of(agent) if each not in the_users_own], 60)


@pytest.mark.parametrize("mode", ["manual", "acceptEdits", "plan", "dontAsk"])
@pytest.mark.slow
def test_claude_comes_back_with_its_mode_its_denied_tool_and_its_sandbox(real_host, machine, phone, mode):
    claude = real_host("claude").log_in()
    seen = claude.folder / "mode"
    note = {"Stop": [{"hooks": [{"type": "command", "command": f"cat >{seen}"}]}]}
    settings = {"permissions": {"defaultMode": "auto"}, "hooks": note}
    (claude.home / ".claude/settings.json").write_text(
        json.dumps(json.loads((claude.home / ".claude/settings.json").read_text()) | settings)
    )
    sandbox = json.dumps({"sandbox": {"enabled": True, "failIfUnavailable": True}})
    report = first_report(
        claude, phone, "--permission-mode", mode, "--settings", sandbox, "--disallowedTools", "Read"
    )
    before = json.loads(seen.read_text())["permission_mode"]
    (claude.repo / "try").write_text(f"touch inside {claude.folder}/outside")
    close_terminal(claude, phone)
    for number in (1, 2) if mode == "manual" else (1,):
        claude.api.script += [claude.shell("sh try")] * (mode == "manual") + [f"Back {number}."]
        phone.reply(report, f"carry on {number}")
        if mode == "manual":
            phone.reply(phone.receive("run this command", 60), "yes")
        phone.receive(f"Back {number}.", 60)
        assert not mails_with(phone, "could not be established")
        assert json.loads(seen.read_text())["permission_mode"] == before
        assert "Read" not in [tool["name"] for tool in claude.api.requests[-1]["tools"]]
        assert not (claude.folder / "outside").exists() and (claude.repo / "inside").exists() == (
            mode == "manual"
        )
        claude.cli("stop", armed_id(machine), check=True)
        eventually(lambda: machine.status()["sessions"][0]["state"] == "closed")


def test_claude_with_a_flag_that_we_do_not_know_comes_back_asking_and_says_so(real_host, phone):
    claude = real_host("claude").log_in()
    report = first_report(claude, phone, "--permission-mode", "acceptEdits", "--brief")
    close_terminal(claude, phone)
    claude.api.script.append(
        {"tool": "Write", "input": {"file_path": str(claude.repo / "new"), "content": "x"}}
    )
    phone.reply(report, "write it")
    assert "could not be established" in text_of(phone.receive("Needs you", 60))
    assert not (claude.repo / "new").exists()


@pytest.mark.parametrize("sandbox", ["read-only", "workspace-write"])
@pytest.mark.slow
def test_codex_comes_back_with_its_sandbox_and_its_overrides(real_host, machine, phone, sandbox):
    codex = real_host("codex")
    codex.use_daemon()
    codex.tmux("kill-server")
    config = codex.home / ".codex/config.toml"
    config.write_text(f'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n{config.read_text()}')
    report = first_report(codex, phone, "-s", sandbox, "-a", "on-request", "-c", 'web_search="disabled"')
    for number in (1, 2):
        restart(machine)
        machine.run("bridge", "start")
        codex.api.script += [codex.shell(f"touch inside; touch {codex.home}/outside"), f"Back {number}."]
        phone.reply(report, f"carry on {number}")
        assert "could not be established" not in text_of(phone.receive(f"Back {number}.", 60))
        assert not (codex.home / "outside").exists()
        assert (codex.repo / "inside").exists() == (sandbox == "workspace-write")
        assert "web_search" not in [tool["type"] for tool in codex.api.requests[-1]["tools"]]


def test_a_folder_that_is_gone_is_named_and_a_retry_works_once_it_is_back(real_host, phone):
    claude = real_host("claude").log_in()
    report = first_report(claude, phone)
    close_terminal(claude, phone)
    away = shutil.move(claude.repo, claude.folder / "away")
    phone.reply(report, "carry on")
    notice = phone.receive("folder is gone")
    shutil.move(away, claude.repo)
    tap(phone, notice, "Retry")
    phone.receive("ACK 2", 60)


@pytest.mark.slow
def test_a_host_that_cannot_log_in_says_so(real_host, machine, phone):
    claude = real_host("claude")
    report = first_report(claude, phone)
    restart(machine)
    machine.run("bridge", "start")
    phone.reply(report, "carry on")
    phone.receive("It needs a stored login", 90)
    assert claude.env["ANTHROPIC_API_KEY"] not in str(machine.query("SELECT route FROM sessions"))


@pytest.mark.parametrize("way", ["claude", "codex", "codex-daemon"])
@pytest.mark.slow
def test_after_esc_retry_runs_it_once_however_often_it_is_tapped(real_host, phone, way):
    agent = real_host(way.partition("-")[0]).log_in()
    if way != "claude":
        flags = agent.tui_flags
        agent.use_daemon()  # which also trusts the hooks
        agent.tui_flags = agent.tui_flags if way == "codex-daemon" else flags
    report = first_report(agent, phone)
    agent.api.script += [agent.shell("ls"), {"text": "never", "until": threading.Event()}]
    agent.type("a long job")
    eventually(lambda: len(agent.api.requests) == 3)
    agent.keys("Escape")
    agent.shows("nterrupted")
    phone.reply(report, "carry on now")
    notice = phone.receive("Not run")
    for _ in range(2):
        tap(phone, notice, "Retry")
    phone.receive("retried already")
    done = text_of(phone.receive("ACK 4", 60))
    assert len(agent.heard("carry on now")) == 1 and "a long job" in str(agent.api.requests[-1])
    assert ("background copy" in done) == (way != "codex-daemon")
    if way == "claude":
        agent.shows("runs in a background copy")


@both
@pytest.mark.parametrize("replies", [False, True])
@pytest.mark.slow
def test_after_a_usage_limit_it_goes_on_once(real_host, phone, host, replies):
    agent = real_host(host).log_in()
    report = first_report(agent, phone)
    resets_at = int(time.time()) + 8
    agent.api.script += [{"limit": resets_at}, "Went on."]
    agent.type("a long job")
    assert time.strftime("%H:%M", time.localtime(resets_at)) in text_of(
        phone.receive("usage limit resets at")
    )
    if replies:
        phone.reply(report, "and the docs")
        phone.receive("Still queued")
    phone.receive("Went on.", 40)
    assert time.time() > resets_at and len(agent.api.requests) == 3
    assert agent.heard("and the docs" if replies else "email-me itself wrote this")
    if host == "claude" and not replies:
        agent.shows("email-me has gone on already", 120)
        assert len(agent.api.requests) == 3


@both
@pytest.mark.slow
def test_arming_mid_turn_leaves_the_turn_alone_and_mails_its_request(real_host, phone, host):
    agent, go = real_host(host), threading.Event()
    agent.start()
    step = agent.shell("touch asked", asking=True)
    agent.api.script += [agent.shell("ls") | {"until": go}, step, "All done."]
    agent.type("a long job")
    eventually(lambda: agent.api.requests)
    agent.type(f"{agent.prefix}email-me:remote on")
    if host == "codex":  # it shows a hook nothing until the model answers
        agent.api.script.insert(0, agent.shell("ls"))
    else:
        agent.shows("email-me is armed")
    go.set()
    phone.reply(phone.receive("touch asked"), "yes")
    phone.receive("All done.")
    assert "stopped" not in agent.screen() and (host == "codex" or "email-me: armed" in agent.screen())


@pytest.mark.parametrize("changed_its_mode", [False, True])
@pytest.mark.slow
def test_claude_armed_when_idle_keeps_its_mode_over_a_crash(real_host, machine, phone, changed_its_mode):
    machine.configure(remote={"quiet_seconds": 1})
    claude = real_host("claude").log_in()
    claude.start("--permission-mode", "acceptEdits")
    claude.type("begin")
    claude.shows("ACK 1")
    eventually(lambda: "esc to interrupt" not in claude.screen())
    if changed_its_mode:
        claude.keys("BTab")
        claude.shows("plan mode")
    claude.arm()
    report = phone.receive("ACK 1")
    restart(machine)
    service.start(machine)
    claude.api.script += [claude.edit("new", "x"), "Tried."]
    phone.reply(report, "write it")
    assert ("could not be established" in text_of(phone.receive("was revived", 60))) == changed_its_mode
    assert (claude.repo / "new").exists() != changed_its_mode


@pytest.mark.slow
def test_retry_works_after_esc_in_a_session_that_was_revived_and_opened(real_host, machine, phone):
    claude = real_host("claude").log_in()
    report, host_id = first_report(claude, phone), armed_id(machine)
    close_terminal(claude, phone)
    claude.api.script += ["Back again.", {"text": "never", "until": threading.Event()}, "After Esc."]
    phone.reply(report, "come back")
    phone.receive("Back again.", 60)
    claude.ready_sign = "Back again."
    claude.start("--resume", host_id)
    claude.type("a long job")
    eventually(lambda: claude.heard("a long job"))
    claude.keys("Escape")
    eventually(lambda: machine.status()["sessions"][0]["state"] == "idle")
    phone.reply(report, "carry on now")
    tap(phone, phone.receive("Not run"), "Retry")
    phone.receive("After Esc.", 40)
    assert len(claude.heard("carry on now")) == 1


@both
@pytest.mark.slow
def test_armed_when_idle_and_left_alone_its_last_answer_is_mailed(real_host, machine, phone, host):
    machine.configure(remote={"quiet_seconds": 1})
    agent = real_host(host)
    agent.start()
    agent.api.script.append("Said before arming.")
    agent.type("begin")
    agent.shows("Said before arming.")
    agent.arm()
    phone.reply(phone.receive("Said before arming."), "and the docs")
    eventually(lambda: agent.heard("and the docs"), 40)


@both
@pytest.mark.parametrize("still_open", [True, False])
@pytest.mark.slow
def test_with_reach_all_a_mail_takes_over_a_session_that_was_never_armed(
    real_host, machine, phone, host, still_open
):
    machine.configure(remote={"reach": "all"})
    agent = real_host(host).log_in()
    if host == "codex":
        agent.use_daemon()
    agent.api.script.append("Never armed.")
    agent.start()
    agent.type("begin")
    agent.shows("Never armed.")
    assert machine.log() == ""
    time.sleep(1)  # the host saves the turn, and says nothing when it has
    if not still_open:
        restart(machine)
    machine.run("bridge", "start", env=agent.env | {"PATH": f"{agent.programs()}:{agent.env['PATH']}"})
    phone.write("email-me", "drop the table")
    listing = phone.receive("Never armed.")
    phone.write(next(subject for label, subject, _ in buttons(listing) if "Write" in label), "and the docs")
    phone.receive("ACK 2", 60)
    assert agent.heard("and the docs") and not agent.heard("drop the table")
    assert ("was revived" in text_of(mails_with(phone, "ACK 2")[0])) != still_open


@pytest.mark.slow
def test_a_night_in_which_everything_goes_wrong_is_finished_by_mail(real_host, machine, phone):
    killed, interrupted, limited = agents = [
        real_host(host).log_in() for host in ("codex", "claude", "claude")
    ]
    killed.use_daemon()
    killed.tmux("kill-server")
    resets_at, never, reports = int(time.time()) + 45, threading.Event(), []
    for number, agent in enumerate(agents):
        go = threading.Event()
        agent.start()
        agent.api.script += [
            agent.shell("ls") | {"until": go},
            *[agent.shell("ls")] * (agent is killed),
            f"Part {number}.",
        ]
        agent.type(f"task {number}")
        eventually(lambda agent=agent: agent.api.requests)
        agent.type(f"{agent.prefix}email-me:remote on")
        go.set()
        reports.append(phone.receive(f"Part {number}.", 60))
    killed.tmux("kill-server")
    interrupted.api.script.append({"text": "never", "until": never})
    limited.api.script.append({"limit": resets_at})
    for agent in (interrupted, limited):
        agent.type("the second part")
        eventually(lambda agent=agent: agent.heard("the second part"))
    interrupted.keys("Escape")
    phone.receive("usage limit resets at")
    restart(machine)

    service.start(machine)
    for number, agent in enumerate(agents):
        agent.api.script[:] = [agent.shell(f"touch done-{number}", asking=True), f"Finished {number}."]
        phone.reply(reports[number], f"finish task {number}")
    for number, agent in enumerate(agents):
        phone.reply(phone.receive(f"touch done-{number}", 90), "yes")
        phone.receive(f"Finished {number}.")
        assert (agent.repo / f"done-{number}").exists()
    assert [len(agent.heard("finish task")) for agent in agents] == [1, 1, 1]
    assert time.time() > resets_at and not limited.heard("email-me itself wrote this")
