"""The requests, and their answers."""

import json
import sqlite3

from email_me.model.letter import Content, Letter
from email_me.model.reasons import Closure, Settled
from email_me.model.request import Decision, Request, RequestKind, Stage, Subject
from email_me.model.session import Session
from email_me.model.thread import Thread
from email_me.store.table import NumberedTable, among


class Requests(NumberedTable[Request]):
    name = "requests"

    def add(self, thread: Thread, kind: RequestKind, subject: Subject, letter: Letter) -> Request:
        return self._insert(
            thread_id=thread.id,
            session_id=thread.session_id,
            kind=kind,
            data=subject._asdict(),
            shown=letter.data,
            deadline=letter.data["deadline"],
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

    def shown(self, request: Request) -> Content:
        """What its mail held, while it is open."""
        content: Content = json.loads(self._db.value("SELECT shown FROM requests WHERE id = ?", request.id))
        return content

    def untold_in(self, session: Session) -> list[Request]:
        """Those whose answer the agent has had, and whose effect no mail has shown yet."""
        return self._all("untold AND session_id = ? ORDER BY id", session.id)

    def note_told(self, request_id: int) -> None:
        self._db.run("UPDATE requests SET untold = 0 WHERE id = ?", request_id)

    def note_asking(self, request: Request, doubted: list[str]) -> Request:
        return self._update(request.id, askings=request.askings + 1, doubted=request.doubted + doubted)

    def set_shown_whole(self, request: Request, whole: bool) -> Request:
        return self._update(request.id, shown_whole=whole)

    def set_choices(self, request: Request, choices: dict[str, str]) -> Request:
        return self._update(request.id, choices=choices)

    def decide(
        self, request: Request, decision: Decision, words: str = "", *, always: bool = False
    ) -> Request:
        return self._update(request.id, state=Stage.ANSWERED, decision=decision, words=words, always=always)

    def pass_on(self, request: Request) -> Request:
        untold = request.kind is not RequestKind.NOTIFY and request.decision is not Decision.STOP
        return self._update(request.id, state=Stage.PASSED_ON, untold=untold, shown={})

    def close(self, request: Request, why: Settled | Closure) -> Request:
        return self._update(request.id, state=Stage.CLOSED, why=why.code, shown={})

    def _session_of(self, record: Request) -> int:
        return record.session_id

    def _record(self, row: sqlite3.Row) -> Request:
        subject = {name: value for name, value in json.loads(row["data"]).items() if name in Subject._fields}
        subject["grants"] = tuple(map(tuple, subject.get("grants", ())))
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
            always=bool(row["always"]),
            words=row["words"],
            choices=json.loads(row["choices"]),
            deadline=row["deadline"],
            askings=row["askings"],
            doubted=json.loads(row["doubted"]),
        )
