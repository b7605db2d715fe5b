"""The agent needs a decision: ask the owner by mail, or only alert them."""

import json
import os
from pathlib import Path
from typing import Unpack

from email_me import config, hosts, paths
from email_me.model.event import Emit, Event, Outcome
from email_me.model.letter import Content
from email_me.model.reasons import Answer, News, Settled
from email_me.model.request import Decision, Request, RequestKind, Stage, Subject
from email_me.model.session import Session
from email_me.scrub import scrub
from email_me.sessions import halts, queue, requests, waiting
from email_me.store import Store, gate
from email_me.ways.block import Block

SUMMARY_CHARACTERS = 200
_DENIED = "email-me: The user said no, by email. Their words:"
_NOT_APPROVED = (
    "email-me: This was not approved as it stands, and did not run. The user answered by email with more "
    "than a plain yes or no. Follow their words, and ask again if it is still needed. Their words:"
)


def asked(store: Store, session: Session, event: Event, emit: Emit) -> None:
    if _reads_its_own_file(session, event):
        return emit(Outcome("allow"))
    if not session.armed:
        return None
    settings = config.load().remote
    if not settings.approvals:
        return unasked(store, session, event)
    with store.transaction():
        store.sessions.set_told(session, session.told._replace(at=store.now()))
    again: Event | None = event
    while again:
        again = _ask(store, session, again, settings.request_seconds, emit)
    return None


def unasked(store: Store, session: Session, event: Event) -> None:
    """The dialog is left to the keyboard, and the owner should know."""
    _alert(store, session, News.NEEDS_PERMISSION, tool=event.tool)


def tool_done(store: Store, session: Session, event: Event) -> None:
    """One call has run. If no mail allowed it, the keyboard did."""
    call = _call(session, event)
    with store.transaction():
        for request in (*store.requests.allowed_in(session), *store.requests.open_in(session)):
            if request.subject.call == call:
                why = Settled.AT_THE_KEYBOARD if request.state is Stage.OPEN else Settled.ANSWERED
                requests.close(store, request, why)
                return


def turn_ended(store: Store, session: Session) -> None:
    requests.forget_allowed(store, session)
    for request in store.requests.open_in(session):
        subject = request.subject
        if subject.by_agent:
            # Nobody reads that command's output now. A reply will go by the session's way.
            requests.close(store, request, Settled.ABANDONED)
        elif subject.call and not (subject.subagent or hosts.of(session).stops_while_asking):
            requests.close(store, request, Settled.AT_THE_KEYBOARD)


def alerted(store: Store, session: Session, event: Event) -> None:
    # The host calls a session idle a minute after each report, and after each empty watch tick.
    said = event.idling and not session.in_a_turn and session.told.at
    if not said and not store.requests.open_in(session):
        _alert(store, session, News.NEEDS_YOU, detail=event.text)


def _ask(store: Store, session: Session, event: Event, seconds: float, emit: Emit) -> Event | None:
    """Returns the event to ask about next, if what was approved has changed since it was mailed."""
    host, again = hosts.of(session), None
    kind = host.request_kind(event.tool)
    shown = _shown(kind, event)
    subject = Subject(
        _call(session, event),
        bool(event.subagent),
        questions=tuple(shown.get("questions", ())),
        summary=_summary(event),
    )
    for request in requests.ask(store, session, kind, seconds, shown, subject):
        approved = kind is RequestKind.PLAN and request.decision is Decision.ALLOW
        if approved and (plan := host.plan_now(event)).strip() != shown["plan"].strip():
            again = event._replace(input=event.input | {"plan": plan})
            with store.transaction():
                store.outbox.notice(
                    store.threads.get(request.thread_id), Answer.PLAN_CHANGED, outcome="needs_you"
                )
                requests.close(store, request, Settled.ANSWERED)
        else:
            emit(
                _outcome(session, request, event)
                or Outcome(text=waiting.mail_fault(store, request.thread_id))
            )
    return again


def _alert(store: Store, session: Session, news: News, **more: Unpack[Content]) -> None:
    more["outcome"] = "needs_you"
    with store.transaction():
        session = store.sessions.get(session.id)
        if session.armed and session.told.at < max(session.since, gate.last_tool(session)[1]):
            store.outbox.notice(store.threads.of(session), news, **more)
            store.sessions.set_told(session, session.told._replace(at=store.now()))


def _shown(kind: RequestKind, event: Event) -> Content:
    if kind is RequestKind.QUESTION:
        return {"questions": event.input["questions"]}
    if kind is RequestKind.PLAN:
        return {"plan": event.input.get("plan", "")}
    return {"tool": event.tool, "input": event.input, "folder": event.folder}


def _summary(event: Event) -> str:
    detail = next(
        (str(event.input[name]) for name in ("command", "file_path", "url", "plan") if name in event.input),
        "",
    )
    line = " ".join(scrub(f"{event.tool}: {detail}"[: 4 * SUMMARY_CHARACTERS]).split()).rstrip(":")
    return "".join(filter(str.isprintable, line))[:SUMMARY_CHARACTERS]


def _call(session: Session, event: Event) -> str:
    """What a request and its tool's end have in common, since a request has no id."""
    import hashlib

    is_permission = hosts.of(session).request_kind(event.tool) is RequestKind.PERMISSION
    fields = {name: value for name, value in event.input.items() if is_permission and name != "description"}
    return hashlib.sha256(
        json.dumps([event.subagent, event.tool, fields], sort_keys=True).encode()
    ).hexdigest()


def _outcome(session: Session, request: Request, event: Event) -> Outcome | None:
    if request.state is not Stage.ANSWERED:
        return None
    if request.decision is Decision.STOP:
        return Outcome("halt", halts.NOTICE)
    if request.kind is RequestKind.QUESTION:
        return Outcome("allow", input=event.input | {"answers": request.choices})
    if request.decision is Decision.ALLOW:
        # A bare allow does not approve a plan.
        return Outcome("allow", input=event.input if request.kind is RequestKind.PLAN else None)
    introduction = _DENIED if request.decision is Decision.DENY else _NOT_APPROVED
    return Outcome(
        "deny", queue.fitted(session, Block(), introduction, request.words, f"request-{request.id}")
    )


def _reads_its_own_file(session: Session, event: Event) -> bool:
    """Reading what the owner sent to this session needs no second mail."""
    path = event.input.get("file_path")
    if event.tool != "Read" or not isinstance(path, str):
        return False
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(paths.files(session.id)))
