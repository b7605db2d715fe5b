"""A request: its own thread and key, one answer, then closed. Every kind of question to the owner is one."""

from collections.abc import Callable, Iterator

from email_me import log
from email_me.model.letter import Content, LetterKind
from email_me.model.reasons import Again, Answer, Closure, Settled, Unrun
from email_me.model.request import Decision, Request, RequestKind, Stage, Subject
from email_me.model.session import Session
from email_me.model.thread import Progress, ThreadKind
from email_me.scrub import scrub
from email_me.sessions import presence, queue, waiting
from email_me.store import Store, bells

MAX_BLOCK = 2000
PASSING_SECONDS = 20  # for the bridge to pass an answer on, where no hook waits
_BY_A_PERSON = (Settled.ANSWERED, Settled.AT_THE_KEYBOARD, Settled.LEFT_TO_THE_KEYBOARD)


def letter_kind(kind: RequestKind) -> LetterKind:
    return LetterKind.NOTE if kind is RequestKind.NOTIFY else LetterKind(kind)


def open_request(
    store: Store, session: Session, kind: RequestKind, seconds: float, shown: Content, subject: Subject
) -> Request:
    """Mail `shown` to the owner in a new thread."""
    thread, deadline = store.threads.open(ThreadKind.REQUEST, session.id), store.now() + seconds
    letter = store.outbox.add(thread, letter_kind(kind), shown | {"deadline": deadline})
    if kind not in (RequestKind.NOTIFY, RequestKind.CONFIRM):
        presence.hush(store, session, letter)
    return store.requests.add(thread, kind, subject, letter)


def mail_again(store: Store, request: Request, why: Again, text: str = "") -> None:
    text = scrub(text)[:MAX_BLOCK]
    more: Content = (
        {"again": why, "kept": text} if why is Again.INSTRUCTION_KEPT else {"again": why, "block": text}
    )
    thread = store.threads.get(request.thread_id)
    store.outbox.add(thread, letter_kind(request.kind), store.requests.shown(request) | more)


def ask(store: Store, opened: Callable[[], Request]) -> Iterator[Request]:
    """Open a request, wait, and yield it as it ended. An answer counts as passed on after the yield."""
    with store.transaction():
        request = opened()
        bell = bells.Bell(request.bell)
    with bell:
        for _ in waiting.wakings(store, bell, request.deadline):
            is_open = store.requests.get(request.id).state is Stage.OPEN
            if not is_open or waiting.mail_fault(store, request.thread_id):
                break
        with store.transaction():
            request = store.requests.get(request.id)
            if request.state is Stage.OPEN:
                request = close(store, request, Settled.EXPIRED)
        yield request
        with store.transaction():
            if store.requests.get(request.id).state is Stage.ANSWERED:
                store.requests.pass_on(store.requests.get(request.id))


def decide(
    store: Store, request: Request, decision: Decision, words: str = "", *, always: bool = False
) -> None:
    log.write(f"request {request.id} ({request.kind}): answered")
    store.outbox.refund(request.thread_id)
    store.requests.decide(request, decision, words, always=always)


def close(store: Store, request: Request, why: Settled | Closure) -> Request:
    if request.kind is not RequestKind.NOTIFY:
        # A question that is settled need not be asked any more.
        store.outbox.withdraw(request.thread_id, letter_kind(request.kind))
    if why in _BY_A_PERSON:
        store.outbox.refund(request.thread_id)
    log.write(f"request {request.id} ({request.kind}): {why.code}")
    return store.requests.close(request, why)


def settled_elsewhere(store: Store, request: Request) -> None:
    """The keyboard was first. An answer that had come by mail did nothing, and the owner must know."""
    close(store, request, Settled.AT_THE_KEYBOARD)
    if request.decision not in (None, Decision.STOP):
        store.outbox.notice(store.threads.get(request.thread_id), Settled.AT_THE_KEYBOARD, outcome="failed")


def close_all(store: Store, session: Session, why: Settled | Closure) -> None:
    for request in store.requests.open_in(session):
        close(store, request, why)
    forget_allowed(store, session)


def forget_allowed(store: Store, session: Session) -> None:
    """Stop waiting for the end of the calls that were allowed by mail."""
    for request in store.requests.allowed_in(session):
        if request.state is Stage.PASSED_ON:
            store.requests.close(request, Settled.ANSWERED)


def deny_all(store: Store, session: Session) -> bool:
    """The owner said stop: it overrides even a yes that has not been passed on yet."""
    pending = store.requests.pending_in(session)
    for request in pending:
        if request.kind is RequestKind.CONFIRM or request.subject.ends_turn:
            close(store, request, Settled.STOPPED)
        else:
            decide(store, request, Decision.STOP)
    return bool(pending)


def refreshed(store: Store, request: Request) -> Request:
    """Close it if nothing could act on an answer any more."""
    if request.state is not Stage.OPEN:
        return request
    if store.now() > request.deadline:
        return close(store, request, Settled.EXPIRED)
    return request if _awaited(store, request) else close(store, request, Settled.ABANDONED)


def tend(store: Store, session: Session) -> None:
    """Close those whose hook has died or whose time is up."""
    for request in store.requests.pending_in(session):
        if _awaited(store, request):
            continue
        with store.transaction():
            request = refreshed(store, store.requests.get(request.id))
            if request.state is Stage.ANSWERED:  # it died, perhaps before it passed the answer on
                close(store, request, Settled.ABANDONED)
                if request.decision is not Decision.STOP:
                    store.outbox.notice(
                        store.threads.get(request.thread_id), Answer.UNCONFIRMED, outcome="failed"
                    )
    if store.inbox.any_of(session, Progress.HELD):
        with store.transaction():
            asked_about = {request.subject.holds for request in store.requests.open_in(session)}
            for held in store.inbox.of(session, Progress.HELD):
                if held.id not in asked_about:
                    queue.give_back(store, held, Unrun.NOT_CONFIRMED)


def _awaited(store: Store, request: Request) -> bool:
    if request.subject.item and request.state is Stage.ANSWERED:
        return store.now() - store.threads.get(request.thread_id).used_at < PASSING_SECONDS
    if request.kind is RequestKind.CONFIRM or request.subject.item or request.subject.ends_turn:
        return store.now() < request.deadline
    return bells.listening(request.bell)
