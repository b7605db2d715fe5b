"""A live `/status`, the "still working" note, `/compact` and `/clear`, in both hosts as users run them."""

import json
import threading

import pytest

from lab.machine import eventually, text_of
from lab.stories import answered, first_report, mails_with, tap

FREE = {"claude": ["--allowedTools", "Bash"], "codex": []}
TODOS = {
    "claude": [
        {"tool": "TaskCreate", "input": {"subject": "Train the model", "description": "Now"}},
        {"tool": "TaskCreate", "input": {"subject": "Plot the loss", "description": "Later"}},
        {"tool": "TaskUpdate", "input": {"taskId": "1", "status": "in_progress"}},
    ],
    "codex": [
        {
            "tool": "update_plan",
            "input": {
                "plan": [
                    {"step": "Train the model", "status": "in_progress"},
                    {"step": "Plot the loss", "status": "pending"},
                ]
            },
        }
    ],
}


def status(phone, mail):
    before = len(mails_with(phone, "Status:"))
    phone.reply(mail, "/status")
    return text_of(eventually(lambda: mails_with(phone, "Status:")[before:], 30)[0])


@pytest.mark.slow
def test_status_shows_the_turn_as_it_runs_and_a_long_one_gets_one_note(agent, host, machine, phone):
    agent.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    machine.configure(remote={"progress_seconds": 1})
    report = first_report(agent, phone, *FREE[host])
    training = agent.shell("touch begun; until [ -e enough ]; do sleep 0.1; done # TOKEN=ghp_" + "a1B2" * 9)
    if host == "codex":
        training["input"]["yield_time_ms"] = 30000
    agent.api.script += [*TODOS[host], training | {"say": "Training now."}, "Trained."]
    phone.reply(report, "train it")
    eventually((agent.repo / "begun").exists, 40)
    live = status(phone, report)
    for shown in (
        "Running for",
        "until [ -e enough ]",
        "Training now.",
        "▸ Train the model",
        "☐ Plot the loss",
        "% · ",
    ):
        assert shown in live
    assert "First report." not in live and "ghp_a1B2" not in live
    assert ("Cost, estimated" in live) == (host == "claude")
    phone.receive("Still working", 30)
    phone.reply(report, "and save it")
    eventually(lambda: machine.log().count("handed to") == 2)
    (agent.repo / "enough").touch()
    done = text_of(phone.receive("Trained."))
    assert "train it" in done and "and save it" in done and "Took: 0 s" not in done
    assert "Running for" not in status(phone, report)
    assert len(mails_with(phone, "Still working")) == 1


def test_compact_waits_for_the_turn_and_the_thread_carries_on(agent, phone):
    report = first_report(agent, phone)
    thinking = threading.Event()
    agent.api.script += [{"text": "Second report.", "until": thinking}, "SUMMARY-OF-IT"]
    phone.reply(report, "go on with the parser")
    eventually(lambda: agent.heard("go on with the parser"))
    phone.reply(report, "/Compact.", style="iphone")
    phone.reply(report, "/compact the log files")
    assert "/compact the log files" in status(phone, report)
    thinking.set()
    phone.receive("Second report.")
    phone.receive("Compacted.", 40)
    eventually(lambda: agent.heard("/compact the log files"))
    history = json.dumps(agent.api.requests[-1])
    assert "/compact the log files" in history and "First report." not in history


def test_clear_starts_afresh_in_the_same_thread_or_offers_to_compact(agent, host, phone):
    report = first_report(agent, phone)
    phone.reply(report, "/clear\n\nNorthwind Ltd is registered in England, number 0123.")
    tap(phone, phone.receive("other text stood under"), "Retry")
    if host == "codex":
        agent.api.script.append("SUMMARY-OF-IT")
        tap(phone, phone.receive("only at its keyboard"), "Compact")
    answer = phone.receive("Cleared." if host == "claude" else "Compacted.", 40)
    agent.api.script.append("Second report.")
    phone.reply(answer, "now the docs")
    assert phone.receive("Second report.", 40)["Subject"].endswith(report["Subject"])
    assert "First report." not in json.dumps(agent.api.requests[-1])


@pytest.mark.slow
def test_a_compaction_that_fails_is_not_reported_as_done(agent, phone):
    report = first_report(agent, phone)
    agent.api.script.append({"status": 400, "sticky": True})
    answered(phone, report, "/compact")
    assert mails_with(phone, "Retry") and not mails_with(phone, "Compacted.")


@pytest.mark.parametrize("host", ["claude"])
def test_status_drops_a_job_that_ended_during_the_turn(agent, phone):
    report = first_report(agent, phone, *FREE["claude"])
    job, thinking = agent.shell("until [ -e enough ]; do sleep 0.1; done"), threading.Event()
    job["input"]["run_in_background"] = True
    agent.api.script += [job, {"text": "Started.", "until": thinking}]
    phone.reply(report, "start it")
    eventually(lambda: not agent.api.script, 30)
    assert "until [ -e enough ]" in status(phone, report)
    (agent.repo / "enough").touch()
    eventually(lambda: "until [ -e enough ]" not in status(phone, report))
    thinking.set()


@pytest.mark.parametrize("host", ["claude"])
def test_status_shows_a_list_that_is_kept_with_the_older_tool(agent, phone):
    agent.env |= {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1", "CLAUDE_CODE_ENABLE_TASKS": "0"}
    report = first_report(agent, phone)
    todo = {"content": "Plot the loss", "status": "completed", "activeForm": "Plotting"}
    agent.api.script += [{"tool": "TodoWrite", "input": {"todos": [todo]}}, "Listed."]
    phone.reply(report, "make a list")
    assert "✓ Plot the loss" in status(phone, phone.receive("Listed."))
