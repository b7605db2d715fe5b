"""What a system's service manager must do for us."""

import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from email_me.errors import UserError

TIMEOUT_SECONDS = 30


class Manager(ABC):
    title: str

    @abstractmethod
    def file(self) -> Path:
        """The service is installed if this exists."""

    @abstractmethod
    def usable(self) -> bool: ...

    @abstractmethod
    def install(self, command: list[str], environment: dict[str, str]) -> None:
        """Have it run from now on, in place of any that runs."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def enabled(self) -> bool:
        """Whether it will be started again after a restart."""

    @abstractmethod
    def caveats(self, *, keyring: bool) -> list[str]:
        """When it will not run, or not be able to log in."""


def run(*command: str) -> str:
    shown = " ".join(command)
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        raise UserError(f"`{shown}` is missing or gave no answer. Run it yourself to see why.") from None
    if done.returncode:
        said = " ".join(done.stderr.split()).rstrip(".") or f"status {done.returncode}"
        raise UserError(f"`{shown}` failed ({said}). Try again from a terminal of your own login.")
    return done.stdout


def succeeds(*command: str) -> bool:
    try:
        run(*command)
    except UserError:
        return False
    return True
