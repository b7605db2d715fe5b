"""One conversation in two processes, restarts, and prompts that go astray, in the real hosts."""

import pytest

from lab.machine import eventually, text_of
from lab.stories import (
    add_hook,
    answered,
    armed_id,
    background_agent,
    first_report,
    happens,
    mails_with,
    restart,
)


@pytest.mark.slow
def test_a_reply_goes_to_the_terminal_whose_report_it_answers(real_host, machine, phone):
    claude = real_host("claude")
    first = first_report(claude, phone)
    claude.start("--resume", armed_id(machine))
    claude.api.script.append("Second report.")
    claude.type("typed in the second terminal")
    second = happens(lambda: mails_with(phone, "Second report."), 20)  # only the first may be armed
    phone.reply(second[0] if second else first, "and the docs")
    eventually(lambda: claude.heard("and the docs"), 40)
    request = next(each for each in map(str, claude.api.requests) if "and the docs" in each)
    assert ("typed in the second terminal" in request) == bool(second), "it went to the other terminal"


def test_closing_a_second_terminal_leaves_the_first_armed(real_host, machine, phone):
    claude = real_host("claude")
    report = first_report(claude, phone)
    claude.start("--resume", armed_id(machine))
    claude.draft("/exit")
    claude.keys("Enter")
    eventually(lambda: len(claude.tmux("list-sessions").splitlines()) == 1, 40)
    phone.reply(report, "and the docs")
    assert happens(lambda: "and the docs" in claude.screen(), 30), "the first terminal was disarmed"


def test_a_headless_run_on_an_armed_conversation_ends_and_leaves_it_armed(real_host, phone):
    claude = real_host("claude")
    report = first_report(claude, phone)
    run = claude.spawn("--continue", "-p", "one quick question")
    eventually(lambda: claude.heard("one quick question"), 60)
    assert happens(lambda: run.poll() is not None, 20), "it hangs in our Stop hook"
    phone.reply(report, "and the docs")
    claude.shows("and the docs")


@pytest.mark.slow
def test_codex_stays_armed_over_clear(real_host, phone):
    codex = real_host("codex")
    report = first_report(codex, phone)
    codex.type("/clear")
    eventually(lambda: "First report." not in codex.screen() and codex.ready_sign in codex.screen())
    codex.api.script.append("After the clear.")
    codex.type("start over")
    codex.shows("After the clear.")
    assert happens(lambda: mails_with(phone, "After the clear."), 20), "no report came"
    phone.reply(report, "and the docs")
    codex.shows("and the docs", 40)


def test_a_yes_does_not_approve_a_plan_that_changed_after_it_was_mailed(real_host, phone):
    claude = real_host("claude")
    first_report(claude, phone, "--permission-mode", "plan")
    plan = claude.plan_file()
    write = {"file_path": plan, "content": "# The plan\n\n1. Add the column"}
    claude.api.script += [{"tool": "Write", "input": write}, {"tool": "ExitPlanMode", "input": {}}]
    claude.type("show me")
    request = phone.receive("Add the column", 60)
    with open(plan, "a") as file:
        file.write("\n2. Drop the table")
    answered(phone, request, "yes")
    with open(plan) as file:
        for told in claude.heard("approved your plan"):
            assert "Drop the table" not in told + file.read(), "approved, with a step the owner never saw"


def test_a_second_terminal_that_is_armed_too_has_its_own_thread(real_host, machine, phone):
    claude = real_host("claude")
    reports = {"first": first_report(claude, phone)}
    claude.start("--resume", armed_id(machine))
    claude.type("/email-me:remote on typed in the second terminal")
    reports["second"] = phone.receive("ACK 2")
    for name, report in reports.items():
        phone.reply(report, f"for the {name}")
        eventually(lambda name=name: claude.heard(f"for the {name}"), 40)
        assert ("typed in the second" in str(claude.api.requests[-1])) == (name == "second")


@pytest.mark.slow
def test_an_idle_codex_gets_a_reply_after_the_bridge_was_killed(real_host, machine, phone):
    codex = real_host("codex")
    report = first_report(codex, phone)
    machine.kill_bridge()
    phone.reply(report, "and the docs")
    eventually(lambda: codex.heard("and the docs"), 60)


@pytest.mark.slow
def test_under_its_daemon_codex_stays_armed_over_clear(real_host, phone):
    codex = real_host("codex")
    codex.use_daemon()
    codex.tmux("kill-server")
    report = first_report(codex, phone)
    codex.type("/clear")
    eventually(lambda: "First report." not in codex.screen() and codex.ready_sign in codex.screen())
    codex.type("start over")
    assert phone.receive("ACK 2")["Subject"] == report["Subject"]


@pytest.mark.slow
def test_a_conversation_resumed_after_a_restart_says_so_and_takes_replies(real_host, machine, phone):
    claude = real_host("claude")
    report, host_id = first_report(claude, phone), armed_id(machine)
    restart(machine)
    claude.start("--resume", host_id)
    phone.receive("is open again")
    phone.reply(report, "and the docs")
    eventually(lambda: claude.heard("and the docs"), 30)


@pytest.mark.slow
def test_after_a_restart_the_owner_is_told_and_a_resumed_codex_takes_replies(real_host, machine, phone):
    codex = real_host("codex")
    report, host_id = first_report(codex, phone), armed_id(machine)
    restart(machine)
    assert machine.status()["sessions"][0]["state"] == "closed"
    assert f"codex resume {host_id}" in text_of(phone.receive("the machine was restarted"))
    codex.start("resume", host_id)
    codex.shows("First report.")
    phone.reply(report, "and the docs")
    eventually(lambda: codex.heard("and the docs"), 40)


def test_a_background_sub_agents_request_shows_at_the_terminal(real_host, phone):
    claude = real_host("claude")
    first_report(claude, phone)
    claude.api.aside = ("SUB-AGENT TASK", claude.shell("touch from-below"))
    claude.api.script += [background_agent("SUB-AGENT TASK"), "Started it."]
    claude.type("explore")
    phone.receive("Started it.")
    claude.shows("asks to use Bash: touch from-below")
    claude.draft("show me")
    claude.keys("Enter")
    claude.shows(claude.dialog_sign)


@pytest.mark.parametrize("way", ["claude-auto", "claude-tmux", "codex-auto", "codex-tmux"])
@pytest.mark.slow
def test_the_owner_is_told_of_a_reply_that_their_own_hook_blocks(real_host, machine, phone, way):
    host, delivery = way.split("-")
    machine.configure(remote={"delivery": delivery})
    agent = real_host(host)
    add_hook(agent, "UserPromptSubmit", "! grep -q production || { sleep 1; echo 'Not that.' >&2; exit 2; }")
    report = first_report(agent, phone)
    phone.reply(report, "deploy to production")
    assert "Not run" in text_of(phone.receive("deploy to production", 40))
    phone.reply(report, "deploy to staging")
    eventually(lambda: agent.heard("deploy to staging"), 40)
    assert not agent.heard("deploy to production")
