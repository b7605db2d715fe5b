"""Part the owner's new words from the quoted history.

What may be theirs is kept, and flagged. What may be an earlier reply of theirs is a doubt: it has run once.
"""

from itertools import dropwhile, takewhile
from typing import NamedTuple

from email_me.mail.read.filler import is_filler, is_link, says_nothing
from email_me.mail.read.headings import DATE, Heading, find_headings
from email_me.mail.read.inline import Answer, answers_in, last_quoted, unquoted
from email_me.mail.read.lines import Line, trimmed
from email_me.mail.read.marks import LIKE_A_MARK, Marked
from email_me.mail.read.ours import Quote, Source, follow
from email_me.mail.read.sent import TELLING_LETTERS, Sent, letters_of
from email_me.mail.read.thread import Sender, Thread
from email_me.model.doubts import Doubt

# A quote from a mail we cannot look up cannot be checked for new words. A short one passes for a selection.
MAX_SELECTION_CHARACTERS = 1000


class Words(NamedTuple):
    above: list[Line]
    inside: tuple[Answer, ...] = ()
    below: tuple[Line, ...] = ()
    cut_after: tuple[str, ...] = ()  # the quote's last words, where the owner cut it short
    doubt: Doubt | None = None
    quoted: range = range(0)  # the rows of our mail


def new_words(lines: list[Line], marked: Marked | None, answered: Sent | None, thread: Thread) -> Words:
    """`answered` is the mail of ours that the reply answers, if its headers say which."""
    words = _with_mark(lines, marked, thread) if marked else _without_mark(lines, answered, thread)
    later = [*(line for answer in words.inside for line in answer.lines), *words.below]
    if any(heading.of_thread for heading in find_headings(later, thread)):
        return words._replace(doubt=Doubt.UNCLEAR_QUOTE)
    return words


def _with_mark(lines: list[Line], marked: Marked, thread: Thread) -> Words:
    headings = find_headings(lines[: marked.start], thread)
    direct = headings.pop() if headings and _heads_our_mail(lines, headings[-1], marked, thread) else None
    unprefixed = (
        row for row in range(marked.start, -1, -1) if _has_text(lines[row]) and not lines[row].depth
    )
    last_unprefixed = next(unprefixed, -1)
    for heading in headings:
        if heading.of_thread or (heading.end > last_unprefixed and not thread.answers_us):
            return _around_earlier_reply(lines, heading, marked, thread)
    if direct:
        top, start = direct.start, direct.end
    else:
        top = start = (
            marked.start if marked.from_the_top else _first_of_ours(lines, marked.sent, marked.start)
        )
    # Step up to the top of the quote that our mail is in.
    end = top
    while top and marked.depth and lines[top - 1].depth and lines[end].depth:
        top -= 1
    if says_nothing(lines[top:end]):
        end, unclear = top, False
    else:
        unclear = not direct or marked.depth > 1
    if not direct:
        # There may be a heading here all the same, in a form that we do not know.
        paragraph = " ".join(line.text for line in takewhile(_has_text, reversed(trimmed(lines[:end]))))
        unclear |= bool(headings) or any(name in paragraph for name in (thread.name, thread.address))
    quote = follow(lines, start, marked.sent, prefixed=marked.depth > 0)
    words = _around(lines, lines[:end], start, quote, thread)
    return words._replace(doubt=Doubt.UNCLEAR_QUOTE) if unclear or not quote.our_letters else words


def _heads_our_mail(lines: list[Line], heading: Heading, marked: Marked, thread: Thread) -> bool:
    if heading.sender is Sender.US and heading.of_thread:
        return True
    # The owner's reply starts with our mail if they wrote under it and deleted the attribution.
    by_owner = heading.sender is Sender.OWNER or (heading.sender is Sender.EITHER and marked.depth > 1)
    if by_owner and marked.depth and heading.of_thread and not thread.answers_us:
        return False
    if says_nothing(lines[heading.end : marked.start]):
        return True
    first = _first_written(lines, heading.end)
    return first.depth == marked.depth > 0 and _is_telling(first) and marked.sent.holds(first.text)


def _without_mark(lines: list[Line], answered: Sent | None, thread: Thread) -> Words:
    """A selection is quoted, or an earlier reply that quoted nothing, or nothing at all."""
    for heading in find_headings(lines, thread):
        first = _first_written(lines, heading.end)
        is_ours = answered and first.depth and _is_telling(first) and answered.holds(first.text)
        if answered and (is_ours or (heading.of_thread and heading.sender is Sender.US)):
            quote = follow(lines, heading.end, answered, prefixed=_is_prefixed(lines, heading, answered))
            return _around(lines, lines[: heading.start], heading.end, quote, thread)
        if heading.of_thread:
            return _around_earlier_reply(lines, heading, None, thread)
    # The owner may name one mark. Two, or a quoted one, are a mail of ours that we cannot look up.
    marks = [row for row, line in enumerate(lines) if LIKE_A_MARK.search(line.text)]
    if len(marks) > 1 or any(lines[row].depth for row in marks):
        return Words(lines[: marks[0]], doubt=Doubt.UNCLEAR_QUOTE)
    if answered and (start := _first_of_ours(lines, answered, len(lines))) < len(lines):
        return _around(lines, lines[:start], start, follow(lines, start, answered, prefixed=True), thread)
    return Words(lines)


