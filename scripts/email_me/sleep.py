"""Hold off idle sleep with the system's own tools.

Each tool runs `cat` on a pipe from this process, so the hold ends with this process, however that ends.
"""

import contextlib
import os
import select
import signal
from typing import Self

from email_me.config import Remote

LOW_BATTERY_PERCENT = 15
ANSWER_SECONDS = 2
_WHY = "A session is armed"
_LOGIND = ("systemd-inhibit", "--who=email-me", f"--why={_WHY}")
# Outside a local session, polkit allows only this, which a desktop need not heed.
_IDLE_ONLY = (*_LOGIND, "--what=idle")
# Of each row, the first that works is held.
_TOOLS = (
    (("caffeinate", "-i"), (*_LOGIND, "--what=idle:sleep"), _IDLE_ONLY),
    # GNOME keeps its own list of who needs the machine awake.
    (("gnome-session-inhibit", "--app-id", "email-me", "--reason", _WHY, "--inhibit", "suspend"),),
)


def outlook(remote: Remote) -> str:
    """A sentence, after a space, for whoever is about to leave. Empty if they have turned this off."""
    if not remote.keep_awake_hours:
        return ""
    if battery_is_low():
        return " The battery is low, so sleep is not held off: plug in, and leave the lid open."
    with Hold() as hold:
        if not hold.tools:
            return " Sleep cannot be held off here: keep the machine awake, and its lid open."
        if hold.tools[0] == _IDLE_ONLY:
            return " A desktop's own sleep timer cannot be held off from here, and a closed lid still sleeps."
    return " Idle sleep is held off, but a closed lid still sleeps."


def battery_is_low() -> bool:
    import psutil

    try:
        battery = psutil.sensors_battery()
    except OSError:  # no /sys, as in some containers
        return False
    return bool(battery and battery.power_plugged is False and battery.percent <= LOW_BATTERY_PERCENT)


class Hold:
    """Taken when it is made. `tools` are those that hold: none, where it cannot be done."""

    def __init__(self) -> None:
        self._held: list[_Tool] = []
        # Under WSL it is Windows that sleeps, whatever Linux holds.
        for row in () if "microsoft" in os.uname().release.lower() else _TOOLS:
            if tool := next(filter(None, map(_started, row)), None):
                self._held.append(tool)
            else:
                break  # GNOME's tool runs its command even when it holds nothing, so it cannot count alone
        self.tools = [tool.command for tool in self._held]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def lasts(self) -> bool:
        return bool(self._held) and all(tool.process.poll() is None for tool in self._held)

    def release(self) -> None:
        while self._held:
            self._held.pop().end()


class _Tool:
    def __init__(self, command: tuple[str, ...]) -> None:
        import subprocess  # most hooks never need it

        self.command, pipe = command, subprocess.PIPE
        self.process = subprocess.Popen(
            [*command, "cat"], 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        )

    def holds(self) -> bool:
        """It starts `cat` only once it has the hold."""
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(b".")
        answered, _, _ = select.select([self.process.stdout], [], [], ANSWER_SECONDS)
        return bool(answered) and self.process.stdout.read(1) == b"."

    def end(self) -> None:
        with self.process, contextlib.suppress(ProcessLookupError, PermissionError):
            if self.process.returncode is None:
                os.killpg(self.process.pid, signal.SIGKILL)


def _started(command: tuple[str, ...]) -> _Tool | None:
    try:
        tool = _Tool(command)
    except OSError:
        return None
    if tool.holds():
        return tool
    tool.end()
    return None
