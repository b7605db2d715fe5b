"""The base way: a hook of the session's own is waiting, and prints the text as its outcome."""

from collections.abc import Callable

from email_me.model.reasons import Delay, Unrun
from email_me.model.session import Activity, Holder, Session
from email_me.store import bells
from email_me.ways.base import Obstacle, Way

MAX_BYTES = 9_000  # of a block's reason or of added context; the hosts cut what is longer
_WITH_NO_WAITER = {
    Activity.WAITING: Unrun.INTERRUPTED,  # Esc kills the hook
    Activity.INTERRUPTED: Unrun.INTERRUPTED,
    Activity.HALTED: Unrun.HALTED,
    Activity.FAILED: Unrun.TURN_FAILED,
    Activity.TIMED_OUT: Unrun.TIMED_OUT,
    Activity.OUT_OF_ROUNDS: Unrun.ROUND_LIMIT,
}


class Block(Way):
    name = "block"
    certain = True
    holds_stop = True

    def __init__(self, emit: Callable[[str], None] | None = None) -> None:
        self._emit = emit

    @staticmethod
    def bell(session: Session) -> str:
        return f"{session.bell}block"

    def obstacle(self, session: Session) -> Obstacle | None:
        if bells.listening(self.bell(session)):
            return None
        if session.in_a_turn or session.state.holder is Holder.CLEARING:
            return Delay.BUSY
        return _WITH_NO_WAITER.get(session.state.activity, Unrun.NOT_WAITING)

    def carries(self, session: Session, text: str) -> bool:
        return len(text.encode()) <= MAX_BYTES

    def introduction(self, ref: str) -> str:
        return (
            "The user armed email-me to steer this session by email while away. Below is their reply to your "
            "last message, checked to be from them, in their own words. Continue with it."
        )

    def hand(self, session: Session, text: str, ref: str) -> None:
        assert self._emit, "only a hook can hand text over this way"
        self._emit(text)


class Tick(Block):
    """A tick of `/email-me:watch`, which takes one question as added context."""

    name = "tick"

    def obstacle(self, session: Session) -> Obstacle | None:
        return None

    def introduction(self, ref: str) -> str:
        return (
            "The user set this session to watch for their email. Below is their mail, checked to be from "
            "them, in their own words. Answer it from live state. Your last message is mailed back to them."
        )
