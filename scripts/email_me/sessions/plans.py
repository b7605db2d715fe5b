"""A plan that ends a turn, as in Codex. No hook waits for its answer, which begins the next turn."""

from email_me import config, hosts
from email_me.model.reasons import Settled
from email_me.model.request import PLAN_APPROVED, Decision, Request, RequestKind, Subject
from email_me.model.session import Session
from email_me.model.thread import Instruction, Progress
from email_me.scrub import scrub
from email_me.sessions import requests
from email_me.store import Store


def can_be_asked(session: Session) -> bool:
    return hosts.way_of(session).approves_plans and config.load().remote.approvals


def ask(store: Store, session: Session, plan: str, said: str) -> None:
    subject = Subject(ends_turn=True, summary=title(scrub(plan))[:200])
    seconds = config.load().remote.request_seconds
    requests.open_request(store, session, RequestKind.PLAN, seconds, {"plan": plan, "said": said}, subject)


def answered(store: Store, session: Session, request: Request, record: Instruction) -> None:
    """Whatever the owner said goes to the agent. Only a yes takes it out of planning."""
    store.requests.close(store.requests.pass_on(request), Settled.ANSWERED)
    record = store.inbox.set_thread(record, store.threads.of(session))
    if request.decision is Decision.ALLOW:
        record = store.inbox.set_text(record, f"{PLAN_APPROVED}\n\n{record.text}")
        store.sessions.set_turn(session, session.turn._replace(plan_approved=True))
    store.inbox.move(record, Progress.QUEUED)


def superseded(store: Store, session: Session, why: Settled) -> None:
    for request in store.requests.open_in(session):
        if request.subject.ends_turn:
            requests.close(store, request, why)


def title(plan: str) -> str:
    return next((line.strip("# *") for line in plan.splitlines() if line.strip("# *")), "")
