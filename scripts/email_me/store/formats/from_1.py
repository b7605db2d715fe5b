"""What `2.sql` needs besides SQL. Format 1 stored a reason as the name of its sentence."""

import json
import sqlite3
from typing import Any

from email_me import paths

# By family, each old name, with `=member` where it is not the member's name with this prefix.
_FAMILIES = {
    ("unrun", ""): "timed_out not_waiting interrupted halted turn_failed round_limit not_armed stale_old "
    "stale_typed host_refused unconfirmed responder not_confirmed not_confirmable which_session "
    "too_many_sessions too_many_queued",
    ("delay", ""): "still_busy=busy dialog_open box_not_empty pane_in_use pane_gone attached",
    ("closure", ""): "disarmed stopped once_spent ended listener_closed=listener_ended",
    ("settled", "request_"): "answered taken=at_the_keyboard expired abandoned",
    ("answer", ""): "answer_unconfirmed=unconfirmed not_shown_whole answer_does_not_fit=does_not_fit "
    "answers_do_not_fit=do_not_fit answers_missing=partial stopped_now=disarmed "
    "stopped_now_unrun=disarmed_unrun halted_armed=halted halted_armed_unrun=halted_unrun",
    ("news", ""): "needs_you needs_permission session_ended=exited died=exited files_left_out mail_rejected "
    "store_damaged turn_begun listener_interrupted listener_expired listener_died listener_stopped",
    ("caveat", ""): "nothing_running request_denied halting refusing_tools cancelling "
    "at_round_limit=round_limit cannot_block=cannot_wait",
    ("ending", "ending_"): "done cancelled listener=listener_ended tool_calls model_requests time failed "
    "unrecorded not_started",
    ("refusal", "refused_"): "two_keys malformed sender=not_the_owner recipients=sent_to_others not_in_sent "
    "failed_verdict no_verdict signature=bad_signature no_dns size=too_large unreadable",
    ("doubt", "reply_"): "empty inside_quote=unclear_quote unclear_quote footer=unclear_quote charset "
    "unreadable too_complex too_long reaction",
}
CODES = {
    prefix + entry.partition("=")[0]: f"{family}.{entry.rpartition('=')[2]}"
    for (family, prefix), entries in _FAMILIES.items()
    for entry in entries.split()
}


def prepare(connection: sqlite3.Connection) -> None:
    connection.execute("CREATE TEMP TABLE codes (word TEXT PRIMARY KEY, code TEXT)")
    connection.executemany("INSERT INTO codes VALUES (?, ?)", CODES.items())
    connection.create_function("format_2_content", 1, lambda data: json.dumps(_content(json.loads(data))))


def tidy() -> None:
    for file in paths.gate().glob("*.clearing"):
        file.unlink(missing_ok=True)


def _content(data: dict[str, Any]) -> dict[str, Any]:
    data |= {name: CODES.get(data[name]) for name in ("reason", "caveat", "ending") if data.get(name)}
    if sessions := data.get("sessions"):
        data["threads"] = [each.pop("thread") for each in sessions if "thread" in each]
        for each in sessions:
            each["state"] = f"doing.{each['state']}"
    if "refusal" in data:
        data["refusal"] = True
    return data
