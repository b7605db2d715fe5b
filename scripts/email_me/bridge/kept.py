"""Give every kept listener a process: after a restart, a crash or an upgrade."""

import os
import subprocess
import time

from email_me import log, paths, program
from email_me.hosts import environment
from email_me.hosts.sandbox import matching
from email_me.model.bridge import Kept, Listening
from email_me.model.reasons import Unrun
from email_me.sessions import listeners
from email_me.store import Store

LONGEST_PAUSE_SECONDS = 300
STEADY_SECONDS = 30
STARTS_BEFORE_TELLING = 4
# It may have to start a bridge, which needs these to find the password.
_OF_THE_BRIDGE = r"EMAIL_\w+|DBUS_\w+"


class Starter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._starts: dict[int, tuple[int, float]] = {}  # by listener: how many in a row, and the last

    def round(self) -> float:
        """Returns when to look again, on the monotonic clock."""
        look_at = float("inf")
        for listener in self._store.listeners.running():
            if listener.kept and not listeners.is_alive(listener):
                look_at = min(look_at, self._tend(listener, listener.kept))
            elif time.monotonic() - self._starts.get(listener.thread_id, (0, 0))[1] > STEADY_SECONDS:
                self._starts.pop(listener.thread_id, None)
        return look_at

    def _tend(self, listener: Listening, kept: Kept) -> float:
        now = time.monotonic()
        count, last = self._starts.get(listener.thread_id, (0, 0))
        if not count or now >= last + _pause(count):
            log.write(f"listener {listener.thread_id}: starting it for {listener.checkout}")
            count, last = self._starts[listener.thread_id] = count + 1, now
            _start(listener.thread_id, kept)
        elif count > STARTS_BEFORE_TELLING:
            listeners.turn_back(self._store, listener.thread_id, Unrun.LISTENER_UNABLE)
        return last + _pause(count)


def _pause(count: int) -> float:
    """So that a listener that cannot start, or soon dies, does not spin."""
    return float(min(2**count, LONGEST_PAUSE_SECONDS))


def _start(thread_id: int, kept: Kept) -> None:
    variables = matching(_OF_THE_BRIDGE, os.environ) | environment.restored(kept.launch)
    # The shell leaves at once, so the listener and its turns outlive this bridge.
    detached = ["/bin/sh", "-c", '"$@" </dev/null >/dev/null 2>&1 &', "sh"]
    subprocess.run(
        [*detached, *program.argv(), "listen", "--kept", str(thread_id)],
        cwd="/",
        env=variables | {"EMAIL_ME_HOME": str(paths.home())},
        start_new_session=True,
    )
