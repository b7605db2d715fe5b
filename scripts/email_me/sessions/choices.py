"""The owner's words as answers to an agent's questions. Pure."""

import re
from collections.abc import Sequence

from email_me.model.request import Question, labels_of, markers_of, numbers_in
from email_me.model.thread import Reply
from email_me.sessions import blocks
from email_me.sessions.answers import bare

_MARKER = r"\d{1,9}|(?<![a-z])[a-z](?![a-z])"
_MARKERS = re.compile(rf"(?:{_MARKER})(?:(?:[\s,;、&+]|and|和)+(?:{_MARKER}))*")
_NUMBERED = re.compile(r"\s*[QqＱ]?(\d{1,2})\s*(?:[:：)）]|[.．](?!\d))(.*)")


def among_blocks(
    reply: Reply, questions: Sequence[Question], is_learnt: blocks.IsLearnt
) -> blocks.Found | None:
    """Where the reply only picks from the lists, those lines. An answer in words is taken whole."""
    labels = {bare(label) for question in questions for label in labels_of(question)} - {""}

    def picks(line: str) -> bool:
        numbered = _NUMBERED.fullmatch(line) if len(questions) > 1 else None
        word = bare(numbered[2] if numbered else line)
        return word in labels or bool(_MARKERS.fullmatch(word) and not re.search(r"\d{3}", word))

    found = blocks.find(reply, picks, is_learnt)
    more_answers = found and any(
        _NUMBERED.fullmatch(line) for each in found.unknown for line in each.split("\n")
    )
    return None if more_answers else found


def read(text: str, questions: Sequence[Question]) -> dict[str, str] | None:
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
        bare_markers = len(lines) == count and all(_MARKERS.fullmatch(bare(line)) for line in lines)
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
    labels, word = labels_of(question), bare(text)
    if named := [label for label in labels if word and bare(label) == word]:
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
