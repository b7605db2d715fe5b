"""Where email-me keeps things. The launcher knows `home`, `armed` and `gate` too."""

import os
from pathlib import Path

from email_me.machine import folder_in


def home() -> Path:
    return Path(os.environ.get("EMAIL_ME_HOME") or Path.home() / ".email-me").absolute()


def config() -> Path:
    return home() / "config.toml"


def armed() -> Path:
    return home() / "armed"


def gate() -> Path:
    return home() / "gate"


def machine() -> Path:
    """This machine's own state."""
    return folder_in(home() / "machines")


def bells() -> Path:
    return machine() / "bells"


def store() -> Path:
    return machine() / "store.db"


def log() -> Path:
    return machine() / "log"


def files(session_id: int) -> Path:
    """Attachments and long instructions, which that session may read."""
    return machine() / "files" / str(session_id)


def snapshots(session_id: int) -> Path:
    """What its work tree held at the last report."""
    return machine() / "snapshots" / str(session_id)


def private(folder: Path) -> Path:
    """Create the folder and its missing parents for this user alone."""
    if not folder.is_dir():
        private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def write_private(file: Path, content: bytes) -> Path:
    private(file.parent)
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(content)
    return file
