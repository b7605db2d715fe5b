"""The bridge's upkeep. It looks only at sessions that changed or are due, so its cost per reply is flat."""

import threading
import time

from email_me import log
from email_me.bridge import kept
from email_me.config import Remote
from email_me.sessions import attending, listeners, upkeep
from email_me.store import Store

LOOK_SECONDS = 20
PRUNE_SECONDS = 6 * 3600
SOONEST_SECONDS = 0.03
LATEST_SECONDS = 3


class Tending:
    def __init__(self, store: Store, remote: Remote) -> None:
        self._store, self._remote = store, remote
        self._starter = kept.Starter(store)
        self._revision = 0
        self._due: dict[int, float] = {}  # by session, when to look again
        self._attended: set[int] = set()
        self._look_at = self._prune_at = 0.0

    def round(self) -> float:
        """Returns the seconds until the next."""
        store, now = self._store, time.monotonic()
        listeners.tend(store)
        start_at = self._starter.round()
        if now >= self._look_at:
            self._look_at = now + LOOK_SECONDS
            upkeep.look_around(store, self._remote)
        changed, self._revision = store.sessions.changed_since(self._revision)
        self._due |= dict.fromkeys(changed, now)
        for session_id in [each for each, due in self._due.items() if due <= now]:
            self._tend(session_id)
        if now >= self._prune_at:
            self._prune_at = now + PRUNE_SECONDS
            upkeep.prune(store)
        return min([self._look_at, start_at, *self._due.values()]) - time.monotonic()

    def _tend(self, session_id: int) -> None:
        # If this fails, the others still get their turn first.
        self._due[session_id] = time.monotonic() + LATEST_SECONDS
        session = self._store.sessions.find(session_id)
        changed_at = session and upkeep.tend(self._store, session, self._remote)
        if (
            session
            and session_id not in self._attended
            and attending.is_wanted(self._store, self._store.sessions.get(session_id))
        ):
            self._attended.add(session_id)
            threading.Thread(target=self._attend, args=(session_id,), daemon=True).start()
        if changed_at is None:
            del self._due[session_id]
        else:
            # A host's state changes with no ring: look often at first, then less and less.
            pause = min(max((self._store.now() - changed_at) / 4, SOONEST_SECONDS), LATEST_SECONDS)
            self._due[session_id] = time.monotonic() + pause

    def _attend(self, session_id: int) -> None:
        try:
            with Store(self._store.now) as store:
                if not attending.attend(store, store.sessions.get(session_id)):
                    time.sleep(LOOK_SECONDS)
                self._attended.discard(session_id)
                with store.transaction():  # another turn may have begun as it left
                    store.sessions.touch(store.sessions.get(session_id))
        except Exception as error:
            log.failure("attending a session", error)
            time.sleep(LOOK_SECONDS)
            self._attended.discard(session_id)
