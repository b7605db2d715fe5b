"""The real store and rules in one process, with a clock, a host and a mailbox that a test moves by hand.

Any write, and any step of a hand-over, can be made to crash.
"""

import contextlib
import itertools
import os
import shutil
import tempfile
import time
from unittest import mock

from email_me import hosts, paths, processes
from email_me.config import load
from email_me.hosts import transcript
from email_me.hosts.claude import launch
from email_me.hosts.reviver import Revived, Reviver
from email_me.model.event import Event, Hook
from email_me.model.session import Process
from email_me.sessions import events, holders, revival
from email_me.store import Store, bells, gate, table
from email_me.ways.base import Refused

CONFIG = b"""
[account]
address = "bot@lab.test"
imap = "imaps://127.0.0.1"
smtp = "smtps://127.0.0.1"
[remote]
wait_seconds = 0
"""
CLAUDE = hosts.AGENTS["claude"]


class Crash(BaseException):
    pass


class Reviving(Reviver):
    def __init__(self, world):
        self.world = world

    def start(self, session, prompt, *, copy):
        world = self.world
        if world.host_refuses:
            raise Refused("no")
        name = session.host_id[0]
        world.pids[name] = world.new_number()
        world.ids[name] = f"{name}{world.new_number()}" if copy else session.host_id
        marks = {"EMAIL_ME_REVIVES": str(session.id), "CLAUDE_JOB_DIR": "/", "CLAUDE_CODE_ENTRYPOINT": "cli"}
        with mock.patch.dict(os.environ, marks):
            world.fire(name, Hook.STARTED)
        return Revived(asking=False)

    def end(self, session):
        name = session.host_id[0]
        if self.world.pids[name] == session.pid:
            self.world.pids[name] = None


class World(contextlib.ExitStack):
    def __init__(self, names):
        super().__init__()
        home = tempfile.mkdtemp(dir="/dev/shm" if os.path.isdir("/dev/shm") else None)
        self.callback(shutil.rmtree, home)
        # Ahead of the file system, whose clock dates each tool call.
        self.now, self.fuse, self.stop_held = time.time() + 86400, None, True
        self.new_number = itertools.count(1).__next__
        self.pids = {name: self.new_number() for name in names}
        self.ids = {name: name for name in names}
        for patch in (
            mock.patch.dict(os.environ, {"EMAIL_ME_HOME": home}, clear=True),
            mock.patch("email_me.sessions.waiting.summon"),  # the bridge's steps are the test's own
            mock.patch("email_me.log.write"),
            mock.patch.object(processes, "identify", lambda pid: Process(pid, 0, "")),
            mock.patch.object(processes, "alive", lambda process: process.pid in self.pids.values()),
            mock.patch.object(transcript, "length", lambda _: 1),
            mock.patch.object(CLAUDE, "stop_held", lambda *_: self.stop_held),
            mock.patch.object(
                CLAUDE, "limit_resets_at", lambda _, error: (self.now + 60) * (error == "limit")
            ),
            mock.patch.object(CLAUDE, "reviver", lambda: Reviving(self)),
            mock.patch.object(launch, "of", lambda *_: ("", {})),
            mock.patch.object(revival, "threading"),  # `start_revivals` runs what it would have
            mock.patch.object(CLAUDE, "round_limit", lambda: 1),
            mock.patch.object(table.NumberedTable, "_written", self._crashable(table.NumberedTable._written)),
            mock.patch.object(gate, "update", self._crashable(gate.update)),
            mock.patch.object(bells, "ring", self._crashable(bells.ring)),
        ):
            self.enter_context(patch)
        paths.write_private(paths.config(), CONFIG)
        self.config = load()
        self.enter_context(mock.patch("email_me.config.load", lambda: self.config))
        self.store = self.enter_context(Store(self._clock))

    def burn(self):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0:
                raise Crash

    @contextlib.contextmanager
    def process(self, fuse=None):
        """Crashes after `fuse` steps."""
        self.fuse = fuse
        with contextlib.suppress(Crash):
            yield
        self.fuse = None

    def event(self, name, kind, pid=None, **fields):
        os.environ["CLAUDE_PID"] = str(pid or self.pids[name] or 0)
        return Event(kind, CLAUDE.name, self.ids[name], "/", **fields)

    def session(self, name):
        self.event(name, None)
        return (
            holders.find(self.store, CLAUDE, self.ids[name]) or self.store.sessions.named(self.ids[name])[-1]
        )

    def fire(self, name, kind, emit=None, **fields):
        outcomes = []
        events.handle(self.store, self.event(name, kind, **fields), emit or outcomes.append)
        return [outcome.kind for outcome in outcomes]

    def start_revivals(self, refused):
        self.host_refuses = refused
        for call in revival.threading.Thread.call_args_list:
            call.kwargs["target"](*call.kwargs["args"])
        revival.threading.reset_mock()

    def gate_file(self, name, suffix):
        return (paths.gate() / f"{self.ids[name]}.{suffix}").exists()

    def _clock(self):
        self.now += 0.001
        return self.now

    def _crashable(self, function):
        def wrapper(*arguments, **options):
            self.burn()
            return function(*arguments, **options)

        return wrapper
