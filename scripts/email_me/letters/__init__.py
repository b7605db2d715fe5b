"""Turn a row of the outbox into a mail. No store, no git, no network.

Outside text is scrubbed before it is shortened, and stays text. Every template and word is loaded on
import, since an update can delete the plugin's folder under a running bridge.
"""

from email.message import EmailMessage
from typing import Any, NamedTuple

from email_me.letters import answers, looks, mime, news, render, requests
from email_me.letters.envelope import Envelope, subject
from email_me.letters.page import Page
from email_me.letters.wording import say
from email_me.model.letter import LetterKind

__all__ = ["Composed", "Envelope", "compose", "say", "subject"]

_KINDS = {
    LetterKind.REPORT: news.report,
    LetterKind.NOTE: news.note,
    LetterKind.RUN: news.run,
    LetterKind.NOTICE: news.notice,
    LetterKind.STATUS: news.status,
    LetterKind.DIFF: news.diff,
    LetterKind.HELP: news.controls,
    LetterKind.LAUNCHER: news.launcher,
    **looks.KINDS,
    **requests.KINDS,
}


class Composed(NamedTuple):
    message: EmailMessage
    # Ready for SMTP.
    raw: bytes
    # Everything is shown, unscrubbed and uncut, so a request may be approved.
    whole: bool


def compose(kind: LetterKind, data: dict[str, Any], envelope: Envelope) -> Composed:
    page = Page(data, envelope)
    _KINDS[kind](page)
    answers.add(page)
    body = render.body(page)
    message = mime.message(envelope, body.text, body.html, body.attachments)
    return Composed(message, message.as_bytes(), body.whole)
