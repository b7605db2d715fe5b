"""Lines in and around a quote that a program put there, and that say nothing."""

import re

from email_me.mail.read import phrases
from email_me.mail.read.headings import MAX_LINE_CHARACTERS
from email_me.mail.read.lines import Line, without_links
from email_me.mail.read.sent import letters_of

_NOTICE = re.compile(phrases.NOTICE, re.IGNORECASE)
_FOOTNOTES = re.compile(r"Links:|\[\d+\]:? +\S+|(?:https?://|mailto:)\S+")


def is_filler(line: Line) -> bool:
    """Blank, or a notice such as "[Message clipped]"."""
    text = line.bare
    if text and len(text) < MAX_LINE_CHARACTERS:
        return bool(_NOTICE.fullmatch(" ".join(without_links(text).split()).strip("| ")))
    return not text


def says_nothing(lines: list[Line]) -> bool:
    """Only filler, rules and the targets of links and images."""
    text = "\n".join(line.text for line in lines if not is_filler(line))
    return not letters_of(without_links(text)).strip()


def is_link(line: Line) -> bool:
    """A client may list the quote's links at its end."""
    return bool(line.depth and _FOOTNOTES.fullmatch(line.bare)) or says_nothing([line])
