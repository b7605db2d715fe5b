"""notify, watch and run."""

import signal

import pytest

from email_me.model.event import Event, Hook
from email_me.sessions import events
from email_me.store import Store
from lab.machine import eventually, outcome, text_of, words_in

TYPED = """it's "done"; echo $HOME *now* `x`"""


def tick(session):
    return session.type("/email-me:watch").get("hookSpecificOutput", {}).get("additionalContext")


def inside(session):
    return {"env": {"CLAUDE_CODE_SESSION_ID": session.id}, "cwd": session.folder}


def test_text_arrives_as_typed_from_the_shell_stdin_and_the_prompt(machine, phone):
    assert machine.run("notify", f"1 {TYPED}").stdout == "Sent.\n"
    assert machine.run("notify", stdin=f"2 {TYPED}\n").stdout == "Sent.\n"
    assert machine.session().type(f"/email-me:notify 3 {TYPED}")["stopReason"] == "email-me: Sent."
    for n in (1, 2, 3):
        phone.receive(f"{n} {TYPED}")


def test_it_says_when_the_mail_is_only_queued(machine, phone, lab):
    link = lab.proxy(lab.smtp_port)
    link.refuse = True
    machine.configure({"smtp": f"smtps://{lab.host}:{link.port}"})
    done = machine.run("notify", "kept")
    assert done.returncode == 0 and done.stdout.startswith("Queued, not sent yet.")
    link.refuse = False
    phone.receive("kept")


@pytest.mark.parametrize(
    ("reply", "code", "printed"), [("use the second", 0, "use the second\n"), ("stop", 3, "")]
)
def test_wait_prints_the_reply(machine, phone, reply, code, printed):
    command = machine.start("notify", "--wait", "Which?")
    phone.reply(phone.receive("Which?"), reply)
    assert (command.communicate(timeout=20)[0], command.returncode) == (printed, code)


def test_wait_fails_with_a_wrong_password(machine):
    done = machine.run("notify", "--wait", "Which?", env={"EMAIL_PW": "wrong"})
    assert done.returncode == 1 and "refused" in done.stderr


def test_after_a_timeout_the_owner_is_told(machine, phone):
    assert machine.run("notify", "--wait", "--timeout", "0", "Which?").returncode == 4
    phone.reply(phone.receive("Which?"), "the first")
    phone.receive("nothing is waiting for your reply")


def test_a_scripts_wait_outlives_the_turn_that_started_it(machine, session, phone):
    command = machine.start("notify", "--wait", "Which?", **inside(session))
    question = phone.receive("Which?")
    session.stop()
    phone.receive("Done.")
    phone.reply(question, "the first")
    assert command.communicate(timeout=20)[0] == "the first\n"


def test_a_typed_wait_gives_the_reply_to_the_model(machine, phone):
    hook = machine.session().begin("UserPromptSubmit", prompt="/email-me:notify --wait Ship it?")
    phone.reply(phone.receive("Ship it?"), "tomorrow")
    assert outcome(hook)["hookSpecificOutput"]["additionalContext"].endswith("\n\ntomorrow")


def test_an_agent_attaches_only_from_its_project(machine, session, phone):
    (session.folder / "loss.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    (machine.folder / "private").write_text("x")
    (session.folder / "link").symlink_to(machine.folder / "private")
    for path in ("../private", "link"):
        assert "only from" in machine.run("notify", "--attach", path, "see", **inside(session)).stderr
    outside = inside(session) | {"cwd": machine.folder}
    assert "only from" in machine.run("notify", "--attach", "private", "see", **outside).stderr
    machine.run("notify", "--attach", "loss.png", "The plot.", **inside(session))
    assert "cid:" in phone.receive("The plot.").get_body(("html",)).get_content()
    assert len(phone.texts()) == 1


def test_480_empty_ticks_call_no_model_and_send_nothing(machine, session, monkeypatch):
    assert session.type("/email-me:watch")["continue"] is False
    assert session.type("/email-me:watch")["decision"] == "block"
    # The rest in this process, which spares 478 starts of Python.
    monkeypatch.setenv("EMAIL_ME_HOME", str(machine.state))
    outcomes = []
    with Store() as store:
        for _ in range(478):
            events.handle(
                store, Event(Hook.PROMPT, "claude", session.id, "", "/email-me:watch"), outcomes.append
            )
    assert [each.kind for each in outcomes] == ["erase"] * 478
    assert machine.query("SELECT count(*) FROM outbox") == [(0,)]


def test_an_unarmed_watch_answers_a_fresh_mail_once_in_its_thread(machine, phone, lab):
    session = machine.session()
    session.type("/email-me:watch")
    eventually(lambda: machine.query("SELECT * FROM cursors"))
    question = lab.compose("me", "bot", "training", "how is it going?")
    lab.deliver(question)
    context = eventually(lambda: tick(session))
    assert "how is it going?" in context
    assert outcome(session.stop("Loss is 0.4.")) is None
    answer = phone.receive("Loss is 0.4.")
    assert answer["In-Reply-To"] == question["Message-ID"] and "training" in answer["Subject"]
    assert outcome(session.stop("Unrelated work.")) is None
    phone.reply(answer, "and now?")
    context = eventually(lambda: tick(session))
    assert context.endswith("and now?")
    assert machine.query("SELECT count(*) FROM outbox") == [(1,)]


def test_with_two_watchers_a_fresh_mail_gets_the_list(machine, phone):
    for _ in range(2):
        machine.session().type("/email-me:watch")
    eventually(lambda: machine.query("SELECT * FROM cursors"))
    phone.write("training", "how is it going?")
    phone.receive("names no one session")


def test_run_passes_output_and_the_exit_code_through_and_mails_the_tail(machine, phone):
    done = machine.run("run", "--", "sh", "-c", "cat; seq 300000; echo oops >&2; exit 7", stdin="in\n")
    assert (done.returncode, len(done.stdout.split())) == (7, 300_001)
    assert done.stderr == "oops\nemail-me: Sent.\n"
    mail = text_of(phone.receive("299999"))
    assert "200000" not in mail and "7" in mail.splitlines()[0]


def test_run_passes_a_signal_through_and_dies_of_it(machine, phone):
    command = machine.start("run", "--", "sh", "-c", "echo begun; exec sleep 600")
    assert command.stdout.readline() == "begun\n"
    command.terminate()
    assert command.wait(30) == -signal.SIGTERM
    phone.receive("begun")


def test_run_names_a_missing_command(machine, phone):
    assert machine.run("run", "--", "no-such-program").returncode == 127
    phone.receive("no-such-program")


def test_a_reply_to_a_run_reaches_the_session_that_started_it(machine, session, phone):
    machine.run("run", "--", "echo", "trained", **inside(session))
    mail = phone.receive("trained")
    hook = session.stop()
    phone.receive("Done.")
    phone.reply(mail, "now evaluate")
    assert words_in(outcome(hook)) == "now evaluate"
