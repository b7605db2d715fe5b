"""What the tables share. Rows are read by column name, so a new column breaks no running process."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, TypeVar

from email_me.model.clock import Clock

Record = TypeVar("Record")


class Database:
    """The connection, and who must hear of the running transaction once it commits."""

    def __init__(self, connection: sqlite3.Connection, now: Clock) -> None:
        self.connection, self.now = connection, now
        self.touched: set[int] = set()  # sessions
        self.rings: set[str] = set()

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        """Values always travel as parameters, never in the SQL."""
        return self.connection.execute(query, [_stored(value) for value in values])

    def value(self, query: str, *values: object) -> Any:
        row = self.run(query, *values).fetchone()
        return row[0] if row else None


class Table(Generic[Record]):
    name: ClassVar[str]

    def __init__(self, database: Database) -> None:
        self._db = database

    def _record(self, row: sqlite3.Row) -> Record:
        raise NotImplementedError

    def _all(self, condition: str, *values: object) -> list[Record]:
        rows = self._db.run(f"SELECT * FROM {self.name} WHERE {condition}", *values)
        return [self._record(row) for row in rows]

    def _first(self, condition: str, *values: object) -> Record | None:
        return next(iter(self._all(f"{condition} LIMIT 1", *values)), None)

    def _any(self, condition: str, *values: object) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM {self.name} WHERE {condition} LIMIT 1", *values))

    def _delete(self, condition: str, *values: object) -> None:
        self._db.run(f"DELETE FROM {self.name} WHERE {condition}", *values)

    def _put(self, verb: str, /, **columns: object) -> int:
        query = f"{verb} INTO {self.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self._db.run(query, *columns.values()).lastrowid or 0


class NumberedTable(Table[Record]):
    def get(self, row_id: int) -> Record:
        return self._all("id = ?", row_id)[0]

    def _insert(self, **columns: object) -> Record:
        return self._written(self._put("INSERT", **columns))

    def _update(self, row_id: int, **columns: object) -> Record:
        query = f"UPDATE {self.name} SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
        self._db.run(query, *columns.values(), row_id)
        return self._written(row_id)

    def _written(self, row_id: int) -> Record:
        record = self.get(row_id)
        if session_id := self._session_of(record):
            self._db.touched.add(session_id)
        return record

    def _session_of(self, record: Record) -> int | None:
        """The session whose waiters must hear of a change to this record."""
        return None


def among(members: Iterable[str]) -> str:
    """Our own enum values, as an SQL list. As parameters, they could not use a partial index."""
    return f"({', '.join(repr(str(member)) for member in members)})"


def _stored(value: object) -> object:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    # A host's JSON can hold half a surrogate pair, which SQLite refuses.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
