"""Find what a client writes above a quote: a "wrote:" line, or a block of header fields.

The owner can type or paste either, so a heading says whether it is provably of this thread.
"""

import re
from itertools import accumulate
from typing import NamedTuple

from email_me import keys
from email_me.mail.read import phrases
from email_me.mail.read.lines import Line, without_links
from email_me.mail.read.markup import RULE
from email_me.mail.read.sent import letters_of
from email_me.mail.read.thread import Sender, Thread

MAX_LINE_CHARACTERS = 600
MAX_WROTE_LINES = 6
NARROWEST_WRAP = 50
LONGEST_ENDING = 60
MAX_BLOCK_LINES = 20
# Farther down, only the last lines matter: all else is history, or an instruction that is too long.
SEARCHED_CHARACTERS = 110_000

_FIELD = re.compile(r"[|*\s]*+([^\W\d_][^:：|*\d]{0,24}+)\**+\s*+[:：|][*\s]*+(.*)")
DAY = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\d[/.-]\d\d?[/.-]\d")
DATE = re.compile(rf"\d:\d\d|{DAY.pattern}")
_WROTE = re.compile(rf"(?:{phrases.WROTE})(?![a-z])", re.IGNORECASE)
_ENDS_AS_WROTE = re.compile(rf"(?:[:：]|@[\w.-]+>|--|{phrases.WROTE})$", re.IGNORECASE)
_RUNS_ON = re.compile(rf"(?:{phrases.WROTE}) ?[:：]")
_WRAPPED_END = re.compile(rf"(?:het volgende )?(?:{phrases.WROTE})?(?:\(\w\))? ?[:：]", re.IGNORECASE)
_OPENS_WITH_DATE = re.compile(rf"[-\s]*(?:(?:{phrases.ON})\b|在|\d|\w{{2,12}}\.?,? \d).*\d", re.IGNORECASE)
_BANNER = re.compile(rf"[-—_=]++\s*+(?:{phrases.ORIGINAL_MESSAGE})\s*+[-—_=:：]++", re.IGNORECASE)
_BARE_BANNER = re.compile(phrases.ORIGINAL_MESSAGE, re.IGNORECASE)
_RULE = re.compile(r"[-_—]{20,}")
_DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202b\u202c\u2068\u2069"))
_REPLY_PREFIXES = re.compile(r"(?:\w{1,8}\s?[:：]\s*)*")


class Heading(NamedTuple):
    start: int
    end: int
    of_thread: bool = False
    of_own_reply: bool = False  # beyond doubt, it heads an earlier reply of the owner's
    sender: Sender = Sender.OTHER
    is_block: bool = False


