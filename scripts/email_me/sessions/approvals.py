"""The agent needs a decision: ask the owner by mail, or only alert them."""

import json
import os
import re
from pathlib import Path
from typing import Unpack

from email_me import config, hosts, paths
from email_me.model.event import Emit, Event, Outcome
from email_me.model.letter import Content
from email_me.model.reasons import Answer, News, Settled
from email_me.model.request import Decision, Request, RequestKind, Rule, Stage, Subject
from email_me.model.session import Session
from email_me.scrub import scrub
from email_me.sessions import arming, halts, plans, presence, queue, reports, requests, waiting
from email_me.store import Store, gate
from email_me.ways.block import Block

_DENIED = "email-me: The user said no, by email. Their words:"
_NOT_APPROVED = (
    "email-me: This was not approved as it stands, and did not run. The user answered by email with more "
    "than a plain yes or no. Follow their words, and ask again if it is still needed. Their words:"
)


def asked(store: Store, session: Session, event: Event, emit: Emit) -> None:
    settings, host = config.load().remote, hosts.of(session)
    hides_it_from_the_owner = host.hides_dialogs and presence.is_at_the_keyboard(store, session, settings)
    if not settings.approvals or hides_it_from_the_owner:
        return unasked(store, session, event)
    again: Event | None = event
    while again:
        again = _ask(store, session, again, emit)
    return None


def open_for(store: Store, session: Session, event: Event, item: str = "") -> Request:
    kind = hosts.of(session).request_kind(event.tool)
    # A rule with a secret in it could not be shown in full.
    grants = event.rule.entries if all(scrub(what) == what for _, what in event.rule.entries) else ()
    shown = _shown(kind, event) | {"grants": list(grants)}
    subject = Subject(
        call="" if item else _call(session, event),
        subagent=bool(event.subagent),
        questions=tuple(shown.get("questions", ())),
        item=item,
        grants=grants,
        coverable=not event.guarded,
        summary=_summary(kind, event),
    )
    session = store.sessions.get(session.id)
    store.sessions.set_told(session, session.told._replace(at=store.now()))
    return requests.open_request(store, session, kind, config.load().remote.request_seconds, shown, subject)


def unasked(store: Store, session: Session, event: Event) -> None:
    """The dialog is left to the keyboard, and the owner should know."""
    _alert(store, session, News.NEEDS_PERMISSION if event.tool else News.NEEDS_YOU, tool=event.tool)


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
    said = event.idling and not session.in_a_turn and (session.told.at or not session.armed)
    if not said and not store.requests.open_in(session):
        _alert(store, session, News.NEEDS_YOU, detail=event.text)


def _ask(store: Store, session: Session, event: Event, emit: Emit) -> Event | None:
    """Returns the event to ask about next, if what was approved has changed since it was mailed."""
    again = None
    for request in requests.ask(store, lambda: open_for(store, session, event)):
        approved = request.kind is RequestKind.PLAN and request.decision is Decision.ALLOW
        if (
            approved
            and (plan := hosts.of(session).plan_now(event)).strip() != event.input.get("plan", "").strip()
        ):
            again = event._replace(input=event.input | {"plan": plan})
            with store.transaction():
                store.outbox.notice(
                    store.threads.get(request.thread_id), Answer.PLAN_CHANGED, outcome="needs_you"
                )
                requests.close(store, request, Settled.ANSWERED)
        else:
            emit(
                outcome_of(session, request, event)
                or Outcome(text=waiting.mail_fault(store, request.thread_id))
            )
    return again


def _alert(store: Store, session: Session, news: News, **more: Unpack[Content]) -> None:
    more["outcome"] = "needs_you"
    with store.transaction():
        session = store.sessions.get(session.id)
        if arming.takes_mail(store, session) and session.told.at < max(
            session.since, gate.last_tool(session)[1]
        ):
            presence.hush(store, session, store.outbox.notice(store.threads.of(session), news, **more))
            store.sessions.set_told(session, session.told._replace(at=store.now()))


def _shown(kind: RequestKind, event: Event) -> Content:
    if kind is RequestKind.QUESTION:
        return {"questions": event.input["questions"]}
    if kind is RequestKind.PLAN:
        return {"plan": event.input.get("plan", "")}
    return {"tool": event.tool, "input": event.input, "folder": event.folder}


def _summary(kind: RequestKind, event: Event) -> str:
    if kind is RequestKind.QUESTION:
        return reports.glance(event.input["questions"][0]["question"])
    if kind is RequestKind.PLAN:
        return reports.glance(plans.title(event.input.get("plan", "")))
    detail = next(
        (str(event.input[name]) for name in ("command", "file_path", "url") if name in event.input), ""
    )
    files = re.findall(r"^\*\*\* \w+ File: (.*)", detail, re.MULTILINE)
    detail = (", ".join(files) or detail).replace(f"{event.folder}/", "") if event.tool != "Bash" else detail
    return reports.glance(f"{'Edit' if files else event.tool}: {detail}").rstrip(":")


def _call(session: Session, event: Event) -> str:
    """What a request and its tool's end have in common, since a request has no id."""
    import hashlib

    is_permission = hosts.of(session).request_kind(event.tool) is RequestKind.PERMISSION
    fields = {name: value for name, value in event.input.items() if is_permission and name != "description"}
    return hashlib.sha256(
        json.dumps([event.subagent, event.tool, fields], sort_keys=True).encode()
    ).hexdigest()


def outcome_of(session: Session, request: Request, event: Event) -> Outcome | None:
    if request.state is not Stage.ANSWERED:
        return None
    if request.decision is Decision.STOP:
        return Outcome("halt", halts.NOTICE)
    if request.kind is RequestKind.QUESTION:
        return Outcome("allow", input=event.input | {"answers": request.choices})
    if request.decision is Decision.ALLOW:
        # A bare allow does not approve a plan.
        changed = event.input if request.kind is RequestKind.PLAN else None
        rule = event.rule if request.always and request.subject.grants else Rule()
        return Outcome("allow", input=changed, rule=rule)
    introduction = _DENIED if request.decision is Decision.DENY else _NOT_APPROVED
    return Outcome(
        "deny", queue.fitted(session, Block(), introduction, request.words, f"request-{request.id}")
    )


def reads_its_own_file(session: Session, event: Event) -> bool:
    """Reading what the owner sent to this session needs no second mail."""
    path = event.input.get("file_path")
    if event.tool != "Read" or not isinstance(path, str):
        return False
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(paths.files(session.id)))
