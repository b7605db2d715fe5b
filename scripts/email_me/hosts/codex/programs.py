"""Codex's processes. It tells a hook nothing of them, so they are found in the process table."""

import argparse
import contextlib
import os
import subprocess
import tomllib
from collections.abc import Iterator

import psutil

from email_me import processes
from email_me.files import is_inside
from email_me.hosts import environment
from email_me.model.letter import Json
from email_me.model.session import Pane, Route
from email_me.scrub import scrub

HELP_SECONDS = 10


def above_this_hook() -> psutil.Process | None:
    return next((each for each in psutil.Process().parents() if each.name().startswith("codex")), None)


def route_to(agent: psutil.Process, home: str, pane: Pane | None, folder: str) -> Route:
    shared = "app-server" in agent.cmdline()[1:]
    interactive = shared or _is_a_terminal(agent)
    # The daemon does not say which terminal a conversation is in.
    started = [_overrides(each) for each in (terminals(home, folder) if shared else [agent])]
    known = bool(started) and all(each is not None and each == started[0] for each in started)
    launch: Json = {"config": started[0] if known else {}, "complete": known}
    launch["queues"] = interactive and _has_queue(agent.exe())
    return Route(
        process=processes.identify(agent.pid),
        interactive=interactive,
        shared=shared,
        clears_unseen=True,
        tmux=None if shared else pane,  # the daemon has the environment of whichever terminal came first
        home=home,
        program=agent.exe(),
        launch=environment.recorded(agent.environ()) | launch,
    )


def writer_of(home: str, thread: str) -> psutil.Process | None:
    """The one process that has this conversation open."""
    lock = os.path.realpath(f"{home}/thread-writer-locks/{thread}.lock")
    for each in _every():
        with contextlib.suppress(psutil.Error):
            if any(file.path == lock for file in each.open_files()):
                return each
    return None


def end_updaters(home: str, *, begun_after: float) -> None:
    """Starting the daemon starts one, and stopping the daemon leaves it."""
    for each in _every():
        with contextlib.suppress(psutil.Error):
            # On Linux a start time counts from the boot's, which has whole seconds.
            is_ours = each.create_time() > begun_after - 2 and is_inside(each.exe(), home)
            if is_ours and "pid-update-loop" in each.cmdline():
                each.terminate()


def terminals(home: str, folder: str = "") -> list[psutil.Process]:
    found = []
    for each in _every():
        with contextlib.suppress(psutil.Error, OSError):
            variables = each.environ()
            its_home = variables.get("CODEX_HOME") or f"{variables.get('HOME')}/.codex"
            here = os.path.samefile(its_home, home) and (not folder or os.path.samefile(each.cwd(), folder))
            found += [each] if here and each.terminal() and _is_a_terminal(each) else []
    return found


def _overrides(agent: psutil.Process) -> Json | None:
    """The settings on its command line, which a resume forgets. None if they cannot be given again."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-c", "--config", action="append", default=[])
    parser.add_argument("--disable", action="append", default=[])
    parser.add_argument("-p", "--profile")
    try:
        options = parser.parse_known_args(agent.cmdline()[1:])[0]
    except (argparse.ArgumentError, psutil.Error):
        return None
    if options.profile or any(scrub(each) != each for each in options.config):
        return None
    pairs = (each.partition("=") for each in options.config)
    return {name: _value(text) for name, _, text in pairs} | {
        f"features.{name}": False for name in options.disable
    }


def _value(text: str) -> object:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _every() -> Iterator[psutil.Process]:
    return (each for each in psutil.process_iter(["name"]) if (each.info["name"] or "").startswith("codex"))


def _is_a_terminal(agent: psutil.Process) -> bool:
    return not {"exec", "e", "app-server"} & set(agent.cmdline()[1:])


def _has_queue(binary: str) -> bool:
    shown = subprocess.run([binary, "queue", "--help"], capture_output=True, timeout=HELP_SECONDS).stdout
    return b"--thread" in shown
