"""What Claude Code's transcript shows. It is written up to 130 ms after the hook that it is about starts."""

import time
from collections.abc import Callable

from email_me.hosts import transcript
from email_me.model.letter import Json

FLUSH_SECONDS = 0.3


def stop_held(path: str, place: int) -> bool | None:
    # A hook that failed is listed among the errors as one that blocked is, but gives no feedback.
    went_on, verdict = False, None
    for entry in transcript.entries(path, place):
        if entry.get("type") == "user" and "Stop hook feedback" in str(entry.get("message")):
            went_on = True
        elif entry.get("subtype") == "stop_hook_summary":
            if entry.get("preventedContinuation") or not (went_on or entry.get("hookAdditionalContext")):
                return True
            went_on, verdict = False, False
    return verdict


def blocked_prompt(path: str, place: int) -> str | None:
    for entry in transcript.entries(path, place):
        if entry.get("subtype") == "informational" and entry.get("preventContinuation"):
            return str(entry.get("content", "")).partition("\n\nOriginal prompt:")[0]
        if entry.get("type") == "assistant":
            break
    return None


def limit_resets_at(path: str, *, expected: bool) -> float:
    def limits() -> Json:
        return transcript.last(path, b'"type":"assistant"').get("quotaLimits") or {}

    _await(lambda: not expected or limits().get("status") == "rejected")
    return float(limits().get("resetsAt", 0)) if limits().get("status") == "rejected" else 0


def last_prompt(path: str) -> str:
    typed = [each for each in _messages(path) if each["type"] == "user" and not each.get("isMeta")]
    texts = [text for each in typed if isinstance(text := each["message"]["content"], str)]
    return next((text for text in reversed(texts) if not text.startswith(("<", "/", "["))), "")


def last_message(path: str) -> str:
    answers = [each for each in _messages(path) if each["type"] == "assistant"]
    return next((block["text"] for block in reversed(_blocks(answers)) if block["type"] == "text"), "")


def words_before_a_call(path: str) -> str:
    def answer() -> list[Json]:
        messages = _messages(path)
        start = max((at + 1 for at, each in enumerate(messages) if each["type"] == "user"), default=0)
        return _blocks(messages[start:])

    _await(lambda: not transcript.length(path) or any(block["type"] == "tool_use" for block in answer()))
    return "\n\n".join(block["text"] for block in answer() if block["type"] == "text")


def _messages(path: str) -> list[Json]:
    return [each for each in transcript.entries(path) if each.get("type") in ("user", "assistant")]


def _blocks(answers: list[Json]) -> list[Json]:
    return [block for each in answers for block in each["message"]["content"]]


def _await(written: Callable[[], bool]) -> None:
    deadline = time.monotonic() + FLUSH_SECONDS
    while not written() and time.monotonic() < deadline:
        time.sleep(0.02)
