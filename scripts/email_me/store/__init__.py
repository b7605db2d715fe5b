"""The store: one SQLite file per machine, and the only truth. All SQL is in this package.

Every write happens in a transaction. Its commit brings the launcher's gate up to date and rings
whoever waits on what changed, so no rule can forget either.
"""

import contextlib
import fcntl
import os
import sqlite3
from collections.abc import Iterator
from typing import Self

from email_me import log, machine, paths
from email_me.errors import UserError
from email_me.model import clock
from email_me.model.reasons import News
from email_me.model.session import Activity, Session
from email_me.model.thread import Progress, ThreadKind
from email_me.store import bells, formats, gate
from email_me.store.blocks import Blocks
from email_me.store.bridge import Bridge, Healths
from email_me.store.inbox import Inbox
from email_me.store.listeners import Listeners
from email_me.store.mailbox import Cursors, Seen, Twins
from email_me.store.outbox import Outbox
from email_me.store.requests import Requests
from email_me.store.runs import Runs
from email_me.store.sessions import Sessions
from email_me.store.table import Database
from email_me.store.threads import Threads

BUSY_SECONDS = 20


class Store:
    """One connection, for one thread. Use it as a context manager."""

    def __init__(self, now: clock.Clock = clock.system) -> None:
        self.now = now
        machine.claim(paths.private(paths.machine()))
        try:
            self._connect()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            self._start_afresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        damaged = is_damage(error)
        if damaged:
            self._start_afresh()
        self._connection.close()
        if damaged:
            raise UserError("email-me's store was damaged and has been set aside. Try again.") from error

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner one is part of the outer."""
        if self._connection.in_transaction:
            yield
            return
        touched, rings = self._db.touched, self._db.rings
        touched.clear()
        rings.clear()
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            # Under the write lock, so that two writers cannot leave the gate in the older state.
            for session in filter(None, map(self.sessions.find, touched)):
                self.sessions.note_revision(session.id)
                self.update_gate(session.host_id)
                gate.expect_clear(session.host, self.sessions.awaits_a_clear(session.host))
                listener = session.route.listener
                rings.update((bells.of_listener(listener) if listener else session.bell, bells.UPKEEP))
            self._connection.execute("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise
        for name in rings:
            bells.ring(name)

    def ring(self, name: str) -> None:
        """Ring this bell when the transaction commits."""
        self._db.rings.add(name)

    def replaced(self) -> bool:
        """Whether the file was set aside or deleted under this connection."""
        return _inode() != self._inode

    def update_gate(self, host_id: str) -> None:
        sessions = self.sessions.named(host_id)
        if not sessions:
            return gate.forget(host_id)
        turns = any(
            each.watched_at
            or each.route.ours
            or each.turn.plan_approved
            or self.inbox.any_of(each, Progress.UNSURE, Progress.WITHDRAWN)
            for each in sessions
        )
        gate.update(host_id, sessions, wanted=any(map(self._wanted, sessions)), turns=turns)

    def _wanted(self, session: Session) -> bool:
        return bool(
            session.braked
            or session.turn.reply_thread
            or session.state.activity in (Activity.STUMBLED, Activity.STOPPING)
            or self.requests.open_in(session)
            or self.requests.allowed_in(session)
            or self.inbox.any_of(session, Progress.QUEUED, Progress.HANDED)
        )

    def _connect(self) -> None:
        with _opening():
            if not paths.store().exists():
                paths.write_private(paths.store(), b"")
            self._inode = _inode()
            self._connection = sqlite3.connect(paths.store(), timeout=BUSY_SECONDS, isolation_level=None)
            upgraded = formats.upgrade(self._connection)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        self._db = database = Database(self._connection, self.now)
        self.sessions = Sessions(database)
        self.threads = Threads(database)
        self.outbox = Outbox(database)
        self.inbox = Inbox(database)
        self.requests = Requests(database)
        self.runs = Runs(database)
        self.blocks = Blocks(database)
        self.cursors = Cursors(database)
        self.seen = Seen(database)
        self.twins = Twins(database)
        self.bridge = Bridge(database)
        self.health = Healths(database)
        self.listeners = Listeners(database)
        if upgraded:
            with self.transaction():
                for session in self.sessions.active():
                    self.sessions.touch(session)
                self.ring(bells.BRIDGE)  # the older one leaves

    def _start_afresh(self) -> None:
        """The keys go with the old file, so no earlier mail can run again."""
        aside = paths.store().with_name("damaged.db")
        with _opening():
            first_to_notice = not self.replaced()
            if first_to_notice:
                for suffix in ("-wal", "-shm", ""):
                    with contextlib.suppress(FileNotFoundError):
                        os.replace(f"{paths.store()}{suffix}", f"{aside}{suffix}")
            self._connection.close()
        self._connect()
        if first_to_notice:
            log.write(f"the store was damaged, and was set aside as {aside}")
            with self.transaction():
                self.outbox.notice(
                    self.threads.open(ThreadKind.MACHINE), News.STORE_DAMAGED, outcome="failed"
                )
                self._db.rings.update((bells.WAITERS, bells.BRIDGE))


@contextlib.contextmanager
def _opening() -> Iterator[None]:
    """One process at a time creates, migrates or sets aside: SQLite's own lock covers none of these."""
    with open(paths.machine() / "store.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _inode() -> int | None:
    try:
        return paths.store().stat().st_ino
    except FileNotFoundError:
        return None


def is_damage(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
