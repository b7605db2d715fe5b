"""The one place that says which of a session's files a mail may show, and opens them.

Only plain files and folders are opened, so a pipe or a device holds nothing up.
"""

import contextlib
import functools
import os
import stat
from pathlib import Path
from typing import BinaryIO

from email_me import paths
from email_me.config import Listen
from email_me.files import is_inside
from email_me.listener import SANDBOXES, hidden
from email_me.model.looks import Unshown
from email_me.model.session import Session
from email_me.secret_files import holds_secrets
from email_me.sessions import listeners


class Withheld(Exception):
    def __init__(self, why: Unshown) -> None:
        self.why = why


class Project:
    def __init__(self, session: Session, settings: Listen) -> None:
        self._session, self._settings = session, settings
        self.top = Path(os.path.realpath(session.folder))

    @functools.cached_property
    def exists(self) -> bool:
        """A cron job runs in the home folder, and a task's agent could have swapped its worktree."""
        session = self._session
        if not (session.folder and os.path.isdir(self.top) and listeners.leads_home(session)):
            return False
        if session.route.listener:
            return not os.path.islink(session.folder)
        if is_inside(Path.home(), self.top):
            return session.armed and is_inside(self.top, Path.home())
        return self.top != self.top.parent and not is_inside(self.top, paths.home())

    def name_of(self, path: Path | str) -> Path:
        """Where it really lies, from the top. Raises `Withheld` unless it may be shown. It need not exist."""
        if not self.exists:
            raise Withheld(Unshown.NO_PROJECT)
        spelt = self.top / path
        real = Path(os.path.realpath(spelt))
        if not is_inside(real, self.top):
            raise Withheld(Unshown.OUTSIDE)
        top = next(each for each in (*reversed(real.parents), real) if is_inside(each, self.top))
        name = real.relative_to(top)
        steps = [self.top / each for each in (name, *name.parents)]
        # A link may have any name, so both count. The folders above the top have no say.
        names = [name, *([spelt.relative_to(self.top)] if spelt.is_relative_to(self.top) else [])]
        if any(".git" in map(str.lower, each.parts) for each in names) or any(map(_is_gits, steps)):
            raise Withheld(Unshown.GIT)
        if any(holds_secrets(f"{each}{'/' * os.path.isdir(real)}") for each in names):
            raise Withheld(Unshown.SECRET)
        for step in steps:
            if why := self._hidden.get(_identity(step)):
                raise Withheld(why)
        return name

    def allows(self, path: Path | str) -> bool:
        with contextlib.suppress(Withheld):
            return bool(self.name_of(path))
        return False

    def open(self, name: Path) -> BinaryIO:
        return open(self.descriptor(name), "rb")

    def descriptor(self, name: Path) -> int:
        """For what `name_of` gave. No link is followed, since one could have been made since."""
        opened = os.open(self.top, os.O_RDONLY | os.O_DIRECTORY)
        for part in name.parts:
            above = opened
            try:
                mode = os.lstat(part, dir_fd=above).st_mode
                if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                    raise Withheld(Unshown.SPECIAL)
                opened = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=above)
            finally:
                os.close(above)
        return opened

    @functools.cached_property
    def _hidden(self) -> dict[tuple[int, int] | None, Unshown]:
        """A project can hold the user's logins, as their home does."""
        found = dict.fromkeys(hidden.on_this_machine(SANDBOXES.values()), Unshown.SECRET)
        if self._session.route.listener:
            listed = (self.top / os.path.expanduser(name) for name in self._settings.unreadable)
            found |= dict.fromkeys(listed, Unshown.PROFILE)
        return {identity: why for path, why in found.items() if (identity := _identity(path))}


def _identity(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        facts = os.stat(path)
        return facts.st_dev, facts.st_ino
    return None


def _is_gits(folder: Path) -> bool:
    """Git's own folder can have any name."""
    return all(os.path.exists(folder / name) for name in ("HEAD", "objects", "refs"))
