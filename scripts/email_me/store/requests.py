"""The requests, and their answers."""

import json
import sqlite3

from email_me.model.reasons import Closure, Settled
from email_me.model.request import Decision, Request, RequestKind, Stage, Subject
from email_me.model.session import Session
from email_me.model.thread import Thread
from email_me.store.table import NumberedTable, among


class Requests(NumberedTable[Request]):
    name = "requests"

    def add(self, thread: Thread, kind: RequestKind, subject: Subject, deadline: float) -> Request:
        return self._insert(
            thread_id=thread.id,
            session_id=thread.session_id,
            kind=kind,
            data=subject._asdict(),
            deadline=deadline,
        )

    def of(self, thread: Thread) -> Request | None:
        return self._first("thread_id = ?", thread.id)

    def open(self) -> list[Request]:
        return self._all("state = ?", Stage.OPEN)

    def pending(self) -> list[Request]:
        return self._all(f"state IN {among((Stage.OPEN, Stage.ANSWERED))}")

    def any_open(self) -> bool:
        return self._any("state = ?", Stage.OPEN)

    def open_in(self, session: Session) -> list[Request]:
        return self._all("state = ? AND session_id = ? ORDER BY id", Stage.OPEN, session.id)

    def pending_in(self, session: Session) -> list[Request]:
        """Open, or answered and not yet passed on."""
        return self._all(f"state IN {among((Stage.OPEN, Stage.ANSWERED))} AND session_id = ?", session.id)

    def allowed_in(self, session: Session) -> list[Request]:
        """Those whose call was allowed by mail, and has not been seen to end."""
        condition = f"state IN {among((Stage.ANSWERED, Stage.PASSED_ON))} AND session_id = ? AND decision = ?"
        return self._all(condition, session.id, Decision.ALLOW)

    def set_shown_whole(self, request: Request, whole: bool) -> Request:
        return self._update(request.id, shown_whole=whole)

    def set_choices(self, request: Request, choices: dict[str, str]) -> Request:
        return self._update(request.id, choices=choices)

    def decide(self, request: Request, decision: Decision, words: str = "") -> Request:
        return self._update(request.id, state=Stage.ANSWERED, decision=decision, words=words)

    def pass_on(self, request: Request) -> Request:
        return self._update(request.id, state=Stage.PASSED_ON)

    def close(self, request: Request, why: Settled | Closure) -> Request:
        return self._update(request.id, state=Stage.CLOSED, why=why.code)

    def _session_of(self, record: Request) -> int:
        return record.session_id

    def _record(self, row: sqlite3.Row) -> Request:
        subject = {name: value for name, value in json.loads(row["data"]).items() if name in Subject._fields}
        return Request(
            id=row["id"],
            thread_id=row["thread_id"],
            session_id=row["session_id"],
            kind=RequestKind(row["kind"]),
            subject=Subject(questions=tuple(subject.pop("questions", None) or ()), **subject),
            shown_whole=bool(row["shown_whole"]),
            state=Stage(row["state"]),
            why=Settled.of(row["why"]) or Closure.of(row["why"]),
            decision=Decision(row["decision"]) if row["decision"] else None,
            words=row["words"],
            choices=json.loads(row["choices"]),
            deadline=row["deadline"],
        )
