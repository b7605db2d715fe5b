"""Tell the owner, once, that their replies cannot be read, and again when they can."""

from email_me.errors import UserError
from email_me.model.bridge import Service
from email_me.model.letter import LetterKind
from email_me.model.refusals import Trouble
from email_me.model.thread import ThreadKind
from email_me.sessions import upkeep
from email_me.store import Store

TELL_AFTER_SECONDS: float = 120
QUIET_SECONDS = 3600  # a server that comes and goes must not flood them


def tell(store: Store, error: UserError) -> None:
    told, smtp = store.bridge.outage(), store.health.of(Service.SMTP)
    lately = abs(store.now() - told.at) < QUIET_SECONDS
    if told.thread_id or lately or (smtp and smtp.error) or not upkeep.needed(store):
        return
    with store.transaction():
        thread = store.threads.open(ThreadKind.MACHINE)
        store.outbox.notice(thread, Trouble.CANNOT_READ, detail=str(error), outcome="failed", replies=False)
        store.bridge.set_outage(thread.id, store.now())


def withdraw(store: Store) -> None:
    """Unless it has gone. With the whole network down, it would arrive only when it is no longer true."""
    thread_id = store.bridge.outage().thread_id
    if thread_id and store.outbox.first_unsent_in(thread_id):
        store.outbox.withdraw(thread_id, LetterKind.NOTICE)
        store.bridge.set_outage(None, 0)


def end(store: Store) -> None:
    withdraw(store)
    told = store.bridge.outage()
    if told.thread_id:
        thread = store.threads.get(told.thread_id)
        store.outbox.notice(thread, Trouble.READING_AGAIN, outcome="done", replies=False)
        store.bridge.set_outage(None, told.at)