class _Finder:
    def __init__(self, lines: list[Line], thread: Thread) -> None:
        self.texts = [
            text if text.isascii() else text.translate(_DIRECTION_MARKS).strip()
            for text in (line.bare[:MAX_LINE_CHARACTERS] for line in lines)
        ]
        self.lines, self.thread = lines, thread
        self.name = thread.names
        self.subject = letters_of(_REPLY_PREFIXES.sub("", thread.subject, count=1))

    def block_at(self, start: int) -> Heading | None:
        sender = _FIELD.match(self.texts[start])
        if not sender or not self._is_sender(sender[1].strip().lower(), sender[2]):
            return None
        labels, end = [sender[1].strip().lower()], start + 1
        for row in range(end, min(start + MAX_BLOCK_LINES, len(self.texts))):
            text, label = self.texts[row], self._label(row)
            adjoins = row == end
            if label in phrases.FROM or label in labels:
                break
            if label in phrases.OTHER_FIELDS or (label and adjoins and labels[0] not in phrases.FROM):
                labels.append(label)
                end = row + 1
            elif text and adjoins and self._is_wrapped(row):
                end = row + 1
            elif text:
                break
        start = self._with_leading_fields(start, end, labels)
        block = " ".join(self.texts[start:end])
        named = bool(self.name.search(block))
        if len(labels) < (2 if named and sender[1].strip().lower() in phrases.FROM else 3):
            return None
        of_thread = named and bool(
            keys.KEY.search(block) or (self.subject and self.subject in letters_of(block))
        )
        by = self.thread.sender_in(sender[2])
        own = of_thread and by in (Sender.OWNER, Sender.EITHER)
        return Heading(self._top(start, of_block=True), end, of_thread, own, by, is_block=True)

    def _with_leading_fields(self, start: int, end: int, labels: list[str]) -> int:
        """Hotmail, GMX and Huawei give the date or the subject before the sender."""
        while start and (label := self._label(start - 1)) in phrases.OTHER_FIELDS and label not in labels:
            is_date = DATE.search(self.texts[start - 1]) and not any(map(DATE.search, self.texts[start:end]))
            if not is_date and label not in phrases.SUBJECT:
                break
            labels.append(label)
            start -= 1
        return start

    def _label(self, row: int) -> str:
        field = _FIELD.match(self.texts[row])
        return field[1].strip().lower() if field else ""

    def _is_sender(self, label: str, value: str) -> bool:
        """In a language we have no labels for, the sender's field is the one that holds only our name."""
        if label in phrases.FROM or label in phrases.OTHER_FIELDS:
            return label in phrases.FROM
        return bool(self.name.search(value)) and not letters_of(self.name.sub("", without_links(value)))

    def _is_wrapped(self, row: int) -> bool:
        """Whether a line goes on from the field above it, or is a field we have no label for."""
        text = self.texts[row]
        if any(self._label(r) in phrases.OTHER_FIELDS for r in range(row + 1, len(self.texts))[:1]):
            return not _WROTE.search(text)
        is_address = "@" in text and text.endswith((">", ";", "]"))
        return is_address or (len(self.texts[row - 1] + text) > 60 and letters_of(text) in self.subject)

    def wrote_ending_at(self, last: int, floor: int) -> Heading | None:
        """The fewest lines up to `last` that make a whole "On DATE, NAME wrote:", in any language."""
        if not _ENDS_AS_WROTE.search(self.texts[last][-LONGEST_ENDING:]) or self._goes_on(last):
            return None
        text, undated = "", None
        for start in range(last, max(last - MAX_WROTE_LINES, floor - 1), -1):
            line = self.texts[start]
            if not line and text.startswith("<"):  # Polymail sets the address apart
                continue
            if not line or (undated and not (_OPENS_WITH_DATE.match(line) or line.startswith("<"))):
                break
            if text and not self._wraps_into(line, text):
                break
            text = f"{line} {text}".strip()
            named, dated, verb = self.name.search(text), DATE.search(text), _WROTE.search(text)
            addressed = bool(named) and "@" in text
            top = self._top(start, of_block=False)
            if dated and (named or (verb and (_OPENS_WITH_DATE.match(line) or "@" in line))):
                if not self._is_date_cut(start, floor):
                    introduces = verb or (addressed and text.endswith((":", "：")))
                    of_thread = bool(named and introduces and (addressed or DAY.search(text)))
                    by = self.thread.sender_in(text)
                    own = of_thread and addressed and by in (Sender.OWNER, Sender.EITHER)
                    return Heading(top, last + 1, of_thread, own and not self.thread.answers_us, by)
            elif named and (verb or addressed):
                undated = Heading(top, last + 1, bool(verb) and addressed, sender=self.thread.sender_in(text))
        return undated

    def _wraps_into(self, line: str, rest: str) -> bool:
        """Whether a client would have broken the line here. If not, it is the owner's."""
        if line.endswith((",", "<", "(")) or rest.startswith("<") or _WRAPPED_END.fullmatch(rest):
            return True
        return len(line) + len(rest.split()[0]) >= NARROWEST_WRAP

    def _goes_on(self, row: int) -> bool:
        """Whether the next line is the wrapped end of this one: "wrote:", or what is left of ">:"."""
        return any(_WRAPPED_END.fullmatch(text) for text in self.texts[row + 1 : row + 2])

    def _is_date_cut(self, start: int, floor: int) -> bool:
        """Whether "On Nov 21, 2014," stands a line above "at 10:18, NAME wrote:"."""
        above, line = self.texts[start - 1] if start > floor else "", self.texts[start]
        return line.startswith(("AM ", "PM ", "at ")) and bool(_OPENS_WITH_DATE.match(above))

    def banner_at(self, row: int) -> Heading | None:
        return Heading(row, row + 1) if _BANNER.fullmatch(self.texts[row]) else None

    def _top(self, start: int, *, of_block: bool) -> int:
        """`start`, moved up over a rule, an "Original message", and blank lines of the quote."""
        row, text = self._written_above(start)
        if text == RULE or (of_block and _RULE.fullmatch(text)):
            start = row
            row, text = self._written_above(start)
        # QQ's has no dashes. Nor has the owner's answer "Original", which has no blank line over it.
        set_apart = of_block and row > 1 and not self.texts[row - 1]
        if _BANNER.fullmatch(text) or (set_apart and _BARE_BANNER.fullmatch(text)):
            start = row
        while start and self.lines[start].depth and self.lines[start - 1].depth and not self.texts[start - 1]:
            start -= 1
        return start

    def _written_above(self, start: int) -> tuple[int, str]:
        rows = range(start - 1, max(start - 4, -1), -1)
        return next(((row, self.texts[row]) for row in rows if self.texts[row]), (start, ""))


def find_headings(lines: list[Line], thread: Thread) -> list[Heading]:
    finder = _Finder(lines, thread)
    headings: list[Heading] = []
    floor = 0
    for row, (text, seen) in enumerate(zip(finder.texts, accumulate(map(len, finder.texts)), strict=True)):
        if row < floor or not text or (seen > SEARCHED_CHARACTERS and row < len(lines) - 2 * MAX_BLOCK_LINES):
            continue
        heading = finder.block_at(row) or finder.wrote_ending_at(row, floor) or finder.banner_at(row)
        if heading:
            # A banner found alone turns out to be the top of this heading.
            while headings and headings[-1].start >= heading.start:
                headings.pop()
            headings.append(heading)
            floor = heading.end
    return headings
