"""Arm, get the report, reply, continue: through the launcher, Dovecot and SMTP, by the block way."""

import imaplib
import time

import pytest

from lab.machine import ends_the_turn, eventually, outcome, text_of, words_in


def queued(machine, count=1):
    return eventually(
        lambda: machine.query("SELECT count(*) FROM inbox WHERE state = 'queued'") == [(count,)]
    )


def first_round(session, phone):
    """Returns the report, with the agent at work on the reply to it."""
    hook = session.stop("First report.")
    report = phone.receive("First report.")
    phone.reply(report, "begin")
    assert words_in(outcome(hook)) == "begin"
    return report


@pytest.mark.parametrize("style", ["iphone", "gmail", "html", "bare"])
def test_a_reply_comes_back_as_the_owners_words_alone(session, phone, style):
    hook = session.stop("Shall I **deploy**?")
    report = phone.receive("Shall I")
    assert "deploy</strong>" in report.get_body(("html",)).get_content()
    phone.reply(report, "Deploy it. On staging only.\n继续", style=style)
    decision = outcome(hook)
    assert words_in(decision) == "Deploy it. On staging only.\n继续"
    assert "armed email-me" in decision["reason"]
    session.stop("Deployed.", stop_hook_active=True)
    second = phone.receive("Deployed.")
    assert second["Subject"] == report["Subject"]
    assert second["References"].split()[0] == report["References"].split()[0]


def test_arming_is_for_one_session_and_sends_no_mail(machine, session, phone):
    other = machine.session()
    assert outcome(other.stop()) is None
    assert "armed (on)" in session.type("/email-me:remote status")["stopReason"]
    assert "is off" in other.type("/email-me:remote status")["stopReason"]
    assert session.type("/email-me:remote off")["continue"] is False
    assert outcome(session.stop()) is None
    assert (phone.texts(), machine.status()["unsent"]) == ([], [])


def test_a_task_after_the_mode_goes_through_to_the_model(machine):
    session = machine.session()
    assert list(session.type("/email-me:remote on fix the tests\nand the docs")) == ["systemMessage"]
    assert session.armed


def test_with_no_account_it_prints_the_command_to_run(machine):
    (machine.state / "config.toml").unlink()
    session = machine.session()
    assert session.type("/email-me:remote on do it")["stopReason"].endswith(f"{machine.launcher} setup")
    assert not session.armed


def test_once_covers_one_report_and_its_reply(machine, phone):
    session = machine.session().arm("once")
    report = first_round(session, phone)
    assert not session.armed
    assert outcome(session.stop()) is None
    phone.reply(report, "more")
    phone.receive("one report and its reply")


def test_the_shell_arms_a_session_not_seen_yet(machine, phone):
    session = machine.session()
    assert machine.run("remote", "on", "--session", session.id).returncode == 0
    first_round(session, phone)
    assert session.id in machine.run("remote", "status").stdout
    assert "not a session id" in machine.run("remote", "on", "--session", "../x").stderr


def test_all_covers_later_interactive_sessions_until_one_is_stopped(machine, phone):
    machine.run("remote", "on", "--all")
    assert outcome(machine.session(env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}).stop()) is None
    session = machine.session()
    hook = session.stop()
    phone.reply(phone.receive("Done."), "stop")
    assert ends_the_turn(outcome(hook))
    assert ends_the_turn(outcome(session.stop()))
    first_round(machine.session(), phone)
    machine.run("remote", "off", "--all")
    assert not list((machine.state / "armed").iterdir())


@pytest.mark.parametrize("word", ["stop", "结束", "Stop.", "ＳＴＯＰ"])
def test_stop_disarms_and_is_confirmed(session, phone, word):
    hook = session.stop()
    report = phone.receive()
    phone.reply(report, word)
    assert ends_the_turn(outcome(hook))
    phone.receive("the session is disarmed")
    assert not session.armed
    phone.reply(report, "one more thing")
    phone.receive("you stopped this session")


