"""Paste into the recorded pane, only when it is provably that agent's, idle, and at an empty input box.

A paste and Enter over a dialog would approve it, so every doubt is an obstacle.
"""

import contextlib
import os
import re
from collections.abc import Callable

from email_me import processes
from email_me.model.reasons import Delay
from email_me.model.session import Pane, Route, Session, Sight
from email_me.ways.base import Obstacle, Refused, Way

TIMEOUT_SECONDS = 5
_FACTS = "#{pid} #{pane_id} #{pane_pid} #{pane_in_mode} #{pane_synchronized} #{cursor_x} #{cursor_y}"
# Either host draws its input box as a sign and a space, with the cursor after it. A placeholder is dim.
_STYLE = r"(?:\x1b\[[\d;]*m)*"
_EMPTY_BOX = re.compile(
    rf"{_STYLE}[❯›]{_STYLE}(?:[ \xa0]{_STYLE})*(?:$|(?<=\x1b\[2m)|\x1b\[7m.{_STYLE}\x1b\[2m)"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def own_pane() -> Pane | None:
    """The tmux server and pane that this process's environment names."""
    server, pane = os.environ.get("TMUX", "").rsplit(",", 2), os.environ.get("TMUX_PANE")
    return Pane(server[0], server[1], pane) if pane and server[1:] else None


class Tmux(Way):
    name = "tmux"
    pushed = True

    def __init__(self, sight: Callable[[Session], Sight | None], how_to_unshare: str) -> None:
        self._sight, self._how_to_unshare = sight, how_to_unshare

    def fault(self, route: Route) -> str:
        fix = self._how_to_unshare if route.shared else "Start the agent inside tmux"
        return "" if route.tmux else f'its tmux pane cannot be known. {fix}, or set delivery = "auto".'

    def available(self, session: Session) -> bool:
        return session.route.tmux is not None

    def obstacle(self, session: Session) -> Obstacle | None:
        sight, pane = self._sight(session), _pane(session)
        if sight is Sight.DIALOG:
            return Delay.DIALOG_OPEN
        try:
            target = ("-t", pane.pane)
            shown = _tmux(session, "display", "-p", *target, _FACTS, ";", "capture-pane", "-pe", *target)
            facts, *screen = shown.split("\n")
            server, pane_id, pane_pid, in_mode, synchronized, column, row = facts.split()
        except (Refused, ValueError):
            return Delay.PANE_GONE
        if (server, pane_id) != (pane.server, pane.pane) or not _in_front(session, int(pane_pid)):
            return Delay.PANE_GONE
        if in_mode != "0" or synchronized != "0":
            return Delay.PANE_IN_USE
        if column != "2" or not _EMPTY_BOX.match(screen[int(row)]):
            return Delay.BOX_NOT_EMPTY
        return Delay.BUSY if session.in_a_turn or sight is Sight.BUSY else None

    def carries(self, session: Session, text: str) -> bool:
        # An escape could end the bracketed paste, and turn the rest into key presses.
        return not _CONTROL.search(text)

    def hand(self, session: Session, text: str, ref: str) -> None:
        target = ("-t", _pane(session).pane)
        buffer = ("-b", f"email-me-{ref}")
        # The last newline keeps a closing "@name" or "$name" from opening a popup that eats the Enter.
        _tmux(session, "load-buffer", *buffer, "-", stdin=f"{text}\n")
        _tmux(session, "paste-buffer", "-dpr", *buffer, *target, ";", "send-keys", *target, "Enter")

    def tidy(self, session: Session) -> None:
        # Claude Code puts it back in the input box, where it would hold up every later reply.
        if self.obstacle(session) is Delay.BOX_NOT_EMPTY:
            with contextlib.suppress(Refused):
                _tmux(session, "send-keys", "-t", _pane(session).pane, "C-c")


def _pane(session: Session) -> Pane:
    assert session.route.tmux, "the way is available only with a pane"
    return session.route.tmux


def _in_front(session: Session, pane_pid: int) -> bool:
    """Whether the recorded agent runs in this pane, and is not suspended."""
    import psutil

    process = session.route.process
    if not (process and processes.alive(process)):
        return False
    try:
        agent = psutil.Process(process.pid)
        here = pane_pid in (agent.pid, *(parent.pid for parent in agent.parents()))
        return here and agent.status() != psutil.STATUS_STOPPED
    except psutil.Error:
        return False


def _tmux(session: Session, *arguments: str, stdin: str = "") -> str:
    import subprocess

    command = ["tmux", "-u", "-S", _pane(session).socket, *arguments]
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return ""  # a paste may still happen: the receipt decides
    except OSError as error:
        raise Refused(f"tmux could not be run: {error.strerror}") from None
    if done.returncode:
        raise Refused(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode(errors="replace")
