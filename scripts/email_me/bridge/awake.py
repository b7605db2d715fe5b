"""Keep the machine awake while a reply could reach something, and no longer."""

import sqlite3
import threading
import time
from collections.abc import Iterator

from email_me import log, sleep
from email_me.config import Config, Remote
from email_me.sessions import arming
from email_me.store import Store, gate

SOONEST_SECONDS = 1  # between looks, so that a busy bridge pays for few
RETRY_SECONDS = 300


class Keeper:
    """It has a thread of its own, since a system's tool can be slow to answer."""

    def __init__(self) -> None:
        self._asked = threading.Event()
        self._hold: sleep.Hold | None = None
        self._retry_at = 0.0

    def look_again(self) -> None:
        self._asked.set()

    def run(self, settings: Config, leaving: threading.Event) -> None:
        with Store() as store:
            while self._asked.wait() and not leaving.is_set():
                self._asked.clear()
                try:
                    self.look(store, settings.remote)
                except (OSError, sqlite3.OperationalError) as error:  # mail matters more than this
                    log.failure("holding off sleep", error)
                leaving.wait(SOONEST_SECONDS)

    def look(self, store: Store, remote: Remote) -> None:
        if reason := reason_to_let_go(store, remote):
            if self._hold and self._hold.tools:
                self._hold.release()
                log.write(f"sleep is allowed again: {reason}")
            self._hold = None
        elif self._hold is None:
            self._take()
        elif not self._hold.lasts() and (self._hold.tools or time.monotonic() >= self._retry_at):
            self._hold.release()
            self._take()

    def _take(self) -> None:
        known = self._hold and self._hold.tools
        self._hold, self._retry_at = sleep.Hold(), time.monotonic() + RETRY_SECONDS
        if self._hold.tools != known:
            names = " and ".join(command[0] for command in self._hold.tools)
            log.write(f"sleep is held off by {names}" if names else "sleep cannot be held off here")


def reason_to_let_go(store: Store, remote: Remote) -> str:
    if not remote.keep_awake_hours:
        return "keep_awake_hours is 0"
    since = store.now() - remote.keep_awake_hours * 3600
    if not any(moment > since for moment in _activity(store)):
        return f"nothing that is armed was active in the last {remote.keep_awake_hours} h"
    return "the battery is low" if sleep.battery_is_low() else ""


def _activity(store: Store) -> Iterator[float]:
    """When things that take mail last did something. A watch's ticks do not count."""
    armed_at = store.bridge.check_asked_at()  # arming changes no activity, but always asks for this check
    if gate.all_mode():  # a session that is in a turn is not known until its next stop
        yield armed_at
    for listener in store.listeners.running():
        yield store.threads.get(listener.thread_id).used_at
    for session in store.sessions.active():
        if session.open and (session.armed or arming.watching(store, session)):
            yield max(session.since, session.typed_at, armed_at)
            yield gate.last_tool(session)[1]
