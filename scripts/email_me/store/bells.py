"""The one way to wait: a named pipe per waiter, which is its doorbell and its sign of life.

A bell's name is a path, such as `session/3/block`. Ringing `session/3/` rings everything under it, and
`bridge` rings `bridge.post`. A ring carries nothing: the waiter looks in the store.
The kernel closes the pipe when its process dies.
"""

import contextlib
import errno
import os
import select
import time
from collections.abc import Iterator
from typing import Self

from email_me import keys, paths, platforms

# The bridge's three threads.
BRIDGE, UPKEEP, POST, INTAKE = "bridge", "bridge.upkeep", "bridge.post", "bridge.intake"
WAITERS = "session/"  # every session's, and every listener's
HEALTH = "health"  # a login was tried
SENT = "sent"  # a mail went, or could not
LOOK_SECONDS = 1


def of_listener(thread_id: int) -> str:
    return f"{WAITERS}listener-{thread_id}"


class Bell:
    def __init__(self, name: str) -> None:
        unique = keys.token(8)
        self._path = paths.bells() / f"{name}.{unique}"
        # Named only once it is open, or a ringer would take it for a dead one.
        unopened = paths.private(self._path.parent) / f"-{unique}"
        os.mkfifo(unopened, 0o600)
        self._pipe = os.open(unopened, os.O_RDWR | os.O_NONBLOCK)
        unopened.rename(self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._pipe)

    def fileno(self) -> int:
        return self._pipe

    def wait(self, seconds: float, *, or_death_of: str = "") -> bool:
        """Sleep until rung, until `seconds` pass or until another bell's owner dies. True if rung."""
        (self._wait_looking if platforms.MAC else self._wait_polling)(max(seconds, 0), or_death_of)
        try:
            return bool(os.read(self._pipe, 65536))
        except BlockingIOError:
            return False

    def _wait_polling(self, seconds: float, other_name: str) -> None:
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        with _pipes(other_name) as others:
            for other in others.values():
                poll.register(other, 0)  # an error is reported unasked, when the reader goes
            poll.poll(seconds * 1000)

    def _wait_looking(self, seconds: float, other_name: str) -> None:
        """On macOS a named pipe never reports that its reader has gone."""
        until, others = time.monotonic() + seconds, _live(other_name)
        while (left := until - time.monotonic()) > 0 and others <= _live(other_name):
            if select.select([self._pipe], [], [], min(left, LOOK_SECONDS) if others else left)[0]:
                return


def ring(name: str) -> None:
    with _pipes(name) as pipes:
        for pipe in pipes.values():
            with contextlib.suppress(BlockingIOError, BrokenPipeError):  # rung already, or just gone
                os.write(pipe, b".")


def listening(name: str) -> bool:
    return bool(_live(name))


def _live(name: str) -> set[str]:
    with _pipes(name) as pipes:
        return set(pipes)


@contextlib.contextmanager
def _pipes(name: str) -> Iterator[dict[str, int]]:
    """The live bells under `name`, open for writing. Dead ones are removed."""
    pipes = {}
    for file in _files(name) if name else ():
        try:
            pipes[file] = os.open(file, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno not in (errno.ENXIO, errno.ENOENT):
                raise
            with contextlib.suppress(FileNotFoundError):
                os.unlink(file)
    try:
        yield pipes
    finally:
        for pipe in pipes.values():
            os.close(pipe)


def _files(name: str) -> Iterator[str]:
    folder, _, own = name.rpartition("/")
    for parent, _, files in os.walk(f"{paths.bells()}/{folder}"):
        for file in files:
            if file.startswith(f"{own}.") if own else not file.startswith("-"):
                yield f"{parent}/{file}"
        if own:
            return
