"""Find private keys: whole, cut short at either end, or encoded once more."""

import re
from collections.abc import Iterator

from email_me.scrub.values import Span
from email_me.scrub.words import reads_as_words

_BEGIN, _END = (rf"-----{edge} [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----" for edge in ("BEGIN", "END"))
_KEY_BODY = r"(?s:(?!-----BEGIN).)"
_WHOLE_KEY = rf"{_BEGIN}(?={_KEY_BODY}{{0,200}}?[A-Za-z0-9+/]{{32}}){_KEY_BODY}{{0,16000}}?{_END}"
# Its lines may be escaped, or in a patch.
_CUT_KEY = rf"""{_BEGIN}(?:(?:[\s+>"',-]|\\[nr]){{1,40}}[A-Za-z0-9+/=]{{16,}}+)+"""
_LAST_LINES = rf"""(?<![A-Za-z0-9+/\\])[A-Za-z0-9+/]{{16,77}}+={{0,2}}(?:[\s+>"',-]|\\[nr]){{1,40}}?{_END}"""
# How the encodings of a private key start: PKCS#1, PKCS#8, SEC1, OpenSSH, and a PEM file in base64.
_OPENING = (
    r"MII[\w+/]{3}IBA(?:AK|AJ|DAN)|MC4CAQAw|MIG[\w+/]AgEAM|MHcCAQEE|MIGkAgEBB|b3BlbnNzaC1rZXkt"
    r"|LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQUklW|PUEVOU1NI|FTkNSWVBU)"
)
_SHORTEST_LINE = 48
_BASE64 = rf"(?:(?<=\\n)|(?<![A-Za-z0-9+/\\]))[A-Za-z0-9+/]{{{_SHORTEST_LINE},}}+={{0,2}}"
# PEM, OpenSSH and MIME wrap at these. A patch's plus sign makes a line one longer.
_WIDTHS = (64, 70, 76)
# Between two lines of one key: a line break with a log's prefix, or a space where a shell joined them.
_BETWEEN = r"""[\s"',+\\]{0,8}(?:\n|\\n)[^\n]{0,100}| """
_MARGIN = r"""[\s\d+>"':|#-]*"""
_SHORT_LAST_LINE = (
    r"""(?:[\r"',+ ]{0,8}(?:\n|\\n)(?:[^\n]{0,100}[|:\]] )?[ \t+>"'-]{0,40}| )"""
    r"""([A-Za-z0-9+/]{4,77}+={0,2})(?=[\r\n"']|\\n| -----|$)"""
)
_PUBLIC = r"-----(?:BEGIN|END) [A-Z0-9 ]{0,20}(?:CERTIFICATE|PUBLIC KEY|SIGNATURE|CRL|PARAMETERS)"


def find(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (found.span() for found in re.finditer(f"{_WHOLE_KEY}|{_CUT_KEY}|{_LAST_LINES}", text))
    if max(map(len, text.split()), default=0) < _SHORTEST_LINE:
        return
    for lines in _blocks(text):
        last = re.compile(_SHORT_LAST_LINE).match(text, lines[-1].end()) if _is_full(lines[-1][0]) else None
        if last and reads_as_words(last[1]):
            last = None
        if re.match(rf"\+?(?:{_OPENING})", lines[0][0]) or _is_a_body(text, lines, has_last=bool(last)):
            # A patch keeps its plus signs.
            yield from ((line.start() + _has_plus(line), line.end()) for line in lines)
            if last:
                yield last.span(1)


def _blocks(text: str) -> Iterator[list[re.Match[str]]]:
    """Runs of base64, with each full line joined to the one that follows it."""
    block: list[re.Match[str]] = []
    for line in re.finditer(_BASE64, text):
        if block and not (
            _is_full(block[-1][0]) and re.compile(_BETWEEN).fullmatch(text, block[-1].end(), line.start())
        ):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _is_a_body(text: str, lines: list[re.Match[str]], *, has_last: bool) -> bool:
    first, start, end = lines[0][0], lines[0].start(), lines[-1].end()
    mixed = all(re.search(kind, first) for kind in ("[g-z]", "[G-Z]"))  # a hex digest is not
    if not (_is_full(first) and mixed) or reads_as_words(first):
        return False
    before, after = text[max(0, start - 120) : start], text[end : end + 120]
    if re.search(_PUBLIC, before.rpartition("-----END")[2]) or re.search(
        _PUBLIC, after.partition("-----BEGIN")[0]
    ):
        return False
    if before.endswith(("sha384-", "base64,")):
        return False
    alone = re.fullmatch(_MARGIN, before.rpartition("\n")[2]) and re.match(r"\r?(?:\n|$)", after)
    return len(lines) > 1 or has_last or bool(alone)


def _is_full(line: str) -> bool:
    return len(line) in _WIDTHS or (line[0] == "+" and len(line) - 1 in _WIDTHS)


def _has_plus(line: re.Match[str]) -> bool:
    return line[0][0] == "+" and len(line[0]) not in _WIDTHS
