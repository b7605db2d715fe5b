"""`/get PATH` and `/tail [PATH]` as the owner typed them. The bridge reads the files when it answers."""

import re
import unicodedata
from typing import Literal, NamedTuple

from email_me.model.letter import LetterKind

Verb = Literal["/get", "/tail"]
KINDS = {"/get": LetterKind.GET, "/tail": LetterKind.TAIL}
MAX_LINE = 1000
# A mail app moves a word as long as this to a line of its own.
WRAPPED_CHARACTERS = 60
# Chinese is typed with no space.
_LINE = re.compile(r"(/get|/tail)(?:[.。!]?|[:：]?\s+(.*)|[:：]?([^\0-\x7f].*))", re.IGNORECASE)
# Typed from habit.
_TAIL_OPTIONS = re.compile(r"^(-([fF]|n? ?\d+)(\s+|$))+")


class Look(NamedTuple):
    control: Verb
    path: str


def on(line: str) -> Look | None:
    line = "".join(c for c in line[:MAX_LINE] if unicodedata.category(c) != "Cf").strip()
    # The path keeps its full-width letters, which may be in the file's name.
    word = re.split(r"[^/／A-Za-zＡ-Ｚａ-ｚ]", line, maxsplit=1)[0]
    match = _LINE.fullmatch(unicodedata.normalize("NFKC", word) + line[len(word) :])
    if not match:
        return None
    path = match[2] or match[3] or ""
    return Look("/get", path) if match[1].lower() == "/get" else Look("/tail", _TAIL_OPTIONS.sub("", path))


def unwrapped(lines: list[str], at: int) -> list[str]:
    """With a long path put back on the line of its control."""
    look, below = on(lines[at]), "".join(lines[at + 1 : at + 2]).strip()
    if look and not look.path and len(below) >= WRAPPED_CHARACTERS and " " not in below:
        return [*lines[:at], f"{look.control} {below}", *lines[at + 2 :]]
    return lines
