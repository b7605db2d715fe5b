"""Take the owner's words as the answer to a request. When unsure of a yes, ask, but never in a loop."""

from email_me import hosts
from email_me.model.reasons import Again, Answer, Settled
from email_me.model.request import Decision, Request, RequestKind, Stage
from email_me.model.session import Session, Sight
from email_me.model.thread import Reply, Thread
from email_me.sessions import answers, blocks, choices, requests
from email_me.sessions.consent import Stance
from email_me.store import Store

MOST_ASKINGS = 2
_MAY_BE_A_SIGNATURE = "[email-me: this stood beside the choice, and may be only a signature]"


def refreshed(store: Store, request: Request, session: Session) -> Request:
    """A Yes at the keyboard sends the hook no signal, and the tool may run for a long time."""
    request, subject = requests.refreshed(store, request), request.subject
    # The host's state is that of its main conversation.
    if request.state is Stage.OPEN and subject.call and not subject.subagent:
        opened_at = store.threads.get(request.thread_id).opened_at
        if hosts.of(session).sight(session, since=opened_at) in (Sight.IDLE, Sight.BUSY):
            return requests.close(store, request, Settled.AT_THE_KEYBOARD)
    return request


def answer(store: Store, request: Request, reply: Reply, words: str) -> None:
    """For a permission, a plan or a question. `words` is all of the reply, as the agent would get it."""
    thread = store.threads.get(request.thread_id)
    if request.kind is RequestKind.QUESTION:
        return _answer_questions(store, request, thread, reply)
    decision = judged(store, request, reply)
    if decision is Decision.ALLOW and not request.shown_whole:
        store.outbox.notice(thread, Answer.NOT_SHOWN_WHOLE, outcome="needs_you")
    elif decision:
        always = decision is Decision.ALLOW and answers.consent(reply, store.blocks.knows).always
        requests.decide(store, request, decision, "" if decision is Decision.ALLOW else words, always=always)
        if always and request.subject.grants:
            _grant(store, request)
    return None


def judged(store: Store, request: Request, reply: Reply) -> Decision | None:
    """None if the owner has been asked what they meant."""
    stance, unknown, _ = answers.consent(reply, store.blocks.knows)
    if stance is Stance.REFUSAL:
        return Decision.DENY
    if stance is Stance.CONSENT and (not request.shown_whole or _confirmed(store, request, unknown)):
        return Decision.ALLOW
    if stance is Stance.OTHER or request.askings >= MOST_ASKINGS:
        return Decision.WORDS
    _ask_about(
        store,
        request,
        Again.UNSURE if not unknown else Again.BLOCK_DIFFERS if request.doubted else Again.BLOCK,
        unknown,
    )
    return None


def in_the_wrong_thread(store: Store, session: Session, thread: Thread, reply: Reply) -> bool:
    """A bare answer in the session's own thread is never guessed at: the open requests go out again."""
    waiting = [refreshed(store, request, session) for request in store.requests.open_in(session)]
    waiting = [request for request in waiting if request.state is Stage.OPEN]
    if not (waiting and _is_only_an_answer(store, reply, waiting)):
        return False
    store.outbox.notice(thread, Answer.WRONG_THREAD, quote=reply.text, outcome="needs_you")
    for request in waiting:
        requests.mail_again(store, request, Again.STILL_OPEN)
    return True


def bring_again(store: Store, session: Session, instruction: str) -> None:
    """It cannot run while a dialog blocks the session, and the owner may have lost that mail."""
    for request in store.requests.open_in(session):
        blocking = (request.subject.call or request.subject.item) and not request.subject.subagent
        if blocking and refreshed(store, request, session).state is Stage.OPEN:
            requests.mail_again(store, request, Again.INSTRUCTION_KEPT, instruction)


def _grant(store: Store, request: Request) -> None:
    session, grants = store.sessions.get(request.session_id), request.subject.grants
    granted = tuple(dict.fromkeys((*session.route.granted, *grants)))
    store.sessions.set_route(session, session.route._replace(granted=granted), session.way)
    for other in store.requests.open_in(session):
        subject = other.subject
        if (
            other.kind is RequestKind.PERMISSION
            and subject.coverable
            and set() < set(subject.grants) <= set(grants)
        ):
            store.outbox.withdraw(other.thread_id, requests.letter_kind(other.kind))
            requests.decide(store, other, Decision.ALLOW)


def _is_only_an_answer(store: Store, reply: Reply, waiting: list[Request]) -> bool:
    questions = [question for request in waiting for question in request.subject.questions]
    if questions and choices.among_blocks(reply, questions, store.blocks.knows):
        return True
    return answers.is_bare_no(reply) or answers.consent(reply, store.blocks.knows).stance is Stance.CONSENT


def _confirmed(store: Store, request: Request, unknown: list[str]) -> bool:
    """A block that comes again, once the owner has been asked about it, is learnt."""
    if not set(map(blocks.fingerprint, unknown)) <= set(request.doubted):
        return False
    for block in unknown:
        store.blocks.learn(blocks.fingerprint(block), block)
    return True


def _ask_about(store: Store, request: Request, why: Again, unknown: list[str]) -> None:
    store.requests.note_asking(request, [blocks.fingerprint(block) for block in unknown])
    requests.mail_again(store, request, why, "\n\n".join(unknown))


def _answer_questions(store: Store, request: Request, thread: Thread, reply: Reply) -> None:
    questions = request.subject.questions
    text, unknown = choices.among_blocks(reply, questions, store.blocks.knows) or (reply.text, [])
    new = choices.read(text, questions)
    if new is None:
        why = Answer.DOES_NOT_FIT if len(questions) == 1 else Answer.DO_NOT_FIT
        store.outbox.notice(thread, why, quote=text, outcome="needs_you")
        return None
    if not _confirmed(store, request, unknown):
        if not request.askings:
            return _ask_about(store, request, Again.BLOCK_BY_CHOICE, unknown)
        # It differs each time. A choice runs nothing, so the agent can be left to judge.
        last = next(reversed(new))
        new[last] = "\n\n".join([new[last], _MAY_BE_A_SIGNATURE, *unknown])
    request = store.requests.set_choices(request, request.choices | new)
    missing = [str(n) for n, each in enumerate(questions, 1) if each["question"] not in request.choices]
    if missing:
        store.outbox.notice(thread, Answer.PARTIAL, numbers=", ".join(missing), outcome="needs_you")
    else:
        requests.decide(store, request, Decision.ALLOW)
    return None
