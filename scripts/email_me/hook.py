"""The hosts' one entry. It prints at most one outcome, and exits 0 whatever happens."""

import contextlib
import json
import os
import sys

from email_me import hosts, late, log, paths
from email_me.errors import UserError, explain, is_full_disk
from email_me.model import clock
from email_me.model.event import Emit, Event, Hook, Outcome
from email_me.sessions import commands, events, halts, upkeep, waiting
from email_me.store import Store, gate


def main(arguments: list[str]) -> None:
    event: Event | None = None
    printed, fired_at = False, clock.system()

    def emit(outcome: Outcome) -> None:
        nonlocal printed
        output = hosts.AGENTS[event.host].output(event, outcome) if event else {"systemMessage": outcome.text}
        if output and not printed:
            printed = True
            print(json.dumps(output), flush=True)

    try:
        event = _read(arguments)
        _handle(event, emit)
    except Exception as error:
        log.failure(f"hook {event.kind if event else 'input'}", error)
        text = explain(error)
        if event and is_full_disk(error) and events.owes_a_mail(event) and not printed:
            late.when_there_is_room(lambda: _catch_up(event, fired_at))
            text = f"{text} {late.KEPT}"
        with contextlib.suppress(OSError):
            emit(_after_a_fault(event, text))
    except KeyboardInterrupt:
        pass
    # The host waits for the exit, and all is flushed and closed.
    os._exit(0)


def _read(arguments: list[str]) -> Event:
    if len(arguments) != 1 or arguments[0] not in hosts.AGENTS:
        raise UserError(f"Hosts call this as `email-me hook {'|'.join(hosts.AGENTS)}`.")
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise UserError("email-me's hook input is not a JSON object. Update the host and the plugin.")
    return hosts.AGENTS[arguments[0]].event(payload)


def _handle(event: Event, emit: Emit) -> None:
    if not (commands.named_by(event) or paths.store().exists() or gate.mode(event.host_id)):
        return
    with Store() as store:
        events.handle(store, event, emit)
        if upkeep.needed(store):
            waiting.summon(store)


def _catch_up(event: Event, fired_at: float) -> None:
    with Store() as store:
        events.catch_up(store, event, fired_at)
        waiting.summon(store)


def _after_a_fault(event: Event | None, text: str) -> Outcome:
    if event and event.kind is Hook.TOOL and gate.is_braked(event.host_id):
        return Outcome("halt", halts.NOTICE)  # a stop holds even when the store cannot be used
    # A command of ours that failed must not reach the model as if it had worked.
    return Outcome("answer" if event and commands.named_by(event) else "pass", text)
