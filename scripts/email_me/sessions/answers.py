"""What the owner's words mean: a control, a yes or no, or choices. Pure."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from email_me.model.request import Question, labels_of, markers_of, numbers_in

Control = Literal["stop", "/stop", "/status", "/diff", "/help"]

_CONTROLS: dict[str, Control] = {
    "stop": "stop",
    "结束": "stop",
    "停止": "stop",
    "/stop": "/stop",
    "/status": "/status",
    "/diff": "/diff",
    "/help": "/help",
}
_YES = ("yes", "y", "ok", "allow", "是", "同意")
_NO = ("no", "n", "deny", "否", "不", "拒绝", "不同意")
_GOING_ON = (
    "continue",
    "go on",
    "go ahead",
    "carry on",
    "keep going",
    "next",
    "proceed",
    "retry",
    "继续",
    "下一步",
)
_LONGEST_WORD = 40
_MARKER = r"\d{1,9}|(?<![a-z])[a-z](?![a-z])"
_MARKERS = re.compile(rf"(?:{_MARKER})(?:(?:[\s,;、&+]|and|和)+(?:{_MARKER}))*")
_NUMBERED = re.compile(r"\s*[QqＱ]?(\d{1,2})\s*(?:[:：)）]|[.．](?!\d))(.*)")


def control(text: str) -> tuple[Control | None, str]:
    """The control, and the words that came after it, which only `stop` may have."""
    first, _, rest = text.strip().partition("\n")
    found = _CONTROLS.get(_bare(first))
    return (found, rest.strip()) if found == "stop" or not rest.strip() else (None, "")


def consent(text: str) -> bool | None:
    """True or False for a bare yes or no, and None for anything else."""
    word = _bare(text)
    return True if word in _YES else False if word in _NO else None


def is_terse(text: str) -> bool:
    """A yes or no, a choice, or a word to go on."""
    word = _bare(text)
    return consent(text) is not None or word in _GOING_ON or bool(_MARKERS.fullmatch(word))


def choices(text: str, questions: Sequence[Question]) -> dict[str, str] | None:
    """Answers by question, for as many as the text gives. None when it does not fit them."""
    parts = _by_question(text, len(questions))
    answers = {
        questions[number - 1]["question"]: _choice(part, questions[number - 1]) for number, part in parts
    }
    fits = answers and len(answers) == len(parts) and all(answers.values())
    return answers if fits else None


def _by_question(text: str, count: int) -> list[tuple[int, str]]:
    if count == 1:
        return [(1, text)]
    lines = [line for line in text.splitlines() if line.strip()]
    if not any(_NUMBERED.fullmatch(line) for line in lines):
        bare_markers = len(lines) == count and all(_MARKERS.fullmatch(_bare(line)) for line in lines)
        return list(enumerate(lines, 1)) if bare_markers else []
    parts: list[tuple[int, list[str]]] = []
    for line in lines:
        if numbered := _NUMBERED.fullmatch(line):
            parts.append((int(numbered[1]), [numbered[2]]))
        elif parts:
            parts[-1][1].append(line)
        else:
            return []  # words that belong to no question would be lost
    known = all(1 <= number <= count for number, _ in parts)
    return [(number, "\n".join(words)) for number, words in parts] if known else []


def _choice(text: str, question: Question) -> str:
    """The chosen labels, or free text. Empty when the numbers or letters do not fit."""
    labels, word = labels_of(question), _bare(text)
    if named := [label for label in labels if word and _bare(label) == word]:
        return named[0]
    lettered = "A" in markers_of(question)
    if not _MARKERS.fullmatch(word) or not (lettered or re.search(r"\d", word)):
        return text.strip()
    by_marker = dict(zip(map(str.lower, markers_of(question)), labels, strict=True))
    chosen = [
        by_marker.get(marker) or (_numbered(marker, labels) if lettered else "")
        for marker in dict.fromkeys(re.findall(_MARKER, word))
    ]
    fits = all(chosen) and (len(chosen) == 1 or question.get("multiSelect"))
    return ", ".join(chosen) if fits else ""


def _numbered(marker: str, labels: list[str]) -> str:
    """Where the options have letters, a number is never a place in the list. It may be in one label."""
    holding = [label for label in labels if marker.isdecimal() and int(marker) in numbers_in(label)]
    return holding[0] if len(holding) == 1 else ""


def _bare(text: str) -> str:
    """A short text without its letter case, width, invisible characters and full stop."""
    text = text.strip()
    if len(text) > _LONGEST_WORD:
        return ""
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return visible.casefold().strip().rstrip(".。!").strip()
