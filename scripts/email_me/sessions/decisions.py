"""Take the owner's words as the answer to a permission, a question or a plan."""

from email_me import hosts
from email_me.model.reasons import Answer, Settled
from email_me.model.request import Decision, Request, RequestKind, Stage
from email_me.model.session import Session, Sight
from email_me.model.thread import Thread
from email_me.sessions import answers, requests
from email_me.store import Store


def answer(store: Store, request: Request, session: Session, text: str) -> None:
    thread = store.threads.get(request.thread_id)
    # A Yes at the keyboard sends the hook no signal, and the tool may run for a long time.
    no_dialog = hosts.of(session).sight(session, since=thread.opened_at) in (Sight.IDLE, Sight.BUSY)
    # The host's state is that of its main conversation.
    if request.state is Stage.OPEN and no_dialog and not request.subject.subagent:
        request = requests.close(store, request, Settled.AT_THE_KEYBOARD)
    consent = answers.consent(text)
    if request.state is not Stage.OPEN:
        store.outbox.notice(thread, request.why or Settled.ANSWERED, quote=text, outcome="failed")
    elif request.kind is RequestKind.QUESTION:
        _answer_question(store, request, thread, text)
    elif consent and not request.shown_whole:
        store.outbox.notice(thread, Answer.NOT_SHOWN_WHOLE, outcome="needs_you")
    else:
        requests.decide(
            store, request, Decision.ALLOW if consent else Decision.DENY, text if consent is None else ""
        )


def _answer_question(store: Store, request: Request, thread: Thread, text: str) -> None:
    questions = request.subject.questions
    new = answers.choices(text, questions)
    if new is None:
        why = Answer.DOES_NOT_FIT if len(questions) == 1 else Answer.DO_NOT_FIT
        store.outbox.notice(thread, why, quote=text, outcome="needs_you")
        return
    request = store.requests.set_choices(request, request.choices | new)
    missing = [str(n) for n, each in enumerate(questions, 1) if each["question"] not in request.choices]
    if missing:
        store.outbox.notice(thread, Answer.PARTIAL, numbers=", ".join(missing), outcome="needs_you")
    else:
        requests.decide(store, request, Decision.ALLOW)
