"""Find secrets where a file format, a protocol or a program's options give them a fixed place."""

import re
from collections.abc import Iterator

from email_me.scrub import names, values
from email_me.scrub.names import Name
from email_me.scrub.values import Span

_PASSWORD, _TOKEN = Name(password=True, sure=True), Name(password=False, sure=True)
_MAYBE_PASSWORD, _MAYBE_TOKEN = Name(password=True, sure=False), Name(password=False, sure=False)

# A line may have a patch's sign, a quote's mark or a line number before it.
_LINE = r"(?m:^)[ \t\d+>-]{0,40}+"
_GAP = r"(?:[ \t\r]{0,40}\n[ \t+>-]{0,40}|[ \t]{1,40})"
_COMMENTS = rf"(?:{_GAP}#[^\n]{{0,200}}+){{0,3}}"
_NAME = r"(?P<name>[\w.:-]{1,80}+)"
_STRING = r"""(?P<quote>["'])(?P<value>(?:\\.|(?!(?P=quote))[^\n\\]){1,500})(?P=quote)"""
_WORD = r"""(?P<quote>["'])?(?P<value>(?(quote)[^\n]{1,500}?(?=(?P=quote)(?!\w))|\S{1,500}+))"""
# An argument that may stand inside a longer quoted command.
_ARGUMENT = r"""(?P<quote>["'])?(?P<value>(?(quote)[^\n]{1,500}?(?=(?P=quote))|\S{0,500}[^\s"';)`]))"""
_OPTIONS = r"[^\n|;&]{0,200}?(?<= )"
_CONTENT = r"\s{0,80}(?:<!\[CDATA\[)?(?P<value>[^\n]{1,2000}?)(?:\]\]>)?\s{0,80}</(?=[\w:.-]{1,80}>)"

