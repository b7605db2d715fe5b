"""Promise 2 over the real store and rules, with a crash possible at every write and every hand-over.

A reply reaches its own session once, or the owner is told why not.
"""

import contextlib
import os
import shutil
import tempfile
import time
from collections import Counter
from unittest import mock

from email_me.ways.live import Live
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from email_me import hosts, paths, ways
from email_me.config import load
from email_me.hosts.base import Event
from email_me.sessions import arming, deliver, events, incoming, upkeep
from email_me.store import Store, bells, gate, table
from email_me.ways.base import Refused
from email_me.ways.block import Block

CONFIG = b"""
[account]
address = "bot@lab.test"
imap = "imaps://127.0.0.1"
smtp = "smtps://127.0.0.1"
[remote]
wait_seconds = 0
"""
NAMES = ("a", "b")
sessions = st.sampled_from(NAMES)
# How many steps that can crash succeed first. Mostly, all of them.
fuses = st.sampled_from([None] * 12 + list(range(12)))


class Crash(BaseException):
    pass


class Promise(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = contextlib.ExitStack()
        home = tempfile.mkdtemp()
        self.cleanup.callback(shutil.rmtree, home)
        self.now, self.fuse = time.time(), None
        patches = [
            mock.patch.dict(os.environ, {"EMAIL_ME_HOME": home}, clear=True),
            mock.patch("time.time", self.clock),
            mock.patch("email_me.sessions.waiting.summon"),  # the bridge's steps are rules here
            mock.patch.object(table.Table, "_written", self.crashable(table.Table._written)),
            mock.patch.object(gate, "update", self.crashable(gate.update)),
            mock.patch.object(bells, "ring", self.crashable(bells.ring)),
        ]
        for patch in patches:
            self.cleanup.enter_context(patch)
        paths.write_private(paths.config(), CONFIG)
        self.store = self.cleanup.enter_context(Store())
        self.mailbox = []  # (session, thread id, text, when)
        self.in_host = {
            name: [] for name in NAMES
        }  # submitted by the mod, and not yet seen by the prompt hook
        self.followers = {}
        self.ran = []  # (session, text)
        self.threads = {}
        for name in NAMES:
            self.arm(name, "on", None)

    def clock(self):
        self.now += 0.001
        return self.now

    def burn(self):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0:
                raise Crash

    def crashable(self, function):
        def wrapper(*arguments, **options):
            self.burn()
            return function(*arguments, **options)

        return wrapper

    @contextlib.contextmanager
    def process(self, fuse):
        self.fuse = fuse
        with contextlib.suppress(Crash):
            yield
        self.fuse = None

    def session(self, name):
        return self.store.sessions.find(name)

    def fire(self, name, kind, **fields):
        outcomes = []

        def emit(outcome):
            outcomes.append(outcome)
            if outcome.kind == "continue":
                self.run_text(name, outcome.text)

        events.handle(self.store, Event(kind, hosts.BY_NAME["claude"], name, "/", **fields), emit)
        return outcomes

    def run_text(self, name, text):
        words = text.rpartition("\n")[2]
        notices = self.store.outbox.where("instr(json_extract(data, '$.quote'), ?)", words)
        returned = [notice for notice in notices if notice.data["reason"] != "still_busy"]
        assert not returned, "it ran after the owner was told that it would not"
        self.ran.append((name, words))

    @rule(name=sessions, mode=st.sampled_from(["on", "on", "once"]), fuse=fuses)
    def arm(self, name, mode, fuse):
        with self.process(fuse):
            session = arming.locate(self.store, Event("prompt", hosts.BY_NAME["claude"], name, "/"))
            with self.store.transaction():
                thread = self.store.threads.of(arming.arm(self.store, session, mode))
            self.threads[name] = thread.id

    @rule(name=sessions, text=st.sampled_from([None] * 6 + ["stop", "/stop"]), seen_at_once=st.booleans())
    def owner_replies(self, name, text, seen_at_once):
        self.mailbox.append((name, self.threads[name], text or f"<reply {len(self.mailbox)}>", self.now))
        if seen_at_once:
            self.bridge_reads(None)

    @rule(name=sessions, live=st.booleans(), regrets=st.booleans(), fuse=fuses)
    def a_reply_goes_straight_through(self, name, live, regrets, fuse):
        """The common path as one step, so that most runs get deep enough to crash in it."""
        self.owner_replies(name, None, seen_at_once=True)
        if live:
            self.follower_hands_over(name, False, fuse)
        else:
            self.stop_hook_blocks(name, fuse)
        if regrets:
            self.owner_replies(name, "/stop", seen_at_once=True)
        self.host_submits(name, loses_it=False)

    @rule(fuse=fuses)
    def bridge_reads(self, fuse):
        with self.process(fuse), self.store.transaction():
            new = self.mailbox[self.store.facts.read("cursor").get("at", 0) :]
            self.store.facts.write("cursor", at=len(self.mailbox))
            replies = [
                incoming.Reply(self.store.threads.get(thread), text, at) for _, thread, text, at in new
            ]
            incoming.accept(self.store, load(), replies)

    @rule(fuse=fuses)
    def bridge_tends(self, fuse):
        with self.process(fuse):
            upkeep.tend(self.store)

    @rule(name=sessions, fuse=fuses)
    def stop_hook_blocks(self, name, fuse):
        def printed(text):
            self.burn()
            self.run_text(name, text)
            self.burn()

        with self.process(fuse), bells.Bell(Block.bell(self.session(name))):
            deliver.deliver(self.store, self.session(name), Block(printed))

    @rule(name=sessions, refuses=st.sampled_from([False, False, False, True]), fuse=fuses)
    def follower_hands_over(self, name, refuses, fuse):
        def hand(_way, _session, text, _ref):
            self.burn()
            if refuses:
                raise Refused("no")
            self.in_host[name].append(text)

        if name not in self.followers:
            self.followers[name] = bells.Bell(Live.bell(self.session(name)))
        with self.process(fuse), mock.patch.object(Live, "hand", hand):
            deliver.deliver(self.store, self.session(name), ways.BY_NAME["live"])

    @rule(name=sessions)
    def follower_dies(self, name):
        if follower := self.followers.pop(name, None):
            follower.__exit__()

    @rule(name=sessions, loses_it=st.sampled_from([False, False, False, True]))
    def host_submits(self, name, loses_it):
        if self.in_host[name] and (text := self.in_host[name].pop(0)) and not loses_it:
            files = (paths.armed() / name, paths.gate() / f"{name}.wanted", paths.gate() / f"{name}.turns")
            gate_is_open = any(file.exists() for file in files)
            if not gate_is_open or self.fire(name, "prompt", text=text)[0].kind != "erase":
                self.run_text(name, text)

    @rule(
        name=sessions,
        kind=st.sampled_from(["prompt", "stopped", "failed", "interrupted", "ended"]),
        fuse=fuses,
    )
    def hook_fires(self, name, kind, fuse):
        with self.process(fuse):
            self.fire(name, kind, text="at the keyboard", cause="other")

    @rule(seconds=st.sampled_from([2, 90, 7200]))
    def time_passes(self, seconds):
        self.now += seconds

    @invariant()
    def nothing_runs_twice_or_elsewhere(self):
        assert all(count == 1 for count in Counter(text for _, text in self.ran).values())
        assert set(self.ran) <= {(name, text) for name, _, text, _ in self.mailbox}

    def teardown(self):
        with self.cleanup:
            for name in NAMES:
                self.follower_dies(name)
            for _ in range(3):
                self.bridge_reads(None)
                self.time_passes(7200)
                self.bridge_tends(None)
            notices = self.store.outbox.where("kind = 'notice'")
            for name, thread, text, _ in self.mailbox:
                quoted = any(text in notice.data.get("quote", "") for notice in notices)
                closed = any(notice.thread_id == thread and notice.data.get("refusal") for notice in notices)
                assert "stop" in text or (name, text) in self.ran or quoted or closed, (
                    f"{text} was lost in silence"
                )


TestPromise = Promise.TestCase
TestPromise.settings = settings(
    max_examples=300, stateful_step_count=40, derandomize=True, deadline=None, database=None
)
