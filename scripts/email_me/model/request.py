"""A request: a question to the owner, with a thread of its own and one answer."""

import re
from enum import StrEnum, auto
from typing import NamedTuple, NotRequired, TypedDict

from email_me.model.reasons import Closure, Settled
from email_me.model.session import bell_of

# A consent that holds whatever a mail app adds to it.
AS_SHOWN = "yes, exactly as shown"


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


class Subject(NamedTuple):
    """What a request is about."""

    call: str = ""  # a digest of the tool call
    subagent: bool = False
    by_agent: bool = False  # a `notify --wait` whose output the agent's shell tool reads
    holds: int = 0  # the instruction to confirm
    questions: tuple[Question, ...] = ()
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
