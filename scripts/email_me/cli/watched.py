"""While a command of `email-me run` runs: let the owner see it, and end it when they say stop.

Nothing here may harm the command. Where the store cannot be written, it simply runs unseen.
"""

import contextlib
import os
import subprocess
import threading
import time
from pathlib import Path

import psutil

from email_me import log, paths
from email_me.model.looks import Run
from email_me.output import TAIL_BYTES
from email_me.sessions import notify, runs, waiting
from email_me.store import Store

GRACE_SECONDS = 10
MAX_KEPT_BYTES = 1_000_000


class Watched:
    def __init__(self, command: str, subject: str) -> None:
        self.run: Run | None = None
        self.tail = b""
        self._over = threading.Event()
        self._thread: threading.Thread | None = None
        self._file: int | None = None
        self._kept = 0
        with contextlib.suppress(Exception), Store() as store:
            # The bell is never closed: it says that this process lives, until the outcome is queued.
            self.run, self._bell = runs.begin(store, notify.calling_session(store), command, subject)

    def start(self, child: subprocess.Popen[bytes], tell_after: float) -> None:
        if self.run:
            self._thread = threading.Thread(target=self._watch, args=(self.run, child, tell_after))
            self._thread.start()

    def note(self, chunk: bytes) -> None:
        """Keep the end of the output, here and where the bridge can read it."""
        self.tail = (self.tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
        with contextlib.suppress(OSError):
            if self._file is not None and self._kept < MAX_KEPT_BYTES:
                self._kept += os.write(self._file, chunk[-TAIL_BYTES:])
            elif self.run:
                self._keep_afresh(runs.output_file(self.run.id))

    def finish(self) -> None:
        self._over.set()
        if self.run and self._thread:
            with contextlib.suppress(OSError):
                os.write(self._bell.fileno(), b".")
            self._thread.join()
            with contextlib.suppress(OSError):
                runs.output_file(self.run.id).unlink()

    def _keep_afresh(self, file: Path) -> None:
        paths.write_private(file.with_suffix(".new"), self.tail).replace(file)
        before, self._file, self._kept = self._file, os.open(file, os.O_WRONLY | os.O_APPEND), 0
        if before is not None:
            os.close(before)

    def _watch(self, run: Run, child: subprocess.Popen[bytes], tell_after: float) -> None:
        try:
            with Store() as store:
                if tell_after and not self._wait(store, run, run.began_at + tell_after):
                    with store.transaction():
                        if not store.threads.get(run.thread_id).mails:
                            runs.show(store, run)
                self._wait(store, run, float("inf"))
            if not self._over.is_set():
                _end(child)
        except Exception as error:
            with contextlib.suppress(OSError):
                log.failure("watching a command", error)

    def _wait(self, store: Store, run: Run, deadline: float) -> bool:
        """True once the command is over, or should be."""
        wakings = waiting.wakings(store, self._bell, deadline)
        return any(self._over.is_set() or store.runs.get(run.id).stop_ordered for _ in wakings)


def _end(child: subprocess.Popen[bytes]) -> None:
    """With all that it started, and politely first, so that it can save its work."""

    def family() -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            if child.poll() is None:
                top = psutil.Process(child.pid)
                return [top, *top.children(recursive=True)]
        return []

    asked, until = family(), time.monotonic() + GRACE_SECONDS
    for process in asked:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    # Not psutil's wait, which would take the command's exit code from us.
    while any(map(_lives, asked)) and time.monotonic() < until:
        time.sleep(0.05)
    for process in (*family(), *asked):
        with contextlib.suppress(psutil.Error):
            process.kill()


def _lives(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
