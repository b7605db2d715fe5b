"""Get a password that both servers take, and keep it only where the user agrees to."""

import contextlib
import os
import sys

import click

from email_me import providers
from email_me.cli import terminal
from email_me.cli.setup import mailbox
from email_me.cli.setup.draft import Draft
from email_me.cli.terminal import Dialog
from email_me.errors import UserError
from email_me.mail import keyrings, password, probe
from email_me.mail.link import Link, LoginRefused, NotTrusted
from email_me.model.bridge import Service
from email_me.store import Store

_SOURCES = ("password_command", "token_command", "password_store")
_COMMANDS = {
    "command": "a command prints the password, such as `pass show mail`",
    "token": "a command prints an OAuth access token, such as `oama access ADDRESS`",
}
_BOT = {"bot": "keep reading mail where you do, and have email-me log in to a spare mailbox"}
_ELSEWHERE = {
    "command": _COMMANDS["command"],
    "file": "in a file that only your user can read, not encrypted",
}


def settle(dialog: Dialog, draft: Draft, given: dict[str, str], *, from_stdin: bool) -> None:
    commands = given.keys() & {"password_command", "token_command"}
    if len(commands) + from_stdin > 1:
        raise UserError("Give only one of --password-stdin, --password-command and --token-command.")
    if commands or from_stdin:
        draft.drop(*(name for name in _SOURCES if name not in given))
    if from_stdin:
        _use(draft, sys.stdin.readline())
    elif not commands:
        _find(dialog, draft, moving="password_store" in given)
    while not _logs_in(dialog, draft):
        pass
    _keep(dialog, draft)
    _note_logins(draft)


def _note_logins(draft: Draft) -> None:
    """So that the bridge takes a later refusal for a bad hour, and not for a wrong password."""
    with Store() as store, store.transaction():
        for service in (Service.IMAP, Service.SMTP):
            store.health.note_login(service, Link(draft.config().account, service).login)


def _keep(dialog: Dialog, draft: Draft) -> None:
    secret = draft.new_password
    if not secret:
        if os.environ.get("EMAIL_PW") and not draft.account.keys() & set(_SOURCES):
            terminal.note("The password stays in EMAIL_PW, which must be set wherever your agents run.")
        return
    if draft.account.get("password_store") != "file" and _kept_in_keyring(dialog, draft, secret):
        return
    while draft.account.get("password_store") != "file":
        if dialog.choose("Where should the password be kept?", _ELSEWHERE) == "file":
            draft.account["password_store"] = "file"
        elif _command_prints(draft, secret):
            return
    password.save_in_file(secret)
    terminal.good(f"The password is in {password.file()}")


def _find(dialog: Dialog, draft: Draft, *, moving: bool) -> None:
    """A password that is already at hand is not asked for again."""
    account = draft.config().account
    provider = providers.find(account.address, account.imap)
    usable = account.token_command or not provider.token_only
    if usable and (os.environ.get("EMAIL_PW") or draft.account.keys() & set(_SOURCES)):
        try:
            secret = password.get(account._replace(password_store="") if moving else account)
            draft.new_password = secret if moving else ""
            return
        except UserError:
            if not dialog.attended and not moving:
                raise
    if not dialog.attended and provider.token_only:
        raise UserError(
            f"{provider.name} takes no passwords. Use a bot mailbox elsewhere, with "
            f"--address BOT --owner {account.owner}, or give --token-command."
        )
    if not dialog.attended:
        raise UserError("Setup needs --password-stdin, --password-command, --token-command or EMAIL_PW.")
    _introduce_and_ask(dialog, draft)


def _introduce_and_ask(dialog: Dialog, draft: Draft) -> None:
    account = draft.config().account
    if (provider := providers.find(account.address, account.imap)) is not providers.UNKNOWN:
        terminal.say(provider.login)
    _ask(dialog, draft)


