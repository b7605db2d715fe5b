"""The commands of `email-me run`."""

import sqlite3

from email_me.model.looks import Run
from email_me.model.thread import Thread
from email_me.store.table import NumberedTable


class Runs(NumberedTable[Run]):
    name = "runs"

    def add(self, thread: Thread, command: str, folder: str, pid: int) -> Run:
        return self._insert(
            thread_id=thread.id,
            session_id=thread.session_id,
            command=command,
            folder=folder,
            pid=pid,
            began_at=self._db.now(),
        )

    def find(self, run_id: int) -> Run | None:
        return self._first("id = ?", run_id)

    def of(self, thread: Thread) -> Run | None:
        return self._first("thread_id = ?", thread.id)

    def unended(self) -> list[Run]:
        return self._all("NOT ended ORDER BY id")

    def order_stop(self, run: Run) -> None:
        self._update(run.id, stop_ordered=True)
        self._db.rings.add(run.bell)

    def end(self, run: Run) -> None:
        self._update(run.id, ended=True)

    def _record(self, row: sqlite3.Row) -> Run:
        return Run(**{name: row[name] for name in Run._fields})
