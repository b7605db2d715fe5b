"""`remote auto`: mail only what has waited `quiet_seconds` with the keyboard still."""

import contextlib
import os

from email_me import hosts
from email_me.config import Remote
from email_me.model.letter import Letter
from email_me.model.session import Mode, Session
from email_me.store import Store

# A terminal notes a key only this often, and a reply pasted by tmux looks like one.
KEY_STEP_SECONDS = 8


def hush(store: Store, session: Session, letter: Letter) -> None:
    """For mail that the owner did not ask for. The bridge decides when it goes, and whether."""
    if session.state.mode is Mode.AUTO:
        store.outbox.hush(letter)


def seconds_to_wait(store: Store, remote: Remote, since: float) -> float:
    """Before mailing what came up at `since`. After a mailed reply the owner is away until they type."""
    replied_at = store.bridge.replied_at()
    sessions = [session for session in store.sessions.active() if session.open]
    keys = [at for at in map(_last_key, sessions) if at > replied_at + KEY_STEP_SECONDS]
    typed_at = max([0, *keys, *(session.typed_at for session in sessions)])
    if replied_at > typed_at:
        return 0
    return max(since, min(typed_at, store.now())) + remote.quiet_seconds - store.now()


def is_at_the_keyboard(store: Store, session: Session, remote: Remote) -> bool:
    return session.state.mode is Mode.AUTO and seconds_to_wait(store, remote, 0) > 0


def _last_key(session: Session) -> float:
    moments = [0.0]
    for terminal in [] if session.route.ours else hosts.of(session).terminals(session):
        with contextlib.suppress(OSError):
            moments.append(os.stat(terminal).st_atime)
    return max(moments)
