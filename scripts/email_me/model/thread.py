"""A thread, and the owner's words in it."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from email_me.model.reason import Reason
from email_me.model.reasons import Closure, Delay


class ThreadKind(StrEnum):
    SESSION = auto()
    REQUEST = auto()
    FRESH = auto()  # begun by the owner
    OFFER = auto()  # to a session that writing in it would arm
    LAUNCHER = auto()  # takes a listener's new tasks
    RUN = auto()  # about a command of `email-me run`
    NAMED = auto()  # by `--subject`
    MACHINE = auto()  # about no one session


class Thread(NamedTuple):
    id: int
    key: str
    kind: ThreadKind
    session_id: int | None
    subject: str  # fixed by its first mail
    topic: str  # the subject of the owner's fresh mail
    closed: Closure | None
    mails: list[str]  # the Message-IDs of its first and its latest mails, oldest first
    opened_at: float
    used_at: float


class Block(NamedTuple):
    """A signature, disclaimer or banner that the owner has confirmed as such."""

    id: int
    text: str


class Reply(NamedTuple):
    """A mail that was let in, as it was read."""

    thread: Thread | None  # None for a fresh mail
    text: str
    arrived_at: float
    message_id: str = ""
    subject: str = ""
    doubt: Reason | None = None
    files: Sequence[tuple[str, bytes]] = ()
    left_out: Sequence[str] = ()
    proved: bool = True
    answers: str = ""  # the mark of our mail that it replies to
    utc_offset: int = 0  # of the owner's clock, in seconds
    own: str = ""  # the part of `text` that the owner wrote for certain
    unplaced: str = ""  # and the part that may be a footer


class Progress(StrEnum):
    """How far an instruction has got."""

    UNPROVED = auto()  # nothing shows that the owner wrote it
    HELD = auto()  # until the owner confirms it
    QUEUED = auto()
    HANDED = auto()
    TAKEN = auto()  # by the host, where another hook can still block it
    DONE = auto()
    # These two are turned away if the host submits them late.
    UNSURE = auto()
    WITHDRAWN = auto()
    RETURNED = auto()  # until the owner retries it
    DROPPED = auto()
    ECHO = auto()  # dropped as an automatic responder's


UNRUN = (Progress.HELD, Progress.QUEUED, Progress.HANDED)


class Urge(StrEnum):
    """How hard to try. Past the first, any way will do, and failing that a copy of the conversation."""

    USUAL = auto()
    RETRIED = auto()
    REFUSED = auto()  # retried, and the host would not take it
    OURS = auto()  # email-me's own words, after a usage limit


class Chore(StrEnum):
    """A command of the host's own. It is queued as an instruction with this text."""

    COMPACT = "/compact"
    CLEAR = "/clear"


class Instruction(NamedTuple):
    """A row of the inbox. Controls and answers are kept too, as done."""

    id: int
    thread_id: int
    session_id: int | None
    text: str
    ref: str  # travels with the text, and comes back in the host's receipt
    state: Progress
    urge: Urge
    delay: Delay | None  # the last that the owner was told of
    prompt: bool  # it came within seconds of our mail
    place: int  # the transcript's length when the host took it
    arrived_at: float
    changed_at: float

    @property
    def chore(self) -> Chore | None:
        return Chore(self.text) if self.text in tuple(Chore) else None
