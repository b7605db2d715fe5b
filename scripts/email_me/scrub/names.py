"""What a name says of the value beside it."""

import re
from functools import lru_cache
from typing import NamedTuple

from email_me.scrub.words import pieces

_PASSWORDS_ZH, _TOKENS_ZH = ("密码", "密碼", "授权码", "口令"), ("密钥", "令牌")
# Every telling name holds one of these.
CLUES: tuple[str, ...] = (
    "pass",
    "pw",
    "psk",
    "secret",
    "token",
    "cred",
    "key",
    "auth",
    "salt",
    *_PASSWORDS_ZH,
    *_TOKENS_ZH,
)
CLUES += ("recovery code", "backup code")
MAX_NAME = 80

_PASSWORD = (
    r"\w*pass(?:word|wort|wd|phrase|code)|(?:db|pg|ssh|ftp|smtp|mail|sql|my|user|admin|root|store|key|require)"
    r"(?:pass|pwd?)"
)
_KINDS_OF_KEY = "api|access|account|app|auth|client|encryption|license|master|private|secret|signing"
_KINDS_OF_KEY += "|unseal|recovery"
_TOKEN = rf"\w*(?:secret|token|credentials?)|(?:{_KINDS_OF_KEY})key"
# After the telling word, these say which secret it is.
_WHICH = (
    r"\d+|v|prod|production|prd|dev|development|stage|staging|stg|test|qa|uat|ci|local|live|sandbox|old|new"
    r"|primary|secondary|backup|replica|admin|root|ro|rw|readonly|value|plain|plaintext|base|b|data|eu|us"
)
# And these say that the value is only about a secret.
_ABOUT = (
    r"(?:file|filename|path|dir|url|uri|endpoint|host|name|id|arn|ref|type|kind|class|field|header|param|label"
    r"|prefix|suffix|length|len|size|count|limit|min|max|ttl|timeout|expiry|expire|expiration|at|time|age|day"
    r"|re|regex|regexp|pattern|char|format|template|prompt|message|msg|error|hint|policy|rule|mode|method"
    r"|algorithm|hasher|encoder|encoding|encryption|version|env|var|command|cmd|helper|provider|stdin|index"
    r"|fingerprint|scope|username|enabled|required)s?"
)


class Name(NamedTuple):
    password: bool  # a person may have chosen it, so it can look like a word
    sure: bool  # if not, the value must look like a secret by itself


@lru_cache(maxsize=1024)
def telling(name: str) -> Name | None:
    """`DB_PASSWORD_PROD` and `apiKey` name secrets. `max_tokens` and `TOKEN_FILE` do not."""
    name = name[-MAX_NAME:]
    if not any(clue in name.lower() for clue in CLUES):
        return None
    if name.endswith(_PASSWORDS_ZH + _TOKENS_ZH):
        return Name(password=name.endswith(_PASSWORDS_ZH), sure=True)
    words = [piece.lower() for piece in pieces(name)]
    for at in reversed(range(len(words))):
        if found := _telling_word(words[at], words[at - 1] if at else "", name):
            suffix = words[at + 1 :]
            if all(re.fullmatch(_WHICH, word) for word in suffix):
                return found
            return None if re.fullmatch(_ABOUT, suffix[-1]) else found._replace(sure=False)
    return None


@lru_cache(maxsize=1024)
def of_a_group(name: str) -> Name | None:
    """What `api_keys`, `passwords` or `credentials` says of each value in the list or map that it names."""
    found = telling(name.removesuffix("s").removesuffix("S").removesuffix("_list")) or telling(name)
    return found and found._replace(sure=False)


def is_about(name: str) -> bool:
    """Whether a field such as `client_id` or `minLength` describes a secret."""
    words = pieces(name[-MAX_NAME:])
    return bool(words and re.fullmatch(_ABOUT, words[-1].lower()))


def _telling_word(word: str, before: str, name: str) -> Name | None:
    if re.fullmatch(_PASSWORD, word):
        return Name(password=True, sure=True)
    if word in ("pass", "pw", "pwd"):
        return Name(password=True, sure=bool(before) and f"{before}{word}" not in name.lower())
    if re.fullmatch(_TOKEN, word) or (word == "key" and re.search(rf"(?:{_KINDS_OF_KEY})$", before)):
        return Name(password=False, sure=True)
    if word == "code" and before in ("recovery", "backup"):
        return Name(password=True, sure=False)
    if word == "auth" and before != "o":
        return Name(password=False, sure=name.lower().endswith("_auth"))
    in_capitals = name.isupper() and before not in ("", "public", "pub")
    if word in ("secrets", "creds") or (word in ("key", "keys", "salt", "tokens") and in_capitals):
        return Name(password=False, sure=False)
    maybe = re.fullmatch(r"passwords|psk|(?!by|com)\w+pass", word)
    return Name(password=True, sure=False) if maybe else None
