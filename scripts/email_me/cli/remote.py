"""email-me remote"""

import click

from email_me import config, hosts, sleep
from email_me.cli.status import line
from email_me.model.session import Mode
from email_me.sessions import everything, status, upkeep, waiting
from email_me.store import Store, gate


@click.command("remote")
@click.argument("mode", type=click.Choice(["on", "once", "off", "status"], case_sensitive=False))
@click.option(
    "--session", "host_id", metavar="ID", help="The host's id for it. It need not have started yet."
)
@click.option("--all", "for_all", is_flag=True, help="Every interactive session here, later ones too.")
def command(mode: str, host_id: str | None, for_all: bool) -> None:
    """Arm or disarm a session."""
    if host_id and for_all:
        raise click.UsageError("Give --session ID or --all, not both.")
    if mode in ("on", "once"):
        config.load()
    with Store() as store:
        if mode == "status":
            own = next((found for _, found in hosts.around_this_shell()), None)
            return _show(store, None if for_all else host_id or own)
        click.echo(everything.switch(store, Mode(mode), host_id, for_all=for_all))
        if mode != "off":
            if outlook := sleep.outlook(config.load().remote):
                click.echo(outlook.strip(), err=True)
            for fault in waiting.login_faults(store):
                click.echo(f"Mail is not working. {fault}", err=True)
        elif upkeep.needed(store):
            waiting.summon(store)
    return None


def _show(store: Store, host_id: str | None) -> None:
    sessions = [session for session in store.sessions.armed() if host_id in (None, session.host_id)]
    for session in sessions:
        click.echo(line(status.describe(store, session)))
    if gate.all_mode():
        click.echo(f"email-me is {gate.all_mode()} for all sessions but those turned off.")
    elif not sessions:
        click.echo(f"email-me is off for {f'session {host_id}' if host_id else 'all sessions'}.")
