"""The one way to wait: a named pipe per waiter, which is its doorbell and its sign of life.

A bell's name is a path, such as `session/3/block`. Ringing `session/3/` rings everything under it, and
`bridge` rings `bridge.post`. A ring carries nothing: the waiter looks in the store.
The kernel closes the pipe when its process dies.
"""

import contextlib
import errno
import os
import select
from collections.abc import Iterator
from typing import Self

from email_me import keys, paths

# The bridge's three threads.
BRIDGE, UPKEEP, POST, INTAKE = "bridge", "bridge.upkeep", "bridge.post", "bridge.intake"
WAITERS = "session/"  # every session's, and every listener's
HEALTH = "health"  # a login was tried
SENT = "sent"  # a mail went, or could not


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
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        with _pipes(or_death_of) as others:
            for other in others:
                poll.register(other, 0)  # an error is reported unasked, when the reader goes
            poll.poll(max(seconds, 0) * 1000)
        try:
            return bool(os.read(self._pipe, 65536))
        except BlockingIOError:
            return False


def ring(name: str) -> None:
    with _pipes(name) as pipes:
        for pipe in pipes:
            with contextlib.suppress(BlockingIOError, BrokenPipeError):  # rung already, or just gone
                os.write(pipe, b".")


def listening(name: str) -> bool:
    with _pipes(name) as pipes:
        return bool(pipes)


@contextlib.contextmanager
def _pipes(name: str) -> Iterator[list[int]]:
    """The live bells under `name`, open for writing. Dead ones are removed."""
    pipes = []
    for file in _files(name) if name else ():
        try:
            pipes.append(os.open(file, os.O_WRONLY | os.O_NONBLOCK))
        except OSError as error:
            if error.errno not in (errno.ENXIO, errno.ENOENT):
                raise
            with contextlib.suppress(FileNotFoundError):
                os.unlink(file)
    try:
        yield pipes
    finally:
        for pipe in pipes:
            os.close(pipe)


def _files(name: str) -> Iterator[str]:
    folder, _, own = name.rpartition("/")
    for parent, _, files in os.walk(f"{paths.bells()}/{folder}"):
        for file in files:
            if file.startswith(f"{own}.") if own else not file.startswith("-"):
                yield f"{parent}/{file}"
        if own:
            return
