"""The listener's life: mail the launcher, start a turn for whatever is queued, and end it all at the end."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator

from email_me import git, hosts, letters, program
from email_me.letters.characters import one_line
from email_me.listener import profile
from email_me.listener.turn import Listener, Turn
from email_me.model.letter import Content, LetterKind
from email_me.model.reasons import Ending, News
from email_me.model.session import Session
from email_me.model.thread import Progress, Thread, ThreadKind
from email_me.sessions import deliver, listeners, waiting
from email_me.store import Store, bells
from email_me.ways.headless import Headless, end_processes

SHOWN_CHARACTERS = 70
# Git may be checking out a worktree, and is not interrupted.
LEAVE_SECONDS = 10


def serve(store: Store, listener: Listener, host: str, deadline: float) -> None:
    with store.transaction():
        launcher = _launch(store, listener, host, deadline)
        # Before the commit, or the listener would count as dead.
        bell = bells.Bell(bells.of_listener(launcher.id))
    turns: dict[int, Turn] = {}

    def start(session: Session, ref: str) -> None:
        with store.transaction():
            instruction = store.inbox.find(ref)
            if instruction is None or instruction.state is not Progress.HANDED:
                return  # a stop came first
            deliver.received(store, store.sessions.set_message(session, ""), instruction, Headless())
        listener.show(f"{session.host_id}  Begun: {one_line(instruction.text, SHOWN_CHARACTERS)}")
        turns[session.id] = Turn(listener, session, instruction)

    news = News.LISTENER_DIED
    with _warden(listener.tag), bell, _signals(bell) as signals:
        try:
            for _ in waiting.wakings(store, bell, deadline):
                if signals or store.now() >= deadline or store.threads.get(launcher.id).closed:
                    break
                for session in store.sessions.of_listener(launcher.id):
                    if session.in_a_turn:
                        _watch(store, session, turns[session.id])
                    deliver.deliver(store, session, Headless(start))
            news = News.LISTENER_INTERRUPTED if signals else News.LISTENER_EXPIRED
        finally:
            for turn in turns.values():
                turn.cancel(Ending.LISTENER_ENDED)
            for turn in turns.values():
                turn.thread.join(LEAVE_SECONDS)
            with store.transaction():
                closed_here = listeners.close(store, launcher.id, news)
            if closed_here:  # after `bridge stop`, the bridge stays stopped
                waiting.summon(store)


def clear_up(store: Store, tag: str) -> None:
    """The warden's work, once its listener has been killed."""
    end_processes(tag)
    listeners.tend(store)
    waiting.summon(store)


def _watch(store: Store, session: Session, turn: Turn) -> None:
    if not turn.thread.is_alive():  # it could not write its report, on a full disk say
        with store.transaction():
            listeners.report(store, session, session.message, Ending.UNRECORDED)
    elif session.braked or not session.armed:
        turn.cancel(Ending.CANCELLED)


def _launch(store: Store, listener: Listener, host: str, deadline: float) -> Thread:
    repository, remote = listener.repository, listener.config.remote
    launcher = store.threads.open(ThreadKind.LAUNCHER)
    store.listeners.add(launcher, host, repository.name, listener.tag)
    subject = letters.subject(
        key=launcher.key,
        language=remote.language,
        machine=remote.machine,
        kind="launcher",
        repository=git.place(repository.checkout).repository,
    )
    entries, fields = profile.described(listener.config.listen, repository, remote.language)
    facts: Content = {"folder": repository.checkout, "host": hosts.AGENTS[host].title, "deadline": deadline}
    store.outbox.add(launcher, LetterKind.LAUNCHER, facts | fields | {"profile": entries})
    return store.threads.set_subject(launcher, subject)


@contextlib.contextmanager
def _warden(tag: str) -> Iterator[None]:
    """A shell that waits on a pipe from us. If it closes with no word, we were killed."""
    clearing_up = [*program.argv(), "listen", "--clear-up", tag]
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _ || exec "$@"', "sh", *clearing_up],
        cwd="/",
        env=os.environ | {"EMAIL_ME_HOME": str(listeners.tasks_folder().parent)},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as warden:
        yield
        warden.communicate(b"\n")


@contextlib.contextmanager
def _signals(bell: bells.Bell) -> Iterator[list[int]]:
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        received.append(number)
        os.write(bell.fileno(), b".")

    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    numbers = [signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * (not under_nohup)]
    for number in numbers:
        signal.signal(number, note)
    yield received
    for number in numbers:
        signal.signal(number, signal.SIG_IGN)
