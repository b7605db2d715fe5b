"""Send the outbox: in order, requests first, and never losing a mail that cannot go yet."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from email_me import log
from email_me.bridge import allowance, outage, writing
from email_me.bridge.retries import Retries
from email_me.config import Config
from email_me.errors import UserError, explain
from email_me.mail import smtp
from email_me.mail.headers import digest
from email_me.mail.link import Link
from email_me.model.bridge import Service
from email_me.model.letter import Letter, Priority
from email_me.model.reasons import News
from email_me.model.request import Stage
from email_me.sessions import decisions, presence
from email_me.store import Store, bells

MAX_BACKOFF_SECONDS = 300
REJECTED_SECONDS = 3600
IDLE_SECONDS = 300


def run(config: Config, leaving: threading.Event) -> None:
    with Store() as store, bells.Bell(bells.POST) as bell:
        post = Post(store, config)
        while True:
            last_round = leaving.is_set()
            try:
                pause = post.round()
            except (OSError, sqlite3.OperationalError) as error:  # a full disk passes
                log.failure("sending", error)
                pause = 2
            if last_round:
                return post.sender.close()
            bell.wait(pause)


class Post:
    def __init__(self, store: Store, config: Config) -> None:
        self.store, self.config = store, config
        self.sender = smtp.Sender(config.account)
        self._login = Link(config.account, "smtp").login
        # A login says nothing of the addresses: only a mail that has gone does.
        self._route = digest(self._login, config.account.address, config.account.owner)
        self._retries = Retries(1, MAX_BACKOFF_SECONDS)
        self._retry_at = 0.0
        health, asked_at = store.health.of(Service.SMTP), store.bridge.check_asked_at()
        # A check that was asked for before this bridge started may still be owed.
        self._checked = asked_at if health and health.checked_at >= asked_at else 0

    def round(self) -> float:
        """Send all that is due. Returns the seconds until more could be."""
        writing.take_baselines(self.store)
        check = self.store.bridge.check_asked_at()
        asked, self._checked = check != self._checked, check
        if not asked and time.monotonic() < self._retry_at:
            return min(self._retry_at - time.monotonic(), IDLE_SECONDS)
        try:
            if asked:
                self.sender.close()
                self.sender.connect()
                self._record(None)
            while True:
                letter, pause = self._next()
                if letter is None:
                    if self._retries.failing:  # with nothing to send, only a login shows that it is over
                        self.sender.connect()
                        self._record(None)
                    return pause
                if not (letter.hushed and self._is_kept_back(letter)):
                    self._send(letter)
        except UserError as error:
            has_worked = self.store.health.has_worked(Service.SMTP, self._login)
            backoff = self._retries.after(error, has_worked=has_worked)
            self._retry_at = time.monotonic() + backoff
            log.write(f"mail cannot be sent: {error}")
            self._record(error)
            return min(backoff, IDLE_SECONDS)

    def _next(self) -> tuple[Letter | None, float]:
        outbox = self.store.outbox
        if first := outbox.most_urgent_due():
            room = allowance.room(self.store, self.config.remote)
            plenty = room[Priority.ROUTINE]
            if plenty > 0 and outbox.count_due(plenty + 1) <= plenty:
                return outbox.oldest_due(), 0
            return (self._merged(first), 0) if room[first.priority] > 0 else (None, 30)
        due_at = outbox.next_due_at()
        return None, IDLE_SECONDS if due_at is None else min(due_at - self.store.now(), IDLE_SECONDS)

    def _is_kept_back(self, letter: Letter) -> bool:
        """Until the owner is away. A request that they have answered at the desk meanwhile is withdrawn."""
        store = self.store
        with store.transaction():
            if (seconds := presence.seconds_to_wait(store, self.config.remote, letter.created_at)) > 0:
                store.outbox.hold(letter, seconds)
                return True
            request = store.requests.of(store.threads.get(letter.thread_id))
            request = request and decisions.refreshed(store, request, store.sessions.get(request.session_id))
            if request and request.state is not Stage.OPEN:
                store.outbox.withdraw(letter.thread_id, letter.kind)
                return True
        return False

    def _merged(self, first: Letter) -> Letter:
        """Short of allowance, one mail carries all that its thread has waiting."""
        *older, newest = same = self.store.outbox.due_like(first)
        if first.priority is not Priority.ROUTINE or not older:
            return first
        with self.store.transaction():
            return self.store.outbox.merge(older, newest, writing.merge(same))

    def _send(self, letter: Letter) -> None:
        # The login's round trips pass while git runs and the mail is rendered.
        with ThreadPoolExecutor(1) as background:
            connected = background.submit(self.sender.connect)
            try:
                written = writing.write(self.store, self.config, letter)
            except (sqlite3.Error, MemoryError):
                raise
            except Exception as error:
                log.failure(f"writing a {letter.kind}", error)
                return self._put_aside(letter, explain(error))
            connected.result()
        try:
            self.sender.send(written.raw)
        except smtp.Rejected as error:
            return self._put_aside(letter, str(error))
        with self.store.transaction():
            writing.note_sent(self.store, letter, written)
            self.store.health.note_login(Service.SMTP, self._route)
            allowance.warn_at_half(self.store, self.config.remote)
            self.store.ring(bells.SENT)
            self.store.ring(bells.INTAKE)
            self._record(None)
        log.write(f"sent a {letter.kind} {letter.data.get('reason', '')}".strip())

    def _put_aside(self, letter: Letter, why: str) -> None:
        """This one mail cannot go. It must not hold up the rest, and the owner should know of it."""
        log.write(f"a {letter.kind} was not sent: {why}")
        with self.store.transaction():
            later = self.store.now() + REJECTED_SECONDS * 2 ** min(letter.attempts, 5)
            self.store.outbox.note_failure(letter, why, later)
            if not letter.attempts and letter.data.get("reason") != News.MAIL_REJECTED.code:
                thread = self.store.threads.get(letter.thread_id)
                self.store.outbox.notice(thread, News.MAIL_REJECTED, detail=why, outcome="failed")
            self.store.ring(bells.SENT)

    def _record(self, error: UserError | None) -> None:
        if error is None:
            self._retries.reset()
            self._retry_at = 0.0
        settings = self._route if isinstance(error, smtp.AddressRefused) else self._login
        with self.store.transaction():
            self.store.health.record(Service.SMTP, error, settings)
            if error:  # those who wait on this mail count how long it has been failing
                outage.withdraw(self.store)
                self.store.ring(bells.WAITERS)
                self.store.ring(bells.SENT)
