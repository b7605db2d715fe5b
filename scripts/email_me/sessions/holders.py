"""Which session an event belongs to. One conversation can be open in two processes, and each is a session.

A process that opens a conversation while another holds it is a guest: nothing that it does counts, until
it is armed itself.
"""

import os

from email_me import config, hosts, processes
from email_me.config import Remote
from email_me.hosts.base import REVIVAL_VARIABLE, Host
from email_me.model.event import Emit, Event, Hook, Outcome
from email_me.model.letter import Content
from email_me.model.reasons import Caveat, News
from email_me.model.session import Holder, Mode, Route, Session
from email_me.sessions import arming, revival
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, gate

CLEAR_SECONDS = 30


def find(store: Store, host: Host, host_id: str) -> Session | None:
    """The session of the process that runs this hook or command, as far as its pid tells."""
    sessions, pid = store.sessions.named(gate.checked(host_id)), host.pid()
    own = [each for each in sessions if pid and each.pid == pid]
    return _likeliest(own or [each for each in sessions if not (pid and each.pid)])


def ensure(store: Store, host: Host, host_id: str, folder: str = "") -> Session:
    return find(store, host, host_id) or _add(store, host, host_id, folder)


def claim(store: Store, event: Event, *, afresh: bool = False) -> Session:
    """For a command of ours, which gives even a guest a session."""
    session = locate(store, event, afresh=afresh, claiming=True)
    assert session
    return session


def locate(store: Store, event: Event, *, afresh: bool = False, claiming: bool = False) -> Session | None:
    """The event's session, with how to reach it brought up to date, and armed if `--all` covers it."""
    host = hosts.AGENTS[event.host]
    known = _revived(store, event) or find(store, host, event.host_id)
    present = known if known and known.open and known.state.holder is not Holder.UNSEEN else None
    route = present.route if present and not afresh else host.route(event.folder)
    route = _completed(route, known.route if known else Route(), event)
    if present and present.armed and event.kind is Hook.PROMPT and not claiming:
        way = present.way  # a receipt must not depend on the settings being readable
    else:
        way = host.preferred_way(config.load().remote.delivery, route).name
    with store.transaction():
        session = _taken_up(store, event, route, known, claiming=claiming)
        if session is None:
            return None
        if (session.route, session.way) != (route, way):
            session = store.sessions.set_route(session, route, way)
        covered = (
            route.interactive and not route.background and session.state.mode is Mode.OFF and gate.all_mode()
        )
        return arming.arm(store, session, covered) if covered else session


def carry_over(store: Store, event: Event, emit: Emit) -> None:
    """`/clear` gives the same agent a new id. Its thread, key and queue stay."""
    host = hosts.AGENTS[event.host]
    route = host.route(event.folder)
    earlier = [each for each in store.sessions.armed() if each.host == host.name]
    cleared = [each for each in earlier if host.was_cleared(each, event, route)]
    with store.transaction():
        if len(cleared) == 1 and not store.sessions.named(event.host_id):
            if cleared[0].in_a_turn and route.clears_unseen:
                # A mailed turn still runs in the old conversation, which must stay within reach of a stop.
                arming.arm(store, store.sessions.add(host.name, event.host_id, event.folder), Mode.ON)
                return
            session = apply(store, cleared[0], Happened.CLEARED)
            store.sessions.set_turn(session, session.turn._replace(rounds=0))
            store.sessions.set_message(session, "")
            store.sessions.set_host_id(session, event.host_id)
            store.update_gate(session.host_id)
            return
    if route.shared and any(each.open and each.folder == event.folder for each in earlier):
        again = f"{host.command_prefix}email-me:remote on"
        emit(Outcome(text=f"email-me cannot tell which terminal was cleared. If it was armed, type {again}."))


def ended(store: Store, session: Session, event: Event) -> None:
    gate.take_exit(session.host_id)
    with store.transaction():
        if session.state.holder is Holder.REVIVING:
            return
        if not session.armed or hosts.of(session).ended_on_purpose(session, event):
            apply(store, session, Happened.EXITED)
        else:
            _lose(store, session, News.CLOSED, config.load().remote)


