"""One mailed turn, in a thread of its own: one run of the host, within its limits, and then one report.

When it ends, for any reason, none of its processes is left.
"""

import contextlib
import json
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Unpack

from email_me import log, paths
from email_me.config import Config
from email_me.errors import UserError, explain
from email_me.hosts.sandbox import Command, Mailed, Meter, Profile, Progress
from email_me.letters import wording
from email_me.listener import SANDBOXES, choice, profile, tasks
from email_me.listener.tasks import Repository, Task
from email_me.model.letter import Content
from email_me.model.reasons import Ending, News, Note
from email_me.model.session import Session, Snapshots
from email_me.model.thread import Instruction
from email_me.sessions import listeners, reports
from email_me.store import Store, gate
from email_me.ways.headless import TAG_VARIABLE, Headless, end_processes

BEGUN_SECONDS = 20
LOOK_SECONDS = 0.1
MAX_DETAIL = 600
_RECAP = "This worktree was begun in a conversation that you cannot see. Its first task was:"


class Listener(NamedTuple):
    """What one run of `email-me listen` gives to all its turns."""

    repository: Repository
    config: Config
    tag: str
    show: Callable[[str], None]


class _Cut(Exception):
    def __init__(self, ending: Ending, /, **fields: Unpack[Content]) -> None:
        self.ending, self.fields = ending, fields


