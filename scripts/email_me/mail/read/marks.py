"""Find which mail of ours a reply quotes, by its mark, and the line on which that quote starts."""

import re
from collections.abc import Callable
from typing import NamedTuple

from email_me import keys
from email_me.mail.read.lines import Line
from email_me.mail.read.sent import TELLING_LETTERS, Form, Sent, letters_of, unnumbered

MAX_LOOKUPS = 100
MAX_MENTIONS = 50
MAX_LINES_AROUND = 40
MAX_CHARACTERS_BELOW = 500

LIKE_A_MARK = re.compile(r"[#＃]\W{0,4}k\W{0,4}7|\bk7[a-z2-7]{4}\b", re.IGNORECASE)
_COLOUR = re.compile(r"#[a-f2-7]+")


class Marked(NamedTuple):
    sent: Sent
    start: int
    depth: int
    from_the_top: bool  # the quote starts with our mail's first line


def answered_mark(in_reply_to: str) -> str | None:
    """The mark of the mail that a reply answers. Our Message-IDs hold it, after the key."""
    key = keys.KEY.search(in_reply_to)
    mark = key and keys.MARK.match("#" + in_reply_to[key.end() + 1 :])
    return mark[0] if mark else None


def look_up(marks: list[str], sent: Callable[[str], str | None]) -> dict[str, Sent]:
    """The mails of ours that bore these marks."""
    asked = [mark for mark in dict.fromkeys(marks) if not _COLOUR.fullmatch(mark)][:MAX_LOOKUPS]
    return {mark: Sent(mark, stored) for mark in asked if mark in (stored := sent(mark) or "")}


def first_quoted(lines: list[Line], known: dict[str, Sent]) -> Marked | None:
    """The first mark that stands in a quote. With no prefix and none of our words, it is only mentioned."""
    mentions = 0
    for row, line in enumerate(lines):
        sent = next((known[mark] for mark in keys.MARK.findall(line.text) if mark in known), None)
        if not sent:
            continue
        if marked := _amid_our_words(lines, row, sent):
            return marked
        if line.depth:
            return Marked(sent, row, line.depth, from_the_top=False)
        if (mentions := mentions + 1) == MAX_MENTIONS:
            break
    return None


def _amid_our_words(lines: list[Line], row: int, sent: Sent) -> Marked | None:
    for form in sent:
        first, last = form.letters.find(sent.mark[1:]), form.letters.rfind(sent.mark[1:])
        for at in (first, last):
            start, before = _ours_above(lines, row, sent.mark, form, at)
            after = _ours_below(lines, row, sent.mark, form, at)
            whole_first_line, both_marks = before == at > 0, at < last <= at + after
            if whole_first_line or both_marks or before + after >= TELLING_LETTERS:
                return Marked(sent, start, lines[row].depth, from_the_top=before == at)
    return None


def _ours_above(lines: list[Line], row: int, mark: str, form: Form, at: int) -> tuple[int, int]:
    """The top of the lines that lead up to the mark at `at`, and how many letters of ours they hold."""
    start, end = row, at
    for above in range(row, max(row - MAX_LINES_AROUND, -1), -1):
        text = lines[above].text.partition(mark)[0] if above == row else lines[above].text
        letters = letters_of(unnumbered(form.tidy(text)))
        if not form.letters.endswith(letters, 0, end) or (letters and lines[row].depth > lines[above].depth):
            break
        start, end = above if letters else start, end - len(letters)
    return start, at - end


def _ours_below(lines: list[Line], row: int, mark: str, form: Form, at: int) -> int:
    """How many letters of ours follow the mark at `at`."""
    texts = [
        lines[row].text.partition(mark)[2],
        *(line.text for line in lines[row + 1 : row + MAX_LINES_AROUND]),
    ]
    start = at + len(mark[1:])
    return form.follow(form.tidy("\n".join(texts)[:MAX_CHARACTERS_BELOW]), start).end - start
