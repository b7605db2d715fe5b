"""Where a way can hear a host's requests beside its terminal, mail them from there. The first answer wins."""

import time

from email_me import config, hosts, log
from email_me.model.event import Event, Hook
from email_me.model.reasons import Settled
from email_me.model.request import Request
from email_me.model.session import Session
from email_me.model.thread import Progress
from email_me.sessions import approvals, arming, requests
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, bells
from email_me.ways.base import Attendant, Refused

ARRIVAL_SECONDS = 2
RECHECK_SECONDS = 60


def is_wanted(store: Store, session: Session) -> bool:
    """Only during a turn: a subscriber would keep the host from noticing that its terminal has closed."""
    if not (session.open and hosts.way_of(session).attends):
        return False
    working = session.in_a_turn or store.inbox.any_of(session, Progress.HANDED)
    takes_mail = arming.takes_mail(store, session)
    return (working and takes_mail) or bool(_pending(store, session))


def takes_over(store: Store, session: Session, event: Event) -> bool:
    """From a hook: whether the bridge will be asked this too, so that the hook should stand aside."""
    if not hosts.way_of(session).attends or not hosts.of(session).asks_its_clients(event):
        return False
    if not session.in_a_turn:  # it began with no prompt
        with store.transaction():
            apply(store, session, Happened.HOST_PROMPTED)
    deadline = time.monotonic() + ARRIVAL_SECONDS
    while not bells.listening(_bell(session)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return bells.listening(_bell(session))


def attend(store: Store, session: Session) -> bool:
    """Until it is not wanted. False if the host would not have it, so that hooks do the asking."""
    try:
        with hosts.way_of(session).attend(session) as attendant, bells.Bell(_bell(session)) as bell:
            attendant.listen(lambda: bells.ring(_bell(session)))
            asked: dict[str, Event] = {}
            while (now := store.sessions.get(session.id)).host_id == session.host_id and is_wanted(
                store, now
            ):
                _take_news(store, now, attendant, asked)
                _pass_on_answers(store, now, attendant, asked)
                bell.wait(RECHECK_SECONDS)
    except Refused as refusal:
        log.write(f"session {session.host_id}: its requests are left to the hooks: {refusal}")
        return False
    return True


def _take_news(store: Store, session: Session, attendant: Attendant, asked: dict[str, Event]) -> None:
    for item, event in attendant.news():
        with store.transaction():
            known = _pending(store, session).get(item)
            if event is None:
                asked.pop(item, None)
                if known:
                    requests.settled_elsewhere(store, known)
                continue
            asked[item] = event
            if known:  # from before the bridge restarted
                continue
            if event.kind is Hook.ASKED and config.load().remote.approvals:
                approvals.open_for(store, session, event, item)
            else:
                approvals.unasked(store, session, event)


def _pass_on_answers(store: Store, session: Session, attendant: Attendant, asked: dict[str, Event]) -> None:
    for item, request in _pending(store, session).items():
        if item in asked and (outcome := approvals.outcome_of(session, request, asked[item])):
            attendant.answer(item, outcome)
            del asked[item]
            with store.transaction():
                store.requests.close(store.requests.pass_on(request), Settled.ANSWERED)


def _pending(store: Store, session: Session) -> dict[str, Request]:
    return {each.subject.item: each for each in store.requests.pending_in(session) if each.subject.item}


def _bell(session: Session) -> str:
    return f"{session.bell}attendant"
