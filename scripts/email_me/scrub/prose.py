"""Find the secrets in a sentence that speaks of one, however many words lie between name and value."""

import re
from collections.abc import Iterator

from email_me.scrub import values
from email_me.scrub.names import Name
from email_me.scrub.values import Span
from email_me.scrub.words import is_mostly_words, reads_as_words

# How far from its name a value may stand.
REACH = 160

# A sentence that refers back, as "I replaced it with", carries on the one before.
_SENTENCE_END = r"\n|。(?!新)|[.!?] (?![^\n.]{0,40}\b(?i:its?|one|new|old|value)\b)"
_WORD = r"(?<![^\s`*\"'(:=>\u2010-\uffff])[A-Za-z0-9$!#%@^&+_~][^\s`\"'\u2010-\uffff]{5,200}+"
_ALONE_BELOW = r"\s{1,40}(?:```\w{0,10}\n)?`?([^\s`]{1,2000}+)`?(?:\r?\n|$)"
_MARKUP = "`*\"'“‘「( "
_BEFORE_A_VALUE = (
    r"(?:(?i:\b(?:from|to|is|are|was|were|be|now|with|use|using|used|try|tried|of|and|or|it's|new|old|one|value"
    r"|reads|remains|stays|still))|[为為是成从從由用和到:：=→—]|->)了?$"
)
_AFTER_A_VALUE = r"[`*\"'”’」]{0,2} ?(?:(?:as|is|for) (?:the|your|its|a|both)\b|作?[为為]|是)"
# A name that is followed by one of these is only the topic: "the password reset page".
_TOPIC = (
    r"(?i) (?:hash|polic|field|form|page|test|check|file|manager|pars|valid|count|rule|id\b)|哈希|策略|文件"
)


def near(text: str, start: int, end: int, name: Name, done: int) -> tuple[list[Span], int]:
    """The secrets around the name at `start:end`, and how far the text has been read, which was `done`."""
    if re.compile(_TOPIC).match(text, end):
        return [], done
    ends = re.compile(_SENTENCE_END)
    first = max(0, start - REACH, done)
    first = max([first, *(found.end() for found in ends.finditer(text, first, start))])
    stop = ends.search(text, end, end + REACH)
    last = stop.start() if stop else end + REACH
    # "Here is the token you asked for:" is followed by a line of its own.
    if text.endswith((":", "："), 0, last) and (below := re.compile(_ALONE_BELOW).match(text, last)):
        alone = [below.span(1)] if values.looks_drawn(below[1], name) else []
        return [*_values(text, first, last, start, name), *alone], last
    return list(_values(text, first, last, start, name)), last


def is_spoken(text: str, start: int, end: int) -> bool:
    """Whether a name stands as a word of a sentence, and not in an expression."""
    before, after = text[max(0, start - 1) : start], text[end : end + 2]
    return before not in (".", "$", "/", "[") and bool(re.match(r"[`*]|[,;:.]?(?: |$)|[^ -~\n]", after))


def _values(text: str, first: int, last: int, named_at: int, name: Name) -> Iterator[Span]:
    for word in re.compile(_WORD).finditer(text, first, last + values.MAX_JUDGED):
        if word.start() >= last:
            return
        value = word[0].rstrip(",;:.)*")
        start, end = word.start(), word.start() + len(value)
        before = text[max(0, start - 16) : start]
        lead = re.search(_BEFORE_A_VALUE, before.rstrip(_MARKUP))
        if start < named_at:
            placed = re.compile(_AFTER_A_VALUE).match(text, end)
            secret = placed and values.looks_drawn(value, name)
        else:
            secret = (lead or before.endswith(("`", "(", "（", "*"))) and values.looks_drawn(value, name)
            secret = secret or (lead and _is_given(value, name, lead[0].rstrip("了"), before))
        if secret:
            yield start, end


def _is_given(value: str, name: Name, lead: str, before: str) -> bool:
    """After "to" or "is", what could elsewhere be a digest or a name is the secret too."""
    if lead not in ("from", "to", "is", "was", "now", "为", "為", "是", "成", "从", "從", "由", "→"):
        return False
    if re.fullmatch(r"[0-9a-f]+", value) and not value.isdigit():
        return len(value) > values.MIN_RANDOM and len(value) not in (40, 64)  # a commit, a digest
    if values.looks_secret(value, name) and not re.search(r"[/.(\[:=]", value) and not reads_as_words(value):
        return not is_mostly_words(value)
    if not name.password:
        return False
    quoted = before[-1] in _MARKUP.rstrip("( ")
    if value.isdigit():
        return not lead.isascii() or quoted
    if re.search(r"(?:moved|ported|migrated|added|sent|read|comes) \w+ \W*$", before):
        return False
    chosen = values.is_chosen(value) and not re.search("[A-Za-z][0-9]$", value)  # redis7, resetV2
    return chosen or (quoted and lead != "from" and values.is_passphrase(value))
