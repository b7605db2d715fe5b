"""Find a short answer among the text that mail apps and gateways put around it. Pure.

Only consents, choices and controls are read this way. An instruction goes to the agent whole.
"""

import hashlib
import itertools
import re
from collections.abc import Callable
from typing import NamedTuple

from email_me.model.thread import Reply
from email_me.sessions.consent import opens_like_a_condition

# A longer reply is no short answer, whatever is around it.
MAX_CHARACTERS = 10_000
_SIGNATURE_LINE = re.compile(r"(--|—|–)\s*")
# Under `--`, what reads like a last word to the agent is asked about as any unknown block is.
_AFTERTHOUGHT = re.compile(
    r"^\W*(p\.? ?s\b|n\.?b\b|补充|另外|还有)|[?？]\s*$"
    r"|\b(instead|first|later|tomorrow)\W*$|先(?!生)|再[^保]|改用",
    re.IGNORECASE | re.MULTILINE,
)

IsLearnt = Callable[[str], bool]  # by fingerprint


class Found(NamedTuple):
    answer: str
    unknown: list[str]  # the paragraphs around it that have not been learnt


def fingerprint(block: str) -> str:
    """Blind to wrapping, case and digits, since a disclaimer can hold a date or a serial number."""
    return hashlib.sha256(re.sub(r"[\s\d]", "", block).casefold().encode(errors="replace")).hexdigest()[:32]


def above_signature(text: str) -> tuple[list[str], list[str]]:
    """The lines above a `--` line, and those under it."""
    lines = text.split("\n")
    cut = next((at for at, line in enumerate(lines) if _SIGNATURE_LINE.fullmatch(line)), len(lines))
    return lines[:cut], lines[cut + 1 :]


def paragraphs(lines: list[str]) -> list[str]:
    runs = itertools.groupby(lines, lambda line: bool(line.strip()))
    return ["\n".join(run).strip() for filled, run in runs if filled]


def unknown_in(is_learnt: IsLearnt, *parts: list[str]) -> list[str]:
    return [block for lines in parts for block in paragraphs(lines) if not is_learnt(fingerprint(block))]


def afterthoughts(is_learnt: IsLearnt, signature: list[str]) -> list[str]:
    return [block for block in unknown_in(is_learnt, signature) if _AFTERTHOUGHT.search(block)]


def has_a_condition(lines: list[str]) -> bool:
    return any(map(opens_like_a_condition, lines))


def find(reply: Reply, is_answer: Callable[[str], bool], is_learnt: IsLearnt) -> Found | None:
    """The first run of lines that are an answer. None if there is none, or the rest may qualify it."""
    if len(reply.own) + len(reply.unplaced) > MAX_CHARACTERS:
        return None
    lines, signature = above_signature(reply.own)
    start = next((at for at, line in enumerate(lines) if line.strip() and is_answer(line)), None)
    if start is None:
        return None
    end = start + 1
    while end < len(lines) and (not lines[end].strip() or is_answer(lines[end])):
        end += 1
    around = lines[:start], lines[end:], above_signature(reply.unplaced)[0]
    unknown = unknown_in(is_learnt, *around) + afterthoughts(is_learnt, signature)
    # Digits do not tell blocks apart, so a bare number could never be shown to be the same one.
    bare_number = any(re.fullmatch(r"\d{1,4}\W?", block) for block in unknown)
    if bare_number or has_a_condition(
        [*lines[:start], *lines[end:], *signature, *reply.unplaced.split("\n")]
    ):
        return None
    return Found("\n".join(lines[start:end]).strip(), unknown)
