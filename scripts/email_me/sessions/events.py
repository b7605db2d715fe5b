"""Which rule each host event goes to."""

import os

from email_me import hosts
from email_me.hosts.base import REVIVAL_VARIABLE
from email_me.model.event import Emit, Event, Hook, Outcome
from email_me.model.session import Activity, Session
from email_me.sessions import (
    approvals,
    arming,
    attending,
    chores,
    commands,
    deliver,
    endings,
    halts,
    holders,
    receivers,
    turns,
)
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, gate

# Each shows that the conversation is open, perhaps in a process that the store has not seen.
_LOCATING = (Hook.STARTED, Hook.PROMPT, Hook.ASKED, Hook.STOPPED, Hook.FAILED)
# So do these, unless they come late from a session that has ended.
_LOCATING_IF_OPEN = (Hook.ALERT, Hook.FOLLOW)


def handle(store: Store, event: Event, emit: Emit) -> None:
    if command := commands.named_by(event):
        return commands.run(store, event, command[1], command[2] or "", emit)
    if event.kind is Hook.STARTED and event.cleared:
        holders.carry_over(store, event, emit)
    session = _session_of(store, event)
    if session is None:
        return None
    session = deliver.collect(store, session)
    if event.kind is Hook.STARTED and event.cleared:
        chores.cleared(store, session)
    if session.state.activity is Activity.STOPPING:
        session = endings.confirm(store, session)
    match event.kind:
        case Hook.PROMPT:
            emit(turns.prompted(store, session, event))
        case Hook.UNBIDDEN:
            emit(turns.unbidden(session))
        case Hook.TOOL if not event.automatic:
            gate.note_tool(session, event.tool, subagent=bool(event.subagent))
            emit(halts.tool_called(store, session, event))
        case Hook.TOOL_DONE:
            turns.note_background(store, session, event.background)
            approvals.tool_done(store, session, event)
        case Hook.ASKED if session.braked:
            emit(halts.tool_called(store, session, event))
        case Hook.ASKED if approvals.reads_its_own_file(session, event):
            emit(Outcome("allow"))
        case Hook.ASKED if arming.takes_mail(store, session) and not attending.takes_over(
            store, session, event
        ):
            approvals.asked(store, session, event, emit)
        case Hook.ALERT:
            approvals.alerted(store, session, event)
        case Hook.FOLLOW:
            receivers.follow(store, session)
        case Hook.REFUSED:
            deliver.refused(store, event.cause, event.text)
        case Hook.PERFORMED:
            chores.performed(store, event.cause)
        case Hook.HALTED:
            jobs = tuple(job for job in session.background.jobs if not job.is_agent)
            halts.landed(store, session, turn_ended=bool(event.cause), jobs=jobs)
        case Hook.CLEARING if session.armed:
            _apply(store, session, Happened.CLEAR_BEGAN)
        case Hook.CLEARING | Hook.ENDED:
            holders.ended(store, session, event)
        case _ if not event.subagent:
            _of_the_turn(store, session, event, emit)


def owes_a_mail(event: Event) -> bool:
    return event.kind is Hook.ASKED or (event.kind in (Hook.STOPPED, Hook.FAILED) and not event.subagent)


def catch_up(store: Store, event: Event, fired_at: float) -> None:
    """Send the mail for an event whose hook could not record it, and has left."""
    session = holders.find(store, hosts.AGENTS[event.host], event.host_id)
    if session and event.kind is Hook.ASKED:
        approvals.unasked(store, session, event)
    elif session:
        endings.late(store, session, event, fired_at)


def _session_of(store: Store, event: Event) -> Session | None:
    known = holders.find(store, hosts.AGENTS[event.host], event.host_id)
    locating = event.kind in _LOCATING or (event.kind in _LOCATING_IF_OPEN and (not known or known.open))
    may_be_armed = gate.mode(event.host_id) or gate.all_mode() or REVIVAL_VARIABLE in os.environ
    if locating and (store.sessions.named(event.host_id) or may_be_armed):
        return holders.locate(store, event, afresh=event.kind is Hook.STARTED)
    return known if known and known.open else None


def _of_the_turn(store: Store, session: Session, event: Event, emit: Emit) -> None:
    match event.kind:
        case Hook.STOPPED:
            endings.stopped(store, session, event, emit)
        case Hook.FAILED:
            endings.failed(store, session, event.text, event.cause)
        case Hook.STUMBLED:
            endings.stumbled(store, session, event)
        case Hook.RETRYING:
            _apply(store, session, Happened.REQUEST_RETRIED)
        case Hook.INTERRUPTED:
            _apply(store, session, Happened.TURN_HALTED if session.braked else Happened.INTERRUPTED)


def _apply(store: Store, session: Session, happened: Happened) -> None:
    with store.transaction():
        apply(store, session, happened)
