"""How many more mails may go. The hour's limit bounds any loop, and the day's keeps under the provider's."""

from email_me.config import Remote
from email_me.model.letter import Priority
from email_me.model.refusals import Trouble
from email_me.model.thread import ThreadKind
from email_me.store import Store

# How far each kind may pass `mails_per_hour`, and how much of `mails_per_day` it may use up.
HEADROOM = {Priority.ROUTINE: 0, Priority.ANSWER: 60, Priority.REQUEST: 120}
SHARE = {Priority.ROUTINE: 0.8, Priority.ANSWER: 0.9, Priority.REQUEST: 1}
DAY_SECONDS = 86400


def room(store: Store, remote: Remote) -> dict[Priority, int]:
    hourly, daily = remote.mails_per_hour, remote.mails_per_day
    this_hour = store.outbox.count_this_hour(hourly + max(HEADROOM.values()))
    today = store.outbox.count_sent_within(DAY_SECONDS, daily)
    limits = {priority: hourly + more for priority, more in HEADROOM.items()}
    if today >= daily / 2:
        # What is left of the reports' share must last until the day's first mails stop counting.
        limits[Priority.ROUTINE] = min(hourly, max(round(daily * (SHARE[Priority.ROUTINE] - 0.5) / 24), 1))
    return {each: min(limits[each] - this_hour, round(daily * SHARE[each]) - today) for each in Priority}


def warn_at_half(store: Store, remote: Remote) -> None:
    """After each mail, so that the owner knows why reports slow down."""
    daily, told = remote.mails_per_day, [f"half of day {store.now() // DAY_SECONDS}"]
    if store.outbox.count_sent_within(DAY_SECONDS, daily) == (daily + 1) // 2 and not store.seen.any_of(told):
        store.seen.add(told)
        thread = store.threads.open(ThreadKind.MACHINE)
        store.outbox.notice(thread, Trouble.HALF_THE_DAY_USED, limit=daily, outcome="paused", replies=False)
