"""A client of Codex's shared daemon. Its protocol is experimental, so every failure is one `Refused`."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, unix_connect

from email_me import __version__
from email_me.hosts import transcript
from email_me.model.letter import Json
from email_me.model.session import Job
from email_me.ways.base import Refused

ANSWER_SECONDS = 10
INITIALIZE = {
    "method": "initialize",
    "params": {
        "clientInfo": {"name": "email-me", "version": __version__},
        "capabilities": {"experimentalApi": True},
    },
}
INITIALIZED = {"method": "initialized"}


class Declined(Refused):
    """The daemon answered a call with an error."""


@contextlib.contextmanager
def connect(home: str) -> Iterator["Daemon"]:
    # The link's target is short enough for a socket's address, where the link may not be.
    socket = Path(home, "app-server-control", "app-server-control.sock").resolve()
    try:
        with unix_connect(
            str(socket), compression=None, max_size=None, open_timeout=ANSWER_SECONDS, close_timeout=1
        ) as connection:
            daemon = Daemon(connection)
            daemon.send(INITIALIZE)
            connection.send(json.dumps(INITIALIZED))
            yield daemon
    except (OSError, WebSocketException, ValueError, LookupError) as error:
        raise Refused(f"Codex's daemon did not answer as expected ({type(error).__name__}).") from error


class Daemon:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection, self._ids = connection, itertools.count(1)
        self.unread: list[Json] = []  # what came while a call waited for its answer

    def call(self, method: str, **params: object) -> Any:
        return self.send({"method": method, "params": params})

    def send(self, call: Json) -> Any:
        call_id = next(self._ids)
        self._connection.send(json.dumps({"id": call_id, **call}))
        while True:
            message = json.loads(self._connection.recv(ANSWER_SECONDS))
            # The daemon's own requests have ids too, which can equal ours.
            if message.get("id") == call_id and "method" not in message:
                if "error" in message:
                    raise Declined(str(message["error"].get("message", "")))
                return message["result"]
            self.unread.append(message)

    def messages(self) -> Iterator[Json]:
        """Until the connection closes. No call can be made meanwhile."""
        with contextlib.suppress(WebSocketException):
            yield from map(json.loads, self._connection)

    def respond(self, request_id: object, result: Json) -> None:
        self._connection.send(json.dumps({"id": request_id, "result": result}))

    def start_turn(self, thread: str, text: str, more: Json) -> None:
        self.call("turn/start", threadId=thread, input=[{"type": "text", "text": text}], **more)

    def halt(self, thread: str, rollout: str) -> tuple[Job, ...]:
        """End the turn, its running command and its sub-agents. Returns the commands that go on."""
        with contextlib.suppress(Declined):  # goals can be turned off
            if (self.call("thread/goal/get", threadId=thread)["goal"] or {}).get("status") == "active":
                self.call("thread/goal/set", threadId=thread, status="paused")
        jobs = self._interrupt(thread, rollout)
        for subagent in self.call("thread/list", ancestorThreadId=thread, limit=100)["data"]:
            if subagent["status"]["type"] == "active":
                jobs += self._interrupt(subagent["id"], subagent["path"] or "")
        return jobs

    def _interrupt(self, thread: str, rollout: str) -> tuple[Job, ...]:
        turns = self.call("thread/turns/list", threadId=thread, limit=1)["data"]
        awaited = []
        if turns and turns[0]["status"] == "inProgress":
            awaited = _unanswered_calls(rollout)
            with contextlib.suppress(Declined):  # it has just ended
                self.call("turn/interrupt", threadId=thread, turnId=turns[0]["id"])
        jobs = []
        for terminal in self.call("thread/backgroundTerminals/list", threadId=thread)["data"]:
            # A command whose call has been answered was left in the background on purpose.
            if any(_began(call, terminal) for call in awaited):
                self.call(
                    "thread/backgroundTerminals/terminate", threadId=thread, processId=terminal["processId"]
                )
            else:
                jobs.append(Job(terminal["processId"], terminal["command"]))
        return tuple(jobs)


def _unanswered_calls(rollout: str) -> list[Json]:
    calls = {}
    for item in (
        each["payload"] for each in transcript.entries(rollout) if each.get("type") == "response_item"
    ):
        if "call_id" in item:
            calls[item["call_id"]] = item
    return [item for item in calls.values() if not item["type"].endswith("_output")]


def _began(call: Json, terminal: Json) -> bool:
    # In code mode the call is a script, which holds the command as a literal.
    literal = json.dumps(terminal["command"], ensure_ascii=False)
    return bool(call["call_id"] == terminal["itemId"] or literal in call.get("input", ""))
