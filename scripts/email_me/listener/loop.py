"""The listener's life: mail the launcher, start a turn for whatever is queued, and end it all at the end."""

import contextlib
import functools
import os
import signal
import subprocess
from collections.abc import Iterator

from email_me import git, hosts, letters, program
from email_me.config import Config
from email_me.letters.characters import one_line
from email_me.listener import profile
from email_me.listener.tasks import Repository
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


class Turns:
    """The latest turn of each of one listener's sessions."""

    def __init__(self, store: Store, launcher_id: int) -> None:
        self._store, self._launcher_id = store, launcher_id
        self._turns: dict[int, Turn] = {}

    def watch(self) -> bool:
        """Pass on any stop. True while a turn runs."""
        running = [each for each in self._store.sessions.of_listener(self._launcher_id) if each.in_a_turn]
        for session in running:
            _watch(self._store, session, self._turns[session.id])
        return bool(running)

    def start_queued(self, listener: Listener) -> None:
        for session in self._store.sessions.of_listener(self._launcher_id):
            deliver.deliver(self._store, session, Headless(functools.partial(self._start, listener)))

    def end(self) -> None:
        for turn in self._turns.values():
            turn.cancel(Ending.LISTENER_ENDED)
        for turn in self._turns.values():
            turn.thread.join(LEAVE_SECONDS)

    def _start(self, listener: Listener, session: Session, ref: str) -> None:
        store = self._store
        with store.transaction():
            instruction = store.inbox.find(ref)
            if instruction is None or instruction.state is not Progress.HANDED:
                return  # a stop came first
            deliver.received(store, store.sessions.set_message(session, ""), instruction, Headless())
        listener.show(f"{session.host_id}  Begun: {one_line(instruction.text, SHOWN_CHARACTERS)}")
        self._turns[session.id] = Turn(listener, session, instruction)


def serve(store: Store, listener: Listener, host: str, deadline: float) -> None:
    facts = launcher_facts(listener.repository, listener.config, host)
    with store.transaction():
        launcher = open_launcher(store, listener.repository, listener.config, host, listener.tag)
        store.outbox.add(launcher, LetterKind.LAUNCHER, facts | {"deadline": deadline})
        # Before the commit, or the listener would count as dead.
        bell = bells.Bell(bells.of_listener(launcher.id))
    turns, news = Turns(store, launcher.id), News.LISTENER_DIED
    with warden(listener.tag), bell, signals(bell) as received:
        try:
            for _ in waiting.wakings(store, bell, deadline):
                if received or store.now() >= deadline or store.threads.get(launcher.id).closed:
                    break
                turns.watch()
                turns.start_queued(listener)
            news = News.LISTENER_INTERRUPTED if received else News.LISTENER_EXPIRED
        finally:
            turns.end()
            with store.transaction():
                closed_here = listeners.close(store, launcher.id, news)
            if closed_here:  # after `bridge stop`, the bridge stays stopped
                waiting.summon(store)


def clear_up(store: Store, tag: str) -> None:
    """The warden's work, once its listener has been killed."""
    end_processes(tag)
    listeners.tend(store)
    waiting.summon(store)
    bells.ring(bells.UPKEEP)  # the bridge starts a kept one again


def _watch(store: Store, session: Session, turn: Turn) -> None:
    if not turn.thread.is_alive():  # it could not write its report, on a full disk say
        with store.transaction():
            listeners.report(store, session, session.message, Ending.UNRECORDED)
    elif session.braked or not session.armed:
        turn.cancel(Ending.CANCELLED)


def open_launcher(store: Store, repository: Repository, config: Config, host: str, tag: str) -> Thread:
    launcher = store.threads.open(ThreadKind.LAUNCHER)
    store.listeners.add(launcher, host, repository.name, tag, repository.checkout, repository.git_folder)
    subject = letters.subject(
        key=launcher.key,
        language=config.remote.language,
        machine=config.remote.machine,
        kind="launcher",
        repository=git.place(repository.checkout).repository,
    )
    return store.threads.set_subject(launcher, subject)


def launcher_facts(repository: Repository, config: Config, host: str) -> Content:
    entries, fields = profile.described(config.listen, repository, config.remote.language)
    facts: Content = {"folder": repository.checkout, "host": hosts.AGENTS[host].title, "profile": entries}
    return facts | fields | {"uncommitted": repository.has_uncommitted_work}


@contextlib.contextmanager
def warden(tag: str) -> Iterator[None]:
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
def signals(bell: bells.Bell) -> Iterator[list[int]]:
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
