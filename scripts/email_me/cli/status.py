"""email-me status"""

import contextlib
import json
import time

import click

from email_me import config, log
from email_me.cli import terminal
from email_me.errors import UserError
from email_me.model.letter import Json, Summary
from email_me.sessions import listeners, runs, status, upkeep, waiting
from email_me.store import Store, gate

IGNORED_SHOWN = 5
SHOWN_CHARACTERS = 70


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def command(as_json: bool) -> None:
    """Show what is armed, queued and unsent."""
    with Store() as store:
        _catch_up(store)
        facts = _facts(store)
    if as_json:
        return click.echo(json.dumps(facts, indent=2, default=lambda doing: doing.name.lower()))
    account = facts["account"]
    click.echo(account.get("error") or f"Mailbox: {account['address']}, writing to {account['owner']}")
    click.echo(bridge_lines(facts["bridge"]))
    if facts["all"]:
        click.echo(f"All interactive sessions are armed ({facts['all']}).")
    for session in facts["sessions"]:
        click.echo(line(session))
    if not facts["sessions"]:
        click.echo("No session is armed.")
    for listener in facts["listeners"]:
        click.echo(f"Listener in {terminal.visible(listener['folder'])}: {listener['state']}")
    for run in facts["runs"]:
        shown = terminal.visible(run["name"])[:SHOWN_CHARACTERS]
        click.echo(f"Running since {_clock(run['since'])}, pid {run['pid']}: {shown} (in {run['folder']})")
    for request in facts["requests"]:
        click.echo(f"Open request: {request['kind']}, until {_clock(request['deadline'])}")
    for letter in facts["unsent"]:
        click.echo(f"Unsent: a {letter['kind']} from {_clock(letter['since'])} {letter['error']}".strip())
    for block in facts["learnt"]:
        shown = terminal.visible(" ".join(block["text"].split()))[:SHOWN_CHARACTERS]
        click.echo(f"Learnt block {block['id']}: {shown} (`email-me forget {block['id']}` forgets it)")
    for entry in facts["ignored"]:
        click.echo(entry)


def line(session: Summary) -> str:
    modes = [f"armed ({session['mode']})"] * (session["mode"] != "off") + ["watching"] * session["watching"]
    doing = f"{session['state'].name.lower()} since {_clock(session['since'])}, by {session['way']}"
    where = f"{session['host']} in {session['folder']}" if session["folder"] else "not seen yet"
    return f"{session['id']}: {', '.join([*modes, doing])}, {len(session['queued'])} queued ({where})"


def bridge_facts(store: Store) -> Json:
    running, run = waiting.bridge_runs(store), store.bridge.last_run()
    faults = [{"service": h.service, "error": h.error, "since": h.since} for h in store.health.failing()]
    return {
        "running": running,
        "pid": run.pid if run and running else None,
        "faults": faults,
    }


def bridge_lines(bridge: Json) -> str:
    state = f"Bridge: running, pid {bridge['pid']}" if bridge["running"] else "Bridge: stopped"
    faults = (
        f"{f['service'].upper()} down since {_clock(f['since'])}: {f['error']}" for f in bridge["faults"]
    )
    return "\n".join([state, *faults])


def _catch_up(store: Store) -> None:
    """After a restart of the machine, this may be the first to find that the sessions have gone."""
    if upkeep.needed(store) and not waiting.bridge_runs(store):
        with contextlib.suppress(UserError):  # the settings' fault is shown below
            upkeep.look_around(store, config.load().remote)
            if store.sessions.any_active() or store.listeners.running() or store.outbox.any_unsent():
                waiting.summon(store)


def _facts(store: Store) -> Json:
    try:
        settings = config.load().account
        account = {"address": settings.address, "owner": settings.owner, "proof": settings.proof}
    except UserError as error:
        account = {"error": str(error)}
    return {
        "account": account,
        "bridge": bridge_facts(store),
        "all": gate.all_mode(),
        "sessions": [status.describe(store, session) for session in store.sessions.active()],
        "listeners": [listeners.describe(each) for each in store.listeners.running()],
        "runs": [runs.describe(store, run) for run in runs.running(store)],
        "requests": [{"kind": r.kind, "deadline": r.deadline} for r in store.requests.open()],
        "unsent": [{"kind": m.kind, "since": m.created_at, "error": m.error} for m in store.outbox.unsent()],
        "learnt": [block._asdict() for block in store.blocks.learnt()],
        "ignored": [entry for entry in log.read() if entry[20:].startswith("ignored")][-IGNORED_SHOWN:],
    }


def _clock(moment: float) -> str:
    return time.strftime("%b %d %H:%M", time.localtime(moment))
