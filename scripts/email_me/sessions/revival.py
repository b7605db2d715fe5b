"""Continue a conversation whose process is gone or will take nothing, and end what was started for it."""

import os
import threading

from email_me import hosts, log, processes
from email_me.model.reason import Reason
from email_me.model.reasons import Note, Unrun
from email_me.model.session import Brake, Holder, Route, Session
from email_me.model.thread import Progress, Urge
from email_me.sessions import queue
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply, resumption
from email_me.store import Store
from email_me.ways.base import Refused, Way

PATIENCE_SECONDS = 75


def begin(store: Store, session: Session) -> None:
    """For its oldest queued instruction. REVIVING is committed first, so a crash cannot start two."""
    with store.transaction():
        first = store.inbox.first_of(session, Progress.QUEUED)
        if not first or store.sessions.get(session.id) != session:
            return None
        if not os.path.isdir(session.folder):
            return _give_back(store, session, Unrun.FOLDER_GONE, session.folder)
        prompt = ""
        if hosts.of(session).reviver().needs_a_prompt(session):
            if first.chore:
                return queue.give_back(store, first, Unrun.NO_CHORES)
            store.inbox.set_urge(first, Urge.USUAL)
            prompt = queue.introduced(session, first, Way())
            store.inbox.move(first, Progress.HANDED)
        apply(store, session, Happened.REVIVAL_BEGAN)
    log.write(f"session {session.host_id}: reviving")
    # The host may take seconds, in which other sessions' replies must not wait.
    threading.Thread(target=_start, args=(store, session, prompt), daemon=True).start()
    return None


def adopt(store: Store, session: Session, host_id: str, route: Route) -> Session:
    """The revived process takes over the session's thread and queue."""
    original, host = session.route, hosts.of(session)
    is_a_copy = host_id != session.host_id
    if is_a_copy and _runs(session) and not original.shared:
        # The terminal's own process could still wake for a job, and work in the same folder.
        left = store.sessions.add(session.host, session.host_id, session.folder)
        store.sessions.set_route(left, original, session.way)
        store.sessions.set_background(left, session.background)
        for event in (Happened.FOUND, Happened.STOP_ORDERED, Happened.STOP_LANDED, Happened.TURNED_OFF):
            apply(store, left, event)
    for instruction in store.inbox.of(session, Progress.QUEUED):
        if instruction.urge is not Urge.OURS:  # a retry has had its revival, and must not get another
            store.inbox.set_urge(instruction, Urge.USUAL)
    route = route._replace(ours=True, launch=original.launch or route.launch, followed=original.followed)
    store.sessions.set_route(session, route, host.own_way(route).name)
    store.sessions.set_host_id(session, host_id)
    store.update_gate(session.host_id)
    _note(store, session, Note.COPIED if is_a_copy and _runs(session) else Note.REVIVED)
    return apply(store, session, Happened.REVIVED)


def is_pending(session: Session) -> bool:
    return session.state.holder is Holder.REVIVING or (session.route.ours and not session.armed)


def tend(store: Store, session: Session) -> None:
    if session.state.holder is Holder.REVIVING:
        if store.now() - session.since > PATIENCE_SECONDS:
            _fail(
                store,
                session,
                f"{hosts.of(session).title} did not open it within {PATIENCE_SECONDS} seconds.",
            )
        return
    # `once` disarms as its reply begins to run, and that turn may finish.
    at_rest = session.state.brake is Brake.HELD or not (session.braked or session.in_a_turn)
    if session.route.ours and not session.armed and at_rest:
        end(store, session)


def end(store: Store, session: Session) -> None:
    try:
        hosts.of(session).reviver().end(session)
    except Refused as refusal:
        log.write(f"session {session.host_id}: what was revived could not be ended: {refusal}")
    with store.transaction():
        store.sessions.set_route(session, session.route._replace(ours=False), session.way)
        apply(store, session, Happened.EXITED)


def _start(outer: Store, session: Session, prompt: str) -> None:
    with Store(outer.now) as store:
        try:
            revived = (
                hosts.of(session)
                .reviver()
                .start(session, prompt, copy=session.open and not session.route.shared)
            )
        except Exception as error:
            if not isinstance(error, Refused):
                log.failure("reviving", error)
            return _fail(store, session, str(error) if isinstance(error, Refused) else "")
        with store.transaction():
            session = store.sessions.get(session.id)
            if revived.asking:
                _note(store, session, Note.ASKING_MODE)
            if revived.route and session.state.holder is Holder.REVIVING:
                adopt(store, session, revived.host_id, revived.route)
    return None


def _fail(store: Store, session: Session, detail: str) -> None:
    with store.transaction():
        session = store.sessions.get(session.id)
        if session.state.holder is Holder.REVIVING:
            stays = _runs(session) and not session.route.shared
            apply(store, session, Happened.COPY_FAILED if stays else Happened.REVIVAL_FAILED)
            _give_back(store, session, Unrun.NOT_REVIVED, detail)


def _give_back(store: Store, session: Session, why: Reason, detail: str) -> None:
    for instruction in store.inbox.of(session, Progress.QUEUED, Progress.HANDED):
        queue.give_back(store, instruction, why, **(resumption(session) | {"detail": detail}))


def _runs(session: Session) -> bool:
    return session.route.process is not None and processes.alive(session.route.process)


def _note(store: Store, session: Session, note: Note) -> None:
    told = store.sessions.get(session.id).told
    store.sessions.set_told(session, told._replace(notes=(*told.notes, note.code)))
