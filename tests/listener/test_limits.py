"""The limits on a turn, and the caps on sessions and queued mails."""

import json
import shutil
import threading

import pytest

from lab.machine import CHECKOUT
from listener.listening import says, worktree_of


def touches(listening, count):
    return [listening.agent.shell(f"touch call{n}") for n in range(count)]


def calls(report):
    return len(list(worktree_of(report).glob("call*")))


@pytest.mark.slow
def test_a_turn_is_cut_off_at_its_tool_calls_and_the_next_counts_afresh(either):
    report = either.start(max_tool_calls=2).turn("work", *touches(either, 3))
    assert says(report, "limit of 2 tool calls") and calls(report) == 2
    again = either.turn("go on", *touches(either, 2), "Within it.", after=report)
    assert says(again, "the agent finished") and "touch call2" in str(either.api.requests[-1])


@pytest.mark.slow
def test_a_turn_is_cut_off_at_its_model_requests(either):
    report = either.start(max_model_requests=2).turn("work", *touches(either, 2))
    assert says(report, "limit of 2 model requests") and len(either.api.requests) == 2
    assert says(either.turn("go on", *touches(either, 1), "Within it.", after=report), "the agent finished")


def test_a_turn_is_cut_off_at_its_time(claude):
    report = claude.start(max_turn_seconds=2).turn("work", claude.agent.shell("sleep 100"))
    assert says(report, "time limit of 2 s")


def test_a_claude_code_sub_agent_stays_in_the_worktree_and_counts(claude):
    agent = {"description": "help", "prompt": "help out", "run_in_background": False}
    apart = {"tool": "Agent", "input": agent | {"isolation": "worktree"}}
    steps = [apart, {"tool": "Agent", "input": agent}, *touches(claude, 3)]
    report = claude.start(max_tool_calls=4).turn("delegate", *steps)
    assert claude.agent.heard("Agent with isolation:* has been denied")
    assert len(claude.agent.heard("help out")) == 1 and claude.git("worktree", "list").count("\n") == 1
    assert says(report, "limit of 4 tool calls") and calls(report) == 2


def test_a_claude_code_sub_agents_requests_count(claude):
    agent = {"tool": "Agent", "input": {"description": "help", "prompt": "help", "run_in_background": False}}
    report = claude.start(max_model_requests=3).turn("delegate", agent, *touches(claude, 20))
    assert says(report, "limit of 3 model requests") and 2 <= calls(report) < 20


def test_a_task_that_was_declined_gives_up_its_slot(claude, machine, phone):
    machine.configure({"proof": "confirm"}, listen={"max_sessions": 1})
    claude.start()
    for task, answer, result in (("a forged task", "no", "not confirmed"), ("a real task", "yes", "Took")):
        phone.reply(claude.launcher, task)
        phone.reply(phone.receive(task), answer)
        phone.receive(result, 40)


@pytest.mark.slow
def test_a_mail_over_a_cap_is_answered_and_a_stopped_session_makes_room(claude, phone):
    worktree = claude.start(max_sessions=1, max_queued=1).hold()
    phone.reply(claude.launcher, "a second task")
    assert says(phone.receive("cap of open sessions (1)"), "a second task")
    (worktree / "go").touch()
    report = claude.report()
    (worktree / "go").unlink()
    claude.hold(after=report)
    for text in ("one that fits", "one too many"):
        phone.reply(report, text)
    assert says(phone.receive("cap of queued mails (1)"), "one too many")
    phone.reply(report, "stop")
    assert says(phone.receive("this thread is closed"), "one that fits")
    assert says(claude.report(), "cancelled at your request")
    assert worktree_of(claude.turn("a third task")) != worktree
    assert not any(words in claude.sent() for words in ("a second task", "one that fits", "one too many"))


def test_a_codex_sub_agent_stays_in_the_sandbox_and_counts(make):
    codex = make("codex")
    hidden = codex.agent.home / ".ssh" / "key.png"
    hidden.parent.mkdir()
    shutil.copy(CHECKOUT / "docs" / "report.png", hidden)

    class InNamespace(codex.api.handler):
        def stream(self, events):
            if events[1]["item"].get("name") == "spawn_agent":
                events[1]["item"]["namespace"] = "multi_agent_v1"
            super().stream(events)

    def next_step(body):
        """The parent has its own steps and then waits, while the sub-agent takes the script."""
        if "delegate this" not in json.dumps(body["input"]):
            return scripted(body)
        return parents.pop(0) if parents else {"text": "Done.", "waited": over.wait(60)}

    with_file = {"items": [{"type": "text", "text": "look"}, {"type": "local_image", "path": str(hidden)}]}
    parents = [{"tool": "spawn_agent", "input": each} for each in (with_file, {"message": "help out"})]
    over, scripted = threading.Event(), codex.api.next_step
    codex.api.RequestHandlerClass, codex.api.next_step = InNamespace, next_step
    outside = codex.agent.shell(f"touch {codex.agent.repo}/new")
    report = codex.start(max_tool_calls=5).turn("delegate this", outside, *touches(codex, 3))
    over.set()
    assert says(report, "limit of 5 tool calls") and calls(report) == 2
    assert not (codex.agent.repo / "new").exists()
    assert codex.agent.heard("help out") and "image/png" not in codex.sent()
