"""email-me attach"""

import signal
import subprocess
import sys
import time

import click

from email_me import config
from email_me.errors import UserError
from email_me.letters.characters import one_line
from email_me.listener import SANDBOXES, profile, tasks
from email_me.listener.tasks import Task
from email_me.sessions import listeners
from email_me.store import Store, bells
from email_me.ways.headless import Headless

SHOWN_CHARACTERS = 70


@click.command("attach")
@click.argument("name", metavar="[ID]", required=False)
def command(name: str | None) -> None:
    """List the sessions that `listen` started, or open one in its host, under the same profile."""
    with Store() as store:
        listeners.tend(store)
        if not name:
            return _list(store)
        code = _open(store, tasks.find(name, tasks.every()))
    sys.exit(code)


def _list(store: Store) -> None:
    found = tasks.every()
    for task in found:
        began = time.strftime("%b %d %H:%M", time.localtime(task.created_at))
        words = one_line(task.words, SHOWN_CHARACTERS)
        click.echo(
            f"{task.id}  {tasks.state(store, task):8}  {task.host:6}  {began}  {words}\n    {task.worktree}"
        )
    if not found:
        click.echo("No sessions. Run `email-me listen` in a repository, and mail it a task.")


def _open(store: Store, task: Task) -> int:
    sandbox, settings = SANDBOXES[task.host], config.load().listen
    profile.check(sandbox, settings)
    with store.transaction():
        if (state := tasks.state(store, task)) == "working":
            raise UserError(f"A mailed turn is running in {task.id}. Wait for its report, or reply /stop.")
        if state == "attached":
            raise UserError(f"{task.id} is open in another terminal. Close it there first.")
        bell = bells.Bell(Headless.attached_bell(task.id))
        if session := next(iter(store.sessions.named(task.id)), None):
            # A delivery that is under way sees the change, and looks again for obstacles.
            store.sessions.set_opened(session)
    with bell:
        tasks.secure(task)
        rules = profile.of(task, sandbox, settings)
        arguments, environment = sandbox.command(rules, tasks.conversation(task, sandbox), None)
        task._replace(set_up=True).save()  # which must never run on what an agent wrote
        if sandbox.shell_mode_warning:
            click.echo(sandbox.shell_mode_warning, err=True)
            click.pause("Press any key to open the session.", err=True)
        signal.signal(signal.SIGINT, lambda *_: None)  # the host has the keyboard
        # The host holds the bell too, so mail keeps waiting even if this process is killed.
        code = subprocess.call(arguments, env=environment, cwd=task.worktree, pass_fds=[bell.fileno()])
    if session:
        bells.ring(bells.of_listener(session.route.listener))
    return code