def test_stop_on_the_first_line_stops_and_says_what_was_not_passed_on(session, phone):
    hook = session.stop()
    phone.reply(phone.receive(), "stop\nand delete the branch")
    assert ends_the_turn(outcome(hook))
    assert "and delete the branch" in text_of(phone.receive("were not passed on"))


@pytest.mark.parametrize(
    "text", ["stop the server", "done", "/model opus", "/clear the cache", "!rm x", "yes"]
)
def test_other_text_is_prose_for_the_agent(session, phone, text):
    hook = session.stop()
    phone.reply(phone.receive(), text)
    assert words_in(outcome(hook)) == text


def test_a_timeout_stays_armed_and_a_late_reply_is_answered(machine, phone):
    session = machine.session(env={"EMAIL_WAIT_TIMEOUT": "0"}).arm()
    assert outcome(session.stop()) is None
    phone.reply(phone.receive(), "too late")
    assert "too late" in text_of(phone.receive("stopped waiting before this arrived"))
    assert session.armed


def test_typing_ends_the_wait_and_does_not_disarm(session, phone):
    hook = session.stop()
    phone.receive()
    assert session.type("I am back") is None
    assert outcome(hook) is None
    assert session.armed


def test_a_reply_after_esc_is_returned_at_once(session, phone):
    hook = session.stop()
    report = phone.receive()
    hook.terminate()
    hook.wait()
    phone.reply(report, "go on")
    phone.receive("interrupted at the keyboard")


def test_three_sessions_answered_in_reverse_share_one_connection(machine, phone, lab):
    hooks = [machine.session().arm().stop(f"Report {n}.") for n in range(3)]
    for n in reversed(range(3)):
        phone.reply(phone.receive(f"Report {n}."), f"answer {n}")
    assert [words_in(outcome(hook)) for hook in hooks] == ["answer 0", "answer 1", "answer 2"]
    assert lab.logins("bot") == 1
    assert lab.unread("bot") == 3


def test_replies_sent_while_it_works_arrive_once_and_in_order(machine, session, phone):
    report = first_round(session, phone)
    phone.reply(report, "one")
    phone.reply(report, "two")
    queued(machine, 2)
    assert [words_in(outcome(session.stop())) for _ in range(2)] == ["one", "two"]
    session.env = {"EMAIL_WAIT_TIMEOUT": "0"}
    assert outcome(session.stop()) is None


def test_a_reply_that_a_phone_marked_read_still_arrives(machine, session, phone, lab):
    report = first_round(session, phone)
    machine.kill_bridge(for_good=True)
    phone.reply(report, "already read")
    lab.mark_read("bot")
    assert words_in(outcome(session.stop())) == "already read"


def test_a_later_stop_in_the_backlog_wins(machine, session, phone):
    report = first_round(session, phone)
    machine.kill_bridge(for_good=True)
    phone.reply(report, "drop the table")
    phone.reply(report, "stop")
    assert ends_the_turn(outcome(session.stop()))
    assert "drop the table" in text_of(phone.receive("were not passed on"))


def test_the_ninth_text_only_round_is_not_consumed(session, phone):
    for n in range(10):
        if n == 2:
            session.fire("PreToolUse", tool_name="Bash")
        if n == 5:  # only the main agent's calls are known to start the host's count again
            session.fire("PreToolUse", agent_id="a1", tool_name="Bash")
        hook = session.stop(f"Round {n}.", stop_hook_active=n > 0)
        phone.reply(phone.receive(f"Round {n}."), f"go {n}")
        assert words_in(outcome(hook)) == f"go {n}"
    assert outcome(session.stop("Ninth.", stop_hook_active=True)) is None
    report = phone.receive("comes back with a Retry button")
    phone.reply(report, "lost?")
    assert "lost?" in text_of(phone.receive("would discard this one"))


def test_typing_makes_a_queued_reply_stale_and_the_hosts_own_prompts_do_not(machine, session, phone):
    hook = session.stop(session_crons=[{"prompt": "check the build"}])
    report = phone.receive()
    phone.reply(report, "begin")
    outcome(hook)
    phone.reply(report, "old idea")
    queued(machine)
    session.type("check the build")
    session.type("<task-notification>finished</task-notification>")
    session.type("/email-me:remote status")
    session.fire("UserPromptSubmit", prompt="explore", agent_id="a1")
    queued(machine)
    session.type("a new idea")
    assert "old idea" in text_of(phone.receive("you typed in the session"))


