"""What a host's own records show of a session at this moment."""

from typing import TypedDict


class Command(TypedDict):
    text: str
    began: float


class Todo(TypedDict):
    text: str
    status: str  # pending, in_progress or completed


class Glimpse(TypedDict, total=False):
    commands: list[Command]  # the tool calls that have no result yet
    words: str  # the agent's latest
    todos: list[Todo]
    ended_jobs: list[str]  # their ids
    tokens: int  # in the context
    window: int
    dollars: float
