"""A body as lines, the one form in which plain text and HTML are read."""

import re
from typing import NamedTuple

_PREFIX = re.compile(r"[ \t]*>[> \t]*")
_PREFIXES = re.compile(rf"^{_PREFIX.pattern}", re.MULTILINE)
_CLEANED = {"\r\n": "\n", "\r": "\n", "\xa0": " ", "\0": "", "\ufeff": "", "\ufffc": ""}

# What clients write in place of a link or an image. It may be wrapped.
_TARGET = r"(?:https?://|mailto:|tel:|cid:|x-apple-|\#m_)"
_PATH = r"(?:[^\s<>()\[\]]++|\([^\s<>()\[\]]*+\))"
_LINK = re.compile(
    rf"""<\s*+(?:mailto:|[^\s<>@?]++@[^\s<>?]++\?)[^<>]{{0,2000}}+>
    | [<(\[]\s*+{_TARGET}{_PATH}*+(?:[ ]?\n{_PATH}++)*+\s*+[>)\]]
    | <https?://[^<>\n]{{0,2000}}+>
    | <\s*+{_TARGET}[^\s<>]*+>?
    | mailto:\S++
    | https://(?:\w++\.safelinks\.protection\.outlook|urldefense(?:\.proofpoint)?)\.com/\S++
    | \[(?:image:[^\[\]]*+|\d{{1,3}})\]
    | <[\w .-]{{1,80}}\.(?:png|jpe?g|gif|patch|txt|md)>""",
    re.VERBOSE,
)


class Line(NamedTuple):
    text: str  # with ">" in front where it is quoted
    in_signature: bool = False  # by the client's own markup
    images: tuple[str, ...] = ()  # the Content-IDs shown here
    unsure: bool = False  # it may not be the owner's

    @property
    def depth(self) -> int:
        prefix = _PREFIX.match(self.text)
        return prefix[0].count(">") if prefix else 0

    @property
    def bare(self) -> str:
        """The text without its quote prefix."""
        prefix = _PREFIX.match(self.text)
        return self.text[prefix.end() if prefix else 0 :].strip()


def cleaned(text: str) -> str:
    for old, new in _CLEANED.items():
        text = text.replace(old, new)
    return text


def without_links(text: str) -> str:
    """The same number of lines, with no quote prefixes and no link targets."""
    return _LINK.sub(lambda link: "\n" * link[0].count("\n") or " ", _PREFIXES.sub("", text))


def from_plain(text: str) -> list[Line]:
    return [Line(line) for line in cleaned(text).split("\n")]


def unflowed(text: str, *, delete_space: bool) -> str:
    """Undo format=flowed (RFC 3676), in which a line that ends with a space goes on in the next."""
    pieces: list[str] = []
    flowing = None  # the quote prefix of the line that is going on
    for line in text.replace("\r\n", "\n").split("\n"):
        words = line.lstrip(">")
        prefix = line[: len(line) - len(words)]
        words = words.removeprefix(" ")
        if prefix != flowing or words == "-- ":
            pieces.append(f"\n{prefix} " if prefix else "\n")
        flowing = prefix if words.endswith(" ") and words != "-- " else None
        pieces.append(words[:-1] if delete_space and flowing is not None else words)
    return "".join(pieces)[1:]


def images_in(lines: list[Line]) -> set[str]:
    return {image for line in lines for image in line.images}


def trimmed(lines: list[Line]) -> list[Line]:
    """Without blank lines at either end."""
    written = [index for index, line in enumerate(lines) if line.text.strip()]
    return lines[written[0] : written[-1] + 1] if written else []
