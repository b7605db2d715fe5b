"""Find secrets where a file format, a protocol or a program gives them a fixed place."""

import re
from collections.abc import Iterator

from email_me.scrub import clients, names, values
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
    *clients.RULES,
    # SQL
    (
        ("identified ", "password '"),
        rf"(?i:\b(?:user|role|to) \S{{1,100}}+ (?:\w{{1,20}} ){{0,4}}"
        rf"(?:identified (?:with \w+ )?by|password)) (?='){_STRING}",
        _PASSWORD,
    ),
    (("identified by ",), r"""(?i:identified by) "?(?P<value>[^\s"';]{1,100}+)""", _MAYBE_PASSWORD),
    # Prose: "use `x` as the password"
    (
        ("` as ", "` is "),
        r"`(?P<value>[^\s`]{1,200}+)` (?:as|is) (?:the|your) (?:\w{1,20} )?password\b",
        _MAYBE_PASSWORD,
    ),
    (
        ("passphrase ",),
        r"""passphrase (?:is |to )?(?P<quote>["'`])(?P<value>[a-z]+(?: [a-z]+){2,11})(?P=quote)""",
        _PASSWORD,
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
        ("user(",),
        rf"user\((?:[^,()\n]{{1,100}}+, ?){{1,2}}(?=\S{{1,200}}\)){_STRING}\)",
        _MAYBE_PASSWORD,
    ),
    (
        ("hashpw(", "checkpw(", "password_hash(", "_password(", "bcrypt.hash"),
        rf"(?:hashpw|checkpw|password_hash|(?:make|check|hash|set)_password|bcrypt\.hash(?:Sync)?)\(b?{_STRING}",
        _MAYBE_PASSWORD,
    ),
    # A browser test fills in a form.
    (
        (".fill(", ".type(", ".send_keys(", ".sendkeys("),
        rf"""assword[^\n,()]{{0,40}}(?:, ?|\)\.(?:fill|type|send_?[kK]eys)\(){_STRING}""",
        _MAYBE_PASSWORD,
    ),
    # Terraform, and a value that a command printed
    (('variable "',), rf'variable "{_NAME}" \{{[^{{}}]{{0,300}}?\bdefault *= *{_STRING}', None),
    (
        ("printenv ", "echo $", 'echo "$'),
        rf"""[$%>] (?:printenv |echo "?\$\{{?){_NAME}\}}?"?\r?\n(?P<value>[^\s$`]\S{{0,500}}+)\r?(?m:$)""",
        None,
    ),
    (
        ("login(", "auth"),
        rf"(?:\.login|BasicAuth|\bauth ?= ?)\([^,()\n]{{1,100}}+, ?{_STRING}",
        _MAYBE_PASSWORD,
    ),
]


def find(text: str, lower: str, *, any_name: bool) -> Iterator[Span]:
    for clues, pattern, place in _RULES:
        if (place or any_name) and any(clue in lower for clue in clues):
            for found in re.finditer(pattern, text, re.ASCII):
                name = place or names.telling(found["name"])
                if name and values.is_secret_in_quotes(found["value"], name):
                    yield found.span("value")
