"""What we keep of a mail we send, and how a quoted line is compared with it.

Only letters count. Wrapping, prefixes, punctuation, list numbers and link targets are a client's to change.
"""

import re
from collections.abc import Callable, Iterator
from email.message import EmailMessage
from itertools import accumulate, islice
from typing import NamedTuple

from email_me.mail.read.files import digest
from email_me.mail.read.lines import without_links
from email_me.mail.read.markup import from_html

# A line with fewer letters, such as "no", turns up in any text by chance.
TELLING_LETTERS = 12
MAX_DROPPED_LETTERS = 200
MAX_WORDS_PUT_IN = 60
# A search of the whole mail takes time in proportion to it, so their number is fixed.
MAX_SEARCHES = 200

# Ends each part of a `quotable`, so that those of two mails with one mark can simply be joined.
_END = "\f"
_DIGEST = re.compile(r"\v(\w+)")
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_NOT_LETTERS = re.compile(rf"[^\w\n {_EMOJI}]+")
_WORD = re.compile(rf"(?:[^\W_]|[{_EMOJI}])++")
_OPENING_PUNCTUATION = re.compile(r"(?<=\s)[^\w\s]+$")
_ITEM = re.compile(r"[> \t]*+(?:(\d{1,9})[.)]|[-*+])(?:\s|$)")
# What a client puts before a list item, where that has letters: "1.", "b.", "iv.", and "o" for a circle.
_MARKER = re.compile(r"(?<![^\s>*])(?:(?:\d{1,9}|[a-z]|[ivx]{2,4})[.)]|o)(?!\S)")


def quotable(message: EmailMessage) -> str:
    """What to keep of a mail we send, so as to know it again: the words of each part, and its files."""
    plain, html = message.get_body(("plain",)), message.get_body(("html",))
    forms = [plain.get_content()] if plain else []
    if html:
        forms.append("\n".join(line.text for line in from_html(html.get_content())[0]))
    files = [digest(part) for part in message.walk() if not part.is_multipart() and part not in (plain, html)]
    return "".join(form + _END for form in (*forms, "".join(f"\v{file}" for file in files)))


def file_digests(stored: str) -> list[str]:
    return _DIGEST.findall(stored)


def letters_of(text: str) -> str:
    """Only letters, digits, emoji and line breaks."""
    return _NOT_LETTERS.sub("", text).replace(" ", "").replace("_", "").casefold()


def unnumbered(line: str) -> str:
    item = _ITEM.match(line)
    return line[item.end() :] if item else line


class Match(NamedTuple):
    start: int  # in our letters
    end: int
    rest: str = ""  # what else the quoted line holds


class Form:
    """One part of a mail we sent, as a run of letters."""

    def __init__(self, text: str, tidy: Callable[[str], str]) -> None:
        self.tidy = tidy  # what was done to it, and must be done to a reply
        written = tidy(text).split("\n")
        lines = letters_of("\n".join(map(unnumbered, written))).split("\n")
        starts = list(accumulate(map(len, lines), initial=0))
        self.letters, self.lines, self.line_starts = "".join(lines), set(lines), set(starts)
        items = zip(starts, map(_ITEM.match, written), strict=False)
        self.item_numbers = {start: item[1] for start, item in items if item}
        self.searches = 0

    def follow(self, line: str, at: int) -> Match:
        """As much of a line as comes straight next."""
        letters = letters_of(line)
        if self.letters.startswith(letters, at):
            return Match(at, at + len(letters))
        words, end = list(_WORD.finditer(line)), at
        for word in words:
            # A number that ends the line may be the owner's answer.
            may_be_marker = word is not words[-1] or word[0] in (self.item_numbers.get(end), "o")
            if end in self.item_numbers and may_be_marker and _MARKER.match(line, word.start()):
                continue
            if not self.letters.startswith(word[0].casefold(), end):
                opening = _OPENING_PUNCTUATION.search(line, max(word.start() - 10, 0), word.start())
                return Match(at, end, line[(opening or word).start() :] if end > at else line)
            end += len(word[0].casefold())
        return Match(at, end)

    def has_next(self, line: str, at: int) -> bool:
        match = self.follow(line, at)
        return match.end > at and not match.rest

    def follow_after_words(self, line: str, at: int) -> Match | None:
        """The end of a line that comes straight next, though other words stand before it."""
        for word in islice(_WORD.finditer(line), 1, MAX_WORDS_PUT_IN):
            if self.letters.startswith(word[0].casefold(), at) and self.has_next(line[word.start() :], at):
                return self.follow(line[word.start() :], at)._replace(rest=line[: word.start()])
        return None

    def follow_with_gaps(self, line: str, at: int) -> Match | None:
        """Clients drop pictures, and characters that their charset lacks."""
        start = None
        for word in _WORD.findall(_MARKER.sub("", line).casefold()):
            at = self.letters.find(word, at, at + len(word) + MAX_DROPPED_LETTERS)
            if at < 0:
                return None
            start, at = at if start is None else start, at + len(word)
        return None if start is None else Match(start, at)

    def search(self, line: str, at: int = 0) -> Match | None:
        """Where a line is, or else its beginning. A place from `at` on is preferred."""
        letters = letters_of(_MARKER.sub("", line)) or letters_of(line)
        for wanted in dict.fromkeys((letters, letters[: 2 * TELLING_LETTERS], letters[:TELLING_LETTERS])):
            start = self.letters.find(wanted, at, at + len(wanted) + MAX_DROPPED_LETTERS)
            if start < 0 and self.searches < MAX_SEARCHES:
                self.searches += 1
                start = self.letters.find(wanted, at)
                start = start if start >= 0 else self.letters.find(wanted)
            if start >= 0 and wanted == letters:
                return Match(start, start + len(letters))
            if start >= 0 and (match := self.follow(line, start)).end - start >= TELLING_LETTERS:
                return match
        return None


class Sent:
    """A mail we sent: each of its parts, then each again with no link targets, which clients rewrite."""

    def __init__(self, mark: str, stored: str) -> None:
        self.mark, self.files = mark, file_digests(stored)
        parts = [part for part in stored.split(_END) if mark in part]
        self._sources = [(part, tidy) for tidy in (str, without_links) for part in parts]
        self._forms: dict[int, Form] = {}

    def __iter__(self) -> Iterator[Form]:
        # The first form often fits, and a large one is slow to make.
        for index, source in enumerate(self._sources):
            if index not in self._forms:
                self._forms[index] = Form(*source)
            yield self._forms[index]

    def holds(self, line: str) -> bool:
        """Whether we wrote this line, or a telling beginning of it."""
        return bool(letters_of(line)) and any(form.search(form.tidy(line)) for form in self)
