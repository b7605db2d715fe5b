"""What an admitted mail does. Runs inside the transaction that moves the mailbox cursor."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from email_me import keys, log, paths
from email_me.config import Config
from email_me.model.doubts import Doubt
from email_me.scrub import without_keys
from email_me.sessions import answers, arming, controls, listeners, queue, requests
from email_me.store import Store
from email_me.store.rows import Instruction, Request, Session, Thread

STALE_SECONDS = 3600
# A reply this soon after our mail may be a machine's.
PROMPT_SECONDS = 20
REFUSAL_SECONDS = 600


class Reply(NamedTuple):
    thread: Thread | None  # None for a fresh mail
    text: str
    arrived_at: float
    message_id: str = ""
    subject: str = ""
    doubt: Doubt | None = None
    files: Sequence[tuple[str, bytes]] = ()
    left_out: Sequence[str] = ()
    proved: bool = True


def accept(store: Store, config: Config, replies: list[Reply]) -> None:
    """Take a whole backlog, oldest first. Nothing is handed over before the commit, so a later stop wins."""
    for reply in replies:
        thread = store.threads.get(reply.thread.id) if reply.thread else _fresh_thread(store, reply)
        thread = store.threads.update(thread, last_id=reply.message_id or thread.last_id, used_at=time.time())
        _take(store, config, thread, reply._replace(text=without_keys(reply.text).replace("\0", "")))


def refuse(store: Store, thread: Thread, reason: str, **fields: object) -> None:
    """Tell the owner, but not so often that a stranger or a responder could flood them."""
    recent = store.outbox.where("thread_id = ? AND created_at > ?", thread.id, time.time() - REFUSAL_SECONDS)
    if not any(letter.data.get("refusal") == reason for letter in recent):
        more = arming.resumption(store.sessions.get(thread.session_id), reason) if thread.session_id else {}
        more |= {"outcome": "failed", "replies": not thread.closed, **fields}
        store.outbox.notice(thread, reason, refusal=reason, **more)


def _take(store: Store, config: Config, thread: Thread, reply: Reply) -> None:
    if thread.closed:
        return refuse(store, thread, thread.closed)
    control, rest = answers.control(reply.text)
    if reply.doubt and control != "stop":
        control = None
    record = _record(store, thread, reply)
    if control is None and _echoes(store, record, is_request=thread.kind == "request"):
        return refuse(store, thread, "responder", quote=reply.text)
    if reply.doubt and not control:
        return queue.give_back(store, record, reply.doubt.code)
    if thread.kind == "launcher" and control in ("stop", "/stop"):
        return listeners.stop(store, thread, control, rest)
    if thread.kind == "launcher" and not control:
        if not (task := listeners.new_task(store, config, thread, record)):
            return None
        record, thread = task, store.threads.get(task.thread_id)
    if thread.session_id is None:
        return _without_session(store, thread, control)
    session = store.sessions.get(thread.session_id)
    if control:
        log.write(f"session {session.host_id}: {control} by mail")
        return controls.obey(store, thread, session, control, rest)
    request = store.requests.of(thread)
    request = request and requests.refreshed(store, request)
    if request and request.kind == "confirm":
        return _confirm(store, request, session, reply.text)
    if listeners.queue_is_full(store, config, session):
        return queue.give_back(store, record, "too_many_queued", limit=config.listen.max_queued)
    record = _with_files(store, session, record, reply)
    if request and request.kind != "notify":
        # A logo that came with a bare yes does not make it feedback.
        bare = answers.consent(reply.text) is not None or request.kind == "question"
        return requests.answer(store, request, session, reply.text if bare else record.text)
    if request and request.state == "open":
        store.requests.update(request, state="answered", answer={"text": record.text})
    elif reply.proved:
        _enqueue(store, session, record)
    else:
        store.inbox.move(record, "held")
        shown = {"quote": record.text}
        requests.open_request(
            store, session, "confirm", config.remote.request_seconds, shown, holds=record.id
        )


def _fresh_thread(store: Store, reply: Reply) -> Thread:
    """A fresh mail is a question for the watching session, when there is exactly one."""
    watchers = [session for session in arming.active(store) if arming.watching(session)]
    asks = len(watchers) == 1 and answers.control(reply.text)[0] is None
    return store.threads.open("fresh", watchers[0].id if asks else None, topic=reply.subject)


def _without_session(store: Store, thread: Thread, control: answers.Control | None) -> None:
    if control == "/help":
        store.outbox.add(thread, "help")
    else:
        controls.list_sessions(store, thread, **({} if control == "/status" else {"reason": "which_session"}))


def _record(store: Store, thread: Thread, reply: Reply) -> Instruction:
    return store.inbox.insert(
        thread_id=thread.id,
        session_id=thread.session_id,
        text=reply.text,
        ref=keys.token(10),
        state="done",
        prompt=time.time() - store.outbox.last_sent_at() < PROMPT_SECONDS,
        arrived_at=reply.arrived_at,
        changed_at=time.time(),
    )


def _echoes(store: Store, record: Instruction, *, is_request: bool) -> bool:
    """Whether it is the third identical, prompt reply in a row. Counted across a session's threads."""
    if is_request and answers.is_short_answer(record.text):
        return False  # no responder writes "yes", and a person may, three times
    last = store.inbox.where(
        "session_id IS ? AND id < ? ORDER BY id DESC LIMIT 2", record.session_id, record.id
    )
    same = [each for each in last if each.text == record.text]
    paused = bool(last) and last[0] in same and last[0].told == "responder"
    if paused or (len(same) == 2 and all(each.prompt for each in (record, *same))):
        store.inbox.move(record, "dropped", told="responder")
        log.write("ignored a reply: the same words as the last two, within seconds, look like a responder's")
        return True
    return False


def _with_files(store: Store, session: Session, record: Instruction, reply: Reply) -> Instruction:
    if reply.left_out:
        store.outbox.notice(store.threads.get(record.thread_id), "files_left_out", names=list(reply.left_out))
    folder = paths.files(session.id) / record.ref
    notes = [f"[attached: {paths.write_private(folder / name, content)}]" for name, content in reply.files]
    notes += [f"[too large to pass on: {name}]" for name in reply.left_out]
    if reply.thread is None and reply.subject.strip().lower() not in ("", "email-me"):
        notes.append(f"[subject: {without_keys(reply.subject)}]")
    return (
        store.inbox.update(record, text="\n".join([record.text, "", *notes]).strip("\n")) if notes else record
    )


def _enqueue(store: Store, session: Session, instruction: Instruction, *, late: bool = False) -> None:
    if not late and time.time() - instruction.arrived_at > STALE_SECONDS:
        queue.give_back(store, instruction, "stale_old")
    elif session.typed_at > instruction.arrived_at + 1:  # a mailbox's clock has whole seconds
        queue.give_back(store, instruction, "stale_typed")
    else:
        store.inbox.move(instruction, "queued")
        log.write(f"instruction {instruction.ref}: queued for {session.host_id}")


def _confirm(store: Store, request: Request, session: Session, text: str) -> None:
    thread = store.threads.get(request.thread_id)
    held = store.inbox.first("id = ? AND state = 'held'", request.data["holds"])
    if request.state != "open" or held is None:
        store.outbox.notice(thread, request.why or "request_answered", quote=text, outcome="failed")
        return
    requests.close(store, request, "request_answered")
    if answers.consent(text) and request.shown_whole:
        _enqueue(store, session, held, late=True)
    else:
        queue.give_back(store, held, "not_confirmed" if request.shown_whole else "not_confirmable")
