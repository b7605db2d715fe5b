"""The end of a host's transcript, at a cost that does not grow with it."""

import contextlib
import json
import mmap
import os

from email_me.model.letter import Json

MAX_BYTES = 256_000
FAR_BYTES = 4_000_000
OPENING_LINES = 30


def length(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def entries(path: str, place: int = 0) -> list[Json]:
    """The newest whole lines after `place`, oldest first."""
    try:
        with open(path, "rb") as file:
            file.seek(max(place, length(path) - MAX_BYTES))
            lines = file.read().splitlines()
    except OSError:
        return []
    return _parsed(lines)


def opening(path: str) -> list[Json]:
    try:
        with open(path, "rb") as file:
            return _parsed(file.read(MAX_BYTES).splitlines()[:OPENING_LINES])
    except OSError:
        return []


def last(path: str, sign: bytes, *, within: int = 0) -> Json:
    """The newest entry that holds these bytes, however far back unless `within` limits that."""
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if (at := content.rfind(sign, -within)) >= 0:
            content.seek(content.rfind(b"\n", 0, at) + 1)
            return next(iter(_parsed([content.readline()])), {})
    return {}


def time_of(entry: Json) -> float:
    from datetime import datetime  # hooks import this module

    return datetime.fromisoformat(entry["timestamp"]).timestamp()


def _parsed(lines: list[bytes]) -> list[Json]:
    found = []
    for line in lines:
        with contextlib.suppress(ValueError):  # the first may be cut, and the last half written
            found.append(json.loads(line))
    return [entry for entry in found if isinstance(entry, dict)]
