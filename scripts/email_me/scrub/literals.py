"""Whether the owner can judge a call whose secrets are hidden: no stand-in may hide behaviour.

Each hidden value must be plain data, and what is shown around it must mark it as a credential. Whatever is
not known to be so is refused, which only sends the owner to the keyboard.
"""

import re
import shlex

from email_me.scrub import HIDDEN, names, without_keys

# Past these, a call is not routine.
MAX_COMMAND = 10_000
MAX_VALUES = 20

# Takes a hidden value's place while the command is split into words.
_MARK = "\ue000"
# No shell, however deeply nested, gives these a meaning, and they cannot end a URL's password or parameter.
_PLAIN = r"(?!.*\.\.)[A-Za-z0-9_+][A-Za-z0-9_.+-]{0,4000}={0,2}"
# With its slashes. A path has a dot, or is shorter, or lacks capitals or digits.
_BASE64 = r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])[A-Za-z0-9+][A-Za-z0-9+/]{19,4000}={0,2}"
# Inert only in single quotes that no second shell reads. Even there no operator or `$` is accepted,
# since a Makefile or a script may paste the value into a command.
_PUNCTUATED = r"(?![@~.-])(?!.*\.\.)[A-Za-z0-9!#%*+,.:=?@^_~-]{1,200}"

# With one of these, the words that are shown are not all that runs, or a variable can be run.
_INDIRECT = (
    r"\$\(|`|<<|[<>]\(|\$['\"\[]|\$\{(?!\w+\})|\$_\b|\(\(|\b(?:eval|xargs|printenv|declare|alias|IFS)\b"
    r"|\b(?:env|set|export(?: -p)?) *(?:$|[|>;&\n])|/environ\b|\| *(?:sudo )?\S*sh\b"
    r"|\b(?:python[\d.]*|node|perl|ruby|php|awk)(?: -\w+)*(?: -\w*[cepr]\b| *$| *['\"])"
)
_OPERATOR = "();<>|&\n"
_NAME = r"(?P<name>[A-Za-z_][\w.-]*)"
_HOST = r"@[\w.-]+(?::\d+)?(?:[/?]|$)"
# What a word holds before a value that ends it.
_PLACES_AT_THE_END = (
    rf"(?:--?[\w-]+=|-[A-Za-z]|--)?{_NAME}=",
    rf"{_NAME}: ",  # without the space, it could be a branch or a remote path
    r"(?i:(?:proxy-)?authorization: ?(?:bearer |basic |token )?)",
)
# What it holds before and after a plain value: in a URL, a query, JSON and SQL.
_PLACES_INSIDE = (
    (r"(?:[\w-]+=)?[a-z][a-z0-9+]*://(?:[\w.%+-]*:)?", _HOST),
    (rf"(?:.*[?&]|){_NAME}=", r"&|$"),
    (rf"(?s:.*)[{{,]\s*\"{_NAME}\": ?\"", r'"\s*[,}]'),
    (r"(?i:(?:create|alter) (?:user|role) [^;]* (?:password|identified by) ')", r"'(?:[ ;]|$)"),
)
# Programs that hand a password to no shell, and the option before it.
_OPTIONS = {
    "curl": r"(?:-u ?|--user[ =])[\w.@+-]*:",
    "mysql": "-p",
    "mysqldump": "-p",
    "mariadb": "-p",
    "mongosh": "-p ",
    "redis-cli": "-a ",
    "sqlcmd": "-P ?",
    "ldapsearch": "-w ",
    "cqlsh": "-p ",
    "sshpass": "-p ?",
    "docker login": "-p ",
    "podman login": "-p ",
}
# Flags that take the next word. After `--no-password` or `--reset-token`, that word is what is acted on.
_FLAG = (
    r"--(?:(?:access|admin|api|auth|bearer|db|docker|github|http|registry|root|smtp|vault)-)?"
    r"(?:password|passphrase|token)|--api-?key|--client-secret"
)
# To these `--password` only means "ask me", and the next word is a database.
_ASKS = r"psql|pg_\w+|(?:create|drop)(?:db|user)|mysql\w*|mariadb[\w-]*"
_PIPED_TO_A_LOGIN = (
    rf"(?:echo|printf %s) {_MARK} \| (?:docker|podman|helm|gh) [^|;&]*"
    r"--(?:password-stdin|with-token)\b"
)


def differ_only_in_literals(original: object, shown: object) -> bool:
    if original == shown:
        return True
    # The owner could not tell a stand-in that the agent typed from one of ours.
    return HIDDEN not in repr(original) and _field_is_inert("", original, shown)


def _field_is_inert(field: str, original: object, shown: object) -> bool:
    if original == shown:
        return True
    if isinstance(original, dict) and isinstance(shown, dict):
        same_names = list(original) == list(shown)
        return same_names and all(_field_is_inert(str(name), original[name], shown[name]) for name in shown)
    if isinstance(original, list | tuple) and isinstance(shown, list | tuple):
        return all(_field_is_inert("", *pair) for pair in zip(original, shown, strict=True))
    assert isinstance(original, str) and isinstance(shown, str)
    hidden = _hidden_values(original, shown)
    if not 0 < len(hidden) <= MAX_VALUES or _MARK in original or without_keys(original) != original:
        return False
    if field == "description" or (shown == HIDDEN and _names_a_credential(field)):
        return all(re.fullmatch(f"{_PLAIN}|{_BASE64}", value) for value in hidden)
    if field in ("content", "old_string", "new_string"):
        return _are_settings(shown.replace(HIDDEN, _MARK), hidden)
    return _are_credentials(shown.replace(HIDDEN, _MARK), hidden)


