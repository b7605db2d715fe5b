"""From a reply's delivery to its effect, against a bare IMAPClient IDLE loop on the same server."""

import statistics
import time

from bench.measure import REST_SECONDS, BareIdle, compare, show
from lab.machine import Phone, eventually

ROUNDS = 20


def run(bench):
    lab = bench.lab()
    bare, phone = BareIdle(lab), Phone(lab)
    with bench.machine(lab) as machine:
        session = machine.session().arm()
        pairs = [(decision_seconds(session, phone, n), bare.sample()) for n in range(2 * ROUNDS)]
        compare("to the decision printed", *zip(*pairs, strict=True), 1.1, percentiles=(50, 95))
        session.stop("Waiting.")
        report = phone.receive("Waiting.")
        for control in ("/status", "/diff", "/help", "/stop"):
            pairs = [(answer_seconds(phone, report, control), bare.sample()) for _ in range(5)]
            compare(f"{control} to its answer", *zip(*pairs, strict=True))
    for host in ("claude", "codex"):
        for delivery in ("block", "auto", "tmux"):
            _way(bench, host, delivery)


def decision_seconds(session, phone, number):
    hook = session.stop(f"Report {number}.")
    report = phone.receive(f"Report {number}.")
    time.sleep(REST_SECONDS)
    delivered = phone.reply(report, f"go on {number}")
    assert f"go on {number}" in hook.stdout.readline()
    seconds = time.monotonic() - delivered
    hook.wait()
    return seconds


def answer_seconds(phone, report, control):
    time.sleep(REST_SECONDS)
    delivered = phone.reply(report, control)
    phone.receive()
    return time.monotonic() - delivered


def _way(bench, host, delivery):
    lab = bench.lab()
    bare, phone, machine = BareIdle(lab), Phone(lab), bench.machine(lab, delivery=delivery)
    daemon = (host, delivery) == ("codex", "auto")
    with machine, bench.host(host, machine) as agent:
        agent.env["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = "0"
        if daemon:
            agent.use_daemon()
        else:
            agent.start()
        agent.arm()
        agent.type("begin")
        ours, baseline = [], []
        for n in range(1, ROUNDS + 1):
            report = phone.receive(f"ACK {n}")
            baseline.append(bare.sample())
            assert len(agent.api.requests) == n, "waiting must spend no tokens"
            delivered = phone.reply(report, f"go on {n}")
            eventually(lambda n=n: len(agent.api.times) > n)
            ours.append(agent.api.times[n] - delivered)
        way = machine.status()["sessions"][0]["way"]
        compare(
            f"to the model's request: {host}, {way}",
            ours,
            baseline,
            1.25,
            percentiles=(50, 95),
        )
        if delivery == "auto":
            added = 1000 * (statistics.median(ours) - statistics.median(baseline))
            show(f"added before the model's request: {host}", f"{added:.0f} ms", "40 ms", added <= 40)
