"""email-me doctor"""

import functools
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from email_me import config, hosts, paths, platforms, program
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
@click.option("--path", is_flag=True, help="Put email-me in ~/.local/bin first.")
@click.option("--report", is_flag=True, help="For a bug report: say more, with all that is private left out.")
def command(mail: Path | None, path: bool, report: bool) -> None:
    """Check the set-up, or say how a saved mail would be judged and read.

    Exits with 1 if a check fails, or the mail would not be passed on.
    """
    if mail and report:
        raise UserError("--report cannot leave out what is private in a mail. Give one or the other.")
    if path:
        from email_me.cli.setup import machine

        machine.offer_path(terminal.Dialog(attended=False), True)
    if mail:
        from email_me.cli import examine

        sys.exit(0 if examine.show(mail, config.load().account) else 1)
    if report:
        from email_me.cli import bug_report

        sys.exit(0 if bug_report.show(_all_pass) else 1)
    sys.exit(0 if _all_pass() else 1)


def _all_pass() -> bool:
    results = [_mail_works(), _passes(_state), _passes(_bridge), _passes(service.check, "Service")]
    results += [_passes(functools.partial(_host, host.install()), host.title) for host in hosts.present()]
    if not hosts.present():
        terminal.note("Neither Claude Code nor Codex has been run by this user.")
    if not shutil.which("email-me"):
        terminal.note(f"`email-me` is not on PATH. To put it there, run: {_onto_path()}")
    return all(results)


def _onto_path() -> str:
    """One command line, which does all that is missing."""
    folder, shell = Path.home() / ".local" / "bin", os.path.basename(os.environ.get("SHELL", ""))
    steps = [] if os.access(folder / "email-me", os.X_OK) else [f"{program.shell_command()} doctor --path"]
    if str(folder) not in map(os.path.normpath, os.get_exec_path()):
        line = 'export PATH="$HOME/.local/bin:$PATH"'
        profile = {"zsh": ".zshrc", "bash": ".bash_profile" if platforms.MAC else ".bashrc"}.get(
            shell, ".profile"
        )
        kept = f"printf '\\n%s\\n' '{line}' >> ~/{profile}; {line}"
        # First, or `doctor` would ask for it again.
        steps.insert(0, "fish_add_path ~/.local/bin" if shell == "fish" else kept)
    return "; ".join(steps)


def _runnable(advice: str) -> str:
    """While `email-me` is not on PATH, advice must give its whole path."""
    return re.sub(r"([Rr]un:? `?)email-me ", lambda run: f"{run[1]}{program.shell_command()} ", advice)


def _passes(check: Callable[[], str], name: str = "") -> bool:
    try:
        if found := check():
            terminal.good(found)
    except (UserError, OSError) as error:
        terminal.bad(_runnable(f"{name}: {explain(error)}" if name else explain(error)))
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
        raise UserError(
            f"Other users can look into email-me's state. Run: chmod 700 {shlex.quote(str(paths.home()))}"
        )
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
        fix = f"{program.shell_command()} setup --no-round-trip --allow-notify"
        terminal.note(f"{host.title} will ask before each `email-me notify`. To allow it, run: {fix}")
    return f"{host.title}: the plugin is installed, and its hooks can run"
