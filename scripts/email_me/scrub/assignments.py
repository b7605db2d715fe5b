"""Find the value that follows a telling name, in code, in settings and in prose."""

import re
from collections.abc import Iterator

from email_me.scrub import groups, prose, values
from email_me.scrub.names import CLUES, MAX_NAME, Name, of_a_group, telling
from email_me.scrub.values import MAX_JUDGED, Span
from email_me.scrub.words import reads_as_words

_NAME_END = rf"(?i)(?:{'|'.join(CLUES)})[a-z0-9_-]{{0,40}}+"
# What may close a name: a stage, quotes, Markdown or HTML, a subscript's bracket, a type.
_CLOSE = (
    r"(?:[.\[](?:prod|production|staging|dev|test|\d)\b| \d(?=:))?"
    r"""(?:\\?["'`]|\*{1,2}|</(?:b|strong|code)>){0,2}\]?(?:(?:: ?| )(?:&?str|string|String)(?= ?=))?"""
)
# Bold may end after the colon. `:-` gives a shell variable its default.
_SIGN = (
    r"[ \t]{0,40}(?P<sign>:=|=>(?=[\s\"'])|\?=|:-(?=[^\s}]{1,200}\})|:(?!\?\w{0,40}[ }])|[=：])"
    r"(?:[*_]{1,2}(?=[ \n])|</(?:b|strong)>)?[ \t]{0,40}"
)
# "The password for staging is x", "Password (admin): x", "set the password to x", "password x".
_LOOSE_SIGN = (
    r"(?: ?[(（](?!`)[^()\n]{1,40}[)）]| (?:for|of|on)(?: [^\s:]{1,40}){1,4}?(?=:| is | to ))?\**"
    r"(?:[:：]\**| (?:is|was|are|has been|will be)(?: now| still)?(?: (?:re)?set to| changed to)?:?"
    r"| (?:(?:re)?set |changed )?to:?| [-–—→]>?| ?已?(?:是|[设改]?置?[为為])[:：]?"
    r"| \((?=`)|</t[dh]>\s{0,40}<td>|(?=\s))[ \t]{0,40}"
)
# The value alone on a later line, perhaps in a fence, or as a block of YAML.
_BELOW = r"(?:[|>][+-]?)?(?:\s{0,40}\n[ \t+>-]{0,40}(?:```\w*)?){1,2}(?=\S{1,2000}+[ \t\r]*(?:\n|$))"
_QUOTED = (
    r"""(?:[bru@](?=["']))?(?P<quote>"{3}|'{3}|\\?["']|`{1,2}|\*\*)"""
    r"(?P<value>(?:(?!(?P=quote))(?:\\.|[^\n\\])){1,2000})(?P=quote)"
)
_AFTER_QUOTE = r"""[,;:.)\]}>/*|&!?]*(?:$|[\s"'`\\<{\[\u3000-\uffef])|[,;&.)]+[a-z_]{2,}[=:(]"""
_RUN = r"[^\s\u2014\u2018-\u201d\u3000-\u9fff\uff00-\uffef]"
_NEXT_ASSIGNMENT = r"(?:[,;&]|\\n)(id|[A-Za-z][a-z_-]{2,40}(?:[A-Z][a-z]+)*|[A-Z_]{4,40})(?:=|:(?=[\s\"']|$))"
_START_OF_A_SETTING = r"[ \t+>*-]*+(?:[\w.-]*|(?:\w{1,20} ){1,2})"
_REST_OF_A_SETTING = r"`?([\w!-]{1,100}+)`?(?: +#[^\n]{0,200}+)?[ \r]{0,40}+(?:\n(?![\s+-]{0,80}[})])|\Z)"
_SPACED_KINDS = "api|access|secret|private|license|unseal|recovery|master|signing|encryption"
# Four groups of four, as Google shows an app password.
_GROUPS = r"[a-z]{4}(?: [a-z]{4}){3}(?!\w)"


def find(text: str) -> Iterator[Span]:
    names, position = re.compile(_NAME_END), 0
    # Sentences and groups are read once, however many names they hold.
    sentences_end = groups_end = 0
    while end := names.search(text, position):
        position = end.end()
        before = text[max(0, end.start() - MAX_JUDGED) : end.start()].rpartition("\n")[2]
        written = _name_start(before) + end[0]
        if (name := telling(written)) and (span := _value_after(text, position, name, written, before)):
            yield span
            position = span[1]
        if written != "PASS" and (group := of_a_group(written)):
            if end.end() >= groups_end:
                spans, groups_end = groups.under(text, end.end(), group, before)
                yield from spans
            start = end.end() - len(written)
            if end.end() >= sentences_end and prose.is_spoken(text, start, end.end()):
                spans, sentences_end = prose.near(text, start, end.end(), group, sentences_end)
                yield from spans


def _name_start(before: str) -> str:
    """`DB_` of DB_PASSWORD, and `API ` of "API key"."""
    backwards = re.match(
        rf"[A-Za-z0-9_-]+|(?i: (?:{_SPACED_KINDS[::-1]}))|",
        before[::-1],
    )
    assert backwards
    return backwards[0][:MAX_NAME][::-1]


