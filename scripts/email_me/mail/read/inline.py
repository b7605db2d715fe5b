"""Gather what was written inside our mail, each piece with the line that it answers."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from email_me.mail.read.filler import says_nothing
from email_me.mail.read.lines import Line, trimmed
from email_me.mail.read.ours import Quote, Source

MAX_QUOTED_ROWS = 12
MAX_QUOTED_CHARACTERS = 500

_LAYOUT = re.compile(r"[-─_=*`|: ]+")  # a rule, a bullet or a fence


class Answer(NamedTuple):
    quoted: tuple[str, ...]  # empty if it stands above our first line
    lines: list[Line]


def answers_in(lines: list[Line], start: int, quote: Quote) -> list[Answer]:
    answers: list[Answer] = []
    for source, group in groupby(_sources(lines, start, quote), key=lambda pair: pair[1]):
        rows = [row for row, _ in group]
        if source is Source.OURS:
            answers += _added_to_our_lines(lines, start, quote, rows)
            continue
        written = trimmed([lines[row] for row in rows])
        has_own_line = quote.prefixed and any(not line.depth for line in written)
        if quote.prefixed or source is Source.UNKNOWN:
            written = [unquoted(line, unsure=source is Source.UNKNOWN) for line in written]
        if has_own_line or not says_nothing(written):
            answers.append(Answer(last_quoted(lines, start, rows[0], quote), written))
    return answers


def unquoted(line: Line, *, unsure: bool) -> Line:
    return line._replace(text=line.bare if line.depth else line.text, unsure=unsure)


def _added_to_our_lines(lines: list[Line], start: int, quote: Quote, rows: list[int]) -> Iterator[Answer]:
    for row in rows:
        if (placed := quote.rows.get(row)) and placed.added:
            added = [Line(placed.added, unsure=placed.added_by is Source.UNKNOWN)]
            if not says_nothing(added):
                yield Answer(last_quoted(lines, start, row + 1, quote), added)


def _sources(lines: list[Line], start: int, quote: Quote) -> list[tuple[int, Source]]:
    """A line with no letters, such as "}", is the owner's if it lacks the prefix, or goes with the last."""
    sources, source = [], Source.OURS
    for row in range(start, quote.end):
        if row in quote.rows:
            source = quote.rows[row].source
        elif quote.prefixed and not lines[row].depth:
            source = Source.OWNER if lines[row].bare else source
        elif _LAYOUT.fullmatch(lines[row].bare) or (quote.prefixed and not lines[row - 1].depth):
            source = Source.OURS
        sources.append((row, source))
    return sources


def last_quoted(lines: list[Line], start: int, end: int, quote: Quote) -> tuple[str, ...]:
    """Our last line above `end`, unwrapped. Of a few lines that the owner picked out, all."""
    found: list[str] = []
    text = ""
    for row in range(end - 1, max(end - MAX_QUOTED_ROWS, start) - 1, -1):
        placed = quote.rows.get(row)
        if placed and placed.source is not Source.OURS and (found or text):
            break
        if placed and placed.source is Source.OURS:
            ours = lines[row].bare.rpartition(placed.added)[0] if placed.added else lines[row].bare
            text = f"{ours.strip()} {text}".strip()
            if placed.opens_line and text:
                found, text = [text, *found], ""
                if quote.whole or quote.end - start > MAX_QUOTED_ROWS:
                    break
    return tuple(_shortened(line) for line in (text, *found) if line)


def _shortened(line: str) -> str:
    return line if len(line) <= MAX_QUOTED_CHARACTERS else "…" + line[-MAX_QUOTED_CHARACTERS:]
