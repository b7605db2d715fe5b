"""What an admitted mail does. Runs inside the transaction that moves the mailbox cursor."""

from email_me import log, paths
from email_me.config import Config
from email_me.model.letter import LetterKind
from email_me.model.reasons import Closure, News, Settled, Unrun
from email_me.model.request import Decision, Request, RequestKind, Stage, Subject
from email_me.model.session import Session
from email_me.model.thread import Instruction, Progress, Reply, Thread, ThreadKind
from email_me.scrub import without_keys
from email_me.sessions import (
    answers,
    arming,
    controls,
    decisions,
    listeners,
    looks,
    notices,
    offers,
    plans,
    queue,
    requests,
    responders,
    retries,
    runs,
)
from email_me.store import Store


def accept(store: Store, config: Config, replies: list[Reply]) -> None:
    """Take a whole backlog, oldest first. Nothing is handed over before the commit, so a later stop wins."""
    store.bridge.note_reply()
    store.outbox.unhush_all()
    for reply in replies:
        thread = store.threads.note_mail((reply.thread or _fresh_thread(store, reply)).id, reply.message_id)
        text, own, unplaced = (
            without_keys(each).replace("\0", "") for each in (reply.text, reply.own, reply.unplaced)
        )
        if reply.utc_offset and reply.proved:  # Outlook dates every mail in UTC
            store.bridge.set_owners_utc_offset(reply.utc_offset)
        _take(store, config, thread, reply._replace(text=text, own=own, unplaced=unplaced))


def offer_a_thread(store: Store, config: Config) -> None:
    """For an owner whose fresh mail cannot be proved: a reply to this can, and goes where that would have."""
    thread = store.threads.open(ThreadKind.FRESH, _only_watcher(store))
    controls.list_sessions(store, config.remote, thread, reason=Unrun.NEEDS_A_THREAD)


def _take(store: Store, config: Config, thread: Thread, reply: Reply) -> None:
    control, rest = answers.order(reply, store.blocks.knows) or (None, "")
    if thread.kind is ThreadKind.OFFER and not (thread.closed or reply.doubt) and reply.proved:
        thread = offers.take_up(store, config.remote, thread)
    if thread.closed is Closure.TASK_PAUSED:
        if not listeners.take_up(store, config, thread, reply.text, stop=control == "stop"):
            return None
        thread = store.threads.get(thread.id)
    if thread.closed:
        return notices.refuse(store, thread, thread.closed)
    if (ref := answers.retry(reply, store.blocks.knows)) is not None:
        return retries.retry(store, config, thread, reply, ref)
    chore, beside = answers.chore(reply, store.blocks.knows) or (None, "")
    if chore:
        if thread.kind is ThreadKind.LAUNCHER:
            return controls.list_sessions(store, config.remote, thread, reason=Unrun.WHICH_SESSION)
        reply = reply._replace(text=chore, files=(), left_out=(), subject="")
    record = store.inbox.add(thread, reply.text, reply.arrived_at, prompt=responders.is_prompt(store))
    if not reply.proved:
        store.inbox.move(record, Progress.UNPROVED)
    if control is None and responders.echoes(store, record):
        store.inbox.move(record, Progress.ECHO)
        log.write("ignored a reply: the same words again, within seconds, look like a responder's")
        return notices.refuse(store, thread, Unrun.RESPONDER, quote=reply.text)
    if reply.doubt and not control:
        return queue.give_back(store, record, reply.doubt)
    if thread.kind is ThreadKind.LAUNCHER and control in answers.STOPS:
        return listeners.stop(store, thread, rest, for_good=control == "stop")
    if thread.kind is ThreadKind.LAUNCHER and not control:
        if not (task := listeners.new_task(store, config, thread, record)):
            return None
        record, thread = task, store.threads.get(task.thread_id)
    if thread.session_id is None:
        return _without_session(store, config, thread, control, rest)
    session = store.sessions.get(thread.session_id)
    path = answers.path_in(reply) if control in looks.KINDS else ""
    if control and not path and runs.obey(store, thread, control, rest):
        return None
    if control in looks.KINDS:
        store.outbox.add(thread, looks.KINDS[control], {"path": path, "not_passed_on": rest})
        return None
    if control in (None, "/help") and runs.answer_words(store, thread, rest if control else reply.text):
        return None
    if control:
        log.write(f"session {session.host_id}: {control} by mail")
        return controls.obey(store, thread, session, control, rest)
    if beside:  # a chore cannot be undone
        return queue.give_back(store, record, Unrun.NOT_ALONE, not_passed_on=beside)
    return _for_the_agent(store, config, session, record, reply)


