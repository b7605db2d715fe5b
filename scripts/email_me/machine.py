"""Which folder under `machines/` is this machine's. Its host name is only a label, and can change.

A home shared over NFS must not share SQLite or pipes, and a renamed machine must keep its store.
"""

import contextlib
import fcntl
import functools
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from email_me import keys

BRIDGE_LOCK = "bridge.lock"


class Identity(NamedTuple):
    name: str
    installation: str = ""  # survives a restart, but clones of one image share it
    boot: str = ""  # unique, until the next restart


def boot() -> str:
    """Changes when pids start again. Empty where the system does not tell."""
    with contextlib.suppress(OSError):
        return f"{_text('/proc/sys/kernel/random/boot_id')} {os.readlink('/proc/self/ns/pid')}"
    return ""


@functools.cache
def folder_in(machines: Path) -> Path:
    here = _here()
    known = {folder: _stored(folder) for folder in sorted(machines.iterdir())} if machines.is_dir() else {}
    signs = (
        lambda folder: here.boot and known[folder].boot == here.boot,
        lambda folder: known[folder].name == here.name,
        lambda folder: (
            here.installation and known[folder].installation == here.installation and _idle(folder)
        ),
    )
    for sign in signs:
        if found := next(filter(sign, known), None):
            return found
    taken = machines / here.name in known
    return machines / (f"{here.name}-{keys.token(4)}" if taken else here.name)


def claim(folder: Path) -> None:
    """Record who uses the folder now."""
    if _stored(folder) != _here():
        draft = folder / f"identity.{os.getpid()}"
        with contextlib.suppress(OSError):  # a full disk: the next process tries again
            draft.touch(0o600)
            draft.write_text(json.dumps(_here()._asdict()))
            draft.replace(folder / "identity")
        draft.unlink(missing_ok=True)


def _here() -> Identity:
    # A Mac renames itself on each network, and has neither file.
    name = "mac" if sys.platform == "darwin" else os.uname().nodename
    return Identity(name, _text("/etc/machine-id"), boot())


def _stored(folder: Path) -> Identity:
    stored = _text(folder / "identity")
    return Identity(**json.loads(stored)) if stored else Identity(folder.name)


def _idle(folder: Path) -> bool:
    """A clone of this machine would hold the lock for as long as it has anything armed."""
    try:
        with open(folder / BRIDGE_LOCK, "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _text(file: Path | str) -> str:
    try:
        return Path(file).read_text().strip()
    except OSError:
        return ""