class Turn:
    def __init__(self, listener: Listener, session: Session, instruction: Instruction) -> None:
        self._listener, self._session, self._instruction = listener, session, instruction
        self._settings = listener.config.listen
        self._tag = f"{listener.tag}.{instruction.ref}"
        self._began = time.monotonic()
        self._progress = Progress()
        self._cancelled: Ending | None = None
        self._noted = self._started = False
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def cancel(self, ending: Ending) -> None:
        self._cancelled = self._cancelled or ending

    def _run(self) -> None:
        with Store() as self._store:
            try:
                self._work()
                end = _Cut(Ending.DONE)
            except _Cut as cut:
                end = cut
            except Exception as error:
                if not isinstance(error, UserError):
                    log.failure("a mailed turn", error)
                end = _Cut(Ending.FAILED if self._started else Ending.NOT_STARTED, detail=explain(error))
            end_processes(self._tag)
            # A listener that is ending reports this turn as it closes the thread.
            if end.ending is not Ending.LISTENER_ENDED:
                self._report(end)
        self._listener.show(f"{self._session.host_id}  {wording.fill(end.ending.code, 'en', end.fields)}")

    def _report(self, end: _Cut) -> None:
        with self._store.transaction():
            listeners.report(self._store, self._session, self._progress.message, end.ending, **end.fields)

    def _work(self) -> None:
        chosen = choice.read(self._instruction.text, self._session.host)
        sandbox = SANDBOXES[chosen.host]
        sandbox.program()
        if chosen.effort not in ("", *sandbox.efforts):
            raise UserError(f"{sandbox.host.title} has these efforts: {', '.join(sandbox.efforts)}.")
        task = tasks.load(self._session.host_id) or self._create(chosen)
        if task.repository != self._listener.repository:  # an earlier run's trust is not this one's
            task = task._replace(repository=self._listener.repository).save()
        tasks.secure(task)
        rules = profile.of(task, sandbox, self._settings, **{TAG_VARIABLE: self._tag})
        if not task.set_up:
            self._set_up(task, rules)
            task = task._replace(set_up=True).save()
        conversation = tasks.conversation(task, sandbox)
        limits = {"tools": self._settings.max_tool_calls, "requests": self._settings.max_model_requests}
        meters = (Meter(paths.write_private(rules.private / name, b""), n) for name, n in limits.items())
        mailed = Mailed(chosen.model, chosen.effort, *meters)
        words = tasks.with_attachments(task, self._session, self._instruction.ref, chosen.task)
        recap = [_RECAP, task.words, "Now:"] if task.conversations and not conversation else []
        prompt = "\n\n".join([Headless().introduction(self._instruction.ref), *recap, words])
        for line in self._output(sandbox.command(rules, conversation, mailed), rules, prompt):
            self._started = True
            self._follow(sandbox.follow, line)
            if self._progress.conversation not in ("", task.conversations.get(chosen.host)):
                known = task.conversations | {chosen.host: self._progress.conversation}
                task = task._replace(conversations=known).save()
            self._check_limits(mailed)
        if not self._progress.finished:
            raise UserError(self._progress.error[:MAX_DETAIL] or _last_words(rules) or "The host exited.")

    def _create(self, chosen: choice.Choice) -> Task:
        task = tasks.create(
            self._listener.repository, self._session, chosen.host, chosen.task, self._store.now()
        )
        leaves_work_out = task.repository.has_uncommitted_work
        with self._store.transaction():
            sessions, session = self._store.sessions, self._session
            sessions.set_place(session, task.host, session.folder)
            sessions.set_route(session, session.route._replace(gitdir=task.gitdir), session.way)
            if leaves_work_out:
                sessions.set_told(session, session.told._replace(notes=(Note.FROM_HEAD.code,)))
            self._session = sessions.set_snapshots(session, Snapshots(task.base, task.base))
        self._listener.show(f"{task.id}  {task.branch} in {task.worktree}")
        if leaves_work_out:
            self._listener.show(f"{task.id}  {wording.say(Note.FROM_HEAD.code, 'en')}")
        return task

    def _set_up(self, task: Task, rules: Profile) -> None:
        """Outside the sandbox, so only before an agent has written anything."""
        if not (task.repository.trusted and self._settings.setup_command):
            return
        shell = ["/bin/sh", "-c", 'sh -c "$1" >&2 && echo done', "sh", self._settings.setup_command]
        if not any(list(self._output(Command(shell, rules.environment | rules.caches), rules, ""))):
            raise UserError(f"`setup_command` failed. {_last_words(rules)}")

    def _output(self, command: Command, rules: Profile, prompt: str) -> Iterator[bytes]:
        """Each line that it prints, and an empty one now and then, until it exits or the turn is cut."""
        self._check_time()
        with (
            open(paths.write_private(rules.private / "prompt", prompt.encode()), "rb") as source,
            open(rules.private / "errors", "wb") as errors,
        ):
            process = subprocess.Popen(
                command.arguments,
                env=command.environment,
                cwd=rules.worktree,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
        assert process.stdout
        with process.stdout as pipe:
            rest = b""
            while True:
                exited = process.poll() is not None  # a child of its own may hold the pipe open
                ready = select.select([pipe], [], [], 0 if exited else LOOK_SECONDS)[0]
                chunk = os.read(pipe.fileno(), 1 << 20) if ready else b""
                *lines, rest = (rest + chunk).split(b"\n")
                yield from lines or [b""]
                if exited and not chunk:
                    return
                self._check_time()
                if ready and not chunk:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(LOOK_SECONDS)

    def _follow(self, follow: Callable[[Progress, dict[str, object]], None], line: bytes) -> None:
        """Keep what `/status` shows up to date."""
        progress, said = self._progress, self._progress.message
        if line.startswith(b"{"):
            follow(progress, json.loads(line))
        if progress.tool:
            gate.note_tool(self._session, progress.tool)
            progress.tool = ""
        if progress.message != said:
            with self._store.transaction():
                self._store.sessions.set_message(self._session, reports.excerpt(progress.message))

    def _check_limits(self, mailed: Mailed) -> None:
        if mailed.tool_calls.exceeded():
            raise _Cut(Ending.TOOL_CALLS, limit=mailed.tool_calls.limit)
        requests, progress = mailed.model_requests, self._progress
        if requests.exceeded() or progress.out_of_requests or len(progress.requests) > requests.limit:
            raise _Cut(Ending.MODEL_REQUESTS, limit=requests.limit)

    def _check_time(self) -> None:
        seconds, limit = time.monotonic() - self._began, self._settings.max_turn_seconds
        if self._cancelled:
            raise _Cut(self._cancelled)
        if seconds > limit:
            raise _Cut(
                Ending.TIME, limit=profile.time_limit(self._settings, self._listener.config.remote.language)
            )
        if seconds > BEGUN_SECONDS and not self._noted:
            self._noted = True
            with self._store.transaction():
                thread = self._store.threads.get(self._instruction.thread_id)
                self._store.outbox.notice(thread, News.TURN_BEGUN, quote=self._instruction.text)


def _last_words(rules: Profile) -> str:
    """Whole lines only: the scrubber would not know half a secret."""
    text = Path(rules.private, "errors").read_text(errors="replace").strip()
    return text if len(text) <= MAX_DETAIL else text[-MAX_DETAIL:].partition("\n")[2]
