"""On a full disk, keep in memory what cannot be written, and write it when there is room."""

import os
import time
from collections.abc import Callable

from email_me import log, paths
from email_me.errors import is_full_disk

RETRY_SECONDS = 2
PATIENCE_SECONDS = 86400
KEPT = "This mail goes when there is room."


def when_there_is_room(write: Callable[[], object]) -> None:
    """Returns at once. The tries go on in a process that no host or terminal waits for."""
    if os.fork():
        return
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    try:
        while time.monotonic() < give_up_at and paths.home().exists() and not _written(write):
            time.sleep(RETRY_SECONDS)
    finally:
        os._exit(0)


def _written(write: Callable[[], object]) -> bool:
    try:
        write()
    except Exception as error:
        if is_full_disk(error):
            return False
        log.failure("writing a late mail", error)
    return True
