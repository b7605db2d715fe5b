"""What is particular to the real Claude Code."""

import json
import threading

import psutil
import pytest

from lab.machine import eventually, text_of


@pytest.fixture
def claude(real_host):
    agent = real_host("claude")
    agent.start()
    return agent


def first_report(agent, phone):
    agent.arm()
    agent.api.script.append("First report.")
    agent.type("begin")
    return phone.receive("First report.")


def test_the_plugin_validates(real_host, plugin):
    agent = real_host("claude", install=False)
    for target in (plugin, plugin / ".claude-plugin/plugin.json"):
        assert "Validation passed" in agent.cli("plugin", "validate", "--strict", target, check=True).stdout


def test_unarmed_nothing_happens(claude, machine):
    claude.api.script += [claude.shell("ls"), "All quiet."]
    claude.type("begin")
    claude.shows("All quiet.")
    claude.type("/clear")
    assert "email-me" not in claude.screen()
    assert [file.name for file in machine.state.iterdir()] == ["config.toml"]


def test_on_with_a_task_arms_and_starts_it(claude, phone):
    claude.type("/email-me:remote on fix the tests")
    phone.reply(phone.receive("ACK 1"), "and the docs")
    phone.receive("ACK 2")
    assert claude.heard("fix the tests") and claude.heard("and the docs")


@pytest.mark.slow
def test_live_takes_thirty_text_only_rounds_and_leaves_a_draft_alone(claude, phone):
    report = first_report(claude, phone)
    claude.draft("half a thought")
    for n in range(30):
        phone.reply(report, f"round {n}.")
        phone.receive(f"ACK {n + 2}")
    assert [len(claude.heard(f"round {n}.")) for n in range(30)] == [1] * 30
    assert "half a thought" in claude.cursor_line()


def test_live_a_reply_sent_mid_turn_enters_the_running_turn(claude, machine, phone):
    report = first_report(claude, phone)
    go = threading.Event()
    claude.api.script += [claude.shell("ls") | {"until": go}, "Both done."]
    claude.type("a long job")
    eventually(lambda: claude.heard("a long job"))
    phone.reply(report, "also this")
    eventually(lambda: "by live" in machine.log())
    claude.shows("also this")
    go.set()
    phone.receive("Both done.")
    assert len(claude.api.requests) == 3 and len(claude.heard("also this")) == 1
    assert machine.query("SELECT state FROM inbox") == [("done",)]


def test_live_a_finished_background_task_wakes_the_agent(real_host, phone):
    claude = real_host("claude")
    claude.start("--allowedTools", "Bash")
    claude.arm()
    job = {"command": "until [ -e go ]; do sleep 0.1; done", "run_in_background": True}
    claude.api.script += [{"tool": "Bash", "input": job}, "Started it.", "It finished."]
    claude.type("train")
    assert "until [ -e go ]" in text_of(phone.receive("Started it."))
    (claude.repo / "go").touch()
    phone.receive("It finished.")


def test_live_clear_keeps_the_session_armed(claude, machine, phone):
    report = first_report(claude, phone)
    before = machine.status()["sessions"][0]["id"]
    claude.type("/clear")
    eventually(lambda: machine.status()["sessions"][0]["id"] != before)
    phone.reply(report, "start over")
    assert phone.receive("ACK 2")["Subject"] == report["Subject"]


@pytest.mark.parametrize("delivery", ["auto", "block"])
def test_after_esc_a_reply_goes_back_with_the_reason(claude, machine, phone, delivery):
    machine.configure(remote={"delivery": delivery})
    report = first_report(claude, phone)
    claude.api.script += [claude.shell("ls"), {"text": "never", "until": threading.Event()}]
    claude.type("a long job")
    eventually(lambda: len(claude.api.requests) == 3)
    claude.keys("Escape")
    claude.shows("Interrupted")
    phone.reply(report, "carry on")
    assert "carry on" in text_of(phone.receive("Not run"))
    assert not claude.heard("carry on")


