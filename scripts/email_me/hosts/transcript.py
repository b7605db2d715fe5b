"""The end of a host's transcript, at a cost that does not grow with it."""

import contextlib
import json
import os

from email_me.model.letter import Json

MAX_BYTES = 256_000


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
    found = []
    for line in lines:
        with contextlib.suppress(ValueError):  # the first may be cut, and the last half written
            found.append(json.loads(line))
    return [entry for entry in found if isinstance(entry, dict)]
