"""email-me doctor"""

import functools
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from email_me import config, hosts, paths, program
from email_me.cli import service, terminal
from email_me.cli.status import bridge_facts
from email_me.config import Account
from email_me.errors import UserError, explain
from email_me.hosts.install import Install
from email_me.mail import admit, password, probe
from email_me.sessions import upkeep, waiting
from email_me.store import Store


@click.command("doctor")
@click.argument("mail", type=Path, required=False, metavar="[FILE.eml]")
def command(mail: Path | None) -> None:
    """Check the set-up, or say how a saved mail would be judged and read.

    Exits with 1 if a check fails, or the mail would not be passed on.
    """
    if mail:
        from email_me.cli import examine

        sys.exit(0 if examine.show(mail, config.load().account) else 1)
    results = [_mail_works(), _passes(_state), _passes(_bridge), _passes(service.check, "Service")]
    results += [_passes(functools.partial(_host, host.install()), host.title) for host in hosts.present()]
    if not hosts.present():
        terminal.note("Neither Claude Code nor Codex has been run by this user.")
    if not shutil.which("email-me"):
        terminal.note(f"`email-me` is not on PATH. To put it there, run: {program.shell_command()} setup")
    sys.exit(0 if all(results) else 1)


def _passes(check: Callable[[], str], name: str = "") -> bool:
    try:
        if found := check():
            terminal.good(found)
    except (UserError, OSError) as error:
        terminal.bad(f"{name}: {explain(error)}" if name else explain(error))
        return False
    return True


def _mail_works() -> bool:
    if not _passes(_settings, "Settings"):
        return False
    account = config.load().account
    if not _passes(lambda: _password(account), "Password"):
        return False
    return all([_passes(lambda: probe.imap(account), "IMAP"), _passes(lambda: probe.smtp(account), "SMTP")])


def _settings() -> str:
    account = config.load().account
    admit.check_settings(account)
    source = paths.config() if paths.config().exists() else "the environment"
    return f"Settings: {account.address} writes to {account.owner}, proof {account.proof} (from {source})"


def _password(account: Account) -> str:
    password.get(account)
    return f"Password: read from {password.source(account)}"


def _state() -> str:
    if paths.home().exists() and paths.home().stat().st_mode & 0o077:
        raise UserError(f"Other users can look into email-me's state. Run: chmod 700 {paths.home()}")
    return ""


def _bridge() -> str:
    if not paths.store().exists():
        return "Bridge: not needed yet"
    with Store() as store:
        running, faults = waiting.bridge_runs(store), store.health.failing()
        if running and faults:
            raise UserError(f"Bridge: {faults[0].error} Once that is right, run: email-me bridge start")
        if not running and upkeep.needed(store):
            raise UserError("Bridge: stopped, though a session or a mail waits. Run: email-me bridge start")
        if not running:
            return "Bridge: stopped, with nothing to do"
        return f"Bridge: running, pid {bridge_facts(store)['pid']}"


def _host(host: Install) -> str:
    if not host.has_plugin():
        terminal.note(f"{host.title}: the plugin is not installed. {host.how_to_install()}")
        return ""
    host.check()
    if not host.allows_notify():
        terminal.note(f"{host.title} will ask before each `email-me notify`. Setup can add an allow rule.")
    return f"{host.title}: the plugin is installed, and its hooks can run"
