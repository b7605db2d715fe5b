"""Under every fault at once: 1,000 replies by the block way, and 200 by live and queue in the real hosts."""

from bench.measure import show
from faults.agents import Real, Scripted
from faults.soak import soak


def run(bench):
    for title, kind, replies, sessions in (("real hosts", Real, 200, 4), ("block", Scripted, 1000, 20)):
        tally = soak(bench.folder(), bench.lab(), replies=replies, sessions=sessions, seed=2, kind=kind)
        for name, count in tally.items():
            show(
                f"{title}: {name}", count, "0" if name in ("lost", "twice", "misrouted") else None, count == 0
            )
