"""Stop means stop: set the brake, have the host end what runs, and only then confirm it."""

from email_me import hosts, log
from email_me.model.event import Event, Outcome
from email_me.model.reasons import Answer, Caveat
from email_me.model.session import Activity, Brake, Job, Session
from email_me.model.thread import Thread
from email_me.sessions import arming, queue, requests, status
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply, refuses
from email_me.store import Store
from email_me.ways.base import Refused

NOTICE = "The user stopped this turn by email. Do nothing more, and end the turn."
FOR_THE_TERMINAL = "You stopped this turn by email."
HELD_BACK = "email-me held this back: you stopped the session by email. Type or reply to go on."
LANDING_SECONDS = 15
_ANSWERS = {
    (True, False): Answer.HALTED,
    (True, True): Answer.HALTED_UNRUN,
    (False, False): Answer.DISARMED,
    (False, True): Answer.DISARMED_UNRUN,
}


def order(store: Store, thread: Thread, session: Session, rest: str, *, disarm: bool) -> None:
    """`rest` is what the owner wrote under the word, which is not passed on."""
    session = status.refreshed(store, session)
    unrun = [*queue.withdraw(store, session), *filter(None, [rest])]
    caveat = _caveat(session, denied=requests.deny_all(store, session))
    stays = (session.armed or arming.watching(store, session)) and not disarm
    answer = store.outbox.notice(
        thread,
        _ANSWERS[stays, bool(unrun)],
        caveat=caveat,
        quote="\n\n".join(unrun),
        replies=stays,
        lists_jobs=session.open and (stays or not session.route.ours),
    )
    session = apply(store, session, Happened.STOP_ORDERED)
    store.sessions.set_told(session, session.told._replace(at=store.now()))
    if _can_be_ended(session):
        store.outbox.hold(answer, LANDING_SECONDS)
    else:
        apply(store, session, Happened.STOP_LANDED)
    if not stays:
        apply(store, session, Happened.DISMISSED)


def carry_out(store: Store, session: Session) -> None:
    """The bridge's part of an order. Where a mod of ours ends the turn, that is only to give up waiting."""
    try:
        jobs = hosts.of(session).halt(session)
    except Refused as refusal:
        log.write(f"session {session.host_id}: its turn could not be ended: {refusal}")
        return landed(store, session, turn_ended=False)
    if jobs is not None:
        landed(store, session, turn_ended=True, jobs=jobs)
    elif store.now() - session.told.at > LANDING_SECONDS:
        landed(store, session, turn_ended=False)


def landed(store: Store, session: Session, *, turn_ended: bool, jobs: tuple[Job, ...] | None = None) -> None:
    with store.transaction():
        session = store.sessions.get(session.id)
        if session.state.brake is not Brake.ORDERED:
            return
        if jobs is not None:
            store.sessions.set_background(session, session.background._replace(jobs=jobs))
        if turn_ended:
            apply(store, session, Happened.TURN_HALTED)
        apply(store, session, Happened.STOP_LANDED)


def tool_called(store: Store, session: Session, event: Event) -> Outcome:
    happened = Happened.SUBAGENT_ACTED if event.subagent else Happened.TOOL_CALLED
    refused = refuses(session, happened)
    if refused and hosts.of(session).ends_turn_on_halt and not event.subagent:
        happened = Happened.TURN_HALTED
    with store.transaction():
        apply(store, session, happened)
    return Outcome("halt", NOTICE) if refused else Outcome()


def _can_be_ended(session: Session) -> bool:
    ours = hosts.way_of(session).owns_turns
    return session.open and not ours and hosts.of(session).halting(session) is Caveat.ENDING_TURN


def _caveat(session: Session, *, denied: bool) -> Caveat:
    if session.state.activity is Activity.OUTDATED:
        return Caveat.CANNOT_HALT
    has_subagents = session.open and any(job.is_agent for job in session.background.jobs)
    if has_subagents and not session.in_a_turn and _can_be_ended(session):
        return Caveat.ENDING_SUBAGENTS
    if not (has_subagents or status.running(session)):
        return Caveat.REQUEST_DENIED if denied else Caveat.NOTHING_RUNNING
    return Caveat.CANCELLING if hosts.way_of(session).owns_turns else hosts.of(session).halting(session)
