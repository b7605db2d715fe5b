"""Nothing may slow as the mailbox, the sessions or the history grow."""

import statistics
import time

import psutil

from bench.measure import BareIdle, compare, show, timed
from bench.replies import decision_seconds
from lab.machine import Phone, eventually, outcome

ROUNDS = 10


def run(bench):
    for part in (_bridge_cpu, _mailbox, _sessions, _history, _no_idle, _silence):
        with type(bench)() as own:
            part(own)


def _replies(session, lab, first=0):
    return [decision_seconds(session, Phone(lab), first + n) for n in range(ROUNDS)]


def _mailbox(bench):
    starts, replies = [], []
    for read, unread in ((80_000, 20_000), (0, 0)):
        lab = bench.lab()
        lab.fill("bot", read, size=400)
        lab.fill("bot", unread, seen=False, size=400)
        lab.imap("bot").logout()  # the server builds its index
        server = statistics.median(timed(lambda lab=lab: lab.imap("bot").logout()) for _ in range(5))
        samples = []
        for _ in range(5):
            with bench.machine(lab) as machine:
                samples.append(timed(machine.session().arm) - server)
        starts.append(samples)
        with bench.machine(lab) as machine:
            ours = _replies(machine.session().arm(), lab)
        bare = BareIdle(lab, "bot")
        replies.append((ours, statistics.median(bare.sample() for _ in range(ROUNDS))))
    (full, full_server), (empty, empty_server) = replies
    # The server itself is slower to announce mail in a full mailbox, to a bare client too.
    replies = [[each - (full_server - empty_server) for each in full], empty]
    compare("100,000 mails against none: first start, less the server's", *starts, 1.2)
    compare("100,000 mails against none: a reply, less the server's extra", *replies, 1.2)


def _sessions(bench):
    lab = bench.lab()
    machine = bench.machine(lab)
    session, waiters = machine.session().arm(), []
    alone = _replies(session, lab)
    for count in (20, 200):
        while len(waiters) < count:
            waiters.append(machine.session(env={"CLAUDE_PID": str(psutil.Process().pid)}).arm().stop())
        eventually(lambda: not machine.status()["unsent"], 60)
        compare(f"a reply with {count} sessions waiting, against one", _replies(session, lab, count), alone)
        processes = [psutil.Process(pid) for pid in (machine.bridge_pid(), *(each.pid for each in waiters))]
        time.sleep(5)
        before = _cpu_seconds(processes)
        time.sleep(120)
        cpu = (_cpu_seconds(processes) - before) * 500
        bridge, *others = (process.memory_info().rss / 2**20 for process in processes)
        judged = count == 20
        show(f"{count} waiting: IMAP logins", lab.logins("bot"), judged and 1, lab.logins("bot") == 1)
        show(f"{count} waiting: the bridge", f"{bridge:.1f} MB", judged and "50 MB", bridge < 50)
        show(
            f"{count} waiting: the largest waiter",
            f"{max(others):.1f} MB",
            judged and "16 MB",
            max(others) < 16,
        )
        show(f"{count} waiting: CPU a minute, in all", f"{cpu:.1f} ms", judged and "30 ms", cpu < 30)


def _bridge_cpu(bench):
    """Every session is busy, so that its replies stay queued, and then stops once for each of them."""
    seconds = []
    for count in (100, 10):
        lab = bench.lab()
        with bench.machine(lab) as machine:
            phone, own = Phone(lab), {"CLAUDE_PID": str(psutil.Process().pid)}
            sessions = [machine.session(env=own).arm() for _ in range(count)]
            bridge = [psutil.Process(machine.bridge_pid())]
            decision_seconds(machine.session().arm(), phone, 0)  # its imports are paid for once
            before = _cpu_seconds(bridge)
            for n, session in enumerate(sessions):
                hook = session.stop(f"Report {n}.")
                report = phone.receive(f"Report {n}.")
                for text in ("one", "two", "three"):
                    phone.reply(report, text)
                outcome(hook)
            for session in sessions * 2:
                outcome(session.stop("Next."))
            eventually(
                lambda machine=machine: not machine.query("SELECT 1 FROM outbox WHERE state = 'unsent'"), 60
            )
            seconds.append([_cpu_seconds(bridge) - before] * 2)
    compare("the bridge's CPU for 100 sessions and 300 replies, against a tenth", *seconds, 12)


def _cpu_seconds(processes):
    """From the scheduler's nanoseconds, since ticks are too coarse."""
    total = 0
    for process in processes:
        for thread in process.threads():
            with open(f"/proc/{process.pid}/task/{thread.id}/schedstat") as statistics_file:
                total += int(statistics_file.read().split()[0])
    return total / 1e9


def _history(bench):
    lab = bench.lab()
    machine = bench.machine(lab)
    session = machine.session().arm()
    figures = []
    for rows in (0, 100_000):
        count = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) "
        if rows:
            then = time.time() - 86400
            inbox = "inbox (thread_id, session_id, text, ref, state, arrived_at, changed_at)"
            outbox = "outbox (thread_id, kind, data, priority, mark, state, created_at, sent_at)"
            for rest in (
                f"{inbox} SELECT 1, 1, 'old words', i, 'done', ?1, ?1",
                f"{outbox} SELECT 1, 'report', '{{}}', 0, i, 'sent', ?1, ?1",
                "sessions (host, host_id, since) SELECT 'claude', i, ?1",
            ):
                machine.query(f"{count} INSERT INTO {rest} FROM n", then)
        figures.append(
            (_replies(session, lab, rows), [timed(lambda: session.type("hello")) for _ in range(ROUNDS)])
        )
    (few_replies, few_prompts), (many_replies, many_prompts) = figures
    compare("100,000 old mails and sessions in the store: a reply", many_replies, few_replies)
    compare("100,000 old mails and sessions in the store: a prompt", many_prompts, few_prompts)


def _no_idle(bench):
    lab = bench.lab(idle=False)
    machine = bench.machine(lab)
    p50 = statistics.median(_replies(machine.session().arm(), lab))
    show("no IDLE: a reply soon after our mail, p50", f"{p50:.2f} s", "2 s", p50 < 2)
    machine.query("UPDATE outbox SET sent_at = sent_at - 601")
    time.sleep(5)
    before = len(lab.commands("bot"))
    time.sleep(120)
    rate = (len(lab.commands("bot")) - before) / 2
    show("no IDLE: commands a minute, ten minutes on", rate, 8, rate <= 8)


def _silence(bench):
    lab = bench.lab()
    link = lab.proxy(lab.imap_port)
    bench.machine(lab, {"imap": f"imaps://{lab.host}:{link.port}"}).session().arm()
    time.sleep(1)
    link.stall()
    seconds = timed(lambda: eventually(lambda: lab.logins("bot") == 2, 120))
    show("a silent connection is replaced after", f"{seconds:.0f} s", "60 s", seconds < 60)