def _is_prefixed(lines: list[Line], heading: Heading, answered: Sent) -> bool:
    """Whether the quote under a heading has prefixes. So it had if the owner has deleted all of it."""
    first = _first_written(lines, heading.end)
    return first.depth > 0 or not (heading.is_block or (_is_telling(first) and answered.holds(first.text)))


def _around(lines: list[Line], above: list[Line], start: int, quote: Quote, thread: Thread) -> Words:
    """The owner's words above our mail, inside it and under it."""
    inside, rest = answers_in(lines, start, quote), lines[quote.end :]
    if quote.prefixed:
        # What still has the quote's prefix is a client's list of links, or was typed there.
        tail = list(takewhile(lambda line: line.depth, rest if quote.our_letters else trimmed(rest)))
        rest = (rest if quote.our_letters else trimmed(rest))[len(tail) :]
    else:
        # With no prefix and no last mark, nothing shows where the quote ends.
        tail, rest = ([], rest) if quote.whole else (rest, [])
    if any(line.depth and line.bare == "Links:" for line in rest):  # the owner wrote above that list
        rest = [line for line in rest if not (line.depth and is_link(line))]
    older = find_headings(tail, thread)
    tail = [line for line in tail[: older[0].start if older else None] if not is_link(line)]
    last_line = last_quoted(lines, start, quote.end, quote)
    if tail:
        inside.append(Answer(last_line, [unquoted(line, unsure=True) for line in tail]))
    cut_after = () if quote.whole or tail else last_line
    return Words(above, (*inside,), (*_past_history(rest, thread),), cut_after, None, range(start, quote.end))


def _past_history(lines: list[Line], thread: Thread) -> list[Line]:
    """The lines under our mail, less any older mail that is quoted there."""
    lines = list(dropwhile(lambda line: is_filler(line) and not line.images, lines))
    older = next((heading for heading in find_headings(lines, thread) if heading.of_thread), None)
    if not older or not says_nothing(lines[: older.start]):
        return lines
    end = _after_prefixed(lines, older.end)
    return lines[end:] if end > older.end else []  # with no prefix, nothing shows where it ends


def _around_earlier_reply(
    lines: list[Line], heading: Heading, marked: Marked | None, thread: Thread
) -> Words:
    """The words around a quote that we cannot check. None of it is kept, since it may have run before."""
    above = lines[: heading.start]
    if heading.of_own_reply and heading.is_block and not thread.answers_us:
        return Words(above)
    if _after_prefixed(lines, heading.end) == heading.end:
        dated = any(DATE.search(line.text) for line in lines[heading.start : heading.end])
        deleted = dated and says_nothing(lines[heading.end :])
        is_history = heading.of_own_reply and not thread.answers_us
        return Words(above, doubt=None if deleted or is_history else Doubt.UNCLEAR_QUOTE)
    end = 1 + max(row for row, line in enumerate(lines) if line.depth)
    inside: tuple[Answer, ...] = ()
    ours = range(0)
    if marked and marked.depth:
        quote = follow(lines, marked.start, marked.sent, prefixed=True)
        ours, end = range(marked.start, quote.end), max(end, quote.end)
        # What was written into our mail and is quoted with it belongs to the earlier reply.
        rows = {
            row: placed._replace(added="")
            for row, placed in quote.rows.items()
            if placed.source is Source.OURS or not lines[row].depth
        }
        inside = (*answers_in(lines, marked.start, quote._replace(rows=rows)),)
    # Elsewhere, a line with no prefix may be a piece of the earlier reply that a wrap has torn off.
    unclear = any(
        not lines[row].depth and _has_text(lines[row]) and row not in ours for row in range(heading.end, end)
    )
    if marked:
        # If the only prefix is the one that the earlier reply gave our mail, that reply may go on below.
        one_prefix = marked.depth < 2 and says_nothing(lines[heading.end : marked.start])
        unclear |= not marked.depth or (one_prefix and not says_nothing(lines[end:]))
    elif heading.sender is not Sender.OWNER or thread.answers_us:
        text = "\n".join(line.bare for line in lines[heading.end : end])
        unclear |= len(text) > MAX_SELECTION_CHARACTERS or bool(LIKE_A_MARK.search(text))
    return Words(above, inside, (*lines[end:],), doubt=Doubt.UNCLEAR_QUOTE if unclear else None, quoted=ours)


def _first_of_ours(lines: list[Line], sent: Sent, end: int) -> int:
    """The first prefixed line above `end` that we wrote, or else `end`."""
    quoted = (row for row in range(end) if lines[row].depth and _is_telling(lines[row]))
    return next((row for row in quoted if sent.holds(lines[row].text)), end)


def _first_written(lines: list[Line], start: int) -> Line:
    return next((lines[row] for row in range(start, len(lines)) if letters_of(lines[row].text)), Line(""))


def _after_prefixed(lines: list[Line], start: int) -> int:
    """The end of the run of prefixed lines at `start`, blank lines before it aside."""
    first = next((row for row in range(start, len(lines)) if _has_text(lines[row])), len(lines))
    end = next((row for row in range(first, len(lines)) if not lines[row].depth), len(lines))
    return end if end > first else start


def _is_telling(line: Line) -> bool:
    return len(letters_of(line.text)) >= TELLING_LETTERS


def _has_text(line: Line) -> bool:
    return bool(line.text.strip())
