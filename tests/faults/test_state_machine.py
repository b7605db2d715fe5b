"""Promises 2 and 4, along every row of the lifecycle's table, with a crash possible at every step.

2: A reply reaches its own session once, or the owner is told why not.
4: Once a stop is taken, that session makes no tool call until the owner speaks.
"""

from collections import Counter
from unittest import mock

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from email_me import paths
from email_me.hosts.claude.live import Live
from email_me.model.event import Hook
from email_me.model.session import Activity, Background, Holder, Mode
from email_me.model.thread import Reply
from email_me.sessions import (
    arming,
    deliver,
    events,
    everything,
    holders,
    incoming,
    lifecycle,
    limits,
    upkeep,
)
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import bells, gate
from email_me.ways.base import Refused
from email_me.ways.block import Block
from faults.world import World

NAMES = ("a", "b")
TICK = "check the build"
sessions = st.sampled_from(NAMES)
# How many steps that can crash succeed first. Mostly, all of them.
fuses = st.sampled_from([None] * 24 + list(range(12)))
rarely = st.sampled_from([False, False, False, True])
# What a host does with no word from the owner.
UNBIDDEN = [
    (Hook.PROMPT, {"text": "<task-notification>", "automatic": True}),
    (Hook.STOPPED, {"text": "Done.", "background": Background(loops=(TICK,))}),
    (Hook.STOPPED, {"text": "More.", "continued": True}),
    (Hook.STOPPED, {"text": "More.", "continued": True}),
    (Hook.FAILED, {"text": "429", "cause": "rate_limit"}),
    (Hook.FAILED, {"text": "limit", "cause": "rate_limit"}),
    (Hook.STUMBLED, {}),
    (Hook.RETRYING, {}),
    (Hook.INTERRUPTED, {}),
    (Hook.HALTED, {"cause": "turn"}),
    (Hook.TOOL, {}),
]


