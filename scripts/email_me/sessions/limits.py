"""A usage limit: hold replies until it resets, then go on once. Claude Code's terminal would too."""

from email_me import hosts
from email_me.config import Remote
from email_me.model.session import Activity, Session
from email_me.model.thread import Progress, Urge
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store

# The provider's clock may be a little behind ours.
MARGIN_SECONDS = 3
GO_ON = "The usage limit has reset. Go on with what you were doing."


def tend(store: Store, session: Session, remote: Remote) -> Session:
    if session.state.activity is not Activity.LIMITED or store.now() < session.resets_at + MARGIN_SECONDS:
        return session
    with store.transaction():
        if store.sessions.get(session.id) != session:
            return store.sessions.get(session.id)
        held = store.inbox.of(session, Progress.QUEUED)
        # With no way in, the host's own going on is the only one.
        reachable = not session.open or hosts.of(session).own_way(session.route).available(session)
        if not held and remote.continue_after_limit and session.armed and reachable and not session.braked:
            own = store.inbox.add(store.threads.of(session), GO_ON, store.now(), prompt=False)
            store.inbox.move(store.inbox.set_urge(own, Urge.OURS), Progress.QUEUED)
        elif not held:
            store.sessions.set_resets_at(session, 0)
        for instruction in held:
            store.inbox.set_urge(instruction, Urge.RETRIED)
        return apply(store, session, Happened.LIMIT_RESET)


def went_on_already(store: Store, session: Session) -> bool:
    """Asked when the host is about to go on by itself."""
    store.sessions.set_resets_at(session, 0)
    return bool(session.resets_at) and session.state.activity is not Activity.LIMITED
