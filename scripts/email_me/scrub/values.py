"""Whether the value beside a telling name is the secret itself, or only refers to one."""

import re

from email_me.scrub.names import Name
from email_me.scrub.words import is_mostly_words, reads_as_words

Span = tuple[int, int]

MIN_ASSIGNED = 3
MIN_BARE = 6
MIN_DRAWN = 8
MIN_RANDOM = 12
# A value is judged by this much of its start.
MAX_JUDGED = 200

_STAND_IN = (
    r"(?i:\[(?:secret|key)\]?|[x*.…•●#_-]+|true|false|none|null|nil|undefined|string|str|bytes|required"
    r"|optional|your[_ -].*)"
)
# A drawn password hardly ever has one of these shapes, so the names in them may be odd.
_SURE_REFERENCE = "|".join(
    [
        r"\$\{?(?:[A-Z0-9]*_[A-Z0-9_]*|[A-Z]*[0-9]?)\}?(?:[/:$ ].{0,5})?$",  # $K8S_PW
        r"\$\{[\w.]+\}?$|%[A-Z_][A-Z0-9_]*%$|\$?\{\{?(?: |$)",  # ${a.b}, %PW%, {{ pw }}
        r"\$\([a-z./_-]+(?: |\)?$)",  # $(gh auth token)
        r"[<{\[($%*]{1,2}[a-z_ .-]{1,40}(?:[>}\])]{1,2}[sr]?)?$",  # <your pw>, %(pw)s, *pw
        r"[(\[]{1,2}(?:[\"']|``)[+-]?[a-z][a-z0-9_/-]{3}|\{\d\}|<\|\w+\|>$",  # ["a list", {0}, <|end|>
        r"(?:%[sdrv]|\{\w?\}|[ :,=/.-])+$",  # %s:%s
        r"[~.]{0,2}/(?:tmp|home|var|run|Users)/",
    ]
)
# A password can start like any of these, so they count only if they read as words.
_REFERENCE = "|".join(
    [
        r"[$*!&]{1,2}[A-Za-z_]+(?:$|[/:.$\"'\[ -])|\$[A-Z][A-Z0-9_]*$|@\w+@$",  # variables, aliases and tags
        r"[$#%]?[{(\[<]{1,3}[\"'`$.@]{0,2}(?:[A-Za-z][a-z]{2}|[A-Z_]{3}|[a-z]+[._ ]|[^ -~])",  # templates
        r"…|%[sdrvq]\b",
        r"[/~.]+[\w.-]*/[\w./~${}*-]*$|[A-Z]:\\",  # paths
    ]
)
# Calls, attributes, subscripts and names: get_token(), self.token, env["X"], new_value.
_CODE = (
    r"[&*!@:+-]{0,2}(?:[A-Za-z_]\w*+(?:[(\[<|\"']|(?:[?!]?\.|::|->)[A-Za-z_#$])"
    r"|[A-Za-z_-]++[0-9]{0,2}[?!.]?$)"
)
_SURE_CODE = "|".join(
    [
        r"[a-z_]+[0-9]{0,2}(?:\.[a-z_]+[0-9]{0,2})*(?:\.[a-z_]+|[(\[][a-z0-9_.,:'\"()\[\]+-]*)$",  # kw["pw"]
        r"_?[a-z]{2,}(?:_[a-z]+)+[0-9]{0,3}(?:$|\.[A-Za-z])|[A-Z]{2,}(?:_[A-Z]+)+$",  # hmac_cfg, FG_DEFAULT
        r"[a-z_]{4,}[0-9]{0,2}(?:\.[a-z0-9_]+)*[(\[][\"'a-z_]{3}",  # base64.b64encode(data
        r"(?:self|this)\.\w|[a-z]{5,}\([\"']|:[a-z]+:`",  # self.x, tuple(", :class:`
        r"(?=.*[a-z]{4})[A-Za-z_][A-Za-z_.]*\($|lambda$",  # CFStringRef.in_dll(
        r"\w{0,40}(?:[Tt]oken|[Ss]ecret|[Pp]assword|TOKEN|_KEY|SECRET|PASSWORD|[a-z]{4}Key)[A-Za-z_]*\(?$",
        r"[a-z_]*[Kk]ey[a-z_]*$|[A-Z_]{3,}\[[\"']\w+[\"']$",  # authkey, ENV["X"]
    ]
)
# An address, a colour or a regular expression.
_OTHER_DATA = r"[a-z]+://|#[0-9a-f]{6}$|.*(?:\(\?[:=]\W|\(\?P<|a-z[\]A0_]|A-Z[\]a0_]|\[0-9|\\u00)"
# A mail address, a time, a version, a number, a test's name, another setting or a flag.
_OTHER_WORD = (
    r"[\w.+-]+@[a-z0-9-]+\.[a-z.]+$|v?[0-9]+[.:,_-][0-9.:,TZ_+-]*$|0x[0-9A-Fa-f]{1,16}$"
    r"|[a-z]{3,}(?:_[a-z0-9]+){2,}$|[A-Z]+_[A-Z_]+=|[Aa]rgon2|--[a-z]{2,}"
)
# A word and digits is a password (hunter2, Summer2024!), unless it is one of the names below.
_CHOSEN = r"[$*%]?[A-Za-z][A-Za-z@$]{2,}[!@#_-]?[0-9]+[!@#$%*?]*"
_NUMBERED_NAME = (
    r"(?i)(?:pass|pw|new|old|u?int|bytes|sha|md|base|argon|utf|pbkdf|rfc|aes|oauth|[iu](?=\d))"
    r"[a-z-]{0,4}\d{1,3}$"
)
_PASSPHRASE = r"[A-Za-z]+(?:-[A-Za-z]+){2,}"
# What a form, a table or a log says of a password in its place.
_REMARK = (
    r"(?i)(?:(?:not|no|non|auto|un|re|write|read|same|see|from|via|in|as|per)[_-].*|[a-z_-]*[a-z]{2}ed"
    r"|[a-z]{1,4}|empty|blank|hidden|unset|unknown|missing|invalid|incorrect|wrong|correct|valid|default|random"
    r"|strong|reset|pending|present|absent|plain|plaintext|bcrypt|scrypt|boolean|varchar|never|always|prompt"
    r"|password|passwd|sensitive|mandatory|success|error|value|vault|keychain|keyring|object|number|passing)"
)


