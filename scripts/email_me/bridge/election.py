"""Many may be started at once. One takes the lock and serves; the rest leave before loading anything."""

import os
import sys
import time

import filelock

from email_me import log, machine, paths
from email_me.sessions import upkeep, waiting
from email_me.store import Store

# The holder of the lock may be starting or leaving.
PATIENCE_SECONDS = 20


def main() -> None:
    try:
        if paths.store().exists():
            _serve_if_elected()
    except Exception as error:
        log.failure("the bridge", error)
        sys.exit(os.EX_TEMPFAIL)  # its supervisor tries again


def the_lock() -> filelock.BaseFileLock:
    return filelock.FileLock(paths.machine() / machine.BRIDGE_LOCK, mode=0o600)


def _serve_if_elected() -> None:
    lock = the_lock()
    if not _won(lock):
        return
    from email_me.bridge import loop

    reason = loop.serve()
    lock.release()
    if reason not in (loop.DISMISSED, loop.DELETED, loop.NO_SETTINGS):
        with Store() as store:
            # Work may have come in as it left, or it left for a newer copy or new settings.
            if upkeep.needed(store):
                waiting.summon(store)


def _won(lock: filelock.BaseFileLock) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    with Store() as store:
        while not waiting.bridge_runs(store) and time.monotonic() < deadline:
            try:
                lock.acquire(timeout=0.05)
                return True
            except filelock.Timeout:
                continue
    return False
