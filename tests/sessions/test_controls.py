"""Controls, bad news and floods."""

import subprocess

from lab.machine import eventually, outcome, text_of, words_in


def at_work(session, phone):
    job = {"status": "running", "command": "python train.py"}
    hook = session.stop("Training has begun.", background_tasks=[job])
    report = phone.receive("Training has begun.")
    phone.reply(report, "begin")
    assert words_in(outcome(hook)) == "begin"
    session.fire("PreToolUse", tool_name="Bash")
    return report


def test_status_is_answered_while_the_agent_is_busy(machine, session, phone):
    subprocess.run(["git", "init", "-qb", "feature/x", session.folder], check=True)
    report = at_work(session, phone)
    phone.reply(report, "then plot it")
    phone.reply(report, "/Status")
    answer = text_of(phone.receive("then plot it"))
    for fact in (
        session.folder.name,
        "feature/x",
        "working",
        "Bash",
        "Training has begun.",
        "python train.py",
    ):
        assert fact.lower() in answer.lower()


def test_status_in_a_fresh_mail_lists_every_session(machine, session, phone):
    other = machine.session().arm()
    phone.write("email-me", "/status")
    answer = text_of(phone.receive(session.folder.name))
    assert other.folder.name in answer


def test_help_and_diff_need_no_model(machine, phone):
    session = machine.session()
    subprocess.run(["git", "init", "-q", session.folder], check=True)
    (session.folder / "before.txt").write_text("was here\n")
    session.arm()
    eventually(lambda: machine.query("SELECT baseline FROM sessions")[0][0])
    (session.folder / "new.py").write_text("answer = 42\n")
    hook = session.stop()
    report = phone.receive("new.py")
    assert "before.txt" not in text_of(report) and "answer = 42" not in text_of(report)
    phone.reply(report, "/diff")
    phone.reply(report, "/help")
    (patch,) = phone.receive("new.py").iter_attachments()
    assert b"+answer = 42" in patch.get_payload(decode=True)
    phone.receive("结束")
    assert hook.poll() is None


def test_slash_stop_halts_at_the_next_tool_call_and_stays_armed(session, phone):
    report = at_work(session, phone)
    phone.reply(report, "queued words")
    phone.reply(report, "/stop")
    assert "queued words" in text_of(phone.receive("halted at its next tool call"))
    assert session.fire("PreToolUse", tool_name="Bash")["continue"] is False
    assert session.armed
    session.type("carry on")
    assert session.fire("PreToolUse", tool_name="Bash") is None


def test_stop_halts_a_turn_although_it_disarms(session, phone):
    phone.reply(at_work(session, phone), "stop")
    phone.receive("disarmed")
    assert session.fire("PreToolUse", tool_name="Bash")["continue"] is False


def test_a_failure_is_mailed_once_per_incident(machine, session, phone):
    for _ in range(3):
        session.fire("StopFailure", error="rate_limit", last_assistant_message="API Error: 429")
    phone.receive("API Error: 429")
    assert machine.query("SELECT count(*) FROM outbox") == [(1,)]
    session.type("try again")
    session.fire("StopFailure", error="rate_limit", last_assistant_message="API Error: 429")
    phone.receive("API Error: 429")


def test_a_repeated_stop_and_a_sub_agents_give_no_second_mail(machine, session, phone):
    assert outcome(session.stop("A helper's words.", agent_id="a1")) is None
    hooks = [session.stop(), session.stop()]
    phone.reply(phone.receive("Done."), "go on")
    assert [words_in(each) for each in map(outcome, hooks) if each] == ["go on"]
    assert machine.query("SELECT count(*) FROM outbox") == [(1,)]


def test_a_reply_to_an_ended_session_gets_the_command_that_resumes_it(session, phone):
    report = at_work(session, phone)
    session.fire("SessionEnd", reason="prompt_input_exit")
    phone.receive("The session has ended")
    phone.reply(report, "hello?")
    assert f"claude --resume {session.id}" in text_of(phone.receive("Not run: the session has ended"))


def test_the_agents_death_is_mailed(machine, phone):
    with subprocess.Popen(["sleep", "600"]) as agent:
        session = machine.session(env={"CLAUDE_PID": str(agent.pid)}).arm()
        report = at_work(session, phone)
        agent.kill()
    phone.reply(report, "still there?")
    phone.receive("process has died")
    phone.receive("could not be revived")


def test_clear_keeps_the_thread_under_a_new_id(session, phone):
    report = at_work(session, phone)
    session.fire("SessionEnd", reason="clear")
    session.id = "after-clear"
    session.fire("SessionStart", source="clear")
    hook = session.stop("Fresh start.")
    assert phone.receive("Fresh start.")["Subject"] == report["Subject"]
    phone.reply(report, "go")
    assert words_in(outcome(hook)) == "go"


def test_past_the_hourly_limit_reports_merge_and_requests_go_first(machine, phone):
    machine.configure(remote={"mails_per_hour": 1, "wait_seconds": 0})
    session = machine.session().arm()
    outcome(session.stop("Report 0."))
    phone.receive("Report 0.")
    for n in (1, 2, 3):
        outcome(session.stop(f"Report {n}."))
    session.begin("PermissionRequest", tool_name="Bash", tool_input={"command": "make deploy"})
    phone.receive("make deploy")
    eventually(lambda: len(machine.status()["unsent"]) == 3)
    machine.query("UPDATE outbox SET sent_at = sent_at - 3601")
    machine.run("bridge", "start")
    merged = text_of(phone.receive("Report 3."))
    assert "Report 1." in merged and "Report 2." in merged
    assert len(phone.texts()) == 3
