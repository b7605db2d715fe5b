"""Find a signature at the end of the owner's words. Only a full match counts: "--" or "Thanks" does not."""

import re
import unicodedata
from collections.abc import Sequence

from email_me.mail.read import phrases
from email_me.mail.read.lines import Line, images_in, trimmed, without_links
from email_me.mail.read.markup import RULE

MAX_STOCK_CHARACTERS = 120
MAX_CARD_LINES = 8

_STOCK = re.compile(rf"(?:{phrases.STOCK_SIGNATURE})[.。!]?", re.IGNORECASE)
# Plain text shows bold as *this* and a table as | this |.
_LAYOUT = re.compile(r"[\s*|\u200b]+")


def guess_signature(text: str, asked_for: str) -> str:
    """The owner was asked for one word, so the lines under it are their signature."""
    first, _, rest = text.strip().partition("\n")
    return rest.strip() if asked_for.casefold() in unicodedata.normalize("NFKC", first).casefold() else ""


def unsigned(
    above: list[Line], below: list[Line], signature: str, addresses: Sequence[str]
) -> tuple[list[Line], list[Line], set[str]]:
    """The lines above and below the quote without their signatures, and the images in those."""
    logos = images_in([line for line in above + below if line.in_signature])
    above, below = (lines[: _stock_start(lines)] for lines in (above, below))
    start = _own_start(above + below, signature)
    if start == len(above + below):
        # What setup learnt had no card either.
        above, below = (lines[: _card_start(lines, addresses)] for lines in (above, below))
        start = _own_start(above + below, signature)
    if start < len(above + below):
        # It may span the quote, since a server's footer stands under that.
        logos |= images_in((above + below)[start:])
        above, below = above[:start], below[: max(start - len(above), 0)]
    else:
        above = above[: _own_start(above, signature)]
    above, below = trimmed(above), trimmed(below)
    # A signature alone is no instruction.
    if (
        not above
        and below
        and below[0].text.strip() == "--"
        and all(line.bare for line in trimmed(below[1:]))
    ):
        below = []
    return above, below, logos


def _written(lines: list[Line], end: int) -> int:
    """`end`, moved up over blank lines."""
    while end and not lines[end - 1].text.strip():
        end -= 1
    return end


def _with_dashes(lines: list[Line], start: int) -> int:
    above = _written(lines, start)
    dashes = lines[above - 1].text if above else ""
    set_apart = dashes.strip() in ("--", "---", "—") and (above == 1 or not lines[above - 2].text.strip())
    return above - 1 if set_apart or dashes in ("-- ", RULE) else start


def _own_start(lines: list[Line], signature: str) -> int:
    """Where the signature from the settings starts, however it is wrapped. len(lines) if it is not there."""
    wanted = _LAYOUT.sub("", without_links(signature.strip().removeprefix("--")))
    start = len(lines)
    while wanted and start:
        start -= 1
        text = _LAYOUT.sub("", without_links(lines[start].text))
        if text in (wanted, "--" + wanted):
            return _with_dashes(lines, start)
        if not wanted.endswith(text):
            break
        wanted = wanted.removesuffix(text)
    return len(lines)


def _stock_start(lines: list[Line]) -> int:
    """Where a client's "Sent from my iPhone" starts, on the last line or wrapped over the last two."""
    end = _written(lines, len(lines))
    for start in range(end - 1, max(end - 3, -1), -1):
        text = " ".join(without_links("\n".join(line.text for line in lines[start:end])).split())
        text = re.sub(r"\[([^][]*)\]", r"\1", text[: MAX_STOCK_CHARACTERS + 1])  # Proton's [text](link)
        if not lines[start].depth and _STOCK.fullmatch(text.strip("\u200b\u200e\u200f ")):
            return _with_dashes(lines, start)
    return len(lines)


def _card_start(lines: list[Line], addresses: Sequence[str]) -> int:
    """Where a short card starts that the client itself sets apart.

    People do type into the element meant for the signature, so that alone is no proof. The card must also
    open with "--" or close with the owner's address.
    """
    end = start = _written(lines, len(lines))
    if not end:
        return len(lines)
    address = rf"(?:\w{{1,8}} ?[:：] ?)?(?:{'|'.join(map(re.escape, addresses))})"
    signed = re.fullmatch(address, without_links(lines[end - 1].text).strip(" |"), re.IGNORECASE)
    while start and lines[start - 1].in_signature and lines[start - 1].text.strip():
        start -= 1
    if start == end and signed:  # Foxmail draws a rule, then gives the name and the address
        start = next((row for row in range(end)[-3:] if lines[row].text == RULE), end)
    dashes = _with_dashes(lines, start)
    is_card = start < end and (signed or "--" in (lines[start].text.strip(), lines[dashes].text.strip()))
    return dashes if is_card and end - start <= MAX_CARD_LINES else len(lines)
