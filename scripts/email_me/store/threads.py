"""The threads, each with its key."""

import json
import sqlite3
from collections.abc import Sequence

from email_me import keys
from email_me.model.reasons import Closure
from email_me.model.session import Session
from email_me.model.thread import Thread, ThreadKind
from email_me.store.table import NumberedTable

LATEST_MAILS = 10  # more would only lengthen References, which some servers limit
_RUNNING = "SELECT thread_id FROM runs WHERE NOT ended"


class Threads(NumberedTable[Thread]):
    name = "threads"

    def open(
        self, kind: ThreadKind, session_id: int | None = None, *, topic: str = "", mails: Sequence[str] = ()
    ) -> Thread:
        now = self._db.now()
        return self._insert(
            key=keys.new_key(),
            kind=kind,
            session_id=session_id,
            topic=topic,
            mails=list(mails),
            opened_at=now,
            used_at=now,
        )

    def find(self, key: str) -> Thread | None:
        return self._first("key = ?", key.lower())

    def latest_of(self, session: Session) -> Thread | None:
        """The session's own thread, open or closed."""
        return self._first("session_id = ? AND kind = ? ORDER BY id DESC", session.id, ThreadKind.SESSION)

    def of(self, session: Session) -> Thread:
        """The session's one open thread."""
        latest = self.latest_of(session)
        return latest if latest and not latest.closed else self.open(ThreadKind.SESSION, session.id)

    def about(self, session: Session, topic: str) -> Thread:
        """The session's open thread under this subject."""
        condition = "session_id = ? AND kind = ? AND topic = ? AND closed = ''"
        known = self._first(condition, session.id, ThreadKind.NAMED, topic)
        return known or self.open(ThreadKind.NAMED, session.id, topic=topic)

    def is_open(self, session: Session) -> bool:
        """Whether the owner has had a mail that they could reply to."""
        latest = self.latest_of(session)
        return bool(latest and latest.mails and not latest.closed)

    def oldest_open(self) -> Thread | None:
        """The key of a paused task may work again, so it counts."""
        return self._first("closed IN ('', ?) ORDER BY id", Closure.TASK_PAUSED.code)

    def reopen(self, thread: Thread) -> Thread:
        return self._update(thread.id, closed="")

    def close(self, thread: Thread, closure: Closure) -> None:
        self._update(thread.id, closed=closure.code)

    def close_all(self, session: Session, closure: Closure) -> None:
        """A command that goes on can still be seen and stopped."""
        self._db.run(
            f"UPDATE threads SET closed = ? WHERE session_id = ? AND closed = '' AND id NOT IN ({_RUNNING})",
            closure.code,
            session.id,
        )

    def set_kind(self, thread: Thread, kind: ThreadKind) -> Thread:
        return self._update(thread.id, kind=kind)

    def set_subject(self, thread: Thread, subject: str) -> Thread:
        return self._update(thread.id, subject=subject)

    def note_mail(self, thread_id: int, message_id: str) -> Thread:
        """A mail has gone or come in it."""
        mails = [*self.get(thread_id).mails, *filter(None, [message_id])]
        return self._update(thread_id, used_at=self._db.now(), mails=mails[:1] + mails[1:][-LATEST_MAILS:])

    def delete_quiet(self, before: float) -> None:
        """Deleting a thread deletes its mail, so one with mail that was never tried counts as in use."""
        untried = "SELECT thread_id FROM outbox WHERE state = 'unsent' AND attempts = 0"
        owed = "SELECT reply_thread FROM sessions WHERE reply_thread IS NOT NULL"
        self._db.run(
            f"UPDATE threads SET used_at = ? WHERE id IN ({untried} UNION {_RUNNING})", self._db.now()
        )
        needed = f"{owed} UNION SELECT thread_id FROM listeners"
        self._delete(
            f"used_at < ? AND (kind != ? OR closed != '') AND id NOT IN ({needed})",
            before,
            ThreadKind.SESSION,
        )

    def _record(self, row: sqlite3.Row) -> Thread:
        return Thread(
            id=row["id"],
            key=row["key"],
            kind=ThreadKind(row["kind"]),
            session_id=row["session_id"],
            subject=row["subject"],
            topic=row["topic"],
            closed=Closure.of(row["closed"]),
            mails=json.loads(row["mails"]),
            opened_at=row["opened_at"],
            used_at=row["used_at"],
        )
