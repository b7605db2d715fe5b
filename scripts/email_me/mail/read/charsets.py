"""Bytes to text, by the charset that the mail declares. Nothing is guessed."""

import email.errors
import email.header
import re

import webencodings

MAX_HEADER_CHARACTERS = 4000

# The web reads "ascii" as Windows-1252, which accepts any bytes. Chinese clients write GB18030 under
# the names of its subsets.
_SUPERSETS = dict.fromkeys(("", "ascii", "us-ascii"), "utf-8") | dict.fromkeys(("gbk", "cp936"), "gb18030")
_WESTERN = ("windows-1250", "windows-1252", "iso-8859-")
_PRIVATE_USE = re.compile(r"[\ue000-\uf8ff]")


def decode(content: bytes, charset: str | None) -> tuple[str, bool]:
    """The text, and whether it is exact. If not, what could not be read is U+FFFD."""
    label = (charset or "").lower().encode("ascii", "replace").decode()
    declared = webencodings.lookup(_SUPERSETS.get(label, label))
    encoding = _SUPERSETS.get(declared.name, declared.name) if declared else "utf-8"
    try:
        text = webencodings.decode(content, encoding, "strict")[0]
    except UnicodeError:
        return webencodings.decode(content, encoding, "replace")[0], False
    # GB18030 has no holes: it reads a code that stands for no character as one for private use.
    unassigned = encoding == "gb18030" and _PRIVATE_USE.search(text)
    # Nor has Latin-1, so UTF-8 under that label would run as "cafÃ©".
    mislabelled = encoding.startswith(_WESTERN) and not content.isascii() and _is_utf8(content)
    return text, not (unassigned or mislabelled) and (bool(declared) or content.isascii())


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def header_text(value: str) -> str:
    """A header as its reader sees it: on one line, with encoded words and raw UTF-8 decoded."""
    raw = value[:MAX_HEADER_CHARACTERS].encode("utf-8", "surrogateescape")
    text = " ".join(decode(raw, None)[0].split())
    if not text.isascii():
        return text
    try:
        words = email.header.decode_header(text)
    except email.errors.HeaderParseError:
        return text
    return "".join(word if isinstance(word, str) else decode(word, charset)[0] for word, charset in words)
