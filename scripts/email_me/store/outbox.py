"""Mail to the owner, sent and unsent."""

import json
import sqlite3
from typing import Unpack

from email_me import keys
from email_me.model.letter import Content, Json, Letter, LetterKind, Priority
from email_me.model.reason import Reason
from email_me.model.session import Session
from email_me.model.thread import Thread, ThreadKind
from email_me.scrub import scrub_content
from email_me.store import bells
from email_me.store.table import NumberedTable

_ROUTINE = (LetterKind.REPORT, LetterKind.NOTE, LetterKind.RUN)
_UNSENT = "state = 'unsent'"
_DUE = f"{_UNSENT} AND due_at <= ?"


class Outbox(NumberedTable[Letter]):
    name = "outbox"

    def add(self, thread: Thread, kind: LetterKind, content: Content) -> Letter:
        data = json.loads(json.dumps(content, default=lambda reason: reason.code))
        self._db.rings.add(bells.POST)
        return self._insert(
            thread_id=thread.id,
            kind=kind,
            # Here as well as in the bridge: only this process knows its own environment.
            data=scrub_content(data),
            priority=_priority(thread, kind),
            mark=keys.new_mark(),
            created_at=self._db.now(),
        )

    def notice(self, thread: Thread, why: Reason, /, **content: Unpack[Content]) -> Letter:
        return self.add(thread, LetterKind.NOTICE, content | {"reason": why})

    def unsent(self) -> list[Letter]:
        return self._all(f"{_UNSENT} ORDER BY priority DESC, id")

    def count_unsent(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM outbox WHERE {_UNSENT}"))

    def any_unsent(self) -> bool:
        return self._any(_UNSENT)

    def first_unsent_in(self, thread_id: int) -> Letter | None:
        return self._first(f"thread_id = ? AND {_UNSENT} ORDER BY id", thread_id)

    def count_due(self, at_most: int) -> int:
        return self._count(_DUE, at_most, self._db.now())

    def oldest_due(self) -> Letter | None:
        return self._first(f"{_DUE} ORDER BY id", self._db.now())

    def most_urgent_due(self) -> Letter | None:
        return self._first(f"{_DUE} ORDER BY priority DESC, id", self._db.now())

    def due_like(self, letter: Letter) -> list[Letter]:
        condition = f"{_DUE} AND thread_id = ? AND kind = ? ORDER BY id"
        return self._all(condition, self._db.now(), letter.thread_id, letter.kind)

    def next_due_at(self) -> float | None:
        due_at: float | None = self._db.value(f"SELECT min(due_at) FROM outbox WHERE {_UNSENT}")
        return due_at

    def count_this_hour(self, at_most: int) -> int:
        """Those that count against `mails_per_hour`."""
        now = self._db.now()
        return self._count("counted AND sent_at BETWEEN ? AND ?", at_most, now - 3600, now + 60)

    def count_sent_within(self, seconds: float, at_most: int) -> int:
        now = self._db.now()
        return self._count("sent_at BETWEEN ? AND ?", at_most, now - seconds, now + 60)

    def first_created_at(self) -> float:
        return float(self._db.value("SELECT created_at FROM outbox ORDER BY id LIMIT 1") or 0)

    def last_sent_at(self) -> float:
        return float(self._db.value("SELECT max(sent_at) FROM outbox") or 0)

    def refusals_in(self, thread: Thread, since: float) -> list[Letter]:
        condition = "thread_id = ? AND created_at > ? AND json_extract(data, '$.refusal')"
        return self._all(condition, thread.id, since)

    def retry_offered(self, thread: Thread, mark: str) -> str:
        """The ref that the mail with this mark offered to retry, or else the thread's latest such mail."""
        condition = (
            "thread_id = ? AND json_extract(data, '$.retry') IS NOT NULL ORDER BY mark = ? DESC, id DESC"
        )
        letter = self._first(condition, thread.id, mark)
        return str(letter.data["retry"]) if letter else ""

    def quotable(self, mark: str) -> str | None:
        """The words of the mail that bore this mark. Marks are short, so two mails may share one."""
        rows = self._db.run("SELECT quotable FROM outbox WHERE mark = ?", mark)
        return "\n".join(row["quotable"] for row in rows) or None

    def set_quotable(self, letter: Letter, words: str) -> None:
        self._update(letter.id, quotable=words)

    def hold(self, letter: Letter, seconds: float) -> None:
        """Keep it back until `release`, or for this long."""
        self._update(letter.id, due_at=self._db.now() + seconds)

    def release(self, session: Session) -> None:
        self._db.run(
            f"UPDATE outbox SET due_at = 0 WHERE {_UNSENT} AND attempts = 0 "
            "AND thread_id IN (SELECT id FROM threads WHERE session_id = ?)",
            session.id,
        )
        self._db.rings.add(bells.POST)

    def hush(self, letter: Letter) -> None:
        self._update(letter.id, hushed=True)

    def unhush_all(self) -> None:
        self._db.run(f"UPDATE outbox SET hushed = 0, due_at = 0 WHERE {_UNSENT} AND hushed")
        self._db.rings.add(bells.POST)

    def withdraw_hushed(self, session: Session) -> None:
        """The owner has seen these at the desk. A request is withdrawn when it closes."""
        self._db.run(
            f"UPDATE outbox SET state = 'withdrawn' WHERE {_UNSENT} AND hushed AND priority != ? "
            "AND thread_id IN (SELECT id FROM threads WHERE session_id = ?)",
            Priority.REQUEST,
            session.id,
        )

    def withdraw(self, thread_id: int, kind: LetterKind) -> None:
        condition = f"thread_id = ? AND kind = ? AND {_UNSENT}"
        self._db.run(f"UPDATE outbox SET state = 'withdrawn' WHERE {condition}", thread_id, kind)

    def refund(self, thread_id: int) -> None:
        """A person has settled this thread's request, so it is no part of a flood."""
        self._db.run(
            "UPDATE outbox SET counted = 0 WHERE thread_id = ? AND priority = ?", thread_id, Priority.REQUEST
        )
        self._db.rings.add(bells.POST)

    def merge(self, older: list[Letter], newest: Letter, data: Json) -> Letter:
        for letter in older:
            self._update(letter.id, state="merged", data={})
        return self._update(newest.id, data=data)

    def note_failure(self, letter: Letter, error: str, due_at: float) -> None:
        self._update(letter.id, attempts=letter.attempts + 1, error=error, due_at=due_at)

    def note_sent(self, letter: Letter) -> None:
        kept = {name: letter.data[name] for name in ("reason", "refusal", "retry") if name in letter.data}
        self._update(letter.id, state="sent", sent_at=self._db.now(), error="", data=kept)

    def delete_sent(self, before: float, *, keep_at_most: int) -> None:
        newest = "SELECT id FROM outbox ORDER BY id DESC LIMIT ?"
        self._delete(f"NOT {_UNSENT} AND (created_at < ? OR id NOT IN ({newest}))", before, keep_at_most)

    def _count(self, condition: str, at_most: int, *values: object) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 FROM outbox WHERE {condition} LIMIT ?)"
        return int(self._db.value(query, *values, at_most))

    def _record(self, row: sqlite3.Row) -> Letter:
        return Letter(
            id=row["id"],
            thread_id=row["thread_id"],
            kind=LetterKind(row["kind"]),
            data=json.loads(row["data"]),
            priority=Priority(row["priority"]),
            mark=row["mark"],
            sent=row["state"] in ("sent", "merged"),
            hushed=bool(row["hushed"]),
            created_at=row["created_at"],
            attempts=row["attempts"],
            error=row["error"],
        )


def _priority(thread: Thread, kind: LetterKind) -> Priority:
    if thread.kind is ThreadKind.REQUEST and kind is not LetterKind.NOTICE:
        return Priority.REQUEST
    return Priority.ROUTINE if kind in _ROUTINE else Priority.ANSWER
