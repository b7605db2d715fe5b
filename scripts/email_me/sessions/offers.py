"""With `reach = "all"`: list conversations that were never armed, and arm one when the owner writes to it."""

from pathlib import Path

from email_me import hosts
from email_me.config import Remote
from email_me.files import is_inside
from email_me.hosts.base import Host
from email_me.hosts.reviver import Conversation
from email_me.model.reasons import Closure
from email_me.model.session import Holder, Mode, Session
from email_me.model.thread import Thread, ThreadKind
from email_me.sessions import arming, listeners, reports
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store

MOST_LISTED = 12
LINK_SECONDS = 86400


def listed(store: Store, remote: Remote) -> list[tuple[Session, Thread]]:
    """The open and the most recent first. What the owner ended on purpose is left out."""
    found = [(host, each) for host in hosts.AGENTS.values() for each in _conversations(store, host, remote)]
    found.sort(key=lambda pair: (not pair[1].route.process, -pair[1].active_at))
    offered: list[tuple[Session, Thread]] = []
    for host, conversation in found:
        known = store.sessions.named(conversation.host_id)
        if not any(map(_is_settled, known)) and len(offered) < MOST_LISTED:
            session = known[-1] if known else store.sessions.add(host.name, conversation.host_id, "")
            session = _placed(store, session, host, conversation)
            offered.append((session, store.threads.open(ThreadKind.OFFER, session.id)))
    return offered


def take_up(store: Store, remote: Remote, thread: Thread) -> Thread:
    """Arm its session, in this thread. An offer that no longer stands comes back closed."""
    session = store.sessions.get(thread.session_id or 0)
    host = hosts.of(session)
    now = [each for each in _conversations(store, host, remote) if each.host_id == session.host_id]
    if not session.armed:
        if _is_settled(session) or not now or store.now() - thread.opened_at > LINK_SECONDS:
            store.threads.close(thread, Closure.OFFER_LAPSED)
            return store.threads.get(thread.id)
        _placed(store, arming.arm(store, session, Mode.ON), host, now[0])
    return store.threads.set_kind(thread, ThreadKind.SESSION)


def _conversations(store: Store, host: Host, remote: Remote) -> list[Conversation]:
    if remote.reach != "all":
        return []
    homes = {host.home(), *map(Path, store.sessions.homes_of(host.name))}
    since = store.now() - max(remote.resume_hours, 1) * 3600
    found = [each for home in homes for each in host.reviver().conversations(home, since)]
    tasks = listeners.tasks_folder().resolve()
    return [
        each
        for each in found
        if not is_inside(each.folder, tasks) and (each.route.process or remote.resume_hours)
    ]


def _placed(store: Store, session: Session, host: Host, conversation: Conversation) -> Session:
    route = conversation.route
    store.sessions.set_place(session, host.name, conversation.folder)
    session = store.sessions.set_route(session, route, host.own_way(route).name)
    store.sessions.set_message(session, reports.excerpt(host.last_message(session)))
    return apply(store, session, Happened.SIGHTED if route.process else Happened.WENT_QUIET)


def _is_settled(session: Session) -> bool:
    """It is listed anyway, or the owner has turned it off or ended it."""
    off = session.state.mode is Mode.DECLINED or session.state.holder is Holder.ENDED
    return session.armed or off or session.watched_at > 0
