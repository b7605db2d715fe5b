"""The images of the project that a report names."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from email_me.bridge.seeing import names
from email_me.bridge.seeing.project import Project, Withheld
from email_me.letters.files import image_type
from email_me.model.letter import Json

MAX_IMAGES = 6
MAX_NAMED = 30
# Nobody asked for these, so they must not slow the report or have a provider refuse it.
MAX_TOTAL_BYTES = 5_000_000
_ENDING = re.compile(r"\.(?:png|jpe?g|gif|webp)(?![A-Za-z0-9_]|\.[A-Za-z0-9])", re.IGNORECASE)
_LONGEST_PATH = 300
_MOST_WORDS = 6
# Where a path may begin: after a space, a quote or a bracket, or where Chinese gives way to letters.
_START = re.compile(r"""^|(?<=[\s`'"“‘(\[<*|=:,：，、（「])|(?<=[^\0-\x7f])(?=[!-~])""")


def named_in(project: Project, message: str, changed: list[str]) -> list[Json]:
    """One that there is no room for comes without its content."""
    found: list[Json] = []
    room = MAX_TOTAL_BYTES
    for name in dict.fromkeys(_named(project, message, changed)):
        with contextlib.suppress(Withheld, OSError), project.open(name) as file:
            if image_type(file.read(16)):
                fits = (
                    os.fstat(file.fileno()).st_size <= room
                    and sum("content" in f for f in found) < MAX_IMAGES
                )
                file.seek(0)
                found.append({"name": str(name)} | ({"content": file.read(room)} if fits else {}))
                room -= len(found[-1].get("content", b""))
    return found


def _named(project: Project, message: str, changed: list[str]) -> Iterator[Path]:
    everything: list[Path] = []
    for ending in list(_ENDING.finditer(message))[:MAX_NAMED]:
        line = message[max(0, ending.start() - _LONGEST_PATH) : ending.end()].rpartition("\n")[2]
        if re.search(r"https?://\S*$", line):
            continue
        # A name can hold spaces, so the longest that exists is taken.
        tails = [line[start.start() :] for start in _START.finditer(line)]
        spelt = [each for tail in tails if tail.count(" ") < _MOST_WORDS for each in (tail, unquote(tail))]
        spelt = [os.path.expanduser(each) for each in spelt if each.isprintable()]
        path = next((each for each in spelt if os.path.isfile(project.top / each)), "")
        if not path and project.exists:
            everything = everything or list(names.walk(project))
            path = _only_one(spelt, changed) or _only_one(spelt, list(map(str, everything)))
        with contextlib.suppress(Withheld, OSError):
            yield from [project.name_of(path)] if path else []


def _only_one(spelt: list[str], known: list[str]) -> str:
    """An agent often leaves the folder out."""
    endings = tuple(f"/{each}" for each in spelt)
    matches = [name for name in known if name.endswith(endings)]
    return matches[0] if len(matches) == 1 else ""
