"""What the owner can see with no model call: a file, the end of one, and a command of `email-me run`."""

from enum import auto
from typing import NamedTuple, TypedDict

from email_me.model.reason import Reason


class Unshown(Reason):
    """Why a path was not shown."""

    NO_PROJECT = auto()
    OUTSIDE = auto()
    GIT = auto()
    SECRET = auto()
    PROFILE = auto()
    MISSING = auto()
    SPECIAL = auto()  # a pipe, a socket or a device
    UNREADABLE = auto()
    TOO_LARGE = auto()
    TOO_LONG = auto()
    NOT_TEXT = auto()
    NO_JOBS = auto()
    NO_OUTPUT = auto()


class RunNews(Reason):
    STOPPING = auto()
    STOPPING_CLOSED = auto()
    OVER = auto()


class Run(NamedTuple):
    """A command of `email-me run`, from its start until its thread is forgotten."""

    id: int
    thread_id: int
    session_id: int
    command: str  # scrubbed
    folder: str
    pid: int  # of `email-me run` itself
    began_at: float
    stop_ordered: bool
    ended: bool

    @property
    def bell(self) -> str:
        return f"session/run-{self.id}"


class RunSummary(TypedDict):
    id: int
    name: str
    command: str
    folder: str
    pid: int
    since: float
    seconds: float
