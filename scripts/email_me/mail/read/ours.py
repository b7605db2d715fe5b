"""Follow our own mail through a reply, line by line, and find what was written into it.

A quoted line is ours only if we sent its letters. That holds however a client wraps, prefixes or flattens
the quote, and it fails for a line that the owner wrote in.
"""

from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from email_me.mail.read.lines import Line
from email_me.mail.read.sent import TELLING_LETTERS, Form, Match, Sent, letters_of

MAX_LINES_AHEAD = 30


class Source(Enum):
    OURS = auto()
    OWNER = auto()
    UNKNOWN = auto()  # the owner may have typed it, or a client may have changed a line of ours


class Row(NamedTuple):
    source: Source
    opens_line: bool = False  # it starts where a line of our mail starts
    added: str = ""  # words among ours on the same line
    added_by: Source = Source.UNKNOWN


class Quote(NamedTuple):
    """Our mail as it stands in a reply. Lines with no letters have no row."""

    rows: dict[int, Row]
    end: int  # one past its last line
    whole: bool  # it runs as far as its last mark
    prefixed: bool
    our_letters: int  # how many were found


class _Walk:
    """One pass down the reply, against one form of our mail."""

    def __init__(self, lines: list[Line], start: int, form: Form, mark: str, prefixed: bool) -> None:
        self.lines, self.form, self.prefixed = lines, form, prefixed
        text = form.tidy("\n".join(line.text for line in lines[start:]))
        self.texts = dict(enumerate(text.split("\n"), start))
        self.letters = {row: found for row, found in enumerate(letters_of(text).split("\n"), start) if found}
        self.quoted = [row for row in self.letters if not prefixed or lines[row].depth]
        self.last_mark = form.letters.rfind(mark[1:])
        self.rows: dict[int, Row] = {}
        self.at, self.end, self.our_letters = 0, start, 0
        self.passed = 0  # how many of `quoted`
        self.adrift = True  # the last line was not ours, so the next may be from anywhere in our mail

    def run(self) -> Quote:
        quoted = set(self.quoted)
        for is_quoted, rows in groupby(self.letters, quoted.__contains__):
            if is_quoted:
                for row in rows:
                    if not self.is_whole():
                        self.passed += 1
                        self.place(row)
            elif not self.is_whole():
                self.place_unprefixed(list(rows))
        rows_within = {row: placed for row, placed in self.rows.items() if row < self.end}
        return Quote(rows_within, self.end, self.is_whole(), self.prefixed, self.our_letters)

    def is_whole(self) -> bool:
        return self.at > self.last_mark >= 0

    def take(self, row: int, match: Match, added_by: Source = Source.UNKNOWN) -> None:
        self.rows[row] = Row(Source.OURS, match.start in self.form.line_starts, match.rest.strip(), added_by)
        self.at, self.end, self.adrift = match.end, row + 1, False
        self.our_letters += match.end - match.start

    def place(self, row: int) -> None:
        text, letters = self.texts[row], self.letters[row]
        if len(letters) >= TELLING_LETTERS and self.form.letters.startswith(letters, self.at):
            return self.take(row, Match(self.at, self.at + len(letters)))
        head = self.form.follow(text, self.at)
        if not head.rest and (self.goes_on(head.end) or not self.goes_on(self.at)):
            return self.take(row, head)
        if self.resumes(self.at):
            # Above our first line it may be a gateway's banner.
            self.rows[row] = Row(self.who_added(text) if self.our_letters else Source.UNKNOWN)
        elif head.end > self.at and self.resumes(head.end):
            self.take(row, head, self.who_added(head.rest))
        elif (tail := self.form.follow_after_words(head.rest, head.end)) and self.goes_on(tail.end):
            added = Line(tail.rest).bare
            self.take(row, Match(self.at, tail.end, added), self.who_added(added))
        elif match := self.elsewhere(row):
            self.take(row, match)
        elif head.end - self.at >= TELLING_LETTERS:
            self.take(row, head)
        else:
            self.rows[row], self.adrift = Row(Source.UNKNOWN), True

    def who_added(self, text: str) -> Source:
        """Of words put in where nothing of ours is missing. A "yes" that we also wrote is never certain."""
        return Source.UNKNOWN if self.form.search(text) else Source.OWNER

    def elsewhere(self, row: int) -> Match | None:
        """Where a line is if something before it, or in it, was left out."""
        text, letters = self.texts[row], self.letters[row]
        if len(letters) < TELLING_LETTERS:
            # A short line is in many places. The next line tells which.
            pair = self.search(" ".join([text, *(self.texts[after] for after in self.ahead(1))]))
            if pair and self.ahead(1) and self.form.has_next(text, pair.start):
                return self.form.follow(text, pair.start)
            plausible = letters in self.form.lines or (self.prefixed and self.adrift)
            return self.search(text) if plausible else None
        found = self.search(text)
        if found and not found.rest:
            return found
        # Among scattered words a typed "no" is found by chance, so the line must end where one of ours can.
        gapped = self.form.follow_with_gaps(text, found.start if found else self.at)
        if gapped and (gapped.end in self.form.line_starts or self.goes_on(gapped.end)):
            return gapped
        return found

    def search(self, text: str) -> Match | None:
        """The owner may quote pieces in any order, but one piece never runs backwards."""
        found = self.form.search(text, self.at)
        return found if found and (self.adrift or found.start >= self.at) else None

    def place_unprefixed(self, rows: list[int]) -> None:
        """These are the owner's, unless they fill a gap in the quote: then a wrap has lost their prefix."""
        matches, at = {}, self.at
        for row in rows:
            if at > self.last_mark or not self.form.has_next(self.texts[row], at):
                break
            matches[row] = self.form.follow(self.texts[row], at)
            at = matches[row].end
        set_apart = not self.lines[rows[0] - 1].text.strip() and at - self.at < TELLING_LETTERS
        fills_gap = len(matches) == len(rows) and self.goes_on(at) and not set_apart
        if fills_gap or at > self.last_mark:
            for row, match in matches.items():
                self.take(row, match)
        else:
            self.rows |= dict.fromkeys(rows, Row(Source.OWNER))
            self.adrift = True

    def goes_on(self, at: int) -> bool:
        """Whether the next quoted line is the one that we sent from `at` on."""
        return any(self.form.has_next(self.texts[row], at) for row in self.ahead(1))

    def resumes(self, at: int) -> bool:
        """Whether the next quoted line is, or a telling one soon after."""
        opening = self.form.letters[at : at + TELLING_LETTERS]
        return self.goes_on(at) or any(
            len(self.letters[row]) >= TELLING_LETTERS
            and opening in self.letters[row][: 2 * TELLING_LETTERS]
            and self.form.has_next(self.texts[row], at)
            for row in self.ahead(MAX_LINES_AHEAD)
        )

    def ahead(self, count: int) -> list[int]:
        return self.quoted[self.passed : self.passed + count]


def _unexplained(quote: Quote, lines: list[Line]) -> int:
    """How many letters of the reply one reading leaves that are not ours."""
    within = (
        row.added if row.source is Source.OURS else lines[number].text for number, row in quote.rows.items()
    )
    return len(letters_of("".join([*within, *(line.text for line in lines[quote.end :])])))


def follow(lines: list[Line], start: int, sent: Sent, *, prefixed: bool) -> Quote:
    """Our mail from `start` on, read against the form of it that explains the most."""
    quotes = []
    for form in sent:
        quote = _Walk(lines, start, form, sent.mark, prefixed).run()
        if quote.whole and all(row.source is Source.OURS and not row.added for row in quote.rows.values()):
            return quote
        quotes.append(quote)
    return min(quotes, key=lambda quote: _unexplained(quote, lines))
