"""Read the server's verdict (Authentication-Results), and nothing a sender wrote to look like it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from email_me import providers
from email_me.mail.headers import bare

_FAILED = ("fail", "softfail", "hardfail")
_RESULT = re.compile(r"([a-z0-9-]+)(?:/\d+)?=([a-z]+)")


class Result(NamedTuple):
    method: str
    outcome: str
    properties: dict[str, str]


class Stamp(NamedTuple):
    server: str | None  # empty where it names none; None if the header cannot be read
    results: list[Result]


def parse(value: str) -> Stamp:
    text = bare(value)
    if text is None:
        return Stamp(None, [])
    tight = re.sub(" ?= ?", "=", " ".join(text.lower().split()))
    clauses = [clause.split() for clause in tight.split(";")]
    if not clauses[0]:
        return Stamp(None, [])
    results = [
        Result(match[1], match[2], _properties(words[1:]))
        for words in clauses
        if words and (match := _RESULT.fullmatch(words[0]))
    ]
    return Stamp("" if "=" in clauses[0][0] else clauses[0][0].strip('"'), results)


def vouches(
    values: Sequence[str], domain: str, servers: Sequence[str], *, split: bool = False, signer: str = ""
) -> bool:
    """Whether one of `servers` found that the mail comes from `domain`. SPF alone does not cover From."""
    results = _trusted(values, servers, split)
    dmarc = [result for result in results if result.method == "dmarc"]
    if any(
        result.outcome in _FAILED or _domain(result, "header.from") not in (domain, "") for result in dmarc
    ):
        return False
    if dmarc and all(
        (result.outcome, _domain(result, "header.from")) == ("pass", domain) for result in dmarc
    ):
        return True
    passed = [
        _domain(result, "header.d") or _domain(result, "header.i")
        for result in results
        if (result.method, result.outcome) == ("dkim", "pass")
    ]
    return domain in passed or (bool(signer) and signer in map(providers.tenant, passed))


def shows_failure(values: Sequence[str]) -> bool:
    """Whoever wrote it: a sender gains nothing by adding a failure."""
    return any(
        result.method in ("dmarc", "dkim", "spf") and result.outcome in _FAILED
        for value in values
        for result in parse(value).results
    )


def _trusted(values: Sequence[str], servers: Sequence[str], split: bool) -> list[Result]:
    """The top header. Where the server writes one per check, the first word on each check."""
    results: list[Result] = []
    for value in values if split else values[:1]:
        name, found = parse(value)
        if name is None or not any(name == own or (own and name.endswith(f".{own}")) for own in servers):
            break
        settled = {result.method for result in results}
        results += [result for result in found if result.method not in settled]
    return results


def _properties(words: list[str]) -> dict[str, str]:
    # The first of each name: a later one may be the sender's text, echoed.
    return {name: value.strip('"') for name, _, value in (word.partition("=") for word in reversed(words))}


def _domain(result: Result, name: str) -> str:
    return result.properties.get(name, "").rpartition("@")[2]
