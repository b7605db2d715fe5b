"""Tell text that a person or a program spelled from text that was drawn at random."""

import re
from functools import lru_cache

# The letters that commonly follow each letter. These pairs make up 98% of English and of names in code,
# and under half of all pairs.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "abceijlorsuy", "c": "acehiklmorstuy", "d": "adeilnorstuy",
    "e": "abcdefghilmnopqrstuvwxy", "f": "aefilorstuy", "g": "aeghilmnorsu", "h": "aeilortuy",
    "i": "abcdefgklmnoprstvxz", "j": "eou", "k": "aeinsw", "l": "acdefilopstuvy", "m": "abeilmopsu",
    "n": "acdefghiklmnopstuvy", "o": "abcdefgiklmnoprstuvwx", "p": "adehiloprstuy", "q": "u",
    "r": "abcdefgiklmnoprstuvwy", "s": "acdefhiklmnopstuwy", "t": "acdefhilmoprstuwy",
    "u": "abcdefgilmnoprst", "v": "aeio", "w": "aehinors", "x": "aceipt", "y": "eilmnopst", "z": "aei",
}  # fmt: skip
_ABBREVIATION = (
    r"db|id|pwd?|js|jwt|ctx|cfg|str|src|tmp|cmd|msg|pkg|npm|ssh|ssl|tls|sql|xml|gh|gcp|sts|kms|csrf|xsrf"
    r"|api|url|https?|smtp|json|hmac|passwd|kw|kwargs|kwds|to|is|of|by|in|on|as|my|no|or|os"
)
# A symbol that neither prose nor code puts between two letters, or two symbols that do not go together.
_STRAY_SYMBOL = r"(?<=.)[!#%^~;@`\\+](?=.)|(?<=\w)[$&*?|)\]}{\"'](?=\w)|[(\[<,.][)\]}>,.]\w|[/.,=_-][$&*?|<]"
CHARACTERS_PER_ODDITY = 8
MAX_READ = 80


def pieces(text: str) -> list[str]:
    """`dbPassword_2` is db, Password and 2."""
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)


def reads_as_words(text: str) -> bool:
    if re.fullmatch(r"[0-9a-f]{12,}", text):
        return False
    text = text[:MAX_READ]
    oddities = sum(map(_oddities_in_run, re.findall(r"[A-Za-z0-9]+", text)))
    return (oddities + len(re.findall(_STRAY_SYMBOL, text))) * CHARACTERS_PER_ODDITY < len(text)


def is_mostly_words(text: str) -> bool:
    """`OAuth2Client` and `UInt64Literal` are names, for all their scraps."""
    spelled = [word for word in re.findall("[A-Z][a-z]{2,}|^[a-z]{3,}", text) if reads_as_words(word)]
    return text.isalnum() and sum(map(len, spelled)) * 3 >= len(text) * 2


@lru_cache(maxsize=1024)
def _oddities_in_run(run: str) -> int:
    parts = pieces(run.rstrip("0123456789"))  # sha256 is a word
    return sum(_oddities(part, alone=len(parts) == 1) for part in parts)


def _oddities(piece: str, *, alone: bool) -> int:
    word = piece.lower()
    if re.fullmatch(_ABBREVIATION, word):
        return 0
    if word.isdigit():
        return 1
    rare_pairs = sum(word[at] not in _FOLLOWERS[word[at - 1]] for at in range(1, len(word)))
    unspeakable = bool(re.search(r"^[^aeiouy]{3,}$|[^aeiouy]{5}", word))
    # A variable may be called x, but a name is not made of such scraps.
    scrap = len(word) < 3 and not (alone and piece.islower())
    capitals_inside = not alone and piece.isupper() and 2 < len(word) < 6
    return rare_pairs + unspeakable + scrap + capitals_inside