def is_literal(value: str) -> bool:
    """Not a reference to a secret ($TOKEN, <password>, a file's path), a mask or our own stand-in."""
    value = value[:MAX_JUDGED]
    if len(value) < MIN_ASSIGNED or re.fullmatch(_STAND_IN, value) or re.match(_SURE_REFERENCE, value):
        return False
    return not (re.match(_REFERENCE, value) and reads_as_words(value))


def is_secret_in_quotes(value: str, name: Name) -> bool:
    if not name.sure:
        return looks_secret(value, name)
    if name.password:
        return is_literal(value)
    # A token in quotes is as often a parser's ("NUMBER") as a secret.
    word = re.fullmatch(r"[A-Za-z_ ]{1,15}", value) and (value.islower() or reads_as_words(value))
    return not (word or re.match(_OTHER_DATA, value[:MAX_JUDGED])) and is_literal(value)


def is_secret_when_bare(value: str, name: Name) -> bool:
    """Without quotes, it could as well be an expression or a word of prose."""
    if not name.sure:
        return looks_secret(value, name)
    if not is_literal(value) or re.match(_OTHER_DATA, value[:MAX_JUDGED]):
        return False
    if name.password and re.fullmatch(rf"[A-Za-z]*[0-9]+|{_PASSPHRASE}", value):
        return not re.match(_NUMBERED_NAME, value)
    return len(value) >= (MIN_RANDOM if value.isdigit() else MIN_BARE) and not is_code(value)


def looks_secret(value: str, name: Name) -> bool:
    """For a place where a word, a number or a phrase is far likelier than a secret."""
    value = value[:MAX_JUDGED]
    if len(value) < (MIN_BARE if name.password else MIN_RANDOM) or " " in value or not value.isascii():
        return False
    if re.match(f"{_OTHER_DATA}|{_OTHER_WORD}|{_SURE_CODE}", value) or not is_literal(value):
        return False
    if name.password and re.fullmatch(_CHOSEN, value):
        return not re.match(_NUMBERED_NAME, value)
    if not name.password and is_mostly_words(value):
        return False
    kinds = sum(bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return kinds > (len(value) < MIN_RANDOM) and not reads_as_words(value)


def looks_drawn(value: str, name: Name) -> bool:
    """For a place far from its name, where paths, digests, ids and names in code are common as well."""
    if len(value) < MIN_DRAWN or not all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]")):
        return False
    shaped = re.search(
        r"[()\[\]{}<>,;|\\]|\.(?:[a-z_]+\b|[A-Z][a-z]{2})|/[a-z]{3,}/|::|=[^=]", value[:MAX_JUDGED]
    )
    if shaped or is_mostly_words(value[:MAX_JUDGED]) or (value.isalpha() and len(value) < MIN_RANDOM):
        return False
    return looks_secret(value, name._replace(password=True)) and not reads_as_words(value[:MAX_JUDGED])


def is_chosen(value: str) -> bool:
    return (
        len(value) >= MIN_BARE and bool(re.fullmatch(_CHOSEN, value)) and not re.match(_NUMBERED_NAME, value)
    )


def is_passphrase(value: str) -> bool:
    return bool(re.fullmatch(rf"{_PASSPHRASE}(?:-?[0-9]{{1,4}})?", value)) and is_plain_password(value)


def is_plain_password(value: str) -> bool:
    """Words, for a place that holds nothing but a password or a remark about one."""
    words = re.fullmatch(r"[A-Za-z][a-z]*+(?:[_-][A-Za-z0-9][a-z0-9]*+){0,9}!?", value)
    return bool(words and not re.fullmatch(_REMARK, value)) and is_literal(value)


def is_code(value: str) -> bool:
    value = value[:MAX_JUDGED]
    return bool(re.match(_SURE_CODE, value) or (re.match(_CODE, value) and reads_as_words(value)))
