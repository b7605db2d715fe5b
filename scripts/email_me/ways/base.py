"""What every way of handing the owner's words to an agent has in common."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from email_me.model.event import Event, Outcome
from email_me.model.reasons import Delay, Unrun
from email_me.model.session import Route, Session
from email_me.model.thread import Chore

# With a `Delay` the instruction stays queued. With an `Unrun`, waiting will not help, and it goes back.
Obstacle = Delay | Unrun


class Refused(Exception):
    """The host certainly did not take the text."""


class Attendant:
    """A connection over which a host asks what it also asks at its terminal."""

    def listen(self, wake: Callable[[], object]) -> None:
        """From now on, call `wake` whenever there is news."""
        raise NotImplementedError

    def news(self) -> Iterator[tuple[str, Event | None]]:
        """Each request's id, with what it asks, or None once anyone has answered it."""
        raise NotImplementedError

    def answer(self, item: str, outcome: Outcome) -> None:
        raise NotImplementedError


class Way:
    """Rules ask a way what it can do. Its name is only for the store and for `status`."""

    name: str
    # The bridge hands text over itself. Otherwise a process that the host started waits for it.
    pushed = False
    # Handing over is its own receipt. Otherwise the prompt hook must show the text.
    certain = False
    # The Stop hook waits for the reply.
    holds_stop = False
    # Text may be handed over mid-turn, and the host then holds it until a tool or dialog ends.
    enters_turns = False
    # It says so when one of the user's hooks blocks the text.
    reports_blocks = False
    # Its text begins the prompt, so the launcher can take the receipt with no Python.
    takes_tickets = False
    # The bridge can hear and answer the host's requests, beside its terminal.
    attends = False
    # It can start the turn that leaves a planning mode.
    approves_plans = False
    # After Esc someone is at the keyboard, so a reply goes back, though this way could take it.
    yields_to_esc = False
    # Each turn is a process of ours, so a stop can end all of it.
    owns_turns = False
    chores: tuple[Chore, ...] = ()

    def fault(self, route: Route) -> str:
        """Why a session cannot be armed with this way, if it cannot."""
        return ""

    def available(self, session: Session) -> bool:
        """Whether this session has the way at all. Where it has not, Stop blocks."""
        return True

    def obstacle(self, session: Session) -> Obstacle | None:
        raise NotImplementedError

    def carries(self, session: Session, text: str) -> bool:
        """Whether the text arrives whole and unseen by others. If not, it goes by a private file."""
        return True

    def introduction(self, ref: str) -> str:
        # As the first line, it also keeps a leading "!" or "/" from being a command.
        return f"[my reply by email-me, ref {ref}]"

    def hand(self, session: Session, text: str, ref: str) -> None:
        raise NotImplementedError

    def perform(self, session: Session, chore: Chore, ref: str) -> None:
        """Begin it, between turns."""
        raise NotImplementedError

    def has_performed(self, session: Session, place: int) -> bool | None:
        """Whether the chore begun at that place in the transcript worked. None if that is not known yet."""
        return None

    def attend(self, session: Session) -> AbstractContextManager[Attendant]:
        raise NotImplementedError

    def tidy(self, session: Session) -> None:
        """Remove whatever the host has left of a text that a hook blocked."""


class Followed(Way):
    """A process of ours runs beside the host, and can act in it."""

    @staticmethod
    def bell(session: Session) -> str:
        return f"{session.bell}follower-{session.pid}"

    def greet(self, session: Session, status: str) -> None:
        """Tell the host that the follower is waiting, and what to show for as long as it does."""
        raise NotImplementedError

    def halt(self, session: Session, notice: str, *, turn: bool) -> None:
        """End the sub-agents, and with `turn`, the turn and its command."""
        raise NotImplementedError

    def show(self, session: Session, line: str) -> None:
        """To whoever is at the terminal, and not to the model."""
        raise NotImplementedError