def test_live_starts_for_a_session_armed_from_the_shell_mid_turn(claude, machine, phone):
    go = threading.Event()
    claude.api.script.append({"text": "Done at last.", "until": go})
    claude.type("a long job")
    machine.run("remote", "on", "--all")
    go.set()
    phone.receive("Done at last.")
    assert machine.status()["sessions"][0]["way"] == "live"


@pytest.mark.slow
def test_block_stops_at_the_hosts_limit_of_rounds(claude, machine, phone):
    machine.configure(remote={"delivery": "block"})
    report = first_report(claude, phone)
    for n in range(8):
        phone.reply(report, f"round {n}.")
        last = phone.receive(f"ACK {n + 2}")
    assert "Retry button" in text_of(last)
    phone.reply(last, "the ninth")
    phone.receive("would discard this one")
    claude.type("at the keyboard")
    phone.receive("ACK 10")
    assert not claude.heard("the ninth")


def test_block_gives_way_to_typing_before_and_during_the_wait(claude, machine, phone):
    machine.configure(remote={"delivery": "block"})
    claude.arm()
    go = threading.Event()
    claude.api.script += [{"text": "First.", "until": go}, "Second.", "Third."]
    claude.type("begin")
    eventually(lambda: claude.api.requests)
    claude.type("typed ahead")
    eventually(lambda: machine.query("SELECT * FROM sessions WHERE typed_ahead"))
    go.set()
    phone.receive("Second.")
    claude.shows("type or press Esc")
    claude.type("during the wait")
    phone.reply(phone.receive("Third."), "and by mail")
    eventually(lambda: claude.heard("and by mail"))


def test_live_outlasts_a_killed_follower(claude, machine, phone):
    report = first_report(claude, phone)
    agent = psutil.Process(machine.query("SELECT json_extract(route, '$.process.pid') FROM sessions")[0][0])

    def followers():
        return [child for child in agent.children() if "hook" in child.cmdline()]

    (first,) = eventually(lambda: len(followers()) == 1 and followers())
    first.kill()
    first.wait(10)
    eventually(lambda: machine.status()["sessions"][0]["way"] == "live")
    phone.reply(report, "still there")
    eventually(lambda: claude.heard("still there"))


def test_headless_goes_by_block(real_host, machine, phone):
    claude, host_id = real_host("claude"), "0e6f4f5a-3f0c-4b53-9d57-0c1f1d1e2a11"
    machine.run("remote", "on", "--session", host_id)
    run = claude.spawn("-p", "--session-id", host_id, "begin")
    phone.reply(phone.receive("ACK 1"), "go on")
    phone.reply(phone.receive("ACK 2"), "stop")
    assert run.wait(30) == 0 and claude.heard("go on")


def test_an_api_error_and_the_sessions_end_are_mailed(real_host, phone):
    claude = real_host("claude", env={"CLAUDE_CODE_MAX_RETRIES": "1"})
    claude.start()
    claude.arm()
    claude.api.script.append({"status": 429, "type": "rate_limit_error", "sticky": True})
    claude.type("begin")
    failure = phone.receive("429", 60)
    claude.api.script.clear()
    phone.reply(failure, "try again")
    phone.receive("ACK")
    claude.type("/exit")
    assert "claude --resume" in text_of(phone.receive("The session has ended"))


def test_a_yes_at_the_keyboard_closes_the_request_while_the_tool_still_runs(claude, phone):
    claude.arm()
    claude.api.script.append(claude.shell("touch begun; until [ -e go ]; do sleep 0.1; done"))
    claude.type("begin")
    request = phone.receive("touch begun")
    claude.shows(claude.dialog_sign)
    # The dialog ignores keys in its first moments.
    eventually(lambda: claude.keys("Enter") or (claude.repo / "begun").exists())
    phone.reply(request, "no")
    phone.receive("settled at the keyboard")


