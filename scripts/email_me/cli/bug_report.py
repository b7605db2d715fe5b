"""`doctor --report`: this system and how email-me fares on it, with nothing that names the user."""

import contextlib
import getpass
import io
import os
import platform
import re
import shutil
import sqlite3
import ssl
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from email_me import __version__, config, hosts, keys, log, paths, platforms, processes, program, providers
from email_me.cli import terminal
from email_me.config import Config
from email_me.errors import UserError
from email_me.mail import password

LOG_LINES = 20
VERSION_SECONDS = 10
# The rest of the log quotes senders, subjects and folders.
_FIT_TO_SHOW = re.compile(r"bridge |IMAP: |mail cannot be sent|sent a ")
_FAILURE = re.compile(r"[\w. ]+ failed: \w+(?=:)")
_HOST = re.compile(
    r"(?<![\w@./-])(([\w-]+\.){2,}[a-z]{2,}|(\d{1,3}\.){3}\d{1,3}"
    r"|[\da-f]*(:[\da-f]*){3,7}|[\da-f]*::[\da-f:]+)(?![\w@-])",
    re.IGNORECASE,
)


def show(all_pass: Callable[[], bool]) -> bool:
    try:
        settings = config.load()
    except UserError:
        settings = None
    with contextlib.redirect_stdout(io.StringIO()) as checks:
        passed = all_pass()
    findings = _without_hosts("\n".join([checks.getvalue(), *_log()]))
    parts = [*_system(), *(_settings(settings) if settings else ()), "", findings]
    terminal.say(_anonymous("\n".join(parts), settings))
    terminal.say("\nAddresses, names and secrets were left out. Read it over before you send it.")
    return passed


def _system() -> Iterator[str]:
    yield f"email-me {__version__}, as {'a plugin' if program.LAUNCHER.is_file() else 'a package'}"
    yield f"System: {platform.platform()}{', WSL' * platforms.WSL}; shell {os.environ.get('SHELL', '?')}"
    yield f"Python: {platform.python_version()} at {os.path.realpath(sys.executable)}"
    yield f"Libraries: SQLite {sqlite3.sqlite_version}, {ssl.OPENSSL_VERSION}"
    yield f"Knows a process again: {processes.alive(processes.identify(os.getpid()))}"
    for name, flag in (dict.fromkeys((*hosts.AGENTS, "git", "uv"), "--version") | {"tmux": "-V"}).items():
        yield f"{name}: {_version([name, flag])}"


def _version(command: list[str]) -> str:
    if not shutil.which(command[0]):
        return "not on PATH"
    try:
        done = subprocess.run(command, input=b"", capture_output=True, cwd="/", timeout=VERSION_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return type(error).__name__
    return done.stdout.decode(errors="replace").strip().partition("\n")[0] or f"status {done.returncode}"


def _settings(settings: Config) -> Iterator[str]:
    """Of free text, only whether it is set."""
    account = settings.account
    names = [providers.find(account.address, account.imap).name, providers.find(account.owner).name]
    yield "Mailbox at {}, owner at {}".format(*(name or "an unknown provider" for name in names))
    yield f"Proof {account.proof}, password from {password.source(account)}"
    optional = ("ca_file", "authserv_id", "signature", "aliases", "signer")
    yield f"Also set: {', '.join(name for name in optional if getattr(account, name)) or 'nothing'}"
    plain = settings.remote._asdict().items()
    yield ", ".join(
        f"{name} {value}" for name, value in plain if name in config.CHOICES or isinstance(value, int)
    )


def _log() -> list[str]:
    lines = []
    for line in log.read():
        time, text = line[:19], line[20:]
        if _FIT_TO_SHOW.match(text):
            lines.append(line)
        elif failure := _FAILURE.match(text):  # its type and its frames, without its message
            lines.append(f"{time} {failure[0]} ({text.rpartition('(')[2]}")
    return lines[-LOG_LINES:]


def _without_hosts(text: str) -> str:
    """A server's own words can name its machines, and the user's address on the network."""
    public = " ".join(f"{each.imap} {each.smtp} {each.login}" for each in providers.known())
    return _HOST.sub(lambda host: host[0] if host[0] in public else "HOST", text)


def _anonymous(text: str, settings: Config | None) -> str:
    text = text.replace(str(paths.home()), "STATE").replace(f"{Path.home()}/", "~/")
    text = re.sub(r"[\w.!#$%&*+=?^{|}~-]+@[\w-]+(\.[\w-]+)*", "ADDRESS", keys.KEY.sub("KEY", text))
    # What a broken setting was set to.
    text = re.sub(r"(` is )(['\"]).*\2", r"\1VALUE", text)
    names = {os.uname().nodename: "MACHINE"}
    with contextlib.suppress(KeyError, OSError):
        names[getpass.getuser()] = "USER"
    if settings:
        account = settings.account
        names |= {settings.remote.machine: "MACHINE", account.username: "USER", account.ca_file: "FILE"}
        public = {url for each in providers.known() for url in (each.imap, each.smtp)}
        for protocol, url in (("imap", account.imap), ("smtp", account.smtp)):
            if url not in public:
                names[config.server(url, protocol).host] = "SERVER"
        names |= {
            providers.domain_of(each): "DOMAIN"
            for each in (account.address, account.owner)
            if not providers.find(each).name
        }
    for name in sorted(filter(None, names), key=len, reverse=True):
        text = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", names[name], text, flags=re.IGNORECASE)
    return text
