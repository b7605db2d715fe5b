"""One "still working" note, for a turn that a reply began and that runs long."""

from email_me.config import Remote
from email_me.model.letter import LetterKind
from email_me.model.reasons import Doing, News
from email_me.model.session import Session
from email_me.sessions import reports, status
from email_me.store import Store


def tend(store: Store, session: Session, remote: Remote) -> None:
    mailed_at = session.turn.mailed_at if session.turn.instruction else 0
    is_long = mailed_at and 0 < remote.progress_seconds <= store.now() - mailed_at
    if not (is_long and session.in_a_turn and reports.is_owed(session)) or session.braked:
        return
    summary = status.describe_live(store, session)
    with store.transaction():
        # While it waits for an answer, the owner has that mail.
        if summary["state"] is Doing.WORKING and store.sessions.get(session.id) == session:
            store.sessions.set_turn(session, session.turn._replace(mailed_at=0))
            thread = reports.thread_for(store, session)
            store.outbox.add(thread, LetterKind.STATUS, {"reason": News.STILL_WORKING, "sessions": [summary]})
