"""Run each finder that a text gives cause for."""

from collections.abc import Iterator

from email_me.scrub import logins, names, notations, private_keys, tokens
from email_me.scrub.values import Span


def find(text: str) -> Iterator[Span]:
    lower = text.lower()
    named = any(clue in lower for clue in names.CLUES)
    of_logins = any(clue in lower for clue in logins.CLUES)
    yield from tokens.find(text)
    yield from private_keys.find(text)
    yield from notations.find(text, lower, any_name=named)
    if any(clue in lower for clue in ("login ", "log in ", "sign in ")):
        yield from logins.in_sentences(text)
    if of_logins and ("/" in text or ":" in text or "／" in text):
        yield from logins.after_labels(text)
    in_table = (named or of_logins) and ("|" in text or "│" in text)
    has_data = "data:" in lower or 'data":' in lower
    if not (named or in_table or has_data or "+++ " in text):
        return
    # Loading modules is most of what a hook pays to scrub a plain line.
    from email_me.scrub import assignments, documents

    if named:
        yield from assignments.find(text)
        yield from documents.in_columns(text)
    if in_table:
        yield from documents.in_tables(text)
    if has_data:
        yield from documents.in_kubernetes_secrets(text)
    if "+++ " in text:
        yield from documents.in_patches(text)