def _ask(dialog: Dialog, draft: Draft) -> None:
    draft.drop("password_command", "token_command")
    account, draft.new_password = draft.config().account, ""
    if providers.find(account.address, account.imap).token_only:
        choices = _BOT | {"token": _COMMANDS["token"]}
    else:
        question = "Password (or Enter, to use a command or another mailbox)"
        if (typed := click.prompt(question, "", hide_input=True, show_default=False)).strip():
            return _use(draft, typed)
        choices = _COMMANDS | _BOT
    if (kind := dialog.choose("How should email-me log in?", choices)) in _BOT:
        mailbox.move_to_a_bot(dialog, draft)
        _introduce_and_ask(dialog, draft)
    elif not _ask_command(draft, kind):
        _ask(dialog, draft)


def _ask_command(draft: Draft, kind: str) -> bool:
    """False if the user would rather choose again."""
    setting = "token_command" if kind == "token" else "password_command"
    draft.drop(*_SOURCES)
    question = f"{setting.replace('_', ' ').capitalize()} (or Enter, to go back)"
    if command := click.prompt(question, "", show_default=False).strip():
        draft.account[setting] = command
    return bool(command)


def _use(draft: Draft, typed: str) -> None:
    draft.new_password = password.use(draft.config().account, typed)
    if not draft.new_password:
        raise UserError("The password is empty. Give it on one line.")
    if os.environ.get("EMAIL_PW", "").strip() not in ("", typed.strip()):
        terminal.note("EMAIL_PW holds another password, and wins over a saved one. Unset it.")


def _logs_in(dialog: Dialog, draft: Draft) -> bool:
    """On a failure, ask for what would put it right. Unattended, raise it."""
    account = draft.config().account
    try:
        password.get(account)
    except UserError as error:
        _show(dialog, error)
        _ask(dialog, draft)
        return False
    for protocol, attempt in (("imap", probe.imap), ("smtp", probe.smtp)):
        try:
            with dialog.progress(f"Logging in to {getattr(account, protocol)}"):
                found = attempt(account)
        except UserError as error:
            _mend(dialog, draft, protocol, error)
            return False
        terminal.good(found)
    return True


def _mend(dialog: Dialog, draft: Draft, protocol: str, error: UserError) -> None:
    refused, squeezed = isinstance(error, LoginRefused), "".join(draft.new_password.split())
    if refused and squeezed != draft.new_password:
        return _use(draft, squeezed)  # an unknown server may show its passwords in groups, too
    _show(dialog, error)
    if refused:
        _ask(dialog, draft)
    elif isinstance(error, NotTrusted):
        draft.account["ca_file"] = dialog.ask("Its certificate (a PEM file)", "", _absolute)
    else:
        draft.account[protocol] = getattr(draft.config().account, protocol)
        mailbox.ask_servers(dialog, draft, protocol)


def _show(dialog: Dialog, error: UserError) -> None:
    if not dialog.attended:
        raise error
    terminal.bad(str(error).removesuffix(" Then run `email-me setup`."))


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _kept_in_keyring(dialog: Dialog, draft: Draft, secret: str) -> bool:
    try:
        with dialog.progress("Saving the password in the keyring"):
            keyrings.save(draft.config().account.address, secret)
    except UserError as error:
        cause = str(error).partition(". ")[0]
        if not dialog.attended:
            raise UserError(
                f"{cause}. Put that right, or use --password-command or --password-store file."
            ) from None
        terminal.note(f"{cause}, as is usual on a server.")
        return False
    draft.account["password_store"] = "keyring"
    password.file().unlink(missing_ok=True)
    terminal.good("The password is in the keyring")
    return True


def _command_prints(draft: Draft, secret: str) -> bool:
    if not _ask_command(draft, "command"):
        return False
    account = draft.config().account
    password.forget(account)
    with contextlib.suppress(UserError):
        if password.get(account) == secret:
            return True
    terminal.bad("That command does not print the password that you typed.")
    draft.drop("password_command")
    return False
