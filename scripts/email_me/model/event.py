"""What a host tells a hook, and what the hook answers, in terms that fit every host."""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Literal, NamedTuple

from email_me.model.letter import Json
from email_me.model.request import Rule
from email_me.model.session import Background


class Hook(StrEnum):
    STARTED = auto()
    PROMPT = auto()
    TOOL = auto()
    TOOL_DONE = auto()
    ASKED = auto()
    ALERT = auto()
    STOPPED = auto()
    FAILED = auto()
    STUMBLED = auto()
    RETRYING = auto()
    INTERRUPTED = auto()
    CLEARING = auto()
    ENDED = auto()
    # From a mod of ours, inside the host.
    FOLLOW = auto()
    REFUSED = auto()
    UNBIDDEN = auto()  # a prompt that no person wrote is about to be submitted
    HALTED = auto()
    PERFORMED = auto()  # a chore
    OTHER = auto()


class Event(NamedTuple):
    kind: Hook
    host: str
    host_id: str
    folder: str
    text: str = ""  # the prompt, the agent's last message, or the host's own words
    cause: str = ""  # why it ended or failed; for a refusal or a chore, the instruction's ref
    turn: str = ""
    mode: str = ""  # the host's permission mode
    transcript: str = ""
    tool: str = ""
    input: Json = {}  # noqa: RUF012
    rule: Rule = Rule()
    guarded: bool = False  # the host would ask about this call even under its rule
    subagent: str = ""  # its id
    cleared: bool = False  # the conversation began with a /clear
    automatic: bool = False  # a prompt that the host wrote, or a tool call of our own mod's
    after_limit: bool = False  # the host goes on by itself, now that a usage limit has reset
    implements_plan: bool = False  # the prompt of the menu that a plan leaves in the terminal
    mid_turn: bool = False  # a command of ours, typed while a turn runs
    continued: bool = False  # this Stop ends a round that a block began
    idling: bool = False  # an alert that says only that nothing has been typed for a while
    background: Background = Background()  # at a Stop, all of it; after a tool call, what that began


class Outcome(NamedTuple):
    # answer: no model call. erase: nor does the model ever see the prompt. continue: block a Stop.
    # halt: end the turn, and refuse its tool call if it makes one.
    kind: Literal["pass", "answer", "erase", "context", "continue", "allow", "deny", "halt"] = "pass"
    text: str = ""  # for the model; with `pass` and `answer`, for the user
    input: Json | None = None  # with `allow`, the tool's input from here on
    rule: Rule = Rule()  # and what to allow from here on


Emit = Callable[[Outcome], None]
