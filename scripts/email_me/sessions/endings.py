"""A turn as it ends. A Stop is reported only once the host shows that no other hook kept the turn going."""

import re

from email_me import config, hosts
from email_me.hosts import transcript
from email_me.model.event import Emit, Event, Outcome
from email_me.model.letter import Content
from email_me.model.reasons import Caveat
from email_me.model.session import REPORTING, Activity, Background, Parting, Session
from email_me.scrub import scrub
from email_me.sessions import approvals, arming, halts, receivers, reports, waiting
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, bells, gate
from email_me.ways.block import Block

REPEAT_SECONDS = 5
OTHER_HOOKS_SECONDS = 30
# Codex does not say whether it will retry a failed request. Where its rollout shows no end, this long does.
RETRY_SECONDS = 300
API_ERROR = "api_error"
_NOT_LOGGED_IN = re.compile(r"authentication|\b401\b|not logged in|API key|API_KEY", re.IGNORECASE)


def stopped(store: Store, session: Session, event: Event, emit: Emit) -> None:
    deadline = store.now() + config.load().remote.wait_seconds
    with bells.Bell(Block.bell(session)) as bell:
        with store.transaction():
            before = store.sessions.get(session.id)
            thread = reports.thread_for(store, before) if before.armed or reports.is_owed(before) else None
            session = _noted(store, before, event)
            if _repeated(store, before, session):
                # No second mail. This hook takes over the wait, and the first one leaves.
                session = apply(store, session, Happened.WAIT_BEGAN)
            else:
                session = _fired(store, session, event, deadline)
        if thread and session.state.activity is Activity.WAITING:
            fault = receivers.block(store, session, bell, thread, deadline, emit)
        else:
            fault = next(iter(waiting.faults(store)), "") if thread else ""
    if fault is not None:
        # Ending the turn ourselves is what overrules another hook's wish to go on.
        emit(Outcome("halt", halts.NOTICE) if store.sessions.get(session.id).braked else Outcome(text=fault))


def late(store: Store, session: Session, event: Event, fired_at: float) -> None:
    """Report a turn's end that could not be recorded when it came."""
    with store.transaction():
        session = store.sessions.get(session.id)
        recorded = session.since >= fired_at and session.message == reports.excerpt(event.text)
        if reports.is_owed(session) and not recorded:
            failure: Content = {"outcome": "failed"} if event.cause else {}
            thread = reports.thread_for(store, session)
            reports.write(store, session, thread, event.text, None, failure | {"caveat": Caveat.LATE})
        if session.since < fired_at:
            apply(store, session, Happened.TURN_ENDED)


def confirm(store: Store, session: Session) -> Session:
    """End a turn that only seemed to be over, once that is certain."""
    parting = store.sessions.parting(session) if session.in_a_turn else None
    if parting is None:
        return session
    waited, content = store.now() - parting.at, Content()
    if session.state.activity is Activity.STUMBLED:
        given_up = waited > RETRY_SECONDS or hosts.of(session).turn_is_over(session)
        return failed(store, session, parting.text, API_ERROR) if given_up else session
    held = hosts.of(session).stop_held(session, parting.place)
    if held is None and waited > OTHER_HOOKS_SECONDS:
        content = {"outcome": "paused", "caveat": Caveat.HOOKS_STILL_RUN}
    elif not held:
        return session
    with store.transaction():
        if store.sessions.parting(session) == parting:
            apply(store, session, Happened.TURN_ENDED, **content)
    return store.sessions.get(session.id)


def stumbled(store: Store, session: Session, event: Event) -> None:
    with store.transaction():
        if apply(store, session, Happened.REQUEST_FAILED).state.activity is Activity.STUMBLED:
            store.sessions.set_parting(session, _parting(store, session, event.text))