def test_a_mailed_yes_works_beside_a_draft_and_a_busy_sub_agent(claude, phone):
    claude.arm()
    go, never = threading.Event(), threading.Event()
    helper = {"description": "Look around", "prompt": "SUB-AGENT TASK", "run_in_background": True}
    claude.api.script += [{"tool": "Agent", "input": helper}, claude.shell("touch approved") | {"until": go}]
    claude.api.aside = ("SUB-AGENT TASK", {"text": "never", "until": never})
    claude.type("begin")
    eventually(lambda: len(claude.api.requests) == 3)
    claude.draft("half a thought")
    go.set()
    phone.reply(phone.receive("touch approved"), "yes")
    eventually((claude.repo / "approved").exists)


def test_without_approvals_a_dialog_is_one_alert(claude, machine, phone):
    machine.configure(remote={"approvals": False})
    claude.arm()
    claude.api.script.append(claude.shell("touch x"))
    claude.type("begin")
    phone.receive("permission to use Bash")
    claude.shows(claude.dialog_sign)


def test_a_question_is_answered_by_number(claude, phone):
    claude.arm()
    options = [{"label": colour, "description": f"Paint it {colour}"} for colour in ("Red", "Blue")]
    question = {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": options}
    claude.api.script.append({"tool": "AskUserQuestion", "input": {"questions": [question]}})
    claude.type("begin")
    phone.reply(phone.receive("Which colour?"), "2")
    phone.receive("ACK 2")
    assert "Blue" in claude.api.new_input()


def test_a_plan_is_sent_back_and_then_approved(real_host, phone):
    claude = real_host("claude")
    claude.start("--permission-mode", "plan")
    claude.arm()
    claude.api.script.append("Thinking.")
    claude.type("plan it")
    report = phone.receive("Thinking.")
    write = {"file_path": claude.plan_file(), "content": "# The plan\n\n1. Add the column"}
    leave = {"tool": "ExitPlanMode", "input": {}}
    claude.api.script += [{"tool": "Write", "input": write}, leave, leave, "Approved, then."]
    phone.reply(report, "show me")
    phone.reply(phone.receive("Add the column"), "add an index too")
    phone.reply(phone.receive("Add the column"), "yes")
    phone.receive("Approved, then.")
    assert claude.heard("add an index too") and claude.heard("approved your plan")


def test_the_skill_sends_unattended_under_the_sandbox_with_the_allow_rule(real_host, machine, phone):
    claude = real_host("claude")
    claude.env["PATH"] += f":{machine.launcher.parent}"
    rule = {
        "permissions": {"allow": ["Bash(email-me notify *)"]},
        "sandbox": {"enabled": True, "failIfUnavailable": True, "excludedCommands": ["email-me notify *"]},
    }
    claude.start("--settings", json.dumps(rule))
    skill = {"tool": "Skill", "input": {"skill": "email-me:notify"}}
    (claude.repo / "below").mkdir()
    claude.api.script += [
        skill,
        claude.shell("cd below"),
        claude.shell("email-me notify --wait 'Delete $HOME; ok?'"),
    ]
    claude.type("begin")
    phone.reply(phone.receive("Delete $HOME; ok?"), "keep it")
    eventually(lambda: claude.heard("keep it"))
    assert machine.query("SELECT folder FROM sessions") == [(str(claude.repo),)]


def test_typed_notify_needs_no_model(claude, phone):
    claude.type("""/email-me:notify it's "$HOME"; ok""")
    phone.receive("""it's "$HOME"; ok""")
    claude.shows("Sent.")
    assert not claude.api.requests


@pytest.mark.slow
def test_a_looping_watch_answers_mail_and_its_empty_ticks_leave_no_trace(claude, machine, phone):
    loop = {"cron": "* * * * *", "prompt": "/email-me:watch", "recurring": True}
    claude.type("/email-me:watch")
    claude.shows("email-me is watching")
    claude.api.script += [{"tool": "CronCreate", "input": loop}, "Scheduled.", "Loss is 0.4."]
    claude.type("/loop 60s /email-me:watch")
    claude.shows("Running scheduled task", 130)
    eventually(lambda: claude.screen().count("email-me is watching") == 2)
    assert "email-me" not in claude.cursor_line() and not phone.texts()
    phone.write("training", "how is it going?")
    phone.receive("Loss is 0.4.")
    assert len(claude.api.requests) == 3 and "no mail" not in claude.api.new_input()
