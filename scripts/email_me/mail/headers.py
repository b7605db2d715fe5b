"""What admission needs from a mail's header, read strictly and in linear time. Never raises.

Addresses are read from the raw text. The standard parsers decode encoded words and guess at broken
syntax, differently in each Python, and so can see an address that the provider did not check.
"""

import contextlib
import email.parser
import email.utils
import hashlib
import re
from email.message import Message

from email_me import keys
from email_me.mail.read.charsets import header_text

MAX_HEADER_BYTES = 256_000
KEY_CARRIERS = ("subject", "in-reply-to", "references")
# A second copy of one of these can be added without breaking a signature.
_SINGLE = ("to", "cc", "subject", "date", "message-id", "in-reply-to", "references", "content-type")
# A bare CR, a NUL, or a line that neither starts a field nor continues one.
_STRAY = re.compile(rb"\r(?!\n)|\0|\n(?![ \t]|[!-9;-~]+:|\s*\Z)")
_PIECE = re.compile(r'\\.|["()]|[^\\"()]+|\\', re.DOTALL)
_PLAIN = re.compile(r"[\w.@-]*", re.ASCII)
_NAMED = re.compile(r"([^<>]*)<([^<>]*)>")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_ANSWERING = re.compile(r"\s*(re|fwd?|aw|wg|sv|回复|答复|回覆|转发)\s*[:：]", re.IGNORECASE)


class Headers:
    def __init__(self, raw: bytes) -> None:
        """`raw` is the header alone, or the whole mail."""
        block = re.split(rb"\n\r?\n", raw[: MAX_HEADER_BYTES + 1], maxsplit=1)[0] + b"\n"
        self.message: Message = email.parser.BytesHeaderParser().parsebytes(block)
        self._values: dict[str, list[str]] = {}
        for name, value in self.message.raw_items():
            text = value.encode("ascii", "surrogateescape").decode(errors="replace")
            self._values.setdefault(name.lower(), []).append(re.sub(r"[\r\n]", "", text).strip())
        # Each of these lets two programs disagree about what the header says.
        self.malformed = bool(
            len(block) > MAX_HEADER_BYTES
            or _STRAY.search(block)
            or any(len(self.all(name)) > 1 for name in _SINGLE)
        )
        subjects = (value for name, value in self.message.raw_items() if name.lower() == "subject")
        self.subject = header_text(next(subjects, ""))

    def all(self, name: str) -> list[str]:
        """Unfolded but not decoded, from the top down."""
        return self._values.get(name.lower(), [])

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    @property
    def senders(self) -> list[str]:
        return [address for value in self.all("from") for address in _addresses(value) or [""]]

    @property
    def recipients(self) -> set[str]:
        return self.addresses_in("to", "cc", "bcc")

    def addresses_in(self, *names: str) -> set[str]:
        values = (value for name in names for value in self.all(name))
        return {address for value in values for address in _addresses(value)}

    @property
    def message_id(self) -> str:
        value = self.first("message-id")
        return value if _MESSAGE_ID.fullmatch(value) else ""

    @property
    def is_ours(self) -> bool:
        return bool(self.all(keys.MARKER_HEADER))

    @property
    def is_reply(self) -> bool:
        return bool(self.first("in-reply-to") or self.first("references") or _ANSWERING.match(self.subject))

    @property
    def written_at(self) -> float | None:
        with contextlib.suppress(ValueError, OverflowError):
            return email.utils.parsedate_to_datetime(self.first("date")).timestamp()
        return None

    @property
    def utc_offset(self) -> int:
        parsed = email.utils.parsedate_tz(self.first("date"))
        return parsed[9] if parsed and parsed[9] and abs(parsed[9]) <= 14 * 3600 else 0

    @property
    def answered_mark(self) -> str:
        """Our Message-IDs are the thread's key and the mail's mark."""
        match = re.search(r"\.(k7[a-z2-7]{4})@", self.first("in-reply-to"))
        return f"#{match[1]}" if match else ""

    def keys_in(self, *names: str) -> list[str]:
        texts = (self.subject if name == "subject" else " ".join(self.all(name)) for name in names)
        return list(dict.fromkeys(key.lower() for text in texts for key in keys.KEY.findall(text)))

    def signatures(self) -> list[dict[str, str]]:
        """The tags of each DKIM signature, unverified."""
        values = ("".join(value.split()) for value in self.all("dkim-signature"))
        return [dict(tag.partition("=")[::2] for tag in value.split(";") if tag) for value in values]

    def fingerprints(self) -> list[str]:
        """A mail that shares any of these with an earlier one is a copy of it."""
        found = [digest(self.first("message-id") or repr(self._values))]
        # A signature need not cover the Message-ID, but a replay cannot change what it does cover.
        for tags in self.signatures():
            covered = tags.get("h", "").lower().split(":")
            values = [self.first(name) for name in ("message-id", "date", "subject") if name in covered]
            if "message-id" in covered or "date" in covered:
                found.append(digest(tags.get("d", ""), tags.get("bh", ""), *values))
        return found


def digest(*texts: str) -> str:
    """Blind to white space, as signatures are."""
    joined = "\n".join("".join(text.split()) for text in texts)
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:32]


def bare(value: str) -> str | None:
    """A header without its comments, and with quoted text emptied unless it is one plain word.

    What is left can be split at its punctuation. None if a quote or a bracket is left open.
    """
    kept: list[str] = []
    quoted: list[str] | None = None
    depth = 0
    for piece in _PIECE.findall(value):
        if quoted is not None and piece == '"':
            text, quoted = "".join(quoted), None
            kept.append(f'"{text}"' if _PLAIN.fullmatch(text) else '""')
        elif quoted is not None:
            quoted.append(piece)
        elif piece in "()":
            depth += 1 if piece == "(" else -1
            if depth < 0:
                return None
            kept.append(" ")
        elif piece == '"' and not depth:
            quoted = []
        elif not depth:
            kept.append(piece)
    return None if depth or quoted is not None else "".join(kept)


def _addresses(value: str) -> list[str]:
    """In lower case. What is not plainly an address comes back as text that equals none."""
    text = bare(value)
    if text is None:
        return [""]
    return [_address(part.strip()) for part in text.split(",") if part.strip()]


def _address(mailbox: str) -> str:
    named = _NAMED.fullmatch(mailbox)
    name, address = (named[1].strip(), named[2].strip()) if named else ("", mailbox)
    second_address = "@" in re.sub(r'"[^"]*"', "", name) and name.lower() != address.lower()
    # lower() turns some other letters into ASCII ones.
    return address.lower() if address.isascii() and not second_address else ""