def failed(store: Store, session: Session, error: str, incident: str) -> Session:
    """Neither host fires Stop for an API error. The owner hears of each incident once."""
    content: Content = {"outcome": "failed"}
    resets_at = hosts.of(session).limit_resets_at(session, error)
    limited = resets_at > store.now()
    if limited:
        goes_on = config.load().remote.continue_after_limit
        content |= {"caveat": Caveat.LIMIT_GOES_ON if goes_on else Caveat.LIMIT_HOLDS, "resets_at": resets_at}
        incident += f" until {resets_at}"
    elif session.route.ours and _NOT_LOGGED_IN.search(f"{incident} {error}"):
        content["caveat"] = Caveat.CANNOT_LOG_IN
    elif hosts.way_of(session).holds_stop:
        content["caveat"] = Caveat.CANNOT_WAIT
    with store.transaction():
        session = store.sessions.get(session.id)
        is_news = session.told.incident != incident
        store.sessions.set_parting(session, _parting(store, session, error) if is_news else None)
        store.sessions.set_resets_at(session, resets_at if limited else 0)
        approvals.turn_ended(store, session)
        session = apply(store, session, Happened.LIMIT_HIT if limited else Happened.TURN_FAILED, **content)
        return store.sessions.set_told(session, session.told._replace(at=session.since, incident=incident))


def greet(store: Store, session: Session) -> None:
    """Armed when idle, and left alone: mail its last answer, so that there is a thread to reply in."""
    if session.in_a_turn:
        return
    message = hosts.of(session).last_message(session)
    with store.transaction():
        session = store.sessions.get(session.id)
        if (
            session.armed
            and session.told.greet_at
            and not (session.in_a_turn or store.threads.is_open(session))
        ):
            reports.write(
                store, session, store.threads.of(session), message, None, {"caveat": Caveat.ARMED_IDLE}
            )
            store.sessions.set_message(session, reports.excerpt(message))
        store.sessions.set_told(session, session.told._replace(greet_at=0, at=store.now()))


def _fired(store: Store, session: Session, event: Event, deadline: float) -> Session:
    host = hosts.of(session)
    parting = _parting(store, session, event.text)._replace(plan=host.plan_at_the_end(session))
    approvals.turn_ended(store, session)
    typed_ahead = session.turn.typed_ahead and not session.braked
    store.sessions.set_turn(
        session,
        session.turn._replace(
            typed_ahead=False, plan_approved=session.turn.plan_approved and not parting.plan
        ),
    )
    session = apply(store, session, Happened.STOP_FIRED)
    store.sessions.set_parting(session, parting)
    if typed_ahead:  # the host goes on to that prompt, unless a block holds it back
        return apply(store, session, Happened.HOST_PROMPTED)
    # A block would hold back a watch's ticks too, which take the replies instead.
    waits = session.state.mode in REPORTING and not arming.watching(store, session)
    if waits and hosts.way_of(session).holds_stop:
        limit = host.round_limit()
        if limit and session.turn.rounds >= limit:
            return apply(store, session, Happened.ROUNDS_RAN_OUT, caveat=Caveat.ROUND_LIMIT)
        return apply(store, session, Happened.WAIT_BEGAN, deadline=deadline)
    if parting.place and not session.braked and (reports.is_owed(session) or session.watched_at):
        return session  # the bridge confirms it
    return apply(store, session, Happened.TURN_ENDED)


def _parting(store: Store, session: Session, text: str) -> Parting:
    now = store.now()
    return Parting(
        text,
        now - session.turn_began_at if session.in_a_turn else None,
        now,
        transcript.length(session.route.transcript),
    )


def _noted(store: Store, session: Session, event: Event) -> Session:
    worked, turn = gate.last_tool(session, subagents=False)[1] >= session.since, session.turn
    turn = turn._replace(
        rounds=turn.rounds if event.continued and not worked else 0,
        # A tool call takes in what was typed ahead.
        typed_ahead=turn.typed_ahead and turn.id == event.turn and not worked,
    )
    jobs = tuple(job._replace(text=scrub(job.text)) for job in event.background.jobs)
    store.sessions.set_turn(session, turn)
    store.sessions.set_background(session, Background(jobs, event.background.loops))
    store.sessions.set_told(session, session.told._replace(incident=""))
    return store.sessions.set_message(session, reports.excerpt(event.text))


def _repeated(store: Store, before: Session, now: Session) -> bool:
    """The same Stop again, as when two copies of the hook are installed."""
    just_reported = before.told.at == before.since > store.now() - REPEAT_SECONDS
    resting = before.state.activity in (Activity.IDLE, Activity.WAITING)
    return before.armed and just_reported and resting and before.message == now.message
