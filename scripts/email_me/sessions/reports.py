"""The mail about a turn's end."""

from email_me.model.letter import Content, LetterKind
from email_me.model.reasons import Caveat
from email_me.model.session import Mode, Session
from email_me.model.thread import Thread
from email_me.scrub import scrub
from email_me.store import Store

KEPT_MESSAGE_CHARACTERS = 2000


def is_owed(session: Session) -> bool:
    return session.state.mode in (Mode.ON, Mode.ONCE) or bool(session.turn.reply_thread)


def thread_for(store: Store, session: Session) -> Thread:
    owed = session.turn.reply_thread
    return store.threads.get(owed) if owed else store.threads.of(session)


def send(store: Store, session: Session, content: Content) -> bool:
    """Report the parting that was kept for it. False if there is none, or nobody to tell."""
    parting = store.sessions.parting(session)
    store.sessions.set_parting(session, None)
    if not (parting and is_owed(session)):
        return False
    write(store, session, thread_for(store, session), parting.text, parting.seconds, content)
    now = store.sessions.get(session.id)
    store.sessions.set_turn(now, now.turn._replace(reply_thread=None, instruction=""))
    store.sessions.set_told(now, now.told._replace(at=now.since))
    return True


def write(
    store: Store, session: Session, thread: Thread, message: str, seconds: float | None, more: Content
) -> None:
    content: Content = {
        "message": message,
        "outcome": "needs_you" if message.rstrip().endswith(("?", "？")) else "done",
        "jobs": [job.text for job in session.background.jobs],
        "instruction": session.turn.instruction,
    }
    if session.braked:
        content |= {"outcome": "paused", "caveat": Caveat.STOPPED}
    if seconds is not None:
        content["seconds"] = seconds
    store.outbox.add(thread, LetterKind.REPORT, content | more)


def excerpt(message: str) -> str:
    """What `/status` shows. Scrubbed before it is cut, since the scrubber would not know half a secret."""
    return scrub(message[: 2 * KEPT_MESSAGE_CHARACTERS])[:KEPT_MESSAGE_CHARACTERS]
