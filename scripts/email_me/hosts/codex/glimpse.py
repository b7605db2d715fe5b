"""What Codex is doing now, from its rollout."""

import json

from email_me.hosts import transcript
from email_me.model.glimpse import Command, Glimpse, Todo
from email_me.model.letter import Json
from email_me.model.session import Session


def of(session: Session) -> Glimpse:
    glimpse: Glimpse = {"todos": _todos(session.route.transcript)}
    calls: dict[str, Command] = {}
    begun: list[Command] = []
    for entry in transcript.entries(session.route.transcript):
        item = entry.get("payload", {})
        kind = item.get("type", "")
        if kind == "token_count" and (info := item.get("info")):
            glimpse["tokens"] = info["last_token_usage"]["total_tokens"]
            glimpse["window"] = info.get("model_context_window") or 0
        elif kind == "task_started":  # what a crash left without a result is not running
            calls.clear()
        elif entry.get("type") != "response_item":
            continue
        elif item.get("role") == "assistant":
            glimpse["words"] = "\n".join(part.get("text", "") for part in item["content"])
        elif kind.endswith("_output"):
            calls.pop(item["call_id"], None)
        elif "call_id" in item:
            command: Command = {"text": _described(item), "began": transcript.time_of(entry)}
            # A long command answers after a few seconds, and the model then waits for it with this tool.
            waits = item.get("name") == "write_stdin"
            begun += [command] * (item.get("name") == "exec_command")
            calls[item["call_id"]] = begun[-1] if waits and begun else command
    glimpse["commands"] = list(calls.values())
    return glimpse


def _described(call: Json) -> str:
    if call.get("name") == "exec_command":
        return str(json.loads(call["arguments"])["cmd"])
    return f"{call.get('name', '')} {call.get('input') or call.get('arguments') or ''}".strip()


def _todos(rollout: str) -> list[Todo]:
    call = transcript.last(rollout, b'"name":"update_plan","arguments"', within=transcript.FAR_BYTES)
    steps = json.loads(call["payload"]["arguments"])["plan"] if call else []
    return [{"text": step["step"], "status": step["status"]} for step in steps]
