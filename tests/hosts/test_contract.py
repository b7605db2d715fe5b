"""Requests, `always`, `auto` and replies mid-turn: one contract, over both hosts as users run them."""

import json
import threading

import pytest

from lab.machine import eventually, text_of
from lab.stories import as_users_run_it, buttons, first_report, mails_with, tap

PLAN = "<proposed_plan>\n# Lock carts\n\n1. Add the column\n</proposed_plan>"
ASKS_TO_EDIT = {"claude": [], "codex": ["-s", "read-only", "-a", "on-request"]}


def settings_files(agent):
    patterns = ("settings*.json", "config.toml", "*.rules")
    files = [
        file for root in (agent.home, agent.repo) for each in patterns for file in root.glob(f".c*/**/{each}")
    ]
    return {file: file.read_text() for file in files if "plugins" not in file.parts}


def test_a_request_shows_at_the_desk_and_by_mail_and_the_first_answer_wins(agent, phone):
    first_report(agent, phone)
    steps = [agent.shell(f"touch {name}", asking=True) for name in ("by-mail", "refused", "by-key")]
    agent.api.script += [steps[0] | {"say": "The build needs a marker."}, *steps[1:], "Finished."]
    agent.type("make the markers")
    request = phone.receive("touch by-mail")
    agent.shows(agent.dialog_sign)
    assert "The build needs a marker." in text_of(request) and request["Subject"].startswith(
        "Allow? touch by-mail"
    )
    phone.reply(request, "go ahead")
    phone.reply(phone.receive("touch refused"), "not that one, use staging")
    last = phone.receive("touch by-key")
    eventually(lambda: agent.keys("Enter") or (agent.repo / "by-key").exists())
    phone.receive("Finished.")
    phone.reply(last, "no")
    phone.receive("settled at the keyboard")
    assert (agent.repo / "by-mail").exists() and not (agent.repo / "refused").exists()
    assert agent.heard("not that one, use staging")


def test_always_holds_for_the_session_and_writes_no_file(agent, phone):
    report = first_report(agent, phone)
    before = settings_files(agent)
    agent.api.script += [*[agent.shell("make test", asking=True)] * 3, "Tested."]
    agent.type("test it")
    request = phone.receive("make test")
    assert "Always would also allow" in text_of(request)
    tap(phone, request, "Always")
    assert "with its rule" in text_of(phone.receive("Tested."))
    phone.reply(report, "/status")
    assert "make test" in text_of(phone.receive("Always allowed"))
    assert len(mails_with(phone, "run this command")) == 1 and settings_files(agent) == before


def test_a_reply_enters_the_running_turn(agent, machine, phone):
    report, go = first_report(agent, phone), threading.Event()
    agent.api.script += [agent.shell("until [ -e go ]; do sleep 0.1; done" if agent.prefix == "$" else "ls")]
    agent.api.script[0] |= {} if agent.prefix == "$" else {"until": go}
    agent.api.script.append("Both done.")
    agent.type("a long job")
    eventually(lambda: agent.heard("a long job"))
    phone.reply(report, "also this")
    eventually(lambda: "handed to" in machine.log())
    go.set(), (agent.repo / "go").touch()
    phone.receive("Both done.")
    assert len(agent.heard("also this")) == 1 and len(agent.api.requests) == 3


@pytest.mark.slow
def test_a_lost_request_comes_back_with_status_and_with_an_instruction(agent, machine, phone):
    report = first_report(agent, phone)
    agent.api.script.append(agent.shell("touch wanted", asking=True))
    agent.type("begin again")
    phone.receive("touch wanted")
    machine.kill_bridge()
    phone.reply(report, "then the docs")
    assert "touch wanted" in text_of(phone.receive("your instruction is kept", 40))
    phone.reply(report, "/status")
    tap(phone, phone.receive("Status"), "Yes, allow")
    eventually(lambda: (agent.repo / "wanted").exists() and agent.heard("then the docs"), 40)


