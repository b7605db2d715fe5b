"""A mail to the owner, as data. Only the bridge renders it."""

from enum import IntEnum, StrEnum, auto
from typing import Any, Literal, NamedTuple, TypedDict

from email_me.model.glimpse import Glimpse
from email_me.model.looks import RunSummary
from email_me.model.reason import Reason
from email_me.model.reasons import Again, Caveat, Doing, Ending
from email_me.model.request import Question

Json = dict[str, Any]
Tone = Literal["done", "needs_you", "failed", "paused", "ended"]


class LetterKind(StrEnum):
    REPORT = auto()
    NOTE = auto()
    RUN = auto()
    NOTICE = auto()
    STATUS = auto()
    DIFF = auto()
    GET = auto()
    TAIL = auto()
    RUNNING = auto()
    HELP = auto()
    LAUNCHER = auto()
    PERMISSION = auto()
    QUESTION = auto()
    PLAN = auto()
    CONFIRM = auto()


class Priority(IntEnum):
    """Who goes first, and for how long, once `mails_per_hour` is used up."""

    ROUTINE = 0
    ANSWER = 1
    REQUEST = 2


class Summary(Glimpse):
    """A session, for `status`."""

    id: str
    host: str
    folder: str
    mode: str
    watching: bool
    way: str
    state: Doing
    at: float  # when all this was so
    since: float
    resets_at: float
    tool: str
    message: str
    jobs: list[str]
    queued: list[str]
    granted: list[tuple[str, str]]
    requests: list[int]


class Content(TypedDict, total=False):
    """Everything that a rule can put in a mail."""

    outcome: Tone
    reason: Reason
    caveat: Caveat
    replies: bool  # a reply to it can run
    deadline: float
    resets_at: float
    retry: str  # the ref of the instruction that /retry would run
    quote: str  # the owner's own words
    not_passed_on: str  # and those of them that stood beside a control
    detail: str  # the host's or a server's
    # A report or a note
    message: str
    instruction: str
    seconds: float
    jobs: list[str]
    ending: Ending
    worktree: str
    review: dict[str, str]  # a task's id and branch, and the checkout to merge it in
    files: list[str]
    wait: bool
    # A command
    command: str
    code: int
    tail: str
    stopped: bool  # by the owner
    lost: bool
    briefly: bool
    runs: list[RunSummary]
    path: str  # after /get or /tail, as it was typed
    # A request
    tool: str
    input: Json
    folder: str
    plan: str
    questions: list[Question]
    said: str  # by the agent, just before
    grants: list[tuple[str, str]]
    kept: str  # an instruction that waits behind it
    again: Again
    block: str  # what stood beside an answer, and may be a signature
    # A status, with the thread of each session where they are listed
    sessions: list[Summary]
    threads: list[int]
    # A listener's first mail
    host: str
    profile: list[str]
    lasting: bool  # it is kept
    uncommitted: bool
    unreadable: str
    setup: str
    domains: str
    servers: str
    tool_calls: int
    model_requests: int
    time: str
    # What a notice's words name
    refusal: bool
    lists_jobs: bool
    limit: int | str
    numbers: str
    names: list[str]
    owner: str
    address: str


class Letter(NamedTuple):
    id: int
    thread_id: int
    kind: LetterKind
    data: Json  # its `Content`, scrubbed, with each reason as its code
    priority: Priority
    mark: str
    sent: bool
    hushed: bool  # it waits for the owner to be away
    created_at: float
    attempts: int
    error: str
