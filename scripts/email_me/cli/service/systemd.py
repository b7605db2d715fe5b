"""The service as a systemd user unit."""

import os
import pwd
import re
from pathlib import Path

from email_me import files
from email_me.cli.service.manager import Manager, run, succeeds

NAME = "email-me.service"
_SYSTEMCTL = ("systemctl", "--user")
_UNIT = """\
# Written by `email-me service install`. Keep changes of your own in: systemctl --user edit email-me
[Unit]
Description=email-me: steer coding sessions by email
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{environment}
Restart=on-failure
RestartSec=5
# Sessions that the bridge revived are its children. They outlive it, and it outlives them.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"""


class Systemd(Manager):
    title = "systemd"

    def file(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user", NAME)

    def usable(self) -> bool:
        return succeeds(*_SYSTEMCTL, "show", "--property=Version")

    def install(self, command: list[str], environment: dict[str, str]) -> None:
        unit = _UNIT.format(
            command=" ".join(_quoted(word).replace("$", "$$") for word in command),
            environment="\n".join(f"Environment={_quoted('='.join(pair))}" for pair in environment.items()),
        )
        files.replace_text(self.file(), unit, mode=0o644)
        run(*_SYSTEMCTL, "daemon-reload")
        run(*_SYSTEMCTL, "enable", NAME)
        run(*_SYSTEMCTL, "restart", NAME)

    def remove(self) -> None:
        if reachable := self.usable():
            run(*_SYSTEMCTL, "disable", "--now", NAME)
        (self.file().parent / "default.target.wants" / NAME).unlink(missing_ok=True)
        self.file().unlink(missing_ok=True)
        if reachable:
            run(*_SYSTEMCTL, "daemon-reload")

    def enabled(self) -> bool:
        return succeeds(*_SYSTEMCTL, "is-enabled", NAME)

    def caveats(self, *, keyring: bool) -> list[str]:
        found = []
        if not Path("/var/lib/systemd/linger", pwd.getpwuid(os.getuid()).pw_name).exists():
            found.append(
                "It runs from login to logout. To have it run from boot, run: loginctl enable-linger"
            )
        if keyring:
            found.append(
                "After a restart your keyring stays locked until you log in, and no mail is read until then. "
                "To avoid that, run `email-me setup --password-store file`, or give it --password-command."
            )
        if "microsoft" in os.uname().release.lower():
            found.append("No service keeps WSL itself running. Leave one of its terminals open.")
        return found


def _quoted(word: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda match: f"\\x{ord(match[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'
