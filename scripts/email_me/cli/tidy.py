"""email-me tidy"""

import sys

import click

from email_me.errors import UserError, explain
from email_me.letters.characters import one_line
from email_me.listener import removal, tasks
from email_me.sessions import listeners
from email_me.store import Store

SHOWN_CHARACTERS = 50


@click.command("tidy")
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--discard", is_flag=True, help="Remove the named tasks even if their work is not merged.")
def command(names: tuple[str, ...], discard: bool) -> None:
    """Remove the worktrees and branches of finished tasks, unless they hold unmerged work."""
    if discard and not names:
        raise UserError("--discard needs the ID of each task to throw away. `email-me attach` lists them.")
    recorded, stayed = tasks.recorded(), False
    chosen = {task.id: task for task in [tasks.find(name, recorded) for name in names] or recorded}
    with Store() as store:
        listeners.tend(store)
        for task in chosen.values():
            title = f"{task.id} ({one_line(task.words, SHOWN_CHARACTERS)})"
            try:
                if not names and tasks.state(store, task) == "idle":
                    raise UserError(f"Its thread is open. If it is finished: email-me tidy {task.id}")
                removal.remove(store, task, discard=discard)
                click.echo(f"Removed {title}")
            except (UserError, OSError) as error:
                stayed = True
                click.echo(f"Kept {title}: {explain(error)}", err=True)
    if not chosen:
        click.echo("There are no tasks to remove.")
    sys.exit(1 if names and stayed else 0)
