"""The service as a launchd agent."""

import os
import plistlib
import shutil
import time
from pathlib import Path

from email_me import files
from email_me.cli.service.manager import TIMEOUT_SECONDS, Manager, run, succeeds

LABEL = "email-me.bridge"
_DOMAIN = f"gui/{os.getuid()}"
_TARGET = f"{_DOMAIN}/{LABEL}"


class Launchd(Manager):
    title = "launchd"

    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"

    def usable(self) -> bool:
        return bool(shutil.which("launchctl"))

    def install(self, command: list[str], environment: dict[str, str]) -> None:
        agent = {
            "Label": LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            # Sessions that the bridge revived are its children: neither end them nor throttle them.
            "AbandonProcessGroup": True,
            "ProcessType": "Interactive",
        }
        self._unload()
        files.replace_text(self.file(), plistlib.dumps(agent).decode(), mode=0o644)
        run("launchctl", "enable", _TARGET)
        run("launchctl", "bootstrap", _DOMAIN, str(self.file()))

    def remove(self) -> None:
        self._unload()
        self.file().unlink()

    def enabled(self) -> bool:
        return succeeds("launchctl", "print", _TARGET)

    def caveats(self, *, keyring: bool) -> list[str]:
        return ["It runs once you have logged in at the screen, so not after an unattended restart."]

    def _unload(self) -> None:
        """`bootout` can return before the job is gone, and loading it again would then fail."""
        if self.enabled():
            succeeds("launchctl", "bootout", _TARGET)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.enabled() and time.monotonic() < deadline:
            time.sleep(0.1)
