"""The mail about a turn's end."""

from email_me.model.letter import Content, LetterKind
from email_me.model.reasons import Caveat
from email_me.model.session import REPORTING, Session
from email_me.model.thread import Thread
from email_me.scrub import scrub
from email_me.sessions import plans, presence, tone
from email_me.store import Store

KEPT_MESSAGE_CHARACTERS = 2000
GLANCE_CHARACTERS = 200


def is_owed(session: Session) -> bool:
    return session.state.mode in REPORTING or bool(session.turn.reply_thread)


def thread_for(store: Store, session: Session) -> Thread:
    owed = session.turn.reply_thread
    return store.threads.get(owed) if owed else store.threads.of(session)


def send(store: Store, session: Session, content: Content) -> bool:
    """Report the parting that was kept for it. False if there is none, or nobody to tell."""
    parting = store.sessions.parting(session)
    store.sessions.set_parting(session, None)
    if not (parting and is_owed(session)):
        return False
    if parting.plan and not session.braked and plans.can_be_asked(session):
        plans.ask(store, session, parting.plan, excerpt(parting.text))
    else:
        content |= {"outcome": "needs_you", "caveat": Caveat.PLAN_NEEDS_KEYS} if parting.plan else {}
        message = "\n\n".join(filter(None, (parting.text, parting.plan)))
        write(store, session, thread_for(store, session), message, parting.seconds, content)
    now = store.sessions.get(session.id)
    store.sessions.set_turn(now, now.turn._replace(reply_thread=None, instruction=""))
    store.sessions.set_told(now, now.told._replace(at=now.since))
    return True


def write(
    store: Store, session: Session, thread: Thread, message: str, seconds: float | None, more: Content
) -> None:
    content: Content = {
        "message": message,
        "outcome": tone.of(message),
        "jobs": [job.text for job in session.background.jobs],
        "instruction": session.turn.instruction,
    }
    if session.braked:
        content |= {"outcome": "paused", "caveat": Caveat.STOPPED}
    if seconds is not None:
        content["seconds"] = seconds
    presence.hush(store, session, store.outbox.add(thread, LetterKind.REPORT, content | more))


def glance(text: str) -> str:
    """One printable line, for a subject or a terminal."""
    line = " ".join(scrub(text[: 4 * GLANCE_CHARACTERS]).split())
    return "".join(filter(str.isprintable, line))[:GLANCE_CHARACTERS]


def excerpt(message: str) -> str:
    """What `/status` shows. Scrubbed before it is cut, since the scrubber would not know half a secret."""
    return scrub(message[: 2 * KEPT_MESSAGE_CHARACTERS])[:KEPT_MESSAGE_CHARACTERS]
