"""A request: a question to the owner, with a thread of its own and one answer."""

import re
from enum import StrEnum, auto
from typing import Any, NamedTuple, NotRequired, TypedDict

from email_me.model.reasons import Closure, Settled
from email_me.model.session import bell_of

# A consent that holds whatever a mail app adds to it.
AS_SHOWN = "yes, exactly as shown"
PLAN_APPROVED = "[email-me: the user approved your plan by email, with the words below. Implement the plan.]"


class RequestKind(StrEnum):
    PERMISSION = auto()
    QUESTION = auto()
    PLAN = auto()
    NOTIFY = auto()
    CONFIRM = auto()


class Stage(StrEnum):
    OPEN = auto()
    ANSWERED = auto()
    PASSED_ON = auto()
    CLOSED = auto()


class Decision(StrEnum):
    ALLOW = auto()
    DENY = auto()
    WORDS = auto()  # neither yes nor no, or the answer to a `notify --wait`
    STOP = auto()


class Option(TypedDict):
    label: str
    description: NotRequired[str]


class Question(TypedDict):
    question: str
    header: NotRequired[str]
    options: NotRequired[list[Option]]
    multiSelect: NotRequired[bool]


class Rule(NamedTuple):
    """What `always` would grant, for the rest of the session."""

    entries: tuple[tuple[str, str], ...] = ()  # each a `Grant`'s code, and what it is for
    updates: tuple[dict[str, Any], ...] = ()  # the same, in the host's own terms


class Subject(NamedTuple):
    """What a request is about."""

    call: str = ""  # a digest of the tool call
    subagent: bool = False
    by_agent: bool = False  # a `notify --wait` whose output the agent's shell tool reads
    holds: int = 0  # the instruction to confirm
    questions: tuple[Question, ...] = ()
    item: str = ""  # the host's id for it, where the bridge waits in place of a hook
    ends_turn: bool = False  # a plan for which nothing waits
    grants: tuple[tuple[str, str], ...] = ()  # the entries of its `Rule`
    coverable: bool = True  # by the same rule, granted for another request
    summary: str = ""  # the call in one line


class Request(NamedTuple):
    id: int
    thread_id: int
    session_id: int
    kind: RequestKind
    subject: Subject
    shown_whole: bool  # set by the bridge; nothing else can be approved
    state: Stage
    why: Settled | Closure | None  # it closed
    decision: Decision | None
    always: bool  # they said so, whether or not there is a rule
    words: str  # the owner's, with the decision
    choices: dict[str, str]  # by question, so far
    deadline: float
    askings: int  # how often the owner was asked what an answer meant
    doubted: list[str]  # the fingerprints of the blocks that they were asked about

    @property
    def bell(self) -> str:
        return f"{bell_of(self.session_id)}request-{self.id}"


def labels_of(question: Question) -> list[str]:
    return [str(option["label"]) for option in question.get("options") or []]


def numbers_in(label: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?<![\d.])\d{1,9}(?![\d.])", label)]


def markers_of(question: Question) -> list[str]:
    """What stands before each option: letters, where a number could be taken for a label."""
    labels = labels_of(question)
    confusing = any(
        label.strip()[:1].isdigit() or any(1 <= number <= len(labels) for number in numbers_in(label))
        for label in labels
    )
    lettered = confusing and len(labels) <= 26
    return [chr(ord("A") + index) if lettered else str(index + 1) for index in range(len(labels))]
