"""The mailbox's password or token: fetched once for all threads, never waited for without a limit,
never in a command line or an error, and hidden from the log and from mail.
"""

import os
import re
import shlex
import subprocess
import threading
from pathlib import Path

from email_me import paths, providers, scrub
from email_me.config import Account
from email_me.errors import Unreachable, UserError
from email_me.mail import keyrings, prompting
from email_me.model import clock

COMMAND_SECONDS = 60  # long enough to answer a prompt or touch a security key
TOKEN_SECONDS = 60  # one token serves logins made together; the command knows when it expires
_PASTE_MARKS = re.compile("\x1b\\[20[01]~|[\u200b\ufeff]")
_GROUPS_OF_FOUR = re.compile(r"[a-z]{4}(\s[a-z]{4}){3}")

_lock = threading.Lock()
_fetched: dict[tuple[str, ...], tuple[str, float]] = {}


def get(account: Account) -> str:
    """The token where there is a `token_command`, else the password."""
    with _lock:
        secret, fetched_at = _fetched.get(_cache_key(account), ("", 0))
        if not secret or (account.token_command and clock.system() - fetched_at > TOKEN_SECONDS):
            secret = use(account, _fetch(account))
        return secret


def use(account: Account, typed: str) -> str:
    """Log in with this from now on, less whatever pasting added."""
    secret = _PASTE_MARKS.sub("", typed).strip()
    generated = not providers.find(account.address, account.imap).own_password
    if generated or _GROUPS_OF_FOUR.fullmatch(secret):
        secret = "".join(secret.split())
    scrub.hide(secret, typed.strip())
    _fetched[_cache_key(account)] = secret, clock.system()
    return secret


def forget(account: Account) -> None:
    """It was refused, so the next login reads it afresh."""
    _fetched.pop(_cache_key(account), None)


def source(account: Account) -> str:
    if account.token_command or account.password_command:
        return "token_command" if account.token_command else "password_command"
    if os.environ.get("EMAIL_PW", "").strip():
        return "EMAIL_PW"
    return account.password_store or ("file" if file().exists() else "keyring")


def file() -> Path:
    return paths.home() / "password"


def save_in_file(secret: str) -> None:
    file().unlink(missing_ok=True)  # an old file would keep its old mode
    paths.write_private(file(), secret.encode())


def _cache_key(account: Account) -> tuple[str, ...]:
    return account.address, account.token_command, account.password_command


def _fetch(account: Account) -> str:
    match source(account):
        case "token_command":
            # Renewing a token takes the network, so a failure may pass.
            secret = _from_command(account.token_command, "token_command", Unreachable)
        case "password_command":
            secret = _from_command(account.password_command, "password_command", UserError)
        case "EMAIL_PW":
            secret = os.environ["EMAIL_PW"]
        case "file":
            secret = _from_file()
        case _:
            secret = keyrings.read(account.address)
    if not secret.strip():
        raise UserError(f"No password is saved for {account.address}. Run `email-me setup`, or set EMAIL_PW.")
    return secret


def _from_command(command: str, setting: str, failure: type[UserError]) -> str:
    try:
        status, output = prompting.run(["/bin/sh", "-c", command], COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        raise failure(f"`{setting}` took over {COMMAND_SECONDS} s. Unlock what it reads from.") from None
    # Password managers print notes below the password.
    first_line = output.strip().partition("\n")[0]
    if status or not first_line:
        what = f"failed with status {status}" if status else "printed nothing"
        raise failure(f"`{setting}` {what}. Run it in a terminal to see why, or run `email-me setup`.")
    return first_line


def _from_file() -> str:
    if not file().exists():
        return ""
    if file().stat().st_mode & 0o077:
        raise UserError(f"Other users can read the mail password. Run: chmod 600 {shlex.quote(str(file()))}")
    return file().read_text("utf-8-sig", "replace")
