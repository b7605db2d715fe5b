"""email-me bridge"""

import click

from email_me import config
from email_me.bridge import service
from email_me.cli.status import bridge_facts, bridge_lines
from email_me.errors import UserError
from email_me.sessions import everything, revival, waiting
from email_me.store import Store


@click.command("bridge")
@click.argument("action", type=click.Choice(["start", "status", "stop"]))
def command(action: str) -> None:
    """Start, show or stop the process that handles mail. Stopping disarms everything."""
    with Store() as store:
        if action == "start":
            config.load()
            if faults := waiting.login_faults(store):
                raise UserError(faults[0])
        elif action == "stop":
            _stop(store)
        click.echo(bridge_lines(bridge_facts(store)))


def _stop(store: Store) -> None:
    with store.transaction():
        disarmed = everything.disarm(store)
    for session in store.sessions.revived():
        revival.end(store, session)
    if not waiting.dismiss(store):
        raise UserError(f"The bridge did not leave. End process {bridge_facts(store)['pid']} yourself.")
    click.echo(f"Sessions disarmed: {disarmed}. Unsent mail kept: {store.outbox.count_unsent()}.")
    if (report := service.report()) and report.stance is not service.Stance.UNABLE:
        click.echo("The service rests until the bridge is next needed, or the machine restarts.")
