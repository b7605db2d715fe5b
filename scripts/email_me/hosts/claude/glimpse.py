"""What Claude Code is doing now: from its transcript, its task files, and the usage that our mod saves."""

import contextlib
import json
import re
from pathlib import Path

from email_me.hosts import transcript
from email_me.model.glimpse import Command, Glimpse, Todo
from email_me.model.letter import Json
from email_me.model.session import Session
from email_me.store import gate

_ENDED_JOB = re.compile(r"<task-notification>.*?<task-id>(\w+)</task-id>.*?<status>", re.DOTALL)
_SAYS_WHAT = ("command", "description", "file_path", "pattern", "url", "query")


def of(session: Session) -> Glimpse:
    glimpse: Glimpse = {"todos": _todos(session), "ended_jobs": []}
    calls: dict[str, Command] = {}
    for entry in transcript.entries(session.route.transcript):
        if entry.get("type") == "queue-operation":
            glimpse["ended_jobs"] += _ENDED_JOB.findall(str(entry.get("content")))
        elif entry.get("subtype") == "compact_boundary":
            glimpse.pop("tokens", None)
        elif entry.get("type") in ("user", "assistant"):
            _read_message(entry, glimpse, calls)
    glimpse["commands"] = list(calls.values())
    with contextlib.suppress(OSError, ValueError, KeyError):  # there is none without the mod
        usage = json.loads(gate.usage_file(session.host_id).read_bytes())
        glimpse["window"] = usage["context"]["window"]
        glimpse["dollars"] = usage["cost"]["usd"]
    return glimpse


def _read_message(entry: Json, glimpse: Glimpse, calls: dict[str, Command]) -> None:
    message = entry["message"]
    if isinstance(message["content"], str):  # a prompt: what a crash left without a result is not running
        calls.clear()
    for block in message["content"] if isinstance(message["content"], list) else []:
        if block["type"] == "tool_use":
            calls[block["id"]] = {"text": _described(block), "began": transcript.time_of(entry)}
        elif block["type"] == "tool_result":
            calls.pop(block["tool_use_id"], None)
        elif block["type"] == "text" and entry["type"] == "assistant":
            glimpse["words"] = block["text"]
    usage = message.get("usage") or {}
    if tokens := sum(count or 0 for name, count in usage.items() if name.endswith("put_tokens")):
        glimpse["tokens"] = tokens


def _described(call: Json) -> str:
    what = next((str(call["input"][name]) for name in _SAYS_WHAT if call["input"].get(name)), "")
    return what if call["name"] == "Bash" else f"{call['name']} {what}".strip()


def _todos(session: Session) -> list[Todo]:
    files = Path(session.route.home, "tasks", session.host_id).glob("[0-9]*.json")
    todos: list[Todo] = []
    for file in sorted(files, key=lambda each: (len(each.name), each.name)):
        with contextlib.suppress(OSError, ValueError):  # it is being written or deleted
            task = json.loads(file.read_bytes())
            todos.append({"text": task["subject"], "status": task["status"]})
    if todos:
        return todos
    # Without the task tools, as in `claude -p`, each call of this one holds the whole list.
    entry = transcript.last(
        session.route.transcript, b'"name":"TodoWrite","input"', within=transcript.FAR_BYTES
    )
    # The call is recorded in the agent's message, and sometimes again as an entry of its own.
    blocks = entry.get("message", {}).get("content", [entry])
    listed = [todo for block in blocks for todo in block.get("input", {}).get("todos", [])]
    return [{"text": todo["content"], "status": todo["status"]} for todo in listed]
