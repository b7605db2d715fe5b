"""email-me listen"""

import contextlib
import re
import shutil
import sys
import time
from pathlib import Path

import click

from email_me import config, keys, log
from email_me.bridge import service
from email_me.cli import terminal
from email_me.config import Config
from email_me.errors import UserError
from email_me.letters import say
from email_me.listener import SANDBOXES, kept, loop, profile, tasks
from email_me.listener.turn import Listener
from email_me.model.reasons import News
from email_me.scrub import scrub
from email_me.sessions import listeners, waiting
from email_me.store import Store

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)([dhms])"
USUAL_TTL = "8h"
MAX_TTL_DAYS = 28  # a quiet thread is forgotten after 30


@click.command("listen")
@click.option(
    "--host",
    type=click.Choice(list(SANDBOXES), case_sensitive=False),
    help="The agent that runs the tasks. By default, the first that is installed.",
)
@click.option("--ttl", help=f"How long to listen, like 90m, 1h30m or 2d.  [default: {USUAL_TTL}]")
@click.option("--keep", is_flag=True, help="Listen in the background, over restarts, until it is stopped.")
@click.option("--stop", is_flag=True, help="End the listener that is kept here.")
@click.option("--trust", is_flag=True, help="Run this repository's hooks and extensions, and setup_command.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@click.option("--clear-up", "dead_tag", hidden=True)
@click.option("--kept", "kept_id", type=int, hidden=True)
def command(
    host: str | None,
    ttl: str | None,
    keep: bool,
    stop: bool,
    trust: bool,
    yes: bool,
    dead_tag: str | None,
    kept_id: int | None,
) -> None:
    """Take new tasks by mail, each in a sandboxed worktree of this repository."""
    if keep + stop + (ttl is not None) > 1:
        raise UserError(
            "Give only one of --keep, --stop and --ttl. A kept listener lasts until it is stopped."
        )
    if dead_tag:
        with Store() as store:
            return loop.clear_up(store, dead_tag)
    if kept_id:
        return _serve_kept(kept_id)
    if stop:
        return _stop()
    seconds = _seconds(USUAL_TTL if ttl is None else ttl)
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
        if keep:
            return _keep(store, repository, settings, host)
        deadline = store.now() + seconds
        until = time.strftime("%b %d %H:%M", time.localtime(deadline))
        _show(f"Listening until {until}. Reply to the mail to {settings.account.owner}. Ctrl+C stops.")
        loop.serve(store, Listener(repository, settings, keys.token(16), _show), host, deadline)
    _show("Stopped. `email-me attach` lists the worktrees, and `email-me tidy` removes the merged ones.")


def _keep(store: Store, repository: tasks.Repository, settings: Config, host: str) -> None:
    kept.keep(store, repository, settings, host)
    terminal.good(f"Listening in the background. Reply to the mail to {settings.account.owner}.")
    terminal.say("To end it, reply `stop` to that mail, or run `email-me listen --stop` here.")
    if not service.report():
        terminal.note("No service runs, so nothing listens after a restart. Run: email-me service install")
    if names := kept.unsaved_logins():
        terminal.note(
            f"Secrets are not saved: {', '.join(names)}. Tasks get them only if the bridge has the same "
            "values, and the service does not. Use the host's own login, or its settings file."
        )


def _serve_kept(launcher_id: int) -> None:
    try:
        with Store() as store:
            kept.serve(store, launcher_id)
    except UserError as error:  # it has no terminal
        log.write(f"listener {launcher_id}: {error}")


def _stop() -> None:
    here = Path.cwd().resolve()
    with Store() as store:
        with store.transaction():
            found = next(filter(None, (store.listeners.kept_in(str(f)) for f in (here, *here.parents))), None)
            if found is None:
                raise UserError(f"No listener is kept in {here}. `email-me status` lists them.")
            listeners.close(store, found.thread_id, News.LISTENER_INTERRUPTED)
        waiting.summon(store)
    terminal.good(f"Stopped listening in {found.checkout}")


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
    if repository.has_uncommitted_work:
        terminal.note(say("launcher_from_head", "en"))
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
