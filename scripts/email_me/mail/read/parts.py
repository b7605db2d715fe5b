"""Take a mail apart into its body and its files, in time linear in its size."""

import email
import email.errors
import re
from dataclasses import dataclass, field
from email.message import Message
from email.policy import Compat32
from typing import Any, cast

from email_me.mail.read.charsets import MAX_HEADER_CHARACTERS, decode
from email_me.mail.read.lines import Line, from_plain, unflowed
from email_me.mail.read.markup import from_html
from email_me.model.doubts import Doubt, Unreadable

MAX_DEPTH = 12
MAX_PARTS = 200
MAX_PARAMETERS = 64
MAX_LINES = 500_000  # 25 MB of base64 has 330,000
MAX_BODY_BYTES = 8_000_000

_SMIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_WINMAIL = ("application/ms-tnef", "application/vnd.ms-tnef")
# Exchange makes files of the text that follows an attachment.
_DISPLACED_TEXT = re.compile(r"ATT\d{5}\.(txt|html?)")


class _Policy(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        # Parsing a header's parameters is quadratic in their number.
        kept = ";".join(value[:MAX_HEADER_CHARACTERS].split(";")[:MAX_PARAMETERS])
        return decode(kept.strip().encode("utf-8", "surrogateescape"), None)[0]


def parse(raw: bytes) -> Message:
    depths: dict[int, int] = {}

    class Part(Message):
        def attach(self, payload: Any) -> None:
            depths[id(payload)] = depths.get(id(self), 0) + 1
            if depths[id(payload)] > MAX_DEPTH or len(depths) > MAX_PARTS:
                raise Unreadable(Doubt.TOO_COMPLEX)
            super().attach(payload)

    if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_LINES:
        raise Unreadable(Doubt.TOO_COMPLEX)
    return email.message_from_bytes(raw, Part, policy=_Policy())


def content(part: Message) -> bytes:
    if part.is_multipart():  # an attached mail
        return b"".join(inner.as_bytes() for inner in _children(part))
    return cast(bytes, part.get_payload(decode=True) or b"")


def is_winmail(part: Message) -> bool:
    return part.get_content_type() in _WINMAIL or (part.get_filename() or "").lower() == "winmail.dat"


def _children(part: Message) -> list[Message]:
    return cast(list[Message], part.get_payload())


def _is_text(part: Message) -> bool:
    name = part.get_filename()
    is_file = not _DISPLACED_TEXT.fullmatch(name) if name else part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not is_file


def _has_html(part: Message) -> bool:
    return any(leaf.get_content_subtype() == "html" and content(leaf).strip() for leaf in part.walk())


@dataclass
class Body:
    """All of a mail's text in order, since Apple Mail splits it around each picture, and the other parts."""

    lines: list[Line] = field(default_factory=list)
    files: list[Message] = field(default_factory=list)
    doubt: Doubt | None = None  # with one, the lines are only a guess
    size: int = 0

    def add(self, part: Message) -> None:
        kind = part.get_content_type()
        if kind in _SMIME:
            raise Unreadable(Doubt.SMIME)
        if kind == "multipart/encrypted" or (kind.startswith("multipart/") and not part.is_multipart()):
            raise Unreadable(Doubt.UNREADABLE)
        if kind == "text/vnd.google.email-reaction+json" or part.get_content_disposition() == "reaction":
            raise Unreadable(Doubt.REACTION)
        if kind.startswith("multipart/"):
            children = _children(part)
            texts = [child for child in children if child.is_multipart() or _is_text(child)]
            # Clients flatten and rewrap the plain alternative. The HTML is what the owner saw.
            unread = sorted(texts, key=_has_html, reverse=True)[1:] if kind.endswith("/alternative") else []
            for child in children:
                if child not in unread:
                    self.add(child)
        elif _is_text(part):
            self._add_text(part)
        else:
            self.files.append(part)

    def _add_text(self, part: Message) -> None:
        written = content(part)
        text, exact = decode(written[: max(MAX_BODY_BYTES - self.size, 0)], part.get_content_charset())
        self.size += len(written)
        doubt = None
        if part.get_content_subtype() == "html":
            lines, doubt = from_html(text)
        else:
            if str(part.get_param("format")).lower() == "flowed":
                text = unflowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
            lines = from_plain(text)
        if self.size > MAX_BODY_BYTES or text.count("\n") > MAX_LINES:
            lines, doubt = lines[:MAX_LINES], Doubt.TOO_COMPLEX
        elif any(isinstance(defect, email.errors.InvalidBase64LengthDefect) for defect in part.defects):
            doubt = Doubt.UNREADABLE
        self.lines += lines
        self.doubt = self.doubt or doubt or (None if exact else Doubt.CHARSET)
