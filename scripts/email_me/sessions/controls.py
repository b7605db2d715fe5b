"""Controls: answered by the bridge with no model call, and only with what was observed."""

from typing import Unpack

from email_me.config import Remote
from email_me.model.letter import Content, LetterKind
from email_me.model.session import Session
from email_me.model.thread import Thread
from email_me.sessions import halts, offers, runs, status
from email_me.sessions.answers import Control
from email_me.store import Store


def obey(store: Store, thread: Thread, session: Session, control: Control, rest: str) -> None:
    content: Content = {"not_passed_on": rest}
    if control == "/status":
        store.outbox.add(
            thread, LetterKind.STATUS, content | {"sessions": [status.describe_live(store, session)]}
        )
    elif control == "/diff":
        store.outbox.add(thread, LetterKind.DIFF, content)
    elif control == "/help":
        store.outbox.add(thread, LetterKind.HELP, content)
    else:
        halts.order(store, thread, session, rest, disarm=control == "stop")


def list_sessions(store: Store, remote: Remote, thread: Thread, **content: Unpack[Content]) -> None:
    listed = [(session, store.threads.of(session)) for session in store.sessions.active()]
    listed += offers.listed(store, remote)
    content["runs"] = [runs.describe(store, run) for run in runs.running(store)]
    content["sessions"] = [status.describe_live(store, session) for session, _ in listed]
    content["threads"] = [each.id for _, each in listed]
    store.outbox.add(thread, LetterKind.STATUS, content)
