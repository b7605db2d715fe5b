"""A session's life through the launcher: stops, ends, names and clocks."""

import ctypes
import imaplib
import itertools
import os
import socket
import time

import pytest

from email_me.sessions import waiting
from lab.machine import ends_the_turn, eventually, outcome
from lab.stories import answered, passed_on

CLONE_NEWUTS = 0x04000000


@pytest.fixture
def rename_machine():
    """Gives this test, and what it starts from here on, a host name of their own."""
    if ctypes.CDLL(None).unshare(CLONE_NEWUTS):
        pytest.skip("a UTS namespace needs root")
    name = socket.gethostname()
    yield socket.sethostname
    socket.sethostname(name)


def test_a_thread_outlives_a_change_of_host_name(rename_machine, machine, phone):
    session = machine.session().arm()
    hook = session.stop("Before.")
    report = phone.receive("Before.")
    phone.reply(report, "run the tests")
    assert "run the tests" in passed_on(hook)
    rename_machine("another-name")
    hook = session.stop("After.")
    phone.receive("After.", 40)
    phone.reply(report, "and the docs")
    assert "and the docs" in passed_on(hook)


def test_a_person_who_answers_continue_each_time_is_not_a_responder(session, phone):
    for n in range(4):
        session.fire("PreToolUse", tool_name="Bash", tool_input={"command": f"make step-{n}"})
        hook = session.stop(f"Step {n} is over.")
        phone.reply(phone.receive(f"Step {n} is over."), "continue")
        assert passed_on(hook).endswith("continue")


def test_each_of_the_owners_replies_to_a_closed_thread_is_answered(session, phone):
    hook = session.stop("Fixed.")
    report = phone.receive("Fixed.")
    answered(phone, report, "stop")
    outcome(hook)
    answered(phone, report, "run the tests")
    answered(phone, report, "and the docs")


def stopped(session, phone, **background):
    hook = session.stop("Scheduled.", **background)
    answered(phone, phone.receive("Scheduled."), "stop")
    assert ends_the_turn(outcome(hook))


@pytest.mark.parametrize("prompt", ["check the build", "<task-notification>done", "/email-me:watch"])
def test_after_stop_only_a_typed_prompt_frees_the_session(session, phone, prompt):
    stopped(session, phone, session_crons=[{"prompt": "check the build"}, {"prompt": "/email-me:watch"}])
    assert "held this back" in str(session.type(prompt))
    for event in ("PreToolUse", "PermissionRequest"):
        for who in ({}, {"agent_id": "a1"}):
            assert "deny" in str(session.fire(event, tool_name="Bash", **who))
    assert session.type("I am back") is None
    assert session.fire("PreToolUse", tool_name="Bash") is None


def test_a_loop_is_known_from_the_call_that_began_it(session, phone):
    hook = session.stop()
    report = phone.receive()
    phone.reply(report, "keep an eye on it")
    outcome(hook)
    session.fire("PostToolUse", tool_name="CronCreate", tool_input={"prompt": "check the build"})
    answered(phone, report, "/stop")
    assert session.type("check the build")["decision"] == "block"


def test_a_stop_holds_when_the_store_cannot_be_opened(machine, session, phone):
    stopped(session, phone)
    machine.query("PRAGMA user_version = 99")
    assert session.fire("PreToolUse", tool_name="Bash")["continue"] is False


def test_a_closed_terminal_keeps_its_thread_until_resume_hours_are_up(machine, phone):
    machine.env["PATH"] = os.defpath
    session = machine.session().arm()
    session.fire("SessionEnd", reason="other")
    notice = phone.receive("A reply revives it")
    phone.reply(notice, "too early")
    phone.receive("There is no `claude` on the PATH")
    session.fire("SessionStart", source="resume")
    hook = session.stop()
    phone.reply(notice, "now")
    assert passed_on(hook).endswith("now")
    session.fire("SessionEnd", reason="other")
    machine.query("UPDATE sessions SET since = since - 49 * 3600")
    machine.kill_bridge(for_good=True)
    assert machine.status()["sessions"] == [] and not session.armed


def test_clear_leaves_no_file_behind(machine, session):
    session.fire("SessionEnd", reason="clear")
    session.id = "after-clear"
    session.fire("SessionStart", source="clear")
    assert [file.name for file in machine.state.glob("[ag]*/*")] == ["after-clear"]


@pytest.mark.parametrize(("skew", "delivered"), [(-300, False), (-8 * 3600, True)])
def test_a_prompt_reply_is_not_stale_when_the_mail_servers_clock_is_behind(
    session, phone, lab, skew, delivered
):
    session.type("fix the tests")
    hook = session.stop("Fixed.")
    headers = {"Authentication-Results": f"{lab.authserv_id}; dmarc=pass header.from={lab.domain}"}
    headers |= {"Received": "by mx.lab.test"} if delivered else {}
    reply = lab.compose_reply(phone.receive("Fixed."), "and the docs", headers=headers)
    with lab.imap("bot") as mailbox:
        mailbox.append("INBOX", "", imaplib.Time2Internaldate(time.time() + skew), reply.as_bytes())
    assert "and the docs" in passed_on(hook)


def test_notices_to_a_closed_thread_stop_at_a_limit_and_say_so(machine, session, phone):
    stopped(session, phone)
    report = phone.lab.inbox("me")[0]
    for n in range(10):
        phone.reply(report, f"anyone there {n}")
    phone.receive("get no notice for an hour")
    eventually(lambda: machine.log().count("its thread is closed") == 10)
    assert machine.query("SELECT count(*) FROM outbox WHERE json_extract(data, '$.refusal')") == [(8,)]


def test_a_watch_under_tmux_delivery_expires(machine):
    machine.configure(remote={"delivery": "tmux"})
    pane = {"CLAUDE_PID": str(os.getpid()), "TMUX": "/none,1,0", "TMUX_PANE": "%0"}
    machine.session(env=pane).type("/email-me:watch")
    assert machine.status()["sessions"][0]["way"] == "tmux"
    machine.query("UPDATE sessions SET watched_at = watched_at - 1000")
    assert not any(each["watching"] for each in machine.status()["sessions"])


def test_versions_are_ordered_with_their_pre_releases():
    versions = ["0.1.0", "0.1.9", "0.2.0rc1", "0.2.0rc2", "0.2.0", "0.2.0.post1", "0.10.0"]
    assert all(waiting.is_newer(b, a) and not waiting.is_newer(a, b) for a, b in itertools.pairwise(versions))
