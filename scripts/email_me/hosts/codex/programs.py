"""Codex's processes. It tells a hook nothing of them, so they are found in the process table."""

import contextlib
import os
import subprocess
from collections.abc import Iterator

import psutil

from email_me import processes
from email_me.model.session import Pane, Route

HELP_SECONDS = 10


def above_this_hook() -> psutil.Process | None:
    return next((each for each in psutil.Process().parents() if each.name().startswith("codex")), None)


def route_to(agent: psutil.Process, home: str, pane: Pane | None) -> Route:
    shared = "app-server" in agent.cmdline()[1:]
    interactive = shared or _is_a_terminal(agent)
    return Route(
        process=processes.identify(agent.pid),
        interactive=interactive,
        shared=shared,
        tmux=None if shared else pane,  # the daemon has the environment of whichever terminal came first
        home=home,
        program=agent.exe() if interactive and _has_queue(agent.exe()) else "",
    )


def writer_of(home: str, thread: str) -> psutil.Process | None:
    """The one process that has this conversation open."""
    lock = os.path.realpath(f"{home}/thread-writer-locks/{thread}.lock")
    for each in _every():
        with contextlib.suppress(psutil.Error):
            if any(file.path == lock for file in each.open_files()):
                return each
    return None


def terminals_in(folder: str) -> int:
    count = 0
    for each in _every():
        with contextlib.suppress(psutil.Error, OSError):
            count += bool(each.terminal() and _is_a_terminal(each) and os.path.samefile(each.cwd(), folder))
    return count


def _every() -> Iterator[psutil.Process]:
    return (each for each in psutil.process_iter(["name"]) if (each.info["name"] or "").startswith("codex"))


def _is_a_terminal(agent: psutil.Process) -> bool:
    return not {"exec", "e", "app-server"} & set(agent.cmdline()[1:])


def _has_queue(binary: str) -> bool:
    shown = subprocess.run([binary, "queue", "--help"], capture_output=True, timeout=HELP_SECONDS).stdout
    return b"--thread" in shown