def _for_the_agent(store: Store, config: Config, session: Session, record: Instruction, reply: Reply) -> None:
    thread = store.threads.get(record.thread_id)
    request = None if record.chore else store.requests.of(thread)
    request = request and decisions.refreshed(store, request, session)
    is_open = request is not None and request.state is Stage.OPEN
    if request and not is_open and request.kind is not RequestKind.NOTIFY:
        store.outbox.notice(thread, _why_closed(request), quote=reply.text, outcome="failed")
        return None
    if request and request.kind is RequestKind.CONFIRM:
        return _confirm(store, config, request, session, reply)
    if not is_open and decisions.in_the_wrong_thread(store, session, thread, reply):
        return None
    if listeners.queue_is_full(store, config, session):
        return queue.give_back(store, record, Unrun.TOO_MANY_QUEUED, limit=config.listen.max_queued)
    record = _with_files(store, session, record, reply)
    if request and request.kind is not RequestKind.NOTIFY:
        decisions.answer(store, request, reply, record.text)
        if request.subject.ends_turn and (request := store.requests.get(request.id)).decision:
            plans.answered(store, session, request, record)
    elif request and is_open:
        requests.decide(store, request, Decision.WORDS, record.text)
    elif reply.proved:
        _enqueue(store, config, session, record)
    else:
        store.inbox.move(record, Progress.HELD)
        seconds, subject = config.remote.request_seconds, Subject(holds=record.id)
        requests.open_request(store, session, RequestKind.CONFIRM, seconds, {"quote": record.text}, subject)
    return None


def _why_closed(request: Request) -> Settled | Closure:
    return Settled.STOPPED if request.decision is Decision.STOP else request.why or Settled.ANSWERED


def _fresh_thread(store: Store, reply: Reply) -> Thread:
    """A fresh mail is a question for the watching session, when there is exactly one."""
    watcher = None if answers.order(reply, store.blocks.knows) else _only_watcher(store)
    return store.threads.open(ThreadKind.FRESH, watcher, topic=reply.subject)


def _only_watcher(store: Store) -> int | None:
    watchers = [session for session in store.sessions.watching() if arming.watching(store, session)]
    return watchers[0].id if len(watchers) == 1 else None


def _without_session(
    store: Store, config: Config, thread: Thread, control: answers.Control | None, rest: str
) -> None:
    if control == "/help":
        store.outbox.add(thread, LetterKind.HELP, {"not_passed_on": rest})
    elif control == "/status":
        controls.list_sessions(store, config.remote, thread, not_passed_on=rest)
    else:
        controls.list_sessions(store, config.remote, thread, reason=Unrun.WHICH_SESSION)


def _with_files(store: Store, session: Session, record: Instruction, reply: Reply) -> Instruction:
    if reply.left_out:
        store.outbox.notice(
            store.threads.get(record.thread_id), News.FILES_LEFT_OUT, names=list(reply.left_out)
        )
    folder = paths.files(session.id) / record.ref
    notes = [f"[attached: {paths.write_private(folder / name, content)}]" for name, content in reply.files]
    notes += [f"[too large to pass on: {name}]" for name in reply.left_out]
    if reply.thread is None and reply.subject.strip().lower() not in ("", "email-me"):
        notes.append(f"[subject: {without_keys(reply.subject)}]")
    return store.inbox.set_text(record, "\n".join([record.text, "", *notes]).strip("\n")) if notes else record


def _enqueue(store: Store, config: Config, session: Session, instruction: Instruction) -> None:
    just_confirmed = instruction.state is Progress.HELD
    if not just_confirmed and store.now() - instruction.arrived_at > queue.STALE_SECONDS:
        queue.give_back(store, instruction, Unrun.STALE_OLD)
    elif session.typed_at > instruction.arrived_at + 1:  # a mailbox's clock has whole seconds
        queue.give_back(store, instruction, Unrun.STALE_TYPED)
    elif listeners.has_no_slot(store, config, session):
        queue.give_back(store, instruction, Unrun.TOO_MANY_SESSIONS, limit=config.listen.max_sessions)
    else:
        store.inbox.move(instruction, Progress.QUEUED)
        log.write(f"instruction {instruction.ref}: queued for {session.host_id}")
        decisions.bring_again(store, session, instruction.text)


def _confirm(store: Store, config: Config, request: Request, session: Session, reply: Reply) -> None:
    decision = decisions.judged(store, request, reply)
    if decision is None:
        return
    requests.close(store, request, Settled.ANSWERED)
    held = store.inbox.get(request.subject.holds)
    if decision is Decision.ALLOW and request.shown_whole:
        _enqueue(store, config, session, held)
    else:
        why = Unrun.NOT_CONFIRMED if request.shown_whole else Unrun.NOT_CONFIRMABLE
        queue.give_back(store, held, why, not_passed_on=reply.text if decision is Decision.WORDS else "")
