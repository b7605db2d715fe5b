"""`/retry`, and the owner's clock."""

import shutil
import subprocess
import time

from lab.machine import eventually, outcome, text_of, words_in
from lab.stories import buttons, tap


def returned(machine, session, phone, *texts):
    """Replies that came back, since the owner typed after sending them."""
    hook = session.stop()
    report = phone.receive()
    phone.reply(report, "begin")
    outcome(hook)
    for text in texts:
        phone.reply(report, text)
    eventually(lambda: len(machine.status()["sessions"][0]["queued"]) == len(texts))
    session.type("at the keyboard")
    return [phone.receive(text) for text in texts]


def test_each_button_and_each_typed_retry_runs_its_own_instruction_once(machine, session, phone):
    first, second, _ = returned(machine, session, phone, "one thing", "another thing", "a third thing")
    tap(phone, first, "Retry", "\n\nRobin Okafor\nQuillmere Freight")
    phone.reply(second, "/Retry")
    assert [words_in(outcome(session.stop(f"{n}."))) for n in range(2)] == ["one thing", "another thing"]
    tap(phone, first, "Retry")
    phone.receive("retried already")
    assert machine.status()["sessions"][0]["queued"] == []


def test_retry_with_more_words_is_an_instruction_and_with_nothing_returned_says_so(session, phone):
    hook = session.stop()
    report = phone.receive()
    phone.reply(report, "/retry")
    phone.receive("nothing to retry")
    phone.reply(report, "/retry\nwith the larger batch")
    assert words_in(outcome(hook)) == "/retry\nwith the larger batch"


def test_the_stop_button_leaves_the_thread_usable(session, phone):
    hook = session.stop()
    report = phone.receive()
    tap(phone, report, "Stop")
    phone.reply(phone.receive("stays armed"), "carry on")
    assert words_in(outcome(hook)) == "carry on"


def test_what_was_never_confirmed_cannot_be_retried(machine, phone):
    machine.configure({"proof": "confirm"})
    machine.session().arm().stop()
    phone.reply(phone.receive(), "forged words")
    phone.reply(phone.receive("forged words"), "no")
    assert "Retry" not in [label for label, *_ in buttons(phone.receive("not confirmed"))]


def test_times_are_in_the_zone_of_the_owners_last_reply(session, phone, lab):
    session.stop()
    reply = lab.compose_reply(phone.receive(), "/status")
    reply.replace_header("Date", time.strftime("%a, %d %b %Y %H:%M:%S +0800"))
    lab.deliver(reply)
    assert "UTC+08" in text_of(phone.receive("Status"))


def test_a_deliberate_exit_whose_hook_was_cut_off_is_not_revived(machine, phone):
    with subprocess.Popen(["sleep", "600"]) as agent:
        session = machine.session(env={"CLAUDE_PID": str(agent.pid)}).arm()
        hook = session.stop()
        report = phone.receive()
        session.env |= {"PATH": str(machine.folder / "tools"), "XDG_CACHE_HOME": str(machine.folder / "none")}
        (machine.folder / "tools").mkdir()
        for name in ("cat", "dd", "tr"):
            (machine.folder / "tools" / name).symlink_to(shutil.which(name))
        session.fire("SessionEnd", reason="prompt_input_exit")  # with no Python, only the launcher sees it
        hook.kill()
        agent.kill()
    phone.reply(report, "still there?")
    phone.receive("The session has ended, and this thread is closed")
