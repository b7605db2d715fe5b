"""Whether a session takes mail: armed, or watching."""

from email_me import hosts
from email_me.model.session import Mode, Session
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store

# A watch that misses its ticks for this long is over.
WATCH_SECONDS = 15 * 60


def arm(store: Store, session: Session, mode: Mode) -> Session:
    return apply(
        store,
        session,
        {Mode.ONCE: Happened.ARMED_ONCE, Mode.AUTO: Happened.ARMED_AUTO}.get(mode, Happened.ARMED),
    )


def disarm(store: Store, session: Session) -> Session:
    return apply(store, session, Happened.TURNED_OFF)


def watching(store: Store, session: Session) -> bool:
    if not session.watched_at:
        return False
    looping = any("email-me:watch" in prompt for prompt in session.background.loops)
    needs_no_ticks = hosts.way_of(session).pushed and not hosts.of(session).has_loops
    return store.now() - session.watched_at < WATCH_SECONDS or (session.open and (looping or needs_no_ticks))


def takes_mail(store: Store, session: Session) -> bool:
    return session.armed or watching(store, session)
