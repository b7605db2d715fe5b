"""What the bridge and the listeners keep about themselves."""

from enum import StrEnum, auto
from typing import NamedTuple

from email_me.model.letter import Json


class Service(StrEnum):
    IMAP = auto()
    SMTP = auto()
    BRIDGE = auto()


class Health(NamedTuple):
    service: Service
    error: str  # empty when it works
    lasting: bool  # the user may have to put it right
    since: float
    checked_at: float
    has_worked: bool = False  # with these settings, so the fault may pass whatever it is


class Outage(NamedTuple):
    """The last time that the owner was told that mail cannot be read."""

    thread_id: int | None  # None once it is over
    at: float


class Program(NamedTuple):
    """A copy of email-me that can run the bridge."""

    version: str
    argv: list[str]


class Run(NamedTuple):
    """One process of the bridge."""

    pid: int
    since: float
    settings_stamp: int | None
    account: list[object]
    dismissed: bool = False


class Place(NamedTuple):
    """How far a folder has been read."""

    validity: int
    uid: int
    read_at: float


class Kept(NamedTuple):
    """What `listen --keep` recorded."""

    trusted: bool
    terms: Json  # the profile that was confirmed
    launch: Json  # the environment of that shell, less its secrets
    waits: bool = False  # the profile has changed since, and the owner has been told


class Listening(NamedTuple):
    """One run of `email-me listen`. A kept one outlasts its processes."""

    thread_id: int
    key: str
    host: str
    repository: str
    tag: str  # borne by every process of its turns
    checkout: str
    git_folder: str
    kept: Kept | None
