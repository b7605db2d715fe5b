"""How far the mailbox has been read, and which mails have been seen."""

import sqlite3
from collections.abc import Iterable

from email_me.model.bridge import Place
from email_me.store.table import Table


class Cursors(Table[tuple[str, Place]]):
    """`mailbox` names the account and server, so that a change of account starts afresh."""

    name = "cursors"

    def of(self, mailbox: str) -> dict[str, Place]:
        return dict(self._all("mailbox = ?", mailbox))

    def save(self, mailbox: str, places: dict[str, Place]) -> None:
        self._delete("mailbox = ?", mailbox)
        for folder, place in places.items():
            self._put("INSERT", mailbox=mailbox, folder=folder, **place._asdict())

    def _record(self, row: sqlite3.Row) -> tuple[str, Place]:
        return row["folder"], Place(row["validity"], row["uid"], row["read_at"])


class Seen(Table[None]):
    name = "seen"

    def any_of(self, fingerprints: Iterable[str]) -> bool:
        return any(self._any("fingerprint = ?", fingerprint) for fingerprint in fingerprints)

    def add(self, fingerprints: Iterable[str]) -> None:
        for fingerprint in fingerprints:
            self._put("INSERT OR IGNORE", fingerprint=fingerprint, seen_at=self._db.now())

    def delete_older(self, before: float) -> None:
        self._delete("seen_at < ?", before)


class Twins(Table[tuple[str, str]]):
    """Replies in the Inbox whose copy in Sent, which is their proof, has not shown yet."""

    name = "twins"

    def add(self, fingerprint: str, key: str, due_at: float) -> None:
        self._put("INSERT OR IGNORE", fingerprint=fingerprint, key=key, due_at=due_at)

    def next_due_at(self) -> float | None:
        due_at: float | None = self._db.value("SELECT min(due_at) FROM twins")
        return due_at

    def take_overdue(self) -> list[tuple[str, str]]:
        """The fingerprint and key of each whose copy never came."""
        now = self._db.now()
        self._delete("EXISTS (SELECT 1 FROM seen WHERE seen.fingerprint = twins.fingerprint)")
        overdue = self._all("due_at <= ?", now)
        self._delete("due_at <= ?", now)
        return overdue

    def _record(self, row: sqlite3.Row) -> tuple[str, str]:
        return row["fingerprint"], row["key"]