@pytest.mark.slow
def test_auto_mails_only_what_was_left_waiting(agent, machine, phone):
    machine.configure(remote={"quiet_seconds": 4})
    agent.start()
    agent.type(f"{agent.prefix}email-me:remote auto")
    agent.shows("with no key pressed")
    agent.api.script += ["Seen at the desk.", agent.shell("touch seen", asking=True), "Left waiting."]
    agent.type("first")
    agent.shows("Seen at the desk.")
    agent.type("second")
    agent.shows(agent.dialog_sign)
    eventually(lambda: agent.keys("Enter") or (agent.repo / "seen").exists())
    report = phone.receive("Left waiting.", 40)
    assert len(phone.texts()) == 1
    machine.configure(remote={"quiet_seconds": 600})
    machine.run("bridge", "start")
    phone.reply(report, "from the phone")
    phone.receive("ACK 4")


def test_an_evening_takes_six_mails_and_three_replies(real_host, phone):
    editing, testing, asking = (as_users_run_it(real_host, host) for host in ("claude", "codex", "claude"))
    editing.api.script += [*(editing.edit(f"part{n}.py", "pass") for n in range(6)), "Split into six."]
    testing.api.script += [*[testing.shell("make test", asking=True)] * 6, "Green six times."]
    asking.api.script += [asking.question("Which store?", "Postgres", "Redis"), "Redis it is."]
    tasks = {editing: "split the cart module", testing: "hunt the flaky test", asking: "pick a session store"}
    for agent, task in tasks.items():
        agent.start()
        agent.type(f"{agent.prefix}email-me:remote on {task}")
    tap(phone, phone.receive("part0.py", 40), "Always")
    tap(phone, phone.receive("make test", 40), "Always")
    phone.reply(phone.receive("Which store?", 40), "2")
    reports = [phone.receive(words, 40) for words in ("Split into six.", "Green six times.", "Redis it is.")]
    assert [mail["Subject"].partition(" · ")[0] for mail in reports] == list(tasks.values())
    assert len(phone.texts()) == 6 and len(list(editing.repo.glob("part*.py"))) == 6


@pytest.mark.slow
def test_a_codex_edit_is_shown_as_a_diff(real_host, phone):
    codex = as_users_run_it(real_host, "codex")
    first_report(codex, phone, *ASKS_TO_EDIT["codex"])
    codex.api.script += [codex.edit("new.py", "answer = 42"), "Written."]
    codex.type("write it")
    request = phone.receive("+answer = 42")
    assert request["Subject"].startswith("Allow? Edit: new.py")
    phone.reply(request, "yes")
    phone.receive("Written.")
    assert (codex.repo / "new.py").exists()


@pytest.mark.parametrize("daemon", [True, False])
def test_codexs_question_and_plan_are_mailed_and_an_approved_plan_runs_once(real_host, phone, daemon):
    codex = as_users_run_it(real_host, "codex") if daemon else real_host("codex")
    codex.start()
    codex.arm().plan_mode()
    codex.api.script += [codex.question("Which store?", "Postgres", "Redis"), PLAN, PLAN, "Implemented."]
    codex.type("plan the locks")
    phone.reply(phone.receive("Which store?"), "2")
    plan = phone.receive("Add the column")
    assert "Redis" in codex.api.new_input() and text_of(plan).startswith("● Needs you")
    phone.reply(plan, "add an index too")
    plan = phone.receive("Add the column", 40)
    assert ("revised plan" in text_of(plan)) == daemon
    if not daemon:
        assert "only the keyboard can approve" in text_of(plan)
        assert not [label for label, *_ in buttons(plan) if label.startswith("Yes")]
        return
    phone.reply(plan, "yes")
    phone.receive("Implemented.")
    assert "Collaboration Mode: Default" in json.dumps(codex.api.requests[-1])
    codex.shows("Implement this plan?")
    eventually(lambda: codex.keys("Enter") or "did not run it a second time" in codex.screen())
    assert len(codex.api.requests) == 4


def test_always_on_claudes_plan_accepts_edits(real_host, phone):
    claude = real_host("claude")
    first_report(claude, phone, "--permission-mode", "plan")
    write = {"tool": "Write", "input": {"file_path": claude.plan_file(), "content": "# Lock carts"}}
    claude.api.script += [
        write,
        {"tool": "ExitPlanMode", "input": {}},
        claude.edit("new.py", "pass"),
        "Built.",
    ]
    claude.type("show me")
    phone.reply(phone.receive("Lock carts"), "always")
    phone.receive("Built.")
    assert (claude.repo / "new.py").exists()
