"""The bridge's one IMAP connection: keep it alive, take what arrives, and keep its health on record.

It survives everything but the loss of its store, and tries again as `retries` says.
"""

import contextlib
import random
import sqlite3
import threading
import time

from email_me import log
from email_me.bridge import outage
from email_me.bridge.backlog import Backlog
from email_me.bridge.retries import Retries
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
        self._login = self._watch.mailbox.link.login
        self._retries = Retries(FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS)
        self._working_since = self._failing_since = 0.0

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
            self._working_since, self._failing_since = self._working_since or time.monotonic(), 0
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
        self._working_since, self._failing_since = 0, self._failing_since or time.monotonic()
        if steady:
            self._retries.reset()
        # A check asked for during this attempt is answered by it: a refused password is not tried twice.
        check = self._check()
        # Whoever is asking wants to hear of a new connection, not of the old one.
        if dropped and self._recorded and check != self._recorded[1]:
            return
        has_worked = self._store.health.has_worked(Service.IMAP, self._login)
        with contextlib.suppress(sqlite3.OperationalError, OSError):
            self._record(error, check)
            if has_worked and time.monotonic() - self._failing_since >= outage.TELL_AFTER_SECONDS:
                outage.tell(self._store, error)
        if not isinstance(error, Unreachable):
            self.close()
            self._pause(self._retries.after(error, has_worked=has_worked), check)
        elif not steady:
            self._pause(random.uniform(0.5, 1) * self._retries.after(error, has_worked=has_worked), check)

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
            self._store.health.record(Service.IMAP, error, self._login)
            if error is None:
                outage.end(self._store)
        self._recorded = verdict
