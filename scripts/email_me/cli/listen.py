"""email-me listen"""

import contextlib
import re
import shutil
import sys
import time
from pathlib import Path

import click

from email_me import config, keys
from email_me.config import Config
from email_me.errors import UserError
from email_me.letters import say
from email_me.listener import SANDBOXES, loop, profile, tasks
from email_me.listener.turn import Listener
from email_me.scrub import scrub
from email_me.sessions import waiting
from email_me.store import Store

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)([dhms])"
MAX_TTL_DAYS = 28  # a quiet thread is forgotten after 30


@click.command("listen")
@click.option(
    "--host",
    type=click.Choice(list(SANDBOXES), case_sensitive=False),
    help="The agent that runs the tasks. By default, the first that is installed.",
)
@click.option("--ttl", default="8h", show_default=True, help="How long to listen, like 90m, 1h30m or 2d.")
@click.option("--trust", is_flag=True, help="Run this repository's hooks and extensions, and setup_command.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@click.option("--clear-up", "dead_tag", hidden=True)
def command(host: str | None, ttl: str, trust: bool, yes: bool, dead_tag: str | None) -> None:
    """Take new tasks by mail, each in a sandboxed worktree of this repository."""
    if dead_tag:
        with Store() as store:
            return loop.clear_up(store, dead_tag)
    seconds = _seconds(ttl)
    repository = tasks.repository_at(Path.cwd(), trusted=trust)
    settings = config.load()
    host = host or next(filter(shutil.which, SANDBOXES), None)
    if host is None:
        raise UserError(f"Neither {' nor '.join(f'`{name}`' for name in SANDBOXES)} is on PATH. Install one.")
    profile.check(SANDBOXES[host], settings.listen)
    with Store() as store:
        _confirm(store, settings, repository, SANDBOXES[host].host.title, yes=yes)
        if faults := waiting.login_faults(store):
            raise UserError(faults[0])
        tasks.pack_objects(repository)  # the first time is the slow one
        deadline = store.now() + seconds
        until = time.strftime("%b %d %H:%M", time.localtime(deadline))
        _show(f"Listening until {until}. Reply to the mail to {settings.account.owner}. Ctrl+C stops.")
        loop.serve(store, Listener(repository, settings, keys.token(16), _show), host, deadline)
    _show("Stopped, and the keys are closed. `email-me attach` lists the worktrees.")


def _seconds(ttl: str) -> float:
    text = "".join(ttl.lower().split())
    parts = re.findall(_PART, text) if re.fullmatch(f"({_PART})+", text) else []
    seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if not 0 < seconds <= MAX_TTL_DAYS * _UNITS["d"]:
        raise UserError(f"--ttl is {ttl!r}. Give a time like 90m, 8h or 2d, of at most {MAX_TTL_DAYS}d.")
    return seconds


def _confirm(store: Store, settings: Config, repository: tasks.Repository, title: str, *, yes: bool) -> None:
    """Ask the first time in a repository, and again when the profile is not the one that was accepted."""
    entries, fields = profile.described(settings.listen, repository, "en")
    rules = [say(entry, "en", **fields) for entry in entries]
    click.echo(f"Mail from {settings.account.owner} will start {title} on {repository.checkout}. Each task:")
    click.echo("".join(f"  - {rule}\n" for rule in rules))
    if yes or store.listeners.accepted_rules(repository.git_folder) == rules:
        return
    try:
        accepted = click.confirm("Start listening?")
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise UserError("\nThere is no terminal to confirm at. Add --yes to accept this profile.") from None
    if not accepted:
        raise click.Abort
    with store.transaction():
        store.listeners.accept_rules(repository.git_folder, rules)


def _show(line: str) -> None:
    printable = "".join(c if c.isprintable() else " " for c in scrub(line))
    with contextlib.suppress(OSError):  # the terminal may be gone
        click.echo(f"{time.strftime('%H:%M:%S')}  {printable}")
