"""Run each finder that a text gives cause for."""

from collections.abc import Iterator

from email_me.scrub import assignments, documents, logins, names, notations, private_keys, tokens
from email_me.scrub.values import Span


def find(text: str) -> Iterator[Span]:
    lower = text.lower()
    yield from tokens.find(text)
    yield from private_keys.find(text)
    yield from notations.find(text, lower)
    if any(clue in lower for clue in names.CLUES):
        yield from assignments.find(text)
        yield from documents.in_columns(text)
    if any(clue in lower for clue in ("login ", "log in ", "sign in ")):
        yield from logins.in_sentences(text)
    if ("/" in text or ":" in text or "／" in text) and any(clue in lower for clue in logins.CLUES):
        yield from logins.after_labels(text)
    if ("|" in text or "│" in text) and any(clue in lower for clue in names.CLUES + logins.CLUES):
        yield from documents.in_tables(text)
    if "data:" in lower or 'data":' in lower:
        yield from documents.in_kubernetes_secrets(text)
    if "+++ " in text:
        yield from documents.in_patches(text)
