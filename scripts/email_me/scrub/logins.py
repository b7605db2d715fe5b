"""Find the password in a login that is written as a pair: `robin / x` or `robin:x`."""

import re
from collections.abc import Iterator

from email_me.scrub import values
from email_me.scrub.names import Name
from email_me.scrub.values import Span

_CHINESE = ("账号", "帐号", "账户", "登录", "凭据", "凭证", "密码")
CLUES = (
    "login",
    "log in",
    "sign in",
    "sign-in",
    "cred",
    "account",
    "user",
    "pass",
    "admin",
    "root",
    *_CHINESE,
)
_ENGLISH = r"\b(?:log ?ins?|sign[ -]in|cred(?:ential)?s?|accounts?|users?|admin|root|pass(?:word)?)\b"
LABEL = "|".join([_ENGLISH, *_CHINESE])
# How far after its label a pair may start.
REACH = 300

_PAIR = (
    r"(?<![\w.@+/:-])[\w.@+-]{1,80}+(?:[`*]{0,2} [/／] [`*]{0,2}|`[/:]`|(?P<tight>[/:]))"
    r"(?P<value>[^\s`|\u2010-\uffff]{1,200}+)"
)
_SIGN_IN = (
    r"in(?:(?<=[Ll]ogin)|(?<=[Ll]og in)|(?<=[Ss]ign in)) [^\n]{0,60}?(?:with|as|using) "
    r"[`*]{0,2}[\w.+-]{1,80}+(?P<mail>@[\w.-]{1,80}+)?[`*]{0,2}(?:,| and| with| using) [`*]{0,2}"
    r"(?P<value>[^\s`]{1,200}+)"
)
_MAYBE_PASSWORD = Name(password=True, sure=False)


def after_labels(text: str) -> Iterator[Span]:
    """Pairs are rarer than labels, so they are looked for first."""
    for sign in re.finditer(r"/(?:(?<= /) |(?<=`/)`)|／|:(?<=\w:)(?=[\w`]\S{5})|/(?<=\w/)(?=\w{8})", text):
        before = text[max(0, sign.start() - REACH) : sign.start()]
        user = re.search(r"[\w.@+-]{1,80}+[`* ]{0,3}$", before[-84:]) if _has_label(before) else None
        if user and (pair := re.compile(_PAIR).match(text, sign.start() - len(user[0]))):
            yield from _password(pair)


def in_sentences(text: str) -> Iterator[Span]:
    for found in re.finditer(_SIGN_IN, text):
        value = found["value"].rstrip(",;:.)*")
        if values.looks_drawn(value, _MAYBE_PASSWORD) or (found["mail"] and values.is_chosen(value)):
            yield found.start("value"), found.start("value") + len(value)


def in_cell(text: str, start: int, end: int) -> Iterator[Span]:
    for pair in re.compile(_PAIR).finditer(text, start, end):
        yield from _password(pair)


def _has_label(before: str) -> bool:
    """On the pair's line, or on the last line above it that is no item of the same list."""
    lines = before.lower().split("\n")
    heads = [
        line for line in lines[:-1] if line.strip() and not line.lstrip().startswith(("- ", "* ", "```"))
    ]
    head = heads[-1] if heads and re.search(r"^#|[:：]\**\s*$", heads[-1]) else ""
    return bool(re.search(LABEL, f"{head}\n{lines[-1]}"))


def _password(pair: re.Match[str]) -> Iterator[Span]:
    value = pair["value"].rstrip(",;:.)*\"'")
    if re.fullmatch(r"[A-Za-z]+-[a-z]+", value):  # "verbatim / LaTeX-like"
        return
    if pair["tight"]:  # as often a path, an image's tag or a place in a file
        secret = value.isalnum() and not value.islower() and values.looks_drawn(value, _MAYBE_PASSWORD)
    else:
        secret = values.looks_secret(value, _MAYBE_PASSWORD) or (
            "@" in pair[0] and values.is_passphrase(value)
        )
    if secret:
        yield pair.start("value"), pair.start("value") + len(value)
