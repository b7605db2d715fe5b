"""email-me service"""

import contextlib
import os
import time

import click
import psutil

from email_me import config, hosts, paths, program
from email_me.bridge import service
from email_me.bridge.service import Report, Stance
from email_me.cli import shortcut, terminal
from email_me.cli.service.launchd import Launchd
from email_me.cli.service.manager import Manager
from email_me.cli.service.systemd import Systemd
from email_me.errors import UserError
from email_me.mail import password
from email_me.sessions import upkeep, waiting
from email_me.store import Store

START_SECONDS = 30
_MANAGERS = (Launchd(), Systemd())
# A manager starts it with next to nothing. These are copied to a file, so none may hold a secret.
_COPIED = ("XDG_CACHE_HOME", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "GNUPGHOME", "PASSWORD_STORE_DIR")
_DOING = {
    Stance.STARTING: "starting the bridge",
    Stance.SERVING: "running the bridge",
    Stance.RESTING: "resting since `email-me bridge stop`, until the bridge is next needed",
}


@click.group("service")
def command() -> None:
    """Keep the bridge running, over restarts too."""


@command.command("install")
@click.option(
    "--reach", type=click.Choice(config.CHOICES["reach"]), help="With all, a mail can arm any session."
)
def _install(reach: str | None) -> None:
    """Install and start a systemd user unit or a launchd agent."""
    install(reach)


@command.command("status")
def _status() -> None:
    """Say what the service is doing. Exits with 1 if it is not installed, or cannot work."""
    if not (found := check()):
        raise UserError(f"The service is not installed. Run: {program.shell_command()} service install")
    terminal.good(found)
    if manager := installed():
        _warn(manager)


@command.command("remove")
def _remove() -> None:
    """Stop and remove the service. Armed sessions stay armed."""
    manager = installed()
    if not (manager or service.report()):
        return terminal.say("The service is not installed.")
    if manager:
        manager.remove()
    _end_process()
    service.starter().unlink(missing_ok=True)
    terminal.good(f"Removed {manager.file()}" if manager else "Stopped the service")
    if paths.store().exists():
        with Store() as store:
            if upkeep.needed(store):
                waiting.summon(store)
    return None


@command.command("run")
def _run() -> None:
    """Be the service, in the foreground: for a machine with neither systemd nor launchd."""
    config.load()
    _write_starter()
    click.echo("email-me's service runs here until you press Ctrl+C. `email-me log` shows what it does.")
    os.execv(service.command()[0], service.command())


def available() -> Manager | None:
    return next((manager for manager in _MANAGERS if manager.usable()), None)


def installed() -> Manager | None:
    return next((manager for manager in _MANAGERS if manager.file().exists()), None)


def install(reach: str | None = None) -> None:
    config.load()
    if not paths.config().exists():
        raise UserError(f"A service cannot see EMAIL_BOT. First run: {program.shell_command()} setup")
    if reach:
        _set_reach(reach)
    if not (manager := available()):
        raise UserError(
            "Neither launchd nor a systemd user manager answers here. Keep this running instead, in tmux, "
            f"a container's entry point or an @reboot line of cron: {program.shell_command()} service run"
        )
    _write_starter()
    before = service.report()
    if not installed():
        _end_process()  # of `service run`
    manager.install(service.command(), _environment())
    terminal.good(f"Wrote {manager.file()}")
    _warn(manager)
    _await_start(before)
    terminal.good(check())


def check() -> str:
    """How the service is, or nothing if there is none."""
    manager, report = installed(), service.report()
    again = f"{program.shell_command()} service install"
    if report is None:
        if manager:
            raise UserError(f"It is installed, but does not run. See `email-me log`, and run: {again}")
        return ""
    if report.stance is Stance.UNABLE:
        raise UserError(
            f"The service cannot run the bridge, and keeps trying. Until it can, sessions start their own. "
            f"Its environment is not your shell's, and there: {report.trouble}"
        )
    if manager and not (manager.enabled() and service.starter().exists()):
        raise UserError(f"It runs, but would not come back after a restart. Run: {again}")
    where = f"under {manager.title}" if manager else "in the foreground"
    return f"Service: pid {report.process.pid} {where}, {_DOING[report.stance]}"


def _set_reach(reach: str) -> None:
    from email_me.cli.setup.draft import Draft  # setup imports this module

    draft = Draft()
    draft.remote["reach"] = reach
    draft.save()
    terminal.good(f'Set reach = "{reach}" in {paths.config()}')


def _write_starter() -> None:
    paths.private(paths.home())
    shortcut.write(service.starter())


def _environment() -> dict[str, str]:
    names = (*_COPIED, *(host.home_variable for host in hosts.AGENTS.values()))
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    copied = {name: os.environ[name] for name in names if os.environ.get(name)}
    return {"PATH": path, "EMAIL_ME_HOME": str(paths.home()), **copied}


def _warn(manager: Manager) -> None:
    source = password.source(config.load().account)
    if source == "EMAIL_PW":
        terminal.note(
            "The service cannot see EMAIL_PW. If no password is saved, unset it and run: "
            "email-me setup --password-store file"
        )
    for caveat in manager.caveats(keyring=source == "keyring"):
        terminal.note(caveat)


def _await_start(before: Report | None) -> None:
    """Only the service itself can say whether it can log in from where it runs."""
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        now = service.report()
        if now and now.stance is not Stance.STARTING and not (before and before.process == now.process):
            return
        time.sleep(0.05)


def _end_process() -> None:
    if report := service.report():
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(report.process.pid).terminate()
    deadline = time.monotonic() + START_SECONDS
    while service.report() and time.monotonic() < deadline:
        time.sleep(0.05)
