"""Where a mail goes and which thread it joins. A subject is one line, and ends with its only key."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from email_me.letters.characters import header_text, without_marks
from email_me.letters.wording import say
from email_me.scrub import scrub

MAX_NAME = 48
MAX_TOPIC = 80


class Envelope(NamedTuple):
    address: str
    owner: str
    language: str
    machine: str
    subject: str
    key: str
    mark: str
    earlier: Sequence[str] = ()  # the Message-IDs of the thread so far
    new_task_key: str = ""
    utc_offset: int = 0  # of the owner's clock; with 0, this machine's is used

    def mailto(self, subject: str, body: str = "") -> str:
        link = f"mailto:{quote(self.address, safe='@')}?subject={quote(subject, safe='')}"
        return f"{link}&body={quote(body, safe='')}" if body else link


def subject(
    *,
    key: str,
    language: str,
    machine: str,
    repository: str = "",
    branch: str = "",
    kind: str = "",
    topic: str = "",
) -> str:
    """Fixed for a thread: Gmail starts a new one when the subject changes."""
    where = " · ".join(filter(None, (_name(name, MAX_NAME) for name in (repository, branch, machine))))
    about = _name(topic, MAX_TOPIC)
    if kind:
        return f"{say(f'subject_{kind}', language, where=where)} [{key}]"
    return f"{about} · {where} [{key}]" if about else f"{where} [{key}]"


def _name(text: str, limit: int) -> str:
    return without_marks(header_text(scrub(text), limit))
