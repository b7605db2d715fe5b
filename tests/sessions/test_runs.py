"""A command of `email-me run` while it runs, and the options of `run` and `notify`."""

import signal
import subprocess
import sys

import pytest

from email_me.cli import watched
from email_me.sessions import looks
from lab.machine import eventually, has_ended, outcome, text_of, words_in
from lab.stories import tap
from sessions.test_notify import inside

UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"


def started(machine, script, *options, **where):
    """Returns the process, and the first line of its output."""
    job = machine.start("run", *options, "--", "sh", "-c", script, **where)
    return job, job.stdout.readline().strip()


def test_a_job_is_listed_and_takes_status_tail_and_stop_in_its_own_thread(machine, phone):
    script = 'sleep 60 & echo $!; seq 100 120; printf "$MY_API_KEY 1%%\\r$MY_API_KEY 7%%"; wait'
    machine.run("notify", "The bridge runs, and knows no key.")
    job, below = started(
        machine, script, "--subject", "Night run", env={"MY_API_KEY": "q8Zr2LmX0vTb7NcY4sWd"}
    )
    assert "Night run" in machine.run("status").stdout and machine.status()["runs"][0]["pid"] == job.pid
    eventually(lambda: machine.query("SELECT * FROM cursors"))
    phone.write("email-me", "/status")
    assert "Night%20run" in text_of(phone.receive("running commands: 1"))
    ((subject,),) = machine.query("SELECT subject FROM threads WHERE kind = 'run'")
    phone.write(f"Re: {subject}", "/status")
    status = phone.receive("Running for")
    assert "[secret] 7%" in text_of(status) and "    101" not in text_of(status)
    phone.reply(status, "/tail")
    assert "    101" in text_of(phone.receive("Running for"))
    phone.reply(status, "/stop")
    assert job.wait(20) == -signal.SIGTERM and has_ended(int(below))
    assert phone.receive("Stopped, as you asked")["Subject"] == status["Subject"]
    phone.reply(status, "/stop")
    phone.receive("This command is over")
    assert machine.status()["runs"] == [] and not list(machine.state.glob("machines/*/runs/*"))


def test_a_long_job_opens_its_thread_and_a_reply_to_its_end_reaches_the_agent(machine, phone):
    machine.configure(remote={"progress_seconds": 1})
    session = machine.session().arm()
    job, _ = started(machine, f"echo epoch $((1+1)); {UNTIL_GO}", **inside(session))
    running, hook = phone.receive("Running for"), session.stop()
    phone.reply(phone.receive("Done."), "/tail")
    assert "epoch 2" in text_of(phone.receive("The output of the running job"))
    (session.folder / "go").touch()
    end = phone.receive("succeeded")
    assert job.wait(20) == 0 and end["Subject"] == running["Subject"]
    phone.reply(end, "now evaluate")
    assert words_in(outcome(hook)) == "now evaluate"


def test_a_job_outlives_its_sessions_stop_and_a_typed_stop_closes_its_own_thread(machine, phone):
    machine.configure(remote={"progress_seconds": 1})
    session = machine.session().arm()
    job, _ = started(machine, f"trap 'echo saved $((1+1)); exit' TERM; echo; {UNTIL_GO}", **inside(session))
    running = phone.receive("Running for")
    session.type("/email-me:remote off")
    phone.reply(running, "stop")
    assert "saved 2" in text_of(phone.receive("Stopped, as you asked"))
    job.wait(20)
    assert machine.query("SELECT closed FROM threads WHERE kind = 'run'") == [("closure.stopped",)]


def test_a_command_that_ignores_the_stop_is_killed(monkeypatch):
    monkeypatch.setattr(watched, "GRACE_SECONDS", 0.2)
    with subprocess.Popen(
        ["sh", "-c", "trap '' TERM; sleep 60 & echo $!; wait"], stdout=subprocess.PIPE
    ) as child:
        below = int(child.stdout.readline())
        watched._end(child)
    assert child.returncode == -signal.SIGKILL and eventually(lambda: has_ended(below))


def test_a_job_that_was_killed_outright_is_told_of(machine, phone):
    job, _ = started(machine, "echo epoch $((1+1)); while echo; do sleep 1; done")
    eventually(machine.bridge_pid)
    job.kill()
    job.wait()
    machine.kill_bridge(for_good=True)
    assert machine.status()["runs"] == []
    assert "epoch 2" in text_of(phone.receive("is not known"))


def test_a_subject_names_a_thread(machine, session, phone):
    for words in (("--subject", "Disk\nalert", "one"), ("two", "--subject=Disk alert"), ("three",)):
        assert machine.run("notify", *words, **inside(session)).stdout == "Sent.\n"
    one, two, three = (phone.receive()["Subject"] for _ in range(3))
    assert one == two != three and one.startswith("Disk alert")
    machine.run("notify", "--wait", "--timeout", "0", "--subject", "Deploy", "Now?")
    assert "Deploy" in phone.receive("Now?")["Subject"]
    assert machine.run("run", "--subject", "Tests", "echo", "--subject", "x").stdout == "--subject x\n"
    assert phone.receive("succeeded")["Subject"].startswith("Tests")


@pytest.mark.parametrize(
    "words",
    [("notify", "--title", "x"), ("notify", "x", "-s"), ("notify", "--to=a"), ("run", "--title", "true")],
)
def test_an_unknown_option_is_refused(machine, words):
    done = machine.run(*words)
    assert done.returncode == 2 and "No such option" in done.stderr
    assert machine.query("SELECT * FROM outbox") == []


def test_text_may_begin_with_a_dash(machine, phone):
    for words in (["- one\n- two"], ["-5", "degrees"], ["--force was needed"], ["--", "use", "--force"]):
        machine.run("notify", *words)
        phone.receive(" ".join(word for word in words if word != "--"))


def test_words_in_a_jobs_thread_get_its_status_with_what_python_has_printed(machine, phone):
    program = "import time; print('epoch', 1); time.sleep(60)"
    machine.configure(remote={"progress_seconds": 1})
    job = machine.start("run", "--subject", "Big train", "--", sys.executable, "-c", program)
    phone.reply(phone.receive("epoch 1"), "how is it going?")
    assert "Big train" in machine.run("status").stdout
    tap(phone, phone.receive("how is it going?"), "Stop")
    assert job.wait(20) != 0


@pytest.mark.parametrize("typed", ["-n 5 train.log", "-f train.log", "-20 train.log", "-n5 -f train.log"])
def test_tail_ignores_the_options_of_its_namesake(typed):
    assert looks.on(f"/tail {typed}") == ("/tail", "train.log")