def _value_after(text: str, position: int, name: Name, written: str, before: str) -> Span | None:
    unsure = name._replace(sure=False)
    if sign := re.compile(_CLOSE + _SIGN).match(text, position):
        start = sign.end()
        if written == "PASS" and sign["sign"] == ":":  # a test's result
            return None
        if below := re.compile(_BELOW).match(text, start):
            return _value(text, below.end(), unsure, "") if name.sure else None
        if text.startswith(("=", ":"), start) and not sign[0].endswith(" "):  # token==other, Token::new
            return _value(text, start, unsure, before)
        if name.sure and name.password and (span := _plain_setting(text, start, sign[0], before)):
            return span
        shell = sign[0] == "=" and (written.isupper() or (written.startswith("--") and name.password))
        return _value(text, start, name, before + text[position:start], even_a_word=shell)
    if written.startswith("--") and text.startswith(" ", position):
        if re.compile(r" -+[a-z]").match(text, position):  # the next flag, or a password that starts like one
            name = unsure
        return _value(text, position + 1, name, before, even_a_word=name.password)
    if before.removesuffix(_name_start(before)).endswith("$"):  # a variable in use
        return None
    if (name.sure or written.isupper()) and (sign := re.compile(_CLOSE + _LOOSE_SIGN).match(text, position)):
        below = re.compile(_BELOW).match(text, sign.end()) if ":" in sign[0] or _heads(before) else None
        return _value(text, (below or sign).end(), unsure, before + sign[0])
    return None


def _plain_setting(text: str, start: int, sign: str, before: str) -> Span | None:
    """A line that is nothing but `password: some_words` is a setting, unless it ends a call."""
    value = re.compile(_REST_OF_A_SETTING).match(text, start)
    if not (value and re.fullmatch(_START_OF_A_SETTING, before) and values.is_plain_password(value[1])):
        return None
    if "=" in sign:
        # With spaces or a margin it is as likely code, so it needs the section of an INI file.
        flush = re.fullmatch(r"[+-]?(?!self\.|this\.)[\w.-]*", before)
        in_a_section = re.search(r"(?m)^[ +-]?\[[\w .-]+\]\r?$", text[max(0, start - 400) : start])
        return value.span(1) if flush and (sign == "=" or in_a_section) else None
    return value.span(1) if sign.endswith((" ", "：")) else None


def _heads(before: str) -> bool:
    """Whether the name ends a heading, or a label in bold."""
    return before.lstrip("+- ").startswith(("#", "**"))


def _value(text: str, start: int, name: Name, before: str, *, even_a_word: bool = False) -> Span | None:
    """`before` is the line up to the value, which tells what quotes are open."""
    window = text[start : start + MAX_JUDGED]
    if re.match(r"""\\?["'`][\s),;]""", window) and before.count(window.lstrip("\\")[0]) % 2:
        return None  # input("Password: ")
    if window.startswith(("r'", 'r"')) and not name.password and before.endswith("= "):
        return None  # a lexer's pattern
    if window.startswith(('["', "['", '{"', "{'")) and not name.sure:
        return None  # a group, whose values are judged one by one
    quoted = re.compile(_QUOTED).match(text, start)
    if quoted and _closes(text, quoted.end(), before):
        value = quoted["value"]
        marked_up = quoted["quote"][0] in "`*"
        if marked_up and not (name.password and re.fullmatch("[a-z]+", value)):
            secret = " " not in value and values.is_secret_when_bare(value.strip("`"), name)
        else:
            secret = values.is_secret_in_quotes(value, name)
        return quoted.span("value") if secret else None
    if name.password and (groups := re.match(_GROUPS, window)) and not reads_as_words(groups[0]):
        return start, start + groups.end()
    if window.startswith(("“", "‘", "「")):
        return _value(text, start + 1, name, "", even_a_word=name.password)
    value = _bare(window, before)
    if even_a_word and name.sure:
        # As a shell or an .env file writes it, even a word is the secret.
        refers = re.match(r"[\w.]+[(\[]|[A-Z_]+$", value) and values.is_code(value)
        secret = not refers and values.is_literal(value)
    else:
        secret = values.is_secret_when_bare(value, name)
    if not secret:
        return None
    if len(value) > MAX_JUDGED - 10 and (rest := re.compile(r"[\w+/=.~%-]+").match(text, start + len(value))):
        return start, rest.end()
    return start, start + len(value)


def _closes(text: str, position: int, before: str) -> bool:
    """Whether the quote before `position` ends a string. A bare password can hold two quotes as well."""
    rest = text[position : position + MAX_JUDGED]
    word = rest.split(maxsplit=1)[0] if rest[:1].strip() else ""
    nested = re.search(r"""["'`(\[{<,;]""", before)
    more_follows = not nested and word.isascii() and len(word) > values.MIN_BARE and not reads_as_words(word)
    return bool(re.match(_AFTER_QUOTE, rest)) and not more_follows


def _bare(window: str, before: str) -> str:
    """Up to a space, the next assignment, or the end of the quote or tag that the name stands in."""
    run = re.match(f"{_RUN}*", window)
    assert run
    value = run[0]
    ends = [found.start() for found in re.finditer(_NEXT_ASSIGNMENT, value) if reads_as_words(found[1])]
    for quote in "\"'`":
        if before.count(quote) % 2:
            ends += [found.start() for found in re.finditer(rf"(?:\\n)?\\?{quote}(?!\w)|\\n", value)]
    ends += [found.start() for found in re.finditer(r"</[a-z]+>|<br ?/?>", value)]
    return value[: min(ends, default=len(value))].rstrip(",;:.)}]\\") or value[:1]
