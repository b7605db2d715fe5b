"""The user's settings: `config.toml` or, without it, three variables. Never read from a repository."""

import os
import re
import tomllib
from typing import Any, NamedTuple

from email_me import paths, program, providers
from email_me.errors import UserError

# The hosts end a hook after a week (hooks/*.json).
MAX_WAIT_SECONDS = 600_000
_ADDRESS = re.compile(r"[a-z0-9.!#$%&'*+/=?^_`{|}~-]+@[a-z0-9-]+(\.[a-z0-9-]+)*")
_NAMED = re.compile(r"[^<>@]*<([^<>]*)>")
_SERVER = re.compile(r"(imap|smtp)(s?)://([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?/?")
_PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
CHOICES = {
    "proof": ("sent", "provider", "dkim", "confirm", "key"),
    "password_store": ("keyring", "file"),
    "delivery": ("auto", "block", "tmux"),
    "reach": ("armed", "all"),
    "language": ("en", "zh"),
}
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", tuple: "a list of texts"}


class Server(NamedTuple):
    host: str
    port: int
    starttls: bool


class Account(NamedTuple):
    address: str = ""
    owner: str = ""
    imap: str = ""
    smtp: str = ""
    username: str = ""
    password_command: str = ""
    token_command: str = ""
    password_store: str = ""
    ca_file: str = ""
    proof: str = ""
    authserv_id: str = ""
    signature: str = ""
    aliases: tuple[str, ...] = ()
    signer: str = ""

    @property
    def owners_addresses(self) -> set[str]:
        return {self.owner, *self.aliases}


class Remote(NamedTuple):
    delivery: str = "auto"
    wait_seconds: int = 1500
    request_seconds: int = 86400
    approvals: bool = True
    resume_hours: int = 48
    quiet_seconds: int = 60
    progress_seconds: int = 300
    continue_after_limit: bool = True
    reach: str = "armed"
    mails_per_hour: int = 60
    mails_per_day: int = 400
    keep_awake_hours: int = 12
    language: str = "en"
    machine: str = os.uname().nodename.partition(".")[0]


class Listen(NamedTuple):
    max_tool_calls: int = 100
    max_model_requests: int = 100
    max_turn_seconds: int = 1800
    max_sessions: int = 10
    max_queued: int = 10
    network_domains: tuple[str, ...] = ()
    mcp_servers: tuple[str, ...] = ()
    unreadable: tuple[str, ...] = ()
    setup_command: str = ""


class Config(NamedTuple):
    account: Account
    remote: Remote
    listen: Listen = Listen()


_SECTIONS: dict[str, Any] = {"account": Account, "remote": Remote, "listen": Listen}


def load() -> Config:
    settings = read()
    if settings is None:
        return parse(_from_environment(), "the environment")
    return parse(settings, str(paths.config()))


def read() -> dict[str, Any] | None:
    """`config.toml` as it is written, or None if there is none."""
    try:
        return tomllib.loads(paths.config().read_text("utf-8-sig"))
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UserError(f"{paths.config()} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{paths.config()} is not valid TOML: {error}. Correct that line.") from None


def parse(settings: dict[str, Any], source: str) -> Config:
    try:
        for name, table in settings.items():
            if name not in _SECTIONS or not isinstance(table, dict):
                raise UserError(_unknown(name, list(_SECTIONS)))
        sections = {name: _section(kind, settings.get(name, {})) for name, kind in _SECTIONS.items()}
        config = Config(**sections)
        return config._replace(account=_complete(config.account), remote=_with_wait_override(config.remote))
    except UserError as error:
        raise UserError(f"In {source}: {error}") from None


def as_json(account: Account) -> list[object]:
    return [list(value) if isinstance(value, tuple) else value for value in account]


def server(url: str, protocol: str) -> Server:
    match = _SERVER.fullmatch(url.lower())
    if not match or match[1] != protocol or int(match[4] or 0) > 65535:
        raise UserError(f"`{protocol}` is {url!r}. Write it as {protocol}s://host:port.")
    port = int(match[4] or _PORTS[match[1] + match[2]])
    return Server(match[3].strip("[]"), port, starttls=not match[2])


def address(text: str, setting: str) -> str:
    named = _NAMED.fullmatch(text.strip())  # as copied from a mail app
    cleaned = "".join((named[1] if named else text).split()).lower()
    if not _ADDRESS.fullmatch(cleaned):
        raise UserError(f"`{setting}` is {text!r}. Set it to one mail address, like me@example.org.")
    return cleaned


def _from_environment() -> dict[str, Any]:
    if not os.environ.get("EMAIL_BOT"):
        raise UserError(f"email-me has no account yet. In a terminal, run: {program.shell_command()} setup")
    mailbox = address(os.environ["EMAIL_BOT"], "EMAIL_BOT")
    owner = address(os.environ.get("EMAIL_PEER") or mailbox, "EMAIL_PEER")
    return {"account": {"address": mailbox, "owner": owner}}


def _section(kind: Any, table: dict[str, Any]) -> Any:
    values = {}
    for name, value in table.items():
        if name not in kind._fields:
            raise UserError(_unknown(name, kind._fields))
        values[name] = _checked(name, value, type(kind._field_defaults[name]))
    return kind(**values)


def _checked(name: str, value: object, kind: type) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = tuple(value)
    if type(value) is not kind:
        raise UserError(f"`{name}` must be {_KINDS[kind]}.")
    if isinstance(value, str):
        value = value.strip().lower() if name in CHOICES else value.strip()
    if name in CHOICES and value not in CHOICES[name]:
        raise UserError(f"`{name}` is {value!r}. Use one of: {', '.join(CHOICES[name])}.")
    least = 0 if name in ("wait_seconds", "resume_hours", "keep_awake_hours") else 1
    if type(value) is int and not least <= value <= MAX_WAIT_SECONDS:
        raise UserError(f"`{name}` must be between {least} and {MAX_WAIT_SECONDS}.")
    return value


def _unknown(name: str, known: list[str]) -> str:
    import difflib

    for section, kind in _SECTIONS.items():
        if name in kind._fields:
            return f"`{name}` is in the wrong place. Move it under [{section}]."
    close = difflib.get_close_matches(name.lower(), known, 1)
    fix = f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(known)}."
    return f"`{name}` is not a setting. {fix}"


def _complete(account: Account) -> Account:
    """Clean the addresses, and fill in from the provider table whatever was left out."""
    mailbox = address(account.address, "address")
    account = account._replace(
        address=mailbox,
        owner=address(account.owner or mailbox, "owner"),
        aliases=tuple(address(alias, "aliases") for alias in account.aliases),
        signer=account.signer and _signer(account.signer),
        ca_file=os.path.expanduser(account.ca_file),
    )
    settings = account._asdict()
    settings.update(providers.defaults(settings))
    account = Account(**settings)
    server(account.imap, "imap")
    server(account.smtp, "smtp")
    return account


def _signer(text: str) -> str:
    if not (signer := providers.tenant(text)):
        raise UserError(
            f"`signer` is {text!r}. It must be one name under gappssmtp.com or onmicrosoft.com: "
            "remove it, and let `email-me setup` find it."
        )
    return signer


def _with_wait_override(remote: Remote) -> Remote:
    text = os.environ.get("EMAIL_WAIT_TIMEOUT", "").strip()
    if not text:
        return remote
    if not text.isdecimal():
        raise UserError(f"EMAIL_WAIT_TIMEOUT is {text!r}. Set it to a number of seconds.")
    return remote._replace(wait_seconds=min(int(text), MAX_WAIT_SECONDS))
