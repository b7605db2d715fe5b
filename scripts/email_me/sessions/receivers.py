"""The two processes of a session's own that wait for its mail: a blocked Stop, and the mod's follower."""

from email_me import hosts
from email_me.model.event import Emit, Outcome
from email_me.model.session import Activity, Brake, Mode, Session
from email_me.model.thread import Thread
from email_me.sessions import deliver, halts, waiting
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, bells
from email_me.ways.base import Followed
from email_me.ways.block import Block


def block(
    store: Store, session: Session, bell: bells.Bell, thread: Thread, deadline: float, emit: Emit
) -> str | None:
    """Hold a Stop hook until it has printed a reply, which gives None. Otherwise, any fault to show."""
    began, fault, ending = session.since, "", Happened.WAIT_TIMED_OUT
    way = Block(lambda text: emit(Outcome("continue", text)))
    for _ in waiting.wakings(store, bell, deadline):
        session = store.sessions.get(session.id)
        if session.since != began:
            return ""  # the user typed, or the session moved on
        if session.armed and hosts.way_of(session).holds_stop:
            if deliver.deliver(store, session, way):
                with store.transaction():
                    turn = store.sessions.get(session.id).turn
                    store.sessions.set_turn(session, turn._replace(rounds=turn.rounds + 1))
                return None
            if not (fault := waiting.mail_fault(store, thread.id)):
                continue
        ending = Happened.WAIT_ENDED
        break
    with store.transaction():
        if store.sessions.get(session.id).since == began:
            apply(store, session, ending)
    return fault


def follow(store: Store, session: Session) -> None:
    """Be the mod's follower for as long as the session takes mail, or has a stop to carry out."""
    way, pid = hosts.of(session).own_way(session.route), session.pid
    if not isinstance(way, Followed) or not _followed(session) or way.available(session):
        return None
    halted_at, shown = 0.0, set[int]()
    with bells.Bell(way.bell(session)) as bell:
        with store.transaction():
            route = store.sessions.get(session.id).route
            store.sessions.set_route(session, route._replace(followed=True), session.way)
        status = ""
        for _ in waiting.wakings(store, bell):
            session = store.sessions.get(session.id)
            if session.pid != pid:
                return way.show(session, _moved_to_a_copy(session))
            if not _followed(session):
                return None
            if status != _status(session):
                way.greet(session, status := _status(session))
            if session.state.brake is Brake.ORDERED and halted_at != session.told.at:
                halted_at = session.told.at
                way.halt(session, halts.FOR_THE_TERMINAL, turn=session.state.activity is not Activity.WAITING)
            for request in store.requests.open_in(session):
                if request.subject.subagent and request.id not in shown:
                    shown.add(request.id)
                    way.show(session, _hidden_dialog(request.subject.summary))
            if deliver.way_for(store, session) is way:
                deliver.deliver(store, session, way)
    return None


def _followed(session: Session) -> bool:
    wanted = session.armed or session.watched_at > 0 or session.state.brake is Brake.ORDERED
    return wanted and session.open and session.route.interactive


def _status(session: Session) -> str:
    return {Mode.ON: "armed", Mode.ONCE: "armed once", Mode.SPENT: "armed once"}.get(
        session.state.mode, "watching"
    )


def _moved_to_a_copy(session: Session) -> str:
    words = " ".join(hosts.of(session).resume_words(session.host_id))
    return f"Your mailed reply runs in a background copy of this conversation. To open it: {words}"


def _hidden_dialog(summary: str) -> str:
    """The host shows a background sub-agent's dialog only once our hook has let go."""
    return f"A sub-agent asks to use {summary}. Answer the mail, or send any prompt to get the dialog here."
