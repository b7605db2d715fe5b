"""`/retry`: run an instruction that came back, once, by whatever way can take it."""

from email_me import log
from email_me.config import Config
from email_me.model.reasons import Answer, Unrun
from email_me.model.thread import Instruction, Progress, Reply, Thread, Urge
from email_me.sessions import listeners, queue
from email_me.store import Store


def retry(store: Store, config: Config, thread: Thread, reply: Reply, ref: str) -> None:
    instruction = _meant(store, thread, reply, ref)
    if instruction is None:
        store.outbox.notice(thread, Answer.NOTHING_TO_RETRY)
    elif instruction.state is not Progress.RETURNED:
        store.outbox.notice(thread, Answer.RETRIED_ALREADY, quote=instruction.text)
    elif store.now() - reply.arrived_at > queue.STALE_SECONDS:
        queue.give_back(store, instruction, Unrun.STALE_OLD)
    elif (
        task := instruction
        if instruction.session_id
        else listeners.new_task(store, config, thread, instruction)
    ):
        _enqueue(store, config, task)


def _enqueue(store: Store, config: Config, instruction: Instruction) -> None:
    session = store.sessions.get(instruction.session_id or 0)
    if listeners.queue_is_full(store, config, session):
        queue.give_back(store, instruction, Unrun.TOO_MANY_QUEUED, limit=config.listen.max_queued)
    elif listeners.has_no_slot(store, config, session):
        queue.give_back(store, instruction, Unrun.TOO_MANY_SESSIONS, limit=config.listen.max_sessions)
    else:
        store.inbox.move(store.inbox.set_urge(instruction, Urge.RETRIED), Progress.QUEUED)
        log.write(f"instruction {instruction.ref}: queued again for {session.host_id}")


def _meant(store: Store, thread: Thread, reply: Reply, ref: str) -> Instruction | None:
    """The button names it. Typed, it is the one in the mail that was answered, or else the latest."""
    ref = ref or store.outbox.retry_offered(thread, reply.answers)
    instruction = store.inbox.find(ref) if ref else None
    if instruction is None:
        return None
    task_of_this_listener = (session := store.sessions.find(instruction.session_id or 0)) and (
        session.route.listener == thread.id
    )
    return instruction if instruction.thread_id == thread.id or task_of_this_listener else None
