"""Part the owner's new words from the quoted history. What cannot be placed for certain is a doubt."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from email_me.mail.read import phrases
from email_me.mail.read.headings import DATE, MAX_LINE_CHARACTERS, Heading, Thread, find_headings
from email_me.mail.read.lines import Line, trimmed, without_links
from email_me.mail.read.ours import Mail, is_selection, spelled
from email_me.model.doubts import Doubt

# A quote from a mail we cannot look up cannot be checked for new words. A short one passes for a selection.
MAX_SELECTION_CHARACTERS = 1000

_NOTICE = re.compile(phrases.NOTICE, re.IGNORECASE)
_LIKE_A_MARK = re.compile(r"[#＃]\W{0,4}k\W{0,4}7|\bk7[a-z2-7]{4}\b", re.IGNORECASE)
_FOOTNOTES = re.compile(r"Links:|-+|\[\d+\]:? \S+")


class Words(NamedTuple):
    above: list[Line]
    below: list[Line]
    doubt: Doubt | None = None
    follows_own_reply: bool = False  # the quote is the owner's earlier reply, with our mail inside it


def _is_filler(line: Line) -> bool:
    """Blank, or put there by a program."""
    text = line.bare
    if text and len(text) < MAX_LINE_CHARACTERS:
        return bool(_NOTICE.fullmatch(" ".join(without_links(text).split()).strip("| ")))
    return not text


def _has_text(line: Line) -> bool:
    return bool(line.text.strip())


def _is_link(line: Line) -> bool:
    """A client may list the quote's links at its end."""
    return bool(_FOOTNOTES.fullmatch(line.bare)) or _says_nothing([line])


def _says_nothing(lines: list[Line]) -> bool:
    """Only filler, rules and the targets of links and images."""
    text = "\n".join(line.text for line in lines if not _is_filler(line))
    return not spelled(without_links(text)).strip()


def _after_quoted(lines: list[Line], start: int) -> int:
    """The end of the run of prefixed lines at `start`, blank lines before it aside."""
    first = next((row for row in range(start, len(lines)) if lines[row].text.strip()), len(lines))
    end = next((row for row in range(first, len(lines)) if not lines[row].depth), len(lines))
    return end if end > first else start


def _above(lines: list[Line], mail: Mail, thread: Thread) -> Words:
    """The owner's words among the lines over one of our mails."""
    headings = find_headings(lines, thread)
    direct = headings.pop() if headings and _says_nothing(lines[headings[-1].end :]) else None
    if earlier := next((heading for heading in headings if heading.of_thread), None):
        doubt = None if _heads_history(lines, earlier, direct, mail) else Doubt.INSIDE_QUOTE
        return Words(lines[: earlier.start], [], doubt, follows_own_reply=True)
    top = end = direct.start if direct else len(lines)
    # Step up to the top of the quote that our mail is in.
    while top and mail.depth and lines[top - 1].depth and (not direct or lines[end].depth):
        top -= 1
    if _says_nothing(lines[top:end]):
        end, unclear = top, False
    else:
        unclear = not direct or mail.depth > 1
    if not direct:
        # There may be a heading here all the same, in a form that we do not know.
        paragraph = " ".join(line.text for line in takewhile(_has_text, reversed(trimmed(lines[:end]))))
        unclear |= bool(headings) or any(name in paragraph for name in (thread.name, thread.address))
    return Words(lines[:end], [], Doubt.UNCLEAR_QUOTE if unclear else None)


def _heads_history(lines: list[Line], earlier: Heading, direct: Heading | None, mail: Mail) -> bool:
    """Whether all from `earlier` down to our mail is quoted, as when the owner answers their own reply."""
    history = lines[earlier.end :]
    if not _after_quoted(history, 0):
        return earlier.of_own_reply and direct is not None
    unbroken = all(line.depth for line in trimmed(history))
    return unbroken or (mail.depth > 1 and all(line.depth or not _has_text(line) for line in history))


