"""Give a client's "On DATE, NAME wrote:" a line of its own, where it shares one with other words."""

import re
from collections.abc import Iterator

from email_me import keys
from email_me.mail.read import phrases
from email_me.mail.read.headings import DAY, MAX_LINE_CHARACTERS, NARROWEST_WRAP
from email_me.mail.read.lines import Line
from email_me.mail.read.thread import Thread

MAX_WRAPPED_LINES = 3
LONGEST_ATTRIBUTION = 200

_RUNS_ON = re.compile(rf"(?:{phrases.WROTE}) ?[:：]")
_TIME = r"\d[:.∶]\d\d"
_CLOCK = re.compile(r"(?<![\d:+-])\d\d?:\d\d")
_WEEKDAY = r"[^\W\d]{2,12}(?:-\w{2,8})?[.,，،]* ?"
# Clients write the opening word with a capital, which tells it from the owner's "on" or "at".
_OPENING = re.compile(
    rf"(?=(?:(?:{phrases.OPENS_ATTRIBUTION}) (?:{_WEEKDAY}){{0,3}}|[在於] ?(?:{_WEEKDAY})?)\d.{{5,40}}{_TIME}"
    rf"|{re.escape(keys.SENDER_NAME)} (?:schreef op|píše v) |\d{{4}}-\d\d-\d\d \(\w\))"
)
_ENDS_WITH_ZONE = re.compile(rf"{_TIME} [+-]\d{{4}}$")
_EVOLUTIONS_DATE = re.compile(rf"\d{{1,4}}[-./ ]+\d\d[-./ ]+\d{{2,4}}\D{{1,20}}\d{_TIME} \W?[+-]\d{{4}}")
_ONLY_A_WEEKDAY = re.compile(r"[^\W\d]{0,4}[.,]* ?")


def set_apart(lines: list[Line], thread: Thread) -> list[Line]:
    result: list[Line] = []
    for line in _unflattened(lines, thread.address):
        result.append(line)
        if line.text.rstrip().endswith((":", "：")) and not line.depth:
            _part_from_words_before(result, thread)
    return result


def _unflattened(lines: list[Line], address: str) -> Iterator[Line]:
    """Yahoo's plain text runs the quote on from "wrote:"."""
    for line in lines:
        wrote = "#" in line.text and _RUNS_ON.search(line.text, 0, MAX_LINE_CHARACTERS)
        if wrote and address in line.text[: wrote.end()] and not keys.MARK.search(line.text, 0, wrote.end()):
            yield Line(line.text[: wrote.end()])
            line = line._replace(text="> " * line.depth + line.text[wrote.end() :])
        yield line


def _part_from_words_before(lines: list[Line], thread: Thread) -> None:
    """Evolution puts the caret at the start of the attribution, so the owner's last line runs into it."""
    last_lines = list(_unwrapped(lines))
    for count, text in last_lines:
        openings = [
            found.start() for found in _OPENING.finditer(text, max(len(text) - LONGEST_ATTRIBUTION, 0))
        ]
        if openings and _is_attribution(text[openings[-1] :], thread):
            return _cut(lines, count, text, openings[-1], unsure=False)
    # In a language we have no opening word for, only the date shows roughly where the owner's words end.
    for count, text in last_lines:
        date = _EVOLUTIONS_DATE.search(text, max(len(text) - LONGEST_ATTRIBUTION, 0))
        if date and _is_attribution(text[date.start() :], thread):
            if not _ONLY_A_WEEKDAY.fullmatch(text, 0, date.start()):
                _cut(lines, count, text, date.start(), unsure=True)
            break
    return None


def _unwrapped(lines: list[Line]) -> Iterator[tuple[int, str]]:
    """The last line, then the last two as one and so on, for as long as a client may have broken them."""
    text = lines[-1].text.rstrip()
    yield 1, text
    for count, line in enumerate(reversed(lines[-MAX_WRAPPED_LINES:-1]), 2):
        above = line.text.rstrip()
        # Claws Mail breaks the line after the date, however short that is.
        wrapped = len(above) + len(text.split()[0]) >= NARROWEST_WRAP or _ENDS_WITH_ZONE.search(above[-20:])
        if not above or line.depth or not wrapped:
            return
        text = above + text if above.endswith(("-", "/", "<")) else f"{above} {text}"
        yield count, text


def _is_attribution(text: str, thread: Thread) -> bool:
    """With two times in it, the first is the owner's."""
    return len(_CLOCK.findall(text)) <= 1 and bool(DAY.search(text) and thread.names.search(text))


def _cut(lines: list[Line], count: int, text: str, at: int, *, unsure: bool) -> None:
    words = text[:at].rstrip()
    if count > 1 or words.strip("- "):
        first = lines[-count]
        kept = [first._replace(text=words, unsure=unsure)] if words.strip("- ") else []
        lines[-count:] = [*kept, Line(text[at:], images=() if kept else first.images)]
