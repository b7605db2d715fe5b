"""Claude Code, live: a follower prints JSON lines, which the mod, hooks/live.js, carries out."""

import json

from email_me.model.reasons import Delay
from email_me.model.session import Holder, Session
from email_me.model.thread import Chore
from email_me.store import bells
from email_me.ways.base import Followed, Obstacle, Refused


class Live(Followed):
    name = "live"
    enters_turns = True
    reports_blocks = True
    takes_tickets = True
    chores = (Chore.COMPACT, Chore.CLEAR)

    def available(self, session: Session) -> bool:
        return bells.listening(self.bell(session))

    def obstacle(self, session: Session) -> Obstacle | None:
        return Delay.BUSY if session.state.holder is Holder.CLEARING else None

    def hand(self, session: Session, text: str, ref: str) -> None:
        _offer(session, ref=ref, text=text)

    def perform(self, session: Session, chore: Chore, ref: str) -> None:
        _offer(session, ref=ref, command=chore.removeprefix("/"))

    def greet(self, session: Session, status: str) -> None:
        _print(session, ready=status)

    def halt(self, session: Session, notice: str, *, turn: bool) -> None:
        _print(session, halt=notice, turn=turn)

    def show(self, session: Session, line: str) -> None:
        _print(session, show=line)


def _offer(session: Session, **fields: object) -> None:
    try:
        _print(session, **fields)
    except BrokenPipeError:
        raise Refused("Claude Code is no longer listening.") from None


def _print(session: Session, **fields: object) -> None:
    print(json.dumps({"session": session.host_id, **fields}), flush=True)
