"""Make outside text show what it holds: nothing in it hides, reorders a line or passes for a mark."""

import re
import unicodedata

# Printable to Python, and blank on a screen: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0000-\U000e0fff]"
)
# Emoji and several scripts are spelled with these.
_SPELLING = "\u200c\u200d\u200e\u200f\ufe0e\ufe0f"
# What `keys.new_mark` makes, also where tags or joiners part its letters. `#define` is no mark.
_GAP = f"(?:<[^<>]*>|[{_SPELLING}])*"
MARK_SIGN = re.compile(f"#(?={_GAP}k{_GAP}7(?:{_GAP}[a-z2-7]){{4}})", re.IGNORECASE)


def visible(text: str, *, exact: bool = False) -> str:
    """Write hidden characters as their code points. `exact` spares none, for text that is to be approved."""
    if not exact:
        text = text.replace("\r\n", "\n")
    hidden = {ord(c): f"⟨U+{ord(c):04X}⟩" for c in set(text) if _hidden(c) and (exact or not _harmless(c))}
    return text.translate(hidden) if hidden else text


def one_line(text: str, limit: int) -> str:
    line = visible(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def header_text(text: str, limit: int) -> str:
    # The email package would decode an encoded word, which can hold a line break.
    return one_line(text, limit).replace("=?", "= ?")


def without_marks(text: str) -> str:
    return MARK_SIGN.sub("♯", text)


def _hidden(character: str) -> bool:
    return character not in "\n\t" and (not character.isprintable() or bool(_BLANK.match(character)))


def _harmless(character: str) -> bool:
    # Spaces, and characters newer than this Python.
    newer = unicodedata.category(character) == "Cn" and not _BLANK.match(character)
    return character in _SPELLING or newer or unicodedata.category(character) == "Zs"
