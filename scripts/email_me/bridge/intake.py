"""The bridge's one IMAP connection: keep it alive, take what arrives, and keep its health on record.

It survives everything but the loss of its store, and never repeats a refused login unasked.
"""

import contextlib
import random
import sqlite3
import threading
import time

from email_me import log
from email_me.bridge.backlog import Backlog
from email_me.config import Config
from email_me.errors import Unreachable, UserError, explain
from email_me.mail import admit
from email_me.model.bridge import Service
from email_me.store import Store, bells, is_damage
from email_me.store.bells import Bell

EXPECTING_SECONDS = 600  # after our last mail, a reply is likely
FIRST_RETRY_SECONDS = 1
LAST_RETRY_SECONDS = 60
STEADY_SECONDS = 3  # a connection that lasted this long is replaced at once


def run(config: Config, leaving: threading.Event) -> None:
    with (
        Store() as store,
        Bell(bells.INTAKE) as bell,
        contextlib.closing(_Intake(store, config, bell, leaving)) as intake,
    ):
        while not leaving.is_set():
            if store.replaced():
                raise UserError("email-me's store was replaced. Run `email-me bridge start`.")
            intake.turn()


class _Intake:
    def __init__(self, store: Store, config: Config, bell: Bell, leaving: threading.Event) -> None:
        self._store, self._config, self._bell, self._leaving = store, config, bell, leaving
        self._backlog = Backlog(store, config)
        self._watch = self._backlog.watch
        self._recorded: tuple[str, float] | None = None  # the last verdict, and the check that it answered
        self._failures = 0
        self._working_since = 0.0

    def close(self) -> None:
        self._watch.mailbox.close()

    def turn(self) -> None:
        self._bell.wait(0)
        check = self._check()
        was_connected = self._watch.mailbox.connected
        try:
            admit.check_settings(self._config.account)
            self._backlog.take()
            self._record(None, check)
            self._working_since = self._working_since or time.monotonic()
            if not self._leaving.is_set():
                expecting = self._store.now() - self._store.outbox.last_sent_at() < EXPECTING_SECONDS
                due = max(self._backlog.seconds_until_due(), 0)
                self._watch.wait([self._bell], expecting=expecting, at_most=due)
        except Exception as error:
            if is_damage(error):
                raise
            self._recover(error, dropped=was_connected and not self._watch.mailbox.connected)

    def _recover(self, error: Exception, *, dropped: bool) -> None:
        if not isinstance(error, UserError):
            log.failure("reading the mailbox", error)
            error = Unreachable(explain(error))  # a full disk, say, which may pass
        steady = self._working_since and time.monotonic() - self._working_since > STEADY_SECONDS
        self._failures, self._working_since = 0 if steady else self._failures + 1, 0
        # A check asked for during this attempt is answered by it: a refused password is not tried twice.
        check = self._check()
        # Whoever is asking wants to hear of a new connection, not of the old one.
        if dropped and self._recorded and check != self._recorded[1]:
            return
        with contextlib.suppress(sqlite3.OperationalError, OSError):
            self._record(error, check)
        if not isinstance(error, Unreachable):
            self.close()
            self._pause(float("inf"), check)
        elif self._failures:
            longest = min(FIRST_RETRY_SECONDS * 2 ** min(self._failures - 1, 10), LAST_RETRY_SECONDS)
            self._pause(random.uniform(longest / 2, longest), check)

    def _pause(self, seconds: float, check: float) -> None:
        """Cut short only by leaving, or by someone who asks for a new check."""
        until = time.monotonic() + seconds
        while time.monotonic() < until and self._check() == check:
            if self._leaving.is_set() or self._store.replaced():
                return
            self._bell.wait(min(until - time.monotonic(), LAST_RETRY_SECONDS))

    def _check(self) -> float:
        return self._store.bridge.check_asked_at()

    def _record(self, error: UserError | None, check: float) -> None:
        verdict = str(error or ""), check
        if verdict == self._recorded:
            return
        if verdict[0] != (self._recorded or ("",))[0]:
            log.write(f"IMAP: {error or 'working again'}")
        with self._store.transaction():
            self._store.health.record(Service.IMAP, error)
        self._recorded = verdict
