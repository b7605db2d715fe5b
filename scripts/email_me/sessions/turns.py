"""A turn as it begins: whose prompt it is, and whether it may."""

from email_me import hosts
from email_me.model.event import Event, Outcome
from email_me.model.reasons import Settled, Unrun
from email_me.model.session import Background, Session, Sight
from email_me.model.thread import Progress
from email_me.scrub import scrub
from email_me.sessions import deliver, halts, limits, queue, requests
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply, refuses
from email_me.store import Store


def prompted(store: Store, session: Session, event: Event) -> Outcome:
    with store.transaction():
        session = store.sessions.get(session.id)
        ours = deliver.named_in(store, session, event.text)
        if ours and ours.state is not Progress.HANDED:
            # The owner was told that it would not run, and may have sent it again.
            store.inbox.move(ours, Progress.DROPPED)
            return Outcome("erase", "email-me withdrew this reply, so it was not run.")
        if ours:
            session = deliver.received(store, session, ours, hosts.way_of(session))
        elif event.after_limit and limits.went_on_already(store, session):
            return Outcome("halt", "email-me has gone on already, now that the usage limit has reset.")
        elif event.automatic or event.subagent or event.text in session.background.loops:
            happened = Happened.SUBAGENT_ACTED if event.subagent else Happened.HOST_PROMPTED
            if refuses(session, happened):
                # The host keeps a job's notice for the next prompt. Ticks would only pile up.
                return Outcome("halt" if event.automatic or event.subagent else "erase", halts.HELD_BACK)
            session = apply(store, session, happened)
        else:
            ahead = event.turn == session.turn.id and hosts.of(session).sight(session) is Sight.BUSY
            session = typed(store, session)
            session = store.sessions.set_turn(session, session.turn._replace(typed_ahead=ahead))
        store.sessions.set_turn(session, session.turn._replace(id=event.turn))
    return Outcome()


def unbidden(session: Session) -> Outcome:
    """The mod asks before a prompt that the prompt hook could not tell from a typed one."""
    return Outcome("halt", halts.HELD_BACK) if refuses(session, Happened.HOST_PROMPTED) else Outcome()


def typed(store: Store, session: Session) -> Session:
    """The owner is at the keyboard: what they mailed before is stale."""
    for instruction in store.inbox.of(session, Progress.QUEUED):
        queue.give_back(store, instruction, Unrun.STALE_TYPED)
    for request in store.requests.open_in(session):
        if request.subject.subagent:  # its dialog shows only once our hook has let go
            requests.close(store, request, Settled.LEFT_TO_THE_KEYBOARD)
    session = apply(store, session, Happened.OWNER_TYPED)
    store.sessions.set_typed_at(session, store.now())
    store.sessions.set_resets_at(session, 0)
    store.sessions.set_told(session, session.told._replace(incident="", greet_at=0))
    if session.route.ours:  # it is the owner's now, and not for us to end
        store.sessions.set_route(session, session.route._replace(ours=False), session.way)
    return store.sessions.set_turn(session, session.turn._replace(instruction=""))


def note_background(store: Store, session: Session, begun: Background) -> None:
    if begun.jobs or begun.loops:
        with store.transaction():
            jobs, loops = store.sessions.get(session.id).background
            jobs += tuple(job._replace(text=scrub(job.text)) for job in begun.jobs)
            store.sessions.set_background(session, Background(jobs, tuple({*loops, *begun.loops})))
