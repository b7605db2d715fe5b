"""Remove keys and secrets from outside text, and leave prose and ordinary code alone.

Scrubbing takes linear time, and scrubbing twice changes nothing more. Every hook imports this, so the
modules beside it are loaded on first use, and a pattern is compiled only once a text holds one of its clues.
No group in a pattern repeats possessively: Python gets that wrong before 3.11.5.
"""

import os
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from email_me.keys import KEY

if TYPE_CHECKING:
    from email_me.scrub.names import Name

HIDDEN = "[secret]"
# A shorter value of a variable would be found in ordinary words.
MIN_VARIABLE = 8
MIN_RANDOM = 20
MAX_PASSES = 5

_secrets: set[str] = set()
_own_environment_is_hidden = False


def hide(*secrets: str) -> None:
    """From now on, this process scrubs these exact values too."""
    _secrets.update(filter(None, secrets))


def hide_environment(environ: Mapping[str, str]) -> None:
    """Hide the values of secret-looking variables. This process's own are hidden without a call."""
    from email_me.scrub import names, values

    for variable, padded in environ.items():
        value = padded.strip()
        # Judging a name compiles patterns, and nearly every process has these.
        if len(value) < MIN_VARIABLE or variable in ("PWD", "OLDPWD", "SSH_AUTH_SOCK", "XAUTHORITY"):
            continue
        # Any _KEY counts here, but only with a value that could be random.
        likely = variable.upper().endswith(("_KEY", "_PAT")) and len(value) >= MIN_RANDOM
        name = names.telling(variable)
        secret = likely or (name and (name.sure or values.looks_secret(value, name)))
        # POSTGRES_PASSWORD=postgres would take a common word out of every mail.
        if secret and not re.match(r"[/~.]+[\w.-]*/|[a-z]{1,11}$", value):
            hide(value)


def without_keys(text: str) -> str:
    if "em-" not in text.lower():
        return text
    return re.sub(rf"{KEY.pattern}|em-[a-z2-7]{{16}}(?=em-)", _key, text, flags=KEY.flags)


def scrub(text: str) -> str:
    global _own_environment_is_hidden
    if not _own_environment_is_hidden:
        hide_environment(os.environ)
        _own_environment_is_hidden = True
    # Removing one secret can lay bare another that it touched.
    for _ in range(MAX_PASSES):
        before, text = text, _scrub_once(text)
        if text == before:
            break
    return text


def scrub_file(path: str, text: str) -> str:
    """Of a file that exists to hold secrets, only the names of its settings are left."""
    from email_me.scrub import documents
    from email_me.secret_files import holds_secrets

    return scrub(_without(text, documents.in_a_secret_file(text)) if holds_secrets(path) else text)


def scrub_all(value: object) -> object:
    """Scrub every string in JSON-shaped data, and each value whose name says that it is a secret."""
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, dict):
        return {scrub_all(name): _field(name, item) for name, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(scrub_all, value))
    return [scrub_all(item) for item in value] if isinstance(value, list) else value


def scrub_content(data: dict[str, Any]) -> dict[str, Any]:
    """A mail's data, noting whether this or an earlier pass hid anything, and anything that could matter."""
    clean = scrub_all(data)
    assert isinstance(clean, dict)
    changed = [name for name in data if clean.get(name) != data[name]]
    harmless = not changed or (changed == ["input"] and hides_only_literals(data["input"]))
    scrubbed = bool(data.get("scrubbed"))
    return clean | {
        "scrubbed": scrubbed or bool(changed),
        "only_literals": harmless and (not scrubbed or bool(data.get("only_literals"))),
    }


def hides_only_literals(value: object) -> bool:
    """Whether all that `scrub_all` hides in a tool's input is inert data, so that it can be approved."""
    from email_me.scrub import literals

    return literals.differ_only_in_literals(value, scrub_all(value))


def _scrub_once(text: str) -> str:
    from email_me.scrub import finders

    # Longest first, as one may hold another. Our own stand-in is not searched.
    for secret in sorted(_secrets, key=len, reverse=True):
        if secret in text:
            parts = [text] if HIDDEN in secret else text.split(HIDDEN)
            text = HIDDEN.join(part.replace(secret, HIDDEN) for part in parts)
    text = without_keys(text)
    return _without(text, finders.find(text))


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Spans that overlap or touch become one stand-in."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    return HIDDEN.join([*kept, text[position:]])


def _key(match: re.Match[str]) -> str:
    """The end of "system-characterization" has a key's shape."""
    before = match.string[max(0, match.start() - 2) : match.start()]
    word = len(before) == 2 and before.isascii() and (before + match[0][3:]).isalpha()
    return match[0] if word else "[key]"


def _field(label: object, value: object) -> object:
    from email_me.scrub import names, values

    if isinstance(value, list | dict) and (group := names.of_a_group(str(label))):
        return _group(value, group)
    if not (isinstance(value, str) and (name := names.telling(str(label)))):
        return scrub_all(value)
    secret = values.is_literal(value) if name.sure else values.looks_secret(value, name)
    return HIDDEN if secret else scrub(value)


def _group(value: object, name: "Name", field: object = "") -> object:
    from email_me.scrub import groups

    if isinstance(value, list):
        return [_group(item, name) for item in value]
    if isinstance(value, dict):
        return {scrub_all(label): _group(item, name, label) for label, item in value.items()}
    secret = isinstance(value, str) and groups.is_secret(str(field), value, name)
    return HIDDEN if secret else _field(field, value)