def _hidden_values(original: str, shown: str) -> list[str]:
    """Values that turn what is shown back into the original. If several sets do, any one will serve."""
    first, *rest = shown.split(HIDDEN)
    if not (rest and original.startswith(first) and original.endswith(rest[-1])):
        return []
    values, position = [], len(first)
    for number, part in enumerate(rest, 1):
        end = len(original) - len(part) if number == len(rest) else original.find(part, position + 1)
        if end <= position:
            return []
        values.append(original[position:end])
        position = end + len(part)
    return values


def _names_a_credential(label: str) -> bool:
    """`--credentials` and `--private-key` as often name a file, and `--secret` a thing to act on."""
    name = names.telling(label)
    ambiguous = re.search(r"(?i)credential|private|^-*secret$|^-+\w+-key$(?<!api-key)", label)
    return bool(name and name.sure and not ambiguous)


def _are_settings(text: str, hidden: list[str]) -> bool:
    """In a file, each is the whole value of a setting that the text does not use."""
    lines = [line for line in text.split("\n") if _MARK in line]
    setting = rf"""\s*(?:export |const )?["']?{_NAME}["']? ?[=:] ?(?P<quote>["']?){_MARK}(?P=quote)[,;]?\s*"""
    found = [re.fullmatch(setting, line) for line in lines]
    labels = [each["name"] for each in found if each and _names_a_credential(each["name"])]
    unused = all(len(re.findall(rf"\b{re.escape(x)}\b", text)) == labels.count(x) for x in set(labels))
    plain = all(re.fullmatch(f"{_PLAIN}|{_BASE64}", value) for value in hidden)
    return len(labels) == len(hidden) and unused and plain


def _are_credentials(command: str, hidden: list[str]) -> bool:
    command = command.replace("\\\n", "")
    if len(command) > MAX_COMMAND or re.search(_INDIRECT, command):
        return False
    # Each mark is numbered, so that it can be followed into the uses of its variable.
    first, *rest = command.split(_MARK)
    command = first + "".join(f"{_MARK}{number}{_MARK}{part}" for number, part in enumerate(rest))
    quoted = _in_single_quotes(command)
    for variable, mark, number in re.findall(rf"\b(\w+)=[\"']?({_MARK}(\d+){_MARK})", command):
        command, uses = re.subn(rf"\${variable}\b|\$\{{{variable}\}}", mark, command)
        if uses:
            quoted.discard(int(number))
    try:
        simple_commands = _split(command)
    except ValueError:  # also for an open quote
        return False
    for words, piped in simple_commands:
        for at, word in enumerate(words):
            for mark in re.finditer(rf"{_MARK}(\d+){_MARK}", word):
                number = int(mark[1])
                place = (words[:at], word[: mark.start()], word[mark.end() :])
                if not _fits(hidden[number], *place, quoted=number in quoted, piped=piped):
                    return False
    return True


def _in_single_quotes(command: str) -> set[int]:
    """The marks that the shell reads inside single quotes."""
    strings = re.findall(r"""(?s)\\.|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*|('[^']*')""", command)
    return {int(number) for string in strings for number in re.findall(rf"{_MARK}(\d+){_MARK}", string)}


def _split(command: str) -> list[tuple[list[str], bool]]:
    """Each simple command's words, and whether it only feeds a login."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=_OPERATOR)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    tokens = list(lexer)
    starts = [0, *(at + 1 for at, token in enumerate(tokens) if token and not token.strip(_OPERATOR))]
    commands = []
    for start, end in zip(starts, [*starts[1:], len(tokens) + 1], strict=True):
        if start and set(tokens[start - 1]) & set("<>") and _MARK in "".join(tokens[start:end]):
            raise ValueError("a hidden value follows a redirection")
        line = re.sub(rf"{_MARK}\d+{_MARK}", _MARK, " ".join(tokens[start : start + 20]))
        commands.append((tokens[start : end - 1], bool(re.match(_PIPED_TO_A_LOGIN, line))))
    return commands


def _fits(value: str, earlier: list[str], before: str, after: str, *, quoted: bool, piped: bool) -> bool:
    """`earlier` are the words before this one, and `before` and `after` the rest of its own."""
    called = [word for word in earlier if not re.match(r"\w+=|(?:export|env|sudo)$", word)]
    if "--" in earlier and not re.match(r"--\w|\w+=", before):
        return False
    plain = bool(re.fullmatch(_PLAIN, value))
    if called[:1] == ["sqlplus"] and re.fullmatch(r"\w+/", before) and re.match(f"{_HOST}|$", after):
        return plain
    if called or re.match(r"\w+=|[a-z+]+://", before):
        for start, end in _PLACES_INSIDE:
            if plain and _labels_it(start, before) and re.match(end, after):
                return True
    if after:
        return False
    previous = earlier[-1] if earlier else ""
    program = next((name for name in _OPTIONS if f"{' '.join(called[:2])} ".startswith(f"{name} ")), "")
    own_option = bool(program) and any(
        re.fullmatch(_OPTIONS[program], text) for text in (before, f"{previous} {before}")
    )
    flag = not before and bool(re.fullmatch(_FLAG, previous))
    flag = flag and not any(re.fullmatch(_ASKS, word.rpartition("/")[2]) for word in earlier)
    labelled = any(_labels_it(place, before) for place in _PLACES_AT_THE_END)
    if not (own_option or flag or labelled or (piped and not before)):
        return False
    # sshpass runs a command, whose own words may reach a remote shell.
    direct = not called or piped or (program and (program != "sshpass" or len(called) <= 2))
    return plain or bool(
        re.fullmatch(_BASE64, value) or (quoted and direct and re.fullmatch(_PUNCTUATED, value))
    )


def _labels_it(place: str, before: str) -> bool:
    found = re.fullmatch(place, before)
    return bool(found and ("name" not in found.groupdict() or _names_a_credential(found["name"])))
