"""What no hook can report: an agent that died, a wait that was killed, a failure that was not retried."""

import shutil

from email_me import config, paths
from email_me.config import Remote
from email_me.errors import UserError
from email_me.model.session import Activity, Brake, Session
from email_me.model.thread import Progress
from email_me.sessions import (
    arming,
    deliver,
    endings,
    halts,
    holders,
    limits,
    progress,
    requests,
    revival,
    runs,
    status,
)
from email_me.store import Store, gate

KEEP_SECONDS = 30 * 86400
KEEP_LETTERS = 5000
_UNDER_WAY = (Progress.QUEUED, Progress.HANDED, Progress.TAKEN)


def tend(store: Store, session: Session, remote: Remote) -> float | None:
    """Move along whatever it has pending. Returns when that last changed, or None for nothing."""
    requests.tend(store, session)
    if _last_change(store, session) is None:
        return None
    session = holders.check(store, session, remote)
    if session.state.brake is Brake.ORDERED:
        halts.carry_out(store, session)
    session = endings.confirm(store, store.sessions.get(session.id))
    session = limits.tend(store, session, remote)
    if store.inbox.any_of(session, *_UNDER_WAY):
        deliver.settle(store, status.refreshed(store, session), remote)
    if 0 < session.told.greet_at <= store.now():
        endings.greet(store, status.refreshed(store, session))
    revival.tend(store, store.sessions.get(session.id))
    return _last_change(store, store.sessions.get(session.id))


def look_around(store: Store, remote: Remote) -> None:
    runs.tend(store)
    for session in store.sessions.active():
        session = holders.check(store, session, remote)
        progress.tend(store, session, remote)
        if session.watched_at and not arming.watching(store, session):
            with store.transaction():
                store.sessions.set_watched_at(session, 0)
    for session_id in {request.session_id for request in store.requests.pending()}:
        requests.tend(store, store.sessions.get(session_id))


def needed(store: Store) -> bool:
    """Whether anything is armed, waiting or unsent."""
    return bool(
        store.sessions.any_active()
        or gate.all_mode()
        or store.listeners.running()
        or store.runs.unended()
        or store.outbox.any_unsent()
        or store.requests.any_open()
        or store.inbox.any_under_way()
        or store.sessions.revived()
        or _reaches_all()
    )


def prune(store: Store) -> None:
    """Forget what is over and older than `KEEP_SECONDS`, so that nothing grows with use."""
    old = store.now() - KEEP_SECONDS
    with store.transaction():
        store.threads.delete_quiet(old)
        for session in store.sessions.delete_quiet(old):
            store.update_gate(session.host_id)
            shutil.rmtree(paths.bells() / session.bell, ignore_errors=True)
        store.outbox.delete_sent(old, keep_at_most=KEEP_LETTERS)
        store.inbox.delete_finished(old)
        # A mail could be replayed for as long as its key lives.
        oldest = store.threads.oldest_open()
        store.seen.delete_older(min(old, oldest.opened_at if oldest else old))
        unsent = {file for letter in store.outbox.unsent() for file in letter.data.get("files", [])}
    for folder in paths.files(0).parent.glob("*/*"):
        if folder.stat().st_mtime < old and not any(str(file) in unsent for file in folder.iterdir()):
            shutil.rmtree(folder)
    for root, even_unarmed in ((paths.files(0).parent, True), (paths.snapshots(0).parent, False)):
        for folder in root.glob("*"):
            owner = store.sessions.find(int(folder.name)) if folder.name.isdecimal() else None
            if not (owner and (owner.armed or owner.route.ours or even_unarmed)):
                shutil.rmtree(folder)


def _reaches_all() -> bool:
    try:
        return config.load().remote.reach == "all"
    except UserError:
        return False


def _last_change(store: Store, session: Session) -> float | None:
    changes = [store.inbox.last_change(session, *_UNDER_WAY)]
    if session.state.brake is Brake.ORDERED:
        changes.append(session.told.at or session.since)
    if session.told.greet_at or session.state.activity is Activity.LIMITED or revival.is_pending(session):
        changes.append(session.since)
    if session.state.activity in (Activity.STOPPING, Activity.STUMBLED):
        parting = store.sessions.parting(session)
        changes.append(parting.at if parting else 0)
    return max(session.since, *changes) if any(changes) else None