def _under(lines: list[Line], mail: Mail, thread: Thread, *, nested: bool) -> tuple[list[Line], bool]:
    """The lines under one of our mails that are not history, and whether they are clear of the quote."""
    start, inside = 0, mail.depth > 0
    for line in lines:
        inside = inside and line.depth > 0
        ends_earlier_reply = nested and 0 < line.depth < mail.depth
        if not (_is_filler(line) or ends_earlier_reply or (inside and _is_link(line))):
            break
        start += 1
    rest = lines[start:]
    headings = [heading for heading in find_headings(rest, thread) if heading.of_thread or inside]
    if headings and _says_nothing(rest[: headings[0].start]):
        end = _after_quoted(rest, headings[0].end)
        if end == headings[0].end:  # with no prefix, nothing shows where that history ends
            return [], True
        return rest[end:], not any(heading.start >= end for heading in headings)
    # Quoted lines go on under words that have broken into the quote.
    broken = mail.depth and start == 0 and any(line.depth for line in takewhile(_has_text, rest))
    return rest, not rest or not (inside or headings or broken)


def _without_marks(lines: list[Line], thread: Thread, answered: str | None) -> Words:
    """No mail of ours is quoted whole. Apple Mail quotes only what was selected; others quote nothing."""
    heading = next((heading for heading in find_headings(lines, thread) if heading.of_thread), None)
    if not heading:
        # The owner may name one mark. Two, or a quoted one, are a mail of ours that we cannot look up.
        marked = [row for row, line in enumerate(lines) if _LIKE_A_MARK.search(line.text)]
        if len(marked) > 1 or any(lines[row].depth for row in marked):
            return Words(lines[: marked[0]], [], Doubt.UNCLEAR_QUOTE)
        return Words(lines, [])
    end = _after_quoted(lines, heading.end)
    above, quote, below = lines[: heading.start], lines[heading.end : end], lines[end:]
    if not quote:
        deleted = _says_nothing(below) and any(DATE.search(line.text) for line in lines[heading.start :])
        return Words(above, [], None if deleted else Doubt.UNCLEAR_QUOTE)
    text = "\n".join(line.bare for line in quote)
    if answered and not is_selection(quote, answered):
        return Words(above, below, Doubt.INSIDE_QUOTE)
    if not answered and (len(text) > MAX_SELECTION_CHARACTERS or _LIKE_A_MARK.search(text)):
        return Words(above, below, Doubt.UNCLEAR_QUOTE)
    return Words(
        above, below, Doubt.INSIDE_QUOTE if any(line.depth and line.bare for line in below) else None
    )


def _unquoted(lines: list[Line]) -> list[Line]:
    """Words found inside the quote, as a best guess."""
    return [line._replace(text=line.bare) for line in lines]


def new_words(lines: list[Line], mails: list[Mail], thread: Thread, answered: str | None) -> Words:
    """`answered` is what we kept of the mail that the reply answers, if its headers say which."""
    if not mails:
        return _without_marks(lines, thread, answered)
    words = _above(lines[: mails[0].start], mails[0], thread)
    nested = words.follows_own_reply
    for mail, older in pairwise(mails):
        between = lines[mail.end : older.start]
        if not mail.whole and mail.mark == older.mark:  # one mail, broken in two
            return words._replace(below=_unquoted(between), doubt=Doubt.INSIDE_QUOTE)
        rest, _ = _under(between, mail, thread, nested=nested)
        if stray := trimmed(_unquoted(_above(rest, older, thread).above)):
            return words._replace(below=stray, doubt=Doubt.INSIDE_QUOTE)
    last = mails[-1]
    if last.start == last.end:
        before_mark = Line(lines[last.start].bare.partition(last.mark)[0])
        return words._replace(below=[before_mark], doubt=Doubt.INSIDE_QUOTE)
    below, clear = _under(lines[last.end :], last, thread, nested=nested)
    if not last.whole:
        if _says_nothing(below):
            return words
        # With the last mark gone, only a prefix shows that the quote is over.
        clear = clear and last.depth > 0 and not any(line.depth and line.bare for line in below)
    if not clear:
        return words._replace(below=_unquoted(below), doubt=Doubt.INSIDE_QUOTE)
    return words._replace(below=below)