def check(store: Store, session: Session, remote: Remote) -> Session:
    """What no hook reports: a process that died, a conversation that is open again, or time running out."""
    holder, process, waited = session.state.holder, session.route.process, store.now() - session.since
    died = (
        session.open
        and holder is not Holder.REVIVING
        and process is not None
        and not processes.alive(process)
    )
    route = hosts.of(session).reopened(session) if session.armed and (died or holder is Holder.GONE) else None
    never_cleared = holder is Holder.CLEARING and waited > CLEAR_SECONDS
    unattended = holder is Holder.GONE or (session.route.ours and not session.in_a_turn)
    expired = unattended and waited > remote.resume_hours * 3600
    if not (route or died or never_cleared or expired):
        return session
    with store.transaction():
        if store.sessions.get(session.id) != session:
            return store.sessions.get(session.id)
        if route:
            apply(store, session, Happened.RESUMED)
            return store.sessions.set_route(session, route, session.way)
        if died and not gate.take_exit(session.host_id):
            return _lose(store, session, News.DIED, remote)
        return apply(store, session, Happened.EXPIRED if expired else Happened.EXITED)


def _lose(store: Store, session: Session, news: News, remote: Remote) -> Session:
    content: Content = {"reason": news, "outcome": "failed" if news is News.DIED else "done"}
    if not (session.armed and remote.resume_hours):
        return apply(store, session, Happened.EXITED, **content)
    if session.route.ours and not session.in_a_turn:
        return apply(store, session, Happened.WENT_QUIET)  # hosts let an idle background session go
    content |= {"caveat": Caveat.REVIVABLE, "deadline": store.now() + remote.resume_hours * 3600}
    return apply(store, session, Happened.LOST, **content)


def _revived(store: Store, event: Event) -> Session | None:
    """The session that this process was started for, at its first event. A copy has an id of its own."""
    number = os.environ.get(REVIVAL_VARIABLE, "")
    if not number.isdecimal():
        return None
    with store.transaction():
        session = store.sessions.find(int(number))
        if not session or session.state.holder is not Holder.REVIVING:
            return None
        route = hosts.of(session).route(event.folder)
        if not route.background or route.process == session.route.process:
            return None
        return revival.adopt(store, session, event.host_id, route._replace(mode=session.route.mode))


def _completed(route: Route, before: Route, event: Event) -> Route:
    """With what only some events tell, and what stays true of a conversation with no terminal."""
    unattended = route.background or (route.shared and before.ours)
    if route.process == before.process or (unattended and before.ours):
        route = route._replace(ours=before.ours, followed=before.followed)
        route = (
            route._replace(launch=before.launch) if before.ours or not route.launch.get("complete") else route
        )
    mode = before.mode if event.subagent else event.mode or before.mode
    return route._replace(transcript=event.transcript or before.transcript, mode=mode)


def _taken_up(
    store: Store, event: Event, route: Route, known: Session | None, *, claiming: bool
) -> Session | None:
    host, sessions = hosts.AGENTS[event.host], store.sessions.named(event.host_id)
    session = (
        store.sessions.get(known.id) if known else _likeliest([each for each in sessions if _vacant(each)])
    )
    moved = session is not None and session.state.holder is not Holder.UNSEEN and _moved(session, route)
    if session and moved and session.armed and not (route.interactive or claiming):
        return None  # a -p run must not take the mail that is meant for a terminal
    if session is None:
        covered = route.interactive and not route.background and gate.all_mode()
        if not (claiming or covered or (not sessions and gate.mode(event.host_id))):
            return None
        session = _add(store, host, event.host_id, event.folder)
    if session.state.holder is Holder.UNSEEN or not session.folder:
        # Only now: the project's folder, wherever the agent wanders later.
        store.sessions.set_place(session, host.name, event.folder)
    return apply(store, session, Happened.RESUMED if moved else Happened.FOUND)


def _add(store: Store, host: Host, host_id: str, folder: str) -> Session:
    # An arm file with no row is one that outlived a damaged store.
    mode = None if store.sessions.named(host_id) else gate.mode(host_id)
    session = store.sessions.add(host.name, host_id, folder)
    return arming.arm(store, session, mode) if mode else session


def _vacant(session: Session) -> bool:
    process = session.route.process
    return not session.open or (process is not None and not processes.alive(process))


def _moved(session: Session, route: Route) -> bool:
    old, new = session.route.process, route.process
    if not session.open:
        return True
    return (
        old is not None
        and new is not None
        and old != new
        and not (old.pid == new.pid and processes.alive(old))
    )


def _likeliest(sessions: list[Session]) -> Session | None:
    return max(sessions, key=lambda each: (each.armed, each.open, each.id), default=None)
