"""A command of `email-me run` has a thread of its own, in which it can be watched and stopped.

Its process holds a bell for as long as it lives, and ends the command itself when the owner says stop.
"""

import os
from pathlib import Path

from email_me import log, paths
from email_me.model.letter import Content, LetterKind
from email_me.model.looks import Run, RunNews, RunSummary
from email_me.model.reasons import Closure
from email_me.model.session import Session
from email_me.model.thread import Thread, ThreadKind
from email_me.scrub import scrub
from email_me.sessions import arming, reports
from email_me.store import Store, bells


def begin(store: Store, session: Session, command: str, subject: str) -> tuple[Run, bells.Bell]:
    with store.transaction():
        thread = store.threads.open(ThreadKind.RUN, session.id, topic=reports.glance(subject or command))
        run = store.runs.add(thread, scrub(command), os.getcwd(), os.getpid())
        return run, bells.Bell(run.bell)


def output_file(run_id: int) -> Path:
    """The end of what it has printed. It is kept only while the command runs."""
    return paths.machine() / "runs" / str(run_id)


def running(store: Store) -> list[Run]:
    return [run for run in store.runs.unended() if bells.listening(run.bell)]


def describe(store: Store, run: Run) -> RunSummary:
    return {
        "id": run.id,
        "name": store.threads.get(run.thread_id).topic,
        "command": run.command,
        "folder": run.folder,
        "pid": run.pid,
        "since": run.began_at,
        "seconds": store.now() - run.began_at,
    }


def show(store: Store, run: Run, rest: str = "", *, briefly: bool = True) -> None:
    content: Content = {"runs": [describe(store, run)], "not_passed_on": rest, "briefly": briefly}
    store.outbox.add(store.threads.get(run.thread_id), LetterKind.RUNNING, content)


def obey(store: Store, thread: Thread, control: str, rest: str) -> bool:
    """Whether the control was for the command of this thread. If not, it is the session's."""
    run = store.runs.of(thread)
    if run is None or control not in ("/status", "/tail", "/stop", "stop"):
        return False
    if not run.ended and not bells.listening(run.bell):
        _lose(store, run, rest)
    elif run.ended:
        # A reply here may have set the agent to work, and a stop must reach that.
        if control == "stop" or arming.takes_mail(store, store.sessions.get(run.session_id)):
            return False
        store.outbox.notice(thread, RunNews.OVER, command=run.command, not_passed_on=rest, replies=False)
    elif control in ("/status", "/tail"):
        show(store, run, rest, briefly=control == "/status")
    else:
        log.write(f"run {run.id}: {control} by mail")
        store.runs.order_stop(run)
        news = RunNews.STOPPING_CLOSED if control == "stop" else RunNews.STOPPING
        store.outbox.notice(thread, news, command=run.command, not_passed_on=rest, replies=False)
        if control == "stop":
            store.threads.close(thread, Closure.STOPPED)
    return True


def answer_words(store: Store, thread: Thread, words: str) -> bool:
    """With no agent to take them, the answer is the command's status and its buttons."""
    run = store.runs.of(thread)
    if run is None or run.ended or arming.takes_mail(store, store.sessions.get(run.session_id)):
        return False
    show(store, run, words)
    return True


def end(store: Store, run: Run, *, named: bool) -> Thread | None:
    """The thread for its outcome, if that is not its session's: the owner has named it or used it."""
    store.runs.end(run)
    thread = store.threads.get(run.thread_id)
    return thread if named or thread.mails or store.outbox.first_unsent_in(thread.id) else None


def tend(store: Store) -> None:
    """Tell of those that were killed outright, or went down with the machine."""
    for run in store.runs.unended():
        if not bells.listening(run.bell):
            with store.transaction():
                if not store.runs.get(run.id).ended:
                    _lose(store, run)
    for file in output_file(0).parent.glob("*"):
        known = store.runs.find(int(file.stem)) if file.stem.isdecimal() else None
        if not known or (known.ended and not store.outbox.first_unsent_in(known.thread_id)):
            file.unlink(missing_ok=True)


def _lose(store: Store, run: Run, rest: str = "") -> None:
    store.runs.end(run)
    content: Content = {"runs": [describe(store, run)], "not_passed_on": rest, "lost": True}
    store.outbox.add(store.threads.get(run.thread_id), LetterKind.RUNNING, content)