class Promises(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World(NAMES)
        self.store = self.world.store
        self.mailbox, self.read = [], 0  # (session, thread id, text, when), and how many the bridge took
        self.in_host = {
            name: [] for name in NAMES
        }  # submitted by the mod, and not yet seen by the prompt hook
        self.followers, self.threads = {}, {}
        self.retried = set()
        self.ran = []  # (session, text)
        self.stopped = {}  # by session, the number of the mail that stopped it
        for name in NAMES:
            self.arm(name, Mode.ON, None)

    def notices(self):
        return [letter for letter in self.store.outbox.unsent() if "reason" in letter.data]

    def run_text(self, name, text):
        words = text.rpartition("\n")[2]
        if words == limits.GO_ON:
            assert name not in self.stopped, "it went on after a stop"
            return
        told = [each.data["reason"] for each in self.notices() if words in each.data.get("quote", "")]
        assert words in self.retried or all(why.startswith("delay.") for why in told), (
            "it ran after the owner was told that it would not"
        )
        self.ran.append((name, words))
        if words in self.retried or [mail[2] for mail in self.mailbox].index(words) > self.stopped.get(
            name, -1
        ):
            self.stopped.pop(name, None)

    def fire(self, name, kind, **fields):
        def emit(outcome):
            if outcome.kind == "continue":
                self.run_text(name, outcome.text)

        if self.world.pids[name]:
            self.world.fire(name, kind, emit, **fields)

    # The owner

    @rule(name=sessions, mode=st.sampled_from([Mode.ON, Mode.AUTO, Mode.ONCE]), fuse=fuses)
    def arm(self, name, mode, fuse):
        with self.world.process(fuse):
            if self.world.pids[name]:
                holders.claim(self.store, self.world.event(name, Hook.PROMPT))
            with self.store.transaction():
                thread = self.store.threads.of(arming.arm(self.store, self.world.session(name), mode))
            self.threads[name] = thread.id

    @rule(name=sessions, then_all=st.booleans())
    def owner_turns_it_off(self, name, then_all):
        with self.store.transaction():
            arming.disarm(self.store, self.world.session(name))
        if then_all:
            everything.switch(self.store, Mode.ON, None, for_all=True)
            gate.set_all(None)

    @rule(
        name=sessions,
        text=st.sampled_from([None] * 4 + ["stop", "/stop", "/stop"]),
        seen_at_once=st.booleans(),
    )
    def owner_replies(self, name, text, seen_at_once):
        self.mailbox.append(
            (name, self.threads[name], text or f"<reply {len(self.mailbox)}>", self.world.now)
        )
        if seen_at_once:
            self.bridge_reads(None)

    @rule(name=sessions, fuse=fuses)
    def owner_types(self, name, fuse):
        self.stopped.pop(name, None)
        with self.world.process(fuse):
            self.fire(name, Hook.PROMPT, text="at the keyboard")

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

    @rule(name=sessions, taps=st.integers(1, 2), host_refuses=st.booleans())
    def owner_taps_retry(self, name, taps, host_refuses):
        self.fire(name, Hook.INTERRUPTED)
        self.follower_dies(name)
        self.owner_replies(name, None, seen_at_once=True)
        self.bridge_tends(None)
        offers = [
            each for each in self.notices() if each.thread_id == self.threads[name] and "retry" in each.data
        ]
        for notice in offers[-1:] * taps:
            self.retried.add(notice.data["quote"])
            self.owner_replies(name, f"/retry {notice.data['retry']}", seen_at_once=True)
            self.bridge_tends(None, host_refuses=host_refuses)

    @rule(name=sessions, how=st.sampled_from(["other", "crash"]), host_refuses=rarely, limited=st.booleans())
    def a_reply_revives_it(self, name, how, host_refuses, limited):
        if limited:
            self.fire(name, Hook.FAILED, text="limit", cause="rate_limit")
        self.host_ends(name, "crash", resumed=False)
        self.owner_replies(name, None, seen_at_once=True)
        self.bridge_tends(None)
        self.time_passes(90)
        self.bridge_tends(None, host_refuses=host_refuses)
        if how == "other":
            self.fire(name, Hook.ENDED, cause=how)

    @rule(name=sessions, event=st.sampled_from([Happened.SIGHTED, Happened.REVIVAL_BEGAN]))
    def something_races_a_revival(self, name, event):
        self.host_ends(name, "crash", resumed=False)
        self.bridge_tends(None)
        with self.store.transaction():
            apply(self.store, self.world.session(name), event)
        self.host_ends(name, "crash", resumed=True)

    # The bridge

    @rule(fuse=fuses)
    def bridge_reads(self, fuse):
        new, stops = list(enumerate(self.mailbox))[self.read :], {}
        with self.world.process(fuse), self.store.transaction():
            for number, (name, thread_id, text, at) in new:
                thread = self.store.threads.get(thread_id)
                if "stop" in text and not thread.closed:
                    stops[name] = number
                incoming.accept(self.store, self.world.config, [Reply(thread, text, at, own=text)])
            self.store.seen.add([str(len(self.mailbox))])  # stands for the mailbox's cursor
        if self.store.seen.any_of([str(len(self.mailbox))]):
            self.read, self.stopped = len(self.mailbox), self.stopped | stops

    @rule(fuse=fuses, stop_held=st.sampled_from([True, True, False, None]), host_refuses=rarely)
    def bridge_tends(self, fuse, stop_held=True, host_refuses=False):
        self.world.stop_held, remote = stop_held, self.world.config.remote
        with self.world.process(fuse):
            for session_id in self.store.sessions.changed_since(0)[0]:
                upkeep.tend(self.store, self.store.sessions.get(session_id), remote)
            upkeep.look_around(self.store, remote)
        self.world.stop_held = None
        pids = dict(self.world.pids)
        self.world.start_revivals(host_refuses)
        for name in NAMES:
            if self.world.pids[name] != pids[name]:
                self.follower_dies(name)
                self.in_host[name].clear()

    @rule(seconds=st.sampled_from([2, 90, 7200, 50 * 3600]))
    def time_passes(self, seconds):
        self.world.now += seconds

    # Our processes in the host

    @rule(name=sessions, fuse=fuses)
    def stop_hook_blocks(self, name, fuse):
        def printed(text):
            self.world.burn()
            self.run_text(name, text)
            self.world.burn()

        with self.world.process(fuse), bells.Bell(Block.bell(self.world.session(name))):
            deliver.deliver(self.store, self.world.session(name), Block(printed))

    @rule(name=sessions, then=st.lists(st.sampled_from(["WAIT_BEGAN", "WAIT_ENDED"]), max_size=2))
    def stop_hook_waits_long(self, name, then):
        """With `wait_seconds = 0`, a real wait is over before anything else can happen."""
        session = self.world.session(name)
        with self.store.transaction():
            for event in ("STOP_FIRED", "WAIT_BEGAN", *then) if session.open else ():
                apply(self.store, session, Happened[event])

    @rule(name=sessions)
    def rounds_follow_each_other(self, name):
        self.follower_dies(name)
        for number in range(2):
            self.owner_replies(name, None, seen_at_once=True)
            self.fire(name, Hook.STOPPED, text=f"Round {number}.", continued=bool(number))

    @rule(name=sessions, refuses=rarely, fuse=fuses)
    def follower_hands_over(self, name, refuses, fuse):
        def hand(_way, _session, text, _ref):
            self.world.burn()
            if refuses:
                raise Refused("no")
            self.in_host[name].append(text)

        if name not in self.followers:
            self.followers[name] = bells.Bell(Live.bell(self.world.session(name)))
        with self.world.process(fuse), mock.patch.object(Live, "hand", hand):
            deliver.deliver(self.store, self.world.session(name), Live())

    @rule(name=sessions)
    def follower_dies(self, name):
        if follower := self.followers.pop(name, None):
            follower.__exit__()

    # The host

    @rule(name=sessions, loses_it=rarely)
    def host_submits(self, name, loses_it):
        if (
            self.in_host[name]
            and (text := self.in_host[name].pop(0))
            and self.world.pids[name]
            and not loses_it
        ):
            armed = (paths.armed() / self.world.ids[name]).exists()
            ticket = paths.gate() / f"{self.world.ids[name]}.ticket"
            if ticket.exists() and text.startswith(
                f"[my reply by email-me, ref {ticket.read_text().strip()}]"
            ):
                ticket.rename(ticket.with_suffix(".taken"))
                return self.run_text(name, text)
            gate_is_open = (
                armed or self.world.gate_file(name, "wanted") or self.world.gate_file(name, "turns")
            )
            if not gate_is_open or self.world.fire(name, Hook.PROMPT, text=text) != ["erase"]:
                self.run_text(name, text)

    @rule(
        name=sessions,
        steps=st.lists(st.sampled_from(UNBIDDEN), min_size=1, max_size=4),
        live=st.booleans(),
        fuse=fuses,
    )
    def host_goes_on_by_itself(self, name, steps, live, fuse):
        if live:
            self.follower_hands_over(name, False, None)
        with self.world.process(fuse):
            for kind, fields in steps:
                self.fire(name, kind, **fields)
                if TICK in self.world.session(name).background.loops and len(steps) > 3:
                    self.fire(name, Hook.PROMPT, text=TICK)

    @rule(
        name=sessions,
        first=st.sampled_from([Hook.STOPPED, Hook.STUMBLED]),
        then=st.sampled_from([Hook.HALTED, Hook.RETRYING, Hook.TOOL, Hook.PROMPT]),
    )
    def a_turn_only_seems_to_end(self, name, first, then):
        self.follower_hands_over(name, False, None)
        self.owner_types(name, None)
        self.world.stop_held = None
        self.fire(name, first, text=f"Message {self.world.new_number()}.")
        if then is Hook.HALTED:
            self.owner_replies(name, "/stop", seen_at_once=True)
        self.fire(name, then, cause="turn", automatic=then is Hook.PROMPT)

    @rule(name=sessions)
    def a_stop_is_recorded_late(self, name):
        if self.world.pids[name]:
            events.catch_up(self.store, self.world.event(name, Hook.STOPPED, text="Late."), self.store.now())

    @rule(name=sessions, how=st.sampled_from(["crash", "other", "prompt_input_exit"]), resumed=st.booleans())
    def host_ends(self, name, how, resumed):
        if how != "crash":
            self.fire(name, Hook.ENDED, cause=how)
        self.stopped.pop(name, None)  # only the owner can start another process
        self.follower_dies(name)
        self.in_host[name].clear()
        self.world.pids[name] = self.world.new_number() if resumed else None
        self.fire(name, Hook.STARTED)
        if how == "other" and not resumed:
            self.time_passes(50 * 3600)
            self.bridge_tends(None)

    @rule(name=sessions)
    def owner_clears(self, name):
        session = self.world.session(name)
        if session.armed and session.state.holder is Holder.PRESENT and session.pid == self.world.pids[name]:
            self.fire(name, Hook.CLEARING, cause="clear")
            self.in_host[name].clear()
            self.world.ids[name] = f"{name}{self.world.new_number()}"
            self.fire(name, Hook.STARTED, cleared=True)

    @rule(name=sessions, kind=st.sampled_from([Hook.STARTED, Hook.PROMPT, Hook.STOPPED, Hook.ENDED]))
    def a_second_process_opens_it(self, name, kind):
        before = self.world.session(name)
        if self.world.pids[name] and before.pid == self.world.pids[name] and before.open:
            self.world.fire(name, kind, pid=10**6, text="elsewhere")
            assert self.world.session(name) == before

    @rule(name=sessions)
    def the_store_is_upgraded(self, name):
        with self.store.transaction():
            session = self.world.session(name)
            self.store.sessions.set_state(
                session, session.state._replace(activity=Activity.OUTDATED), session.since
            )
        self.fire(name, Hook.ALERT, idling=True)

    @invariant()
    def nothing_runs_twice_or_elsewhere(self):
        assert all(count == 1 for count in Counter(text for _, text in self.ran).values())
        assert set(self.ran) <= {(name, text) for name, _, text, _ in self.mailbox}

    @invariant()
    def no_tool_runs_after_a_stop(self):
        for name in self.stopped:
            if self.world.pids[name] and self.world.session(name).open:
                assert self.world.gate_file(name, "wanted"), "the launcher would let the call through"
                assert self.world.fire(name, Hook.TOOL, subagent="a1") == ["halt"]

    def teardown(self):
        with self.world:
            for name in NAMES:
                self.follower_dies(name)
            for _ in range(3):
                self.bridge_reads(None)
                self.time_passes(7200)
                self.bridge_tends(None)
            notices = self.notices()
            for name, thread, text, _ in self.mailbox:
                quoted = any(text in notice.data.get("quote", "") for notice in notices)
                closed = any(notice.thread_id == thread and notice.data.get("refusal") for notice in notices)
                assert text[0] != "<" or (name, text) in self.ran or quoted or closed, (
                    f"{text} was lost in silence"
                )


def test_the_promises_hold_along_every_row_of_the_table():
    walked, fitting = set(), lifecycle._fitting

    def recording(table, value, event):
        walked.add(row := fitting(table, value, event))
        return row

    quick = settings(
        max_examples=200,
        stateful_step_count=40,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
    )
    with mock.patch.object(lifecycle, "_fitting", recording):
        run_state_machine_as_test(Promises, settings=quick)
    missed = [row for table in lifecycle.TABLES.values() for row in table if row not in walked]
    assert not missed, missed