# Each has its clues, a pattern with the group `value`, and what the place says of the value.
# None leaves that to the group `name`.
_RULES: list[tuple[tuple[str, ...], str, Name | None]] = [
    # URLs and HTTP
    (("://",), r"://[^\s:/@\"']{0,200}+:(?P<value>[^\s/\"']{1,500})(?=@)", _PASSWORD),
    (
        ("://",),
        r"://[\w.%-]{0,80}+:(?!\d{1,5}[/\"'?])(?P<value>\S{1,100})(?=@[\w.-]+(?:[:/\s\"']|$))",
        _MAYBE_PASSWORD,
    ),
    (("://",), r"://(?P<value>[\w-]{20,200}+)(?=@)", _MAYBE_TOKEN),
    (("@tcp(",), r":(?P<value>[^\s:]{1,100})@tcp\(", _PASSWORD),
    (
        ("hooks.slack.com", "/api/webhooks/"),
        r"(?:slack\.com/services|api/webhooks)/(?P<value>[\w/-]{20,})",
        _TOKEN,
    ),
    (("sig=", "signature="), r"[?&](?:sig|X-(?:Amz|Goog)-Signature)=(?P<value>[\w%+/=-]{20,})", _TOKEN),
    (("?key=", "&key="), r"[?&]key=(?P<value>[\w-]{20,})", _MAYBE_TOKEN),
    (
        ("authorization",),
        r"(?i)authorization[\\\"'*`]{0,2} ?[:=]>?\** ?[\\\"'`]{0,2}(?:bearer|basic|token|apikey|bot) "
        r"(?P<value>[\w.~+/=-]{8,})",
        _PASSWORD,
    ),
    (("bearer ",), r"(?i)\bbearer (?P<value>[\w.~+/=-]{20,})", _MAYBE_TOKEN),
    (
        ("sess", "sid="),
        r"(?i)(?:sess(?:ion)?_?id|_session|\bsid|cookie: session)=(?P<value>[\w%.:+/=-]{16,})",
        _MAYBE_TOKEN,
    ),
    # Programs
    (
        ("curl ",),
        r"\s(?:-u|--user)[ =]?[\"']?[\w.@-]{1,100}:(?![0-9]{1,5}\s)(?P<value>\S{0,500}[^\s\"';)`])",
        _PASSWORD,
    ),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[\w-]{{0,6}} {_OPTIONS}-p{_ARGUMENT}", _PASSWORD),
    (("sshpass",), rf"\bsshpass -p ?{_ARGUMENT}", _PASSWORD),
    (
        (" login ", "mongo"),
        rf"\b(?:(?:docker|podman|registry|az|oc) login|mongo(?:sh|dump|restore)?) {_OPTIONS}-p {_ARGUMENT}",
        _PASSWORD,
    ),
    (("redis-cli",), rf"\bredis-cli {_OPTIONS}-a {_ARGUMENT}", _PASSWORD),
    (("pass:",), rf"-pass(?:in|out|word)? pass:{_ARGUMENT}", _PASSWORD),
    (("--password-stdin",), rf"\becho (?:-n )?{_ARGUMENT}[\"']? ?\|{_OPTIONS}--password-stdin", _PASSWORD),
    (
        ("identified ", "password '"),
        rf"(?i:\b(?:user|role|to) \S{{1,100}}+ (?:\w{{1,20}} ){{0,4}}"
        rf"(?:identified (?:with \w+ )?by|password)) (?='){_STRING}",
        _PASSWORD,
    ),
    (("secret set ",), rf"\bsecret set {_OPTIONS}(?:--body|-b)[ =]{_ARGUMENT}", _PASSWORD),
    (
        ("htpasswd ",),
        rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} (?:[\w./-]{{1,200}}+ ){{1,2}}{_ARGUMENT}[\"']?(?m:$)",
        _MAYBE_PASSWORD,
    ),
    # Prose: "Login: robin / x", "use `x` as the password"
    (
        (" / ",),
        r"(?i:credentials|creds|login|account)\**:\** `?[\w.@+-]{1,80}+`? / `?(?P<value>[^\s`]{1,200}+)",
        _MAYBE_PASSWORD,
    ),
    (
        ("` as ", "` is "),
        r"`(?P<value>[^\s`]{1,200}+)` (?:as|is) (?:the|your) (?:\w{1,20} )?password\b",
        _MAYBE_PASSWORD,
    ),
    # .netrc, .pgpass, .htpasswd, redis.conf and Dockerfile
    (
        ("machine", "default"),
        rf"\b(?:machine{_GAP}\S{{1,200}}+|default){_GAP}login{_GAP}\S{{1,200}}+"
        rf"{_GAP}password{_GAP}{_WORD}",
        _PASSWORD,
    ),
    (("machine",), rf"\bmachine{_GAP}[\w-]{{1,80}}+\.\S{{1,200}}+{_GAP}password{_GAP}{_WORD}", _PASSWORD),
    (("login",), rf"{_LINE}login \S{{1,200}}+{_GAP}password[ \t]+{_WORD}[\"']?\r?(?m:$)", _PASSWORD),
    (
        (":5432:", ":6432:", ":*:"),
        rf"{_LINE}[\w.*-]{{0,200}}+:(?:[56]432|\*):[\w*-]+:[\w.@*-]+:(?P<value>\S+)",
        _PASSWORD,
    ),
    (
        ("$2a$", "$2b$", "$2y$", "$apr1$", "$6$", "$y$"),
        r"(?P<value>\$(?:2[aby]|apr1|6|y)\$[\w./$=]{28,})",
        _TOKEN,
    ),
    (("requirepass", "masterauth"), rf"{_LINE}(?:requirepass|masterauth) {_WORD}[\"']?\r?(?m:$)", _PASSWORD),
    (("env ",), rf"{_LINE}ENV {_NAME} +{_WORD}", None),
    # Docker's logins
    (('auth"', "auth\\", "auth:"), r"""\bauth\\?"?: ?\\?"?(?P<value>[A-Za-z0-9+/]{8,}+={1,2})""", _PASSWORD),
    ((".docker",), r"""\.docker(?:configjson|cfg)"?: ?"?(?P<value>[A-Za-z0-9+/=]{8,})""", _TOKEN),
    # XML: an element's content, an attribute, and a name with its value beside it
    (("</",), rf"<{_NAME}(?: [^<>\n]{{0,200}}+)?>(?!\s{{0,80}}<\w+[ >/]){_CONTENT}(?P=name)>", None),
    (("name=", "key="), rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,80}}?\svalue={_STRING}""", None),
    (("name=", "key="), rf"""\bvalue={_STRING}\s{{1,80}}(?:name|key)=["']{_NAME}["']""", None),
    (
        ("</",),
        rf"""<\w{{1,20}} (?:name|key)=["']{_NAME}["'][^<>]{{0,80}}>"""
        rf"""(?:\s{{0,80}}<value>|(?!\s{{0,80}}<\w+[ >/])){_CONTENT}""",
        None,
    ),
    (
        ("</name>", "</key>", "-name>"),
        rf">{_NAME}</[\w-]{{0,10}}(?:name|key)>[\s+-]{{0,80}}"
        rf"<[\w-]{{0,10}}(?:value|string)>{_CONTENT}",
        None,
    ),
    # A name and a value as two fields, as in a container's `env`
    (("value:",), rf"""\b(?:name|key): ["']?{_NAME}["']?{_COMMENTS}{_GAP}value: +{_WORD}""", None),
    (
        ("value:",),
        rf"""\b(?:name|key): ["']?{_NAME}["']?,{_GAP}value: """
        rf"""(?:["']|(?=[^\s}}]{{1,500}}+ ?\}}))(?P<value>[^\s"'}}]{{1,500}}+)""",
        None,
    ),
    (("value:",), rf"""- value: {_WORD}["']?{_GAP}name: ["']?{_NAME}""", None),
    (('value"',), rf"""(?i:name|key)": ?"{_NAME}",{_GAP}?"\w{{0,10}}(?i:value)": ?{_STRING}""", None),
    # Calls: define('DB_PASSWORD', 'x'), getenv("TOKEN", "x"), setPassword("x"), new PDO($dsn, 'me', 'x')
    (
        ("define", "env", "set", "put"),
        rf"""(?i:define|env|environ\.get|set\w{{0,12}}|put)\(\s{{0,40}}["']{_NAME}["'],\s{{0,40}}{_STRING}""",
        None,
    ),
    (("env",), rf"""(?i:env)(?:\.|[(\[]["']){_NAME}(?:["'][)\]])? (?:\|\||\?\?|\?:|or) {_STRING}""", None),
    (
        ("password(", "secret(", "token(", "key("),
        rf"(?:\bset|\bwith|\.(?=password))(?P<name>\w{{1,40}}+)\((?=\S{{1,200}}[\"']\)){_STRING}\)",
        None,
    ),
    (
        ("mysql", "pdo(", "getconnection("),
        rf"(?:mysqli?(?:_connect)?|PDO|getConnection)\((?:[^,()\n]{{1,200}}+,\s{{0,40}}){{2}}{_STRING}",
        _PASSWORD,
    ),
    (
        ("login(", "auth"),
        rf"(?:\.login|BasicAuth|\bauth ?= ?)\([^,()\n]{{1,100}}+, ?{_STRING}",
        _MAYBE_PASSWORD,
    ),
]


def find(text: str) -> Iterator[Span]:
    lower = text.lower()
    any_name = any(clue in lower for clue in names.CLUES)
    for clues, pattern, place in _RULES:
        if (place or any_name) and any(clue in lower for clue in clues):
            for found in re.finditer(pattern, text, re.ASCII):
                name = place or names.telling(found["name"])
                if name and values.is_secret_in_quotes(found["value"], name):
                    yield found.span("value")
