"""Find the file that the owner means, from a path as a phone types it. No folder is read to its end."""

import collections
import contextlib
import difflib
import itertools
import os
import re
import time
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from email_me.bridge.seeing.project import Project, Withheld
from email_me.files import is_inside
from email_me.model.looks import Unshown

MAX_ENTRIES = 2000  # of one folder
SEARCH_SECONDS = 0.03
MAX_NEAREST = 5
MAX_COMPARED = 300
_QUOTES = "\"'`“”‘’„«»「」『』<>"
_LOGS = (".log", ".out", ".err")
_NOT_THE_USERS = (".git", "node_modules", "__pycache__", "site-packages", ".venv")


def find(project: Project, typed: str) -> Path:
    """Its name in the project. Whether something exists outside is never told."""
    # `/src` may be a path from the top.
    from_the_top = [each.lstrip("/") for each in spellings(typed)]
    for spelling in dict.fromkeys([*spellings(typed), *from_the_top]):
        path = _in_any_case(project, spelling)
        if os.path.lexists(path) and is_inside(path, project.top):
            return project.name_of(path)
    project.name_of(_in_any_case(project, tidiest(typed)))
    raise Withheld(Unshown.MISSING)


def spellings(typed: str) -> list[str]:
    """As typed first, and then with more and more of a phone's help undone."""
    steps: tuple[Callable[[str], str], ...] = (
        lambda text: re.sub(r"\s*<https?://\S+>|^file://", "", text.replace("\xa0", " ")),  # `a.md` is a site
        lambda text: text.strip(_QUOTES),
        lambda text: re.sub(r"(?<=[^./])[.。!！?？,，;；]+$", "", text).strip().strip(_QUOTES),
        lambda text: re.sub(r"(:\d+)+$", "", text.replace("\\ ", " ")),
        lambda text: (
            unicodedata.normalize("NFKC", text).replace("—", "--").replace("’", "'").replace("。", ".")
        ),
    )
    return list(dict.fromkeys(itertools.accumulate(steps, lambda text, step: step(text), initial=typed)))


def tidiest(typed: str) -> str:
    return spellings(typed)[-1]


def nearest(project: Project, typed: str) -> list[str]:
    wanted = project.name_of(_in_any_case(project, tidiest(typed)))
    word = _plain(wanted.name)
    beside = [wanted.parent / each.name for each in entries(project.top / wanted.parent)]
    by_name = collections.defaultdict(list)
    for name in dict.fromkeys([*beside, *walk(project)]):
        by_name[_plain(name.name)].append(name)
    # Comparing is slow, so only those that share the most letter pairs are compared.
    pairs = set(itertools.pairwise(word))
    likely = sorted(by_name, key=lambda each: -len(pairs.intersection(itertools.pairwise(each))))
    close = difflib.get_close_matches(word, likely[:MAX_COMPARED], 2 * MAX_NEAREST)
    close += [each for each in by_name if word in each and each not in close]
    found = itertools.islice((name for each in close for name in by_name[each]), 4 * MAX_NEAREST)
    return [str(name) for name in itertools.islice(filter(project.allows, found), MAX_NEAREST)]


def newest_logs(project: Project) -> list[str]:
    logs = []
    for name in walk(project) if project.exists else ():
        with contextlib.suppress(OSError):
            logs += [(os.lstat(project.top / name).st_mtime, str(name))] if name.suffix in _LOGS else []
    return [name for _, name in sorted(logs, reverse=True)[:MAX_NEAREST] if project.allows(name)]


def walk(project: Project) -> Iterator[Path]:
    """The shallowest names first, for as long as there is time."""
    folders, until = collections.deque([Path()]), time.monotonic() + SEARCH_SECONDS
    while folders and time.monotonic() < until:
        folder = folders.popleft()
        for entry in entries(project.top / folder):
            if entry.name not in _NOT_THE_USERS:
                yield (name := folder / entry.name)
                folders += [name] * entry.is_dir(follow_symlinks=False)


def entries(folder: Path | int) -> list[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as found:
        return list(itertools.islice(found, MAX_ENTRIES))
    return []


def _in_any_case(project: Project, spelling: str) -> Path:
    path = project.top
    for part in Path(os.path.expanduser(spelling)).parts:
        if not os.path.lexists(path / part):
            lowered = part[0].lower() + part[1:]
            same = (each.name for each in entries(path) if _plain(each.name) == _plain(part))
            part = lowered if os.path.lexists(path / lowered) else min(same, default=part)
        path /= part
    return path


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
