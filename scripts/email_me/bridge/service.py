"""The bridge as a service: one process that stays in front, and starts afresh where a bridge would leave.

It takes over only once it can log in. Until then hooks start bridges as they do without it, and the
password may be in their environment.
"""

import contextlib
import json
import os
import signal
import sys
import time
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple, NoReturn

import filelock

from email_me import __version__, config, files, log, paths, processes
from email_me.bridge import election
from email_me.errors import Unreachable, UserError, explain
from email_me.mail import password, probe
from email_me.mail.link import LoginRefused
from email_me.model.session import Process
from email_me.sessions import waiting
from email_me.store import Store, bells

FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 5, 300
REFUSED_SECONDS = 3600  # a provider may lock an account that keeps failing
LOOK_SECONDS = 20
SHORTEST_RUN_SECONDS = 2  # so that a fault that recurs cannot spin


class Stance(StrEnum):
    STARTING = auto()
    SERVING = auto()
    RESTING = auto()  # it was asked to leave, and takes over from the next bridge that is summoned
    UNABLE = auto()


class Report(NamedTuple):
    process: Process
    stance: Stance
    trouble: str


def starter() -> Path:
    """The script that finds email-me after an upgrade."""
    return paths.home() / "service"


def command() -> list[str]:
    """What systemd or launchd runs."""
    return ["/bin/sh", str(starter()), "serve", "--service"]


def report() -> Report | None:
    """What the service is doing, if it runs."""
    try:
        process, stance, trouble = json.loads(_report_file().read_text())
        found = Report(Process(*process), Stance(stance), trouble)
    except (FileNotFoundError, ValueError):
        return None
    return found if processes.alive(found.process) else None


def main(stance: str = Stance.STARTING) -> None:
    if (other := report()) and other.process.pid != os.getpid():
        sys.exit(f"email-me's service already runs, as process {other.process.pid}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()
    try:
        try:
            following = _live(Stance(stance))
        except Exception as error:
            log.failure("the service", error)
            _tell(Stance.UNABLE, explain(error))
            time.sleep(LOOK_SECONDS)
            following = Stance.STARTING
        if following is Stance.STARTING:
            time.sleep(max(began + SHORTEST_RUN_SECONDS - time.monotonic(), 0))
        if starter().exists():  # it goes with the state folder
            _become([*command(), following])
    except KeyboardInterrupt:
        log.write("the service was stopped")


def _live(stance: Stance) -> Stance:
    """One run of the bridge. Returns how the next begins."""
    _reap()
    os.chdir(paths.home())
    os.environ["EMAIL_ME_HOME"] = str(paths.home())
    with Store() as store, bells.Bell(bells.HEALTH) as bell:  # a bridge that starts rings it
        if (newest := waiting.newest_program(store)).version != __version__:
            _become([*newest.argv, "serve", "--service", stance])
        _tell(stance)
        while stance is Stance.RESTING and (run := store.bridge.last_run()) and run.dismissed:
            bell.wait(LOOK_SECONDS)
            if store.replaced():
                return Stance.STARTING
        _await_login()
        lock = election.the_lock()
        while not _took(lock):
            waiting.dismiss(store)
    from email_me.bridge import loop

    try:
        _tell(Stance.SERVING)
        return Stance.RESTING if loop.serve(stay=True) == loop.DISMISSED else Stance.STARTING
    finally:
        lock.release()


def _await_login() -> None:
    """A keyring opens when its owner logs in, and a token needs the network."""
    pause = FIRST_RETRY_SECONDS
    while starter().exists():
        stamp = waiting.config_stamp()
        try:
            account = config.load().account
            password.get(account)
            with contextlib.suppress(Unreachable):  # the bridge waits for the network itself
                probe.imap(account)
            return
        except UserError as error:
            _tell(Stance.UNABLE, str(error))
            retry_at = time.monotonic() + (REFUSED_SECONDS if isinstance(error, LoginRefused) else pause)
        while time.monotonic() < retry_at and waiting.config_stamp() == stamp:
            time.sleep(1)
        pause = min(pause * 2, LAST_RETRY_SECONDS)
    sys.exit()


def _took(lock: filelock.BaseFileLock) -> bool:
    with contextlib.suppress(filelock.Timeout):
        lock.acquire(timeout=0.2, poll_interval=0.01)
    return lock.is_locked


def _tell(stance: Stance, trouble: str = "") -> None:
    now = Report(processes.identify(os.getpid()), stance, trouble)
    if paths.machine().is_dir() and now != report():
        log.write(f"the service is {stance}. {trouble}".strip())
        with contextlib.suppress(OSError):  # a full disk passes
            files.replace_text(_report_file(), json.dumps(now))


def _report_file() -> Path:
    return paths.machine() / "service.json"


def _reap() -> None:
    """Children of an earlier run are still this process's own, and nothing else waits for them."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _become(argv: list[str]) -> NoReturn:
    """The pid stays, so the service's manager sees no end, and no child is disturbed."""
    os.execv(argv[0], argv)
