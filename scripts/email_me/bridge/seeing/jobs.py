"""The output of what runs now: a session's jobs, and the commands of `email-me run`."""

import contextlib
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import psutil

from email_me import hosts, output, processes, scrub
from email_me.bridge.seeing.project import Project, Withheld
from email_me.files import is_inside
from email_me.model.letter import Json
from email_me.model.session import Session
from email_me.sessions import runs
from email_me.store import Store

MAX_JOBS = 6


def of_session(store: Store, session: Session, project: Project) -> list[Json]:
    ours = [run for run in runs.running(store) if run.session_id == session.id]
    found = [{"command": run.command, "tail": of_run(run.id, run.pid)} for run in ours]
    commands = {job.id: job.text for job in session.background.jobs}
    for path, process in _written_to(session, skipping={run.pid for run in ours}).items():
        with contextlib.suppress(Withheld, OSError, psutil.Error):
            if len(found) < MAX_JOBS:
                scrub.hide_environment(process.environ())
                job = hosts.of(session).job_writing(path)
                name = None if job else project.name_of(path)
                with project.open(name) if name else open(path, "rb", opener=_plainly) as file:
                    tail = output.last_lines(output.end_of(file))
                command = commands.get(job) or shlex.join(process.cmdline())
                found.append({"command": command, "name": str(name or ""), "tail": tail})
    # The host's own file stays empty where the command has a log.
    return [each for each in found if each["tail"]] or found


def may_be_unseen(session: Session) -> bool:
    """Whether something runs, although it writes to no file that can be shown."""
    for process in _processes(session):
        with contextlib.suppress(psutil.Error, OSError):
            if not any("email_me" in word for word in process.cmdline()):  # our own hooks, and the bridge
                return True
    return False


def of_run(run_id: int, pid: int, count: int = output.TAIL_LINES) -> str:
    with contextlib.suppress(psutil.Error, OSError):
        scrub.hide_environment(psutil.Process(pid).environ())
    with contextlib.suppress(OSError), runs.output_file(run_id).open("rb") as file:
        return output.last_lines(output.end_of(file), count)
    return ""


def _written_to(session: Session, skipping: set[int]) -> dict[Path, psutil.Process]:
    """Each file that takes a job's output, with the last process to have been given it."""
    found: dict[Path, psutil.Process] = {}
    for process in _processes(session):
        with contextlib.suppress(psutil.Error, OSError):
            found |= {Path(file.path): process for file in process.open_files() if file.fd in (1, 2)}
    theirs = set()
    for pid in skipping:
        with contextlib.suppress(psutil.Error, OSError):
            theirs |= {Path(file.path) for file in psutil.Process(pid).open_files()}
    return {path: process for path, process in found.items() if path not in theirs}


def _processes(session: Session) -> Iterator[psutil.Process]:
    """The host names the conversation to every command, so one that `nohup` set free is found too."""
    variable, below = hosts.of(session).session_variable, []
    # After a /clear, an older job bears the old id.
    if session.route.process and not session.route.shared and processes.alive(session.route.process):
        with contextlib.suppress(psutil.Error):
            below = psutil.Process(session.pid).children(recursive=True)
    for process in psutil.process_iter() if variable else ():
        with contextlib.suppress(psutil.Error, OSError):
            named = process.environ().get(variable)
            # A task's conversation has an id that only its listener knows.
            in_the_task = named and session.route.listener and is_inside(process.cwd(), session.folder)
            if named == session.host_id or (named and process in below) or in_the_task:
                yield process


def _plainly(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)
