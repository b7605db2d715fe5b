"""The owner's words, and how far each has got."""

import sqlite3

from email_me import keys
from email_me.model.reasons import Delay
from email_me.model.session import Session
from email_me.model.thread import UNRUN, Instruction, Progress, Thread, Urge
from email_me.store.table import NumberedTable, among


class Inbox(NumberedTable[Instruction]):
    name = "inbox"

    def add(self, thread: Thread, text: str, arrived_at: float, *, prompt: bool) -> Instruction:
        return self._insert(
            thread_id=thread.id,
            session_id=thread.session_id,
            text=text,
            ref=keys.token(10),
            state=Progress.DONE,
            prompt=prompt,
            arrived_at=arrived_at,
            changed_at=self._db.now(),
        )

    def find(self, ref: str) -> Instruction | None:
        return self._first("ref = ?", ref)

    def of(self, session: Session, *states: Progress) -> list[Instruction]:
        return self._all(f"state IN {among(states)} AND session_id = ? ORDER BY +id", session.id)

    def first_of(self, session: Session, state: Progress) -> Instruction | None:
        return self._first("state = ? AND session_id = ? ORDER BY id", state, session.id)

    def any_of(self, session: Session, *states: Progress) -> bool:
        return self._any(f"state IN {among(states)} AND session_id = ?", session.id)

    def last_change(self, session: Session, *states: Progress) -> float:
        query = f"SELECT max(changed_at) FROM inbox WHERE state IN {among(states)} AND session_id = ?"
        return float(self._db.value(query, session.id) or 0)

    def any_under_way(self) -> bool:
        return self._any(f"state IN {among((*UNRUN, Progress.TAKEN))}")

    def before(self, instruction: Instruction, count: int) -> list[Instruction]:
        """What came before it in any thread of its session, newest first."""
        condition = "session_id IS ? AND id < ? ORDER BY id DESC LIMIT ?"
        return self._all(condition, instruction.session_id, instruction.id, count)

    def move(self, instruction: Instruction, state: Progress, *, place: int = 0) -> Instruction:
        return self._update(instruction.id, state=state, place=place, changed_at=self._db.now())

    def set_text(self, instruction: Instruction, text: str) -> Instruction:
        return self._update(instruction.id, text=text)

    def set_thread(self, instruction: Instruction, thread: Thread) -> Instruction:
        return self._update(instruction.id, thread_id=thread.id, session_id=thread.session_id)

    def set_urge(self, instruction: Instruction, urge: Urge) -> Instruction:
        return self._update(instruction.id, urge=urge, delay="")

    def set_delay(self, instruction: Instruction, delay: Delay) -> Instruction:
        return self._update(instruction.id, delay=delay.code)

    def delete_finished(self, before: float) -> None:
        self._delete(f"changed_at < ? AND state NOT IN {among(UNRUN)}", before)

    def _session_of(self, record: Instruction) -> int | None:
        return record.session_id

    def _record(self, row: sqlite3.Row) -> Instruction:
        return Instruction(
            id=row["id"],
            thread_id=row["thread_id"],
            session_id=row["session_id"],
            text=row["text"],
            ref=row["ref"],
            state=Progress(row["state"]),
            urge=Urge(row["urge"]),
            delay=Delay.of(row["delay"]),
            prompt=bool(row["prompt"]),
            place=row["place"],
            arrived_at=row["arrived_at"],
            changed_at=row["changed_at"],
        )