def test_a_reply_over_an_hour_old_is_stale_and_a_control_is_not(machine, session, phone, lab):
    hook = session.stop()
    report = phone.receive()
    verdict = {"Authentication-Results": f"{lab.authserv_id}; dmarc=pass header.from={lab.domain}"}
    with lab.imap("bot") as mailbox:
        for text in ("last night's idea", "stop"):
            mail = lab.compose_reply(report, text, headers=verdict).as_bytes()
            mailbox.append("INBOX", "", imaplib.Time2Internaldate(time.time() - 7200), mail)
    phone.receive("for over an hour")
    assert ends_the_turn(outcome(hook))
    assert not session.armed


def test_an_alert_is_mailed_unless_another_mail_said_so(machine, session, phone):
    session.env = {"EMAIL_WAIT_TIMEOUT": "0"}
    session.type("work")
    for _ in range(2):
        session.fire("Notification", notification_type="permission_prompt", message="Claude needs permission")
    assert "Claude needs permission" in text_of(phone.receive("needs you at the keyboard"))
    outcome(session.stop())
    session.fire("Notification", notification_type="idle_prompt", message="Claude is waiting")
    assert machine.query("SELECT kind FROM outbox") == [("notice",), ("report",)]


def test_a_responder_cannot_keep_a_loop_going(machine, session, phone):
    for n in range(2):
        hook = session.stop(f"Round {n}.")
        phone.reply(phone.receive(f"Round {n}."), "Thanks, I am away.")
        assert words_in(outcome(hook))
    hook = session.stop("Round 2.")
    phone.reply(phone.receive("Round 2."), "Thanks, I am away.")
    paused = phone.receive("This thread is paused")
    phone.reply(paused, "Thanks, I am away.")
    phone.reply(paused, "It is me now.")
    assert words_in(outcome(hook)) == "It is me now."
    assert len(phone.texts()) == 4


def test_the_key_never_reaches_the_model(session, phone):
    hook = session.stop()
    report = phone.receive()
    phone.reply(report, f"what is {report['Subject']}?")
    assert report["Subject"][-17:-1] not in words_in(outcome(hook))


def test_long_text_goes_by_a_private_file(machine, session, phone):
    hook = session.stop()
    text = "\n".join(f"line {n} 中文" for n in range(3000))
    phone.reply(phone.receive(), text)
    path = words_in(outcome(hook)).rpartition(" ")[2]
    (file,) = machine.state.glob("machines/*/files/*/*/reply.txt")
    assert (str(file), file.read_text(), file.stat().st_mode & 0o777) == (path, text, 0o600)


def test_an_attachment_is_saved_where_the_session_may_read_it(session, phone, lab):
    hook = session.stop()
    reply = lab.compose_reply(phone.receive(), "see the log")
    reply.add_attachment(b"boom", "application", "octet-stream", filename="../错误.log")
    lab.deliver(reply)
    words, _, note = words_in(outcome(hook)).partition("\n\n[attached: ")
    path = note.removesuffix("]")
    with open(path, "rb") as saved:
        assert (words, saved.read()) == ("see the log", b"boom")
    allowed = session.fire("PermissionRequest", tool_name="Read", tool_input={"file_path": path})
    assert allowed["hookSpecificOutput"]["decision"] == {"behavior": "allow"}


def test_status_and_bridge_stop(machine, session, phone):
    report = first_round(session, phone)
    phone.reply(report, "next")
    queued(machine)
    assert machine.status()["sessions"][0]["queued"] == ["next"]
    assert "1 queued" in machine.run("status").stdout
    assert "running" in machine.run("bridge", "status").stdout
    assert "Bridge: stopped" in machine.run("bridge", "stop").stdout
    assert not session.armed
    assert "next" in text_of(phone.receive("disarmed at the keyboard"))
    assert "running" in machine.run("bridge", "start").stdout
    assert "queued for" in machine.run("log").stdout
