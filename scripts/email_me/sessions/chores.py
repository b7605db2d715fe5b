"""`/compact` and `/clear`. Each waits in the queue like any reply, and the host does it between turns."""

from email_me.model.reasons import Answer, Delay, Unrun
from email_me.model.session import Session
from email_me.model.thread import Chore, Instruction, Progress
from email_me.sessions import queue, status
from email_me.store import Store
from email_me.ways.base import Obstacle, Way

# Compacting is a model request over the whole context.
PATIENCE_SECONDS = 15 * 60


def obstacle(session: Session, way: Way, chore: Chore) -> Obstacle | None:
    if chore not in way.chores:
        return Unrun.ONLY_COMPACTS if Chore.COMPACT in way.chores else Unrun.NO_CHORES
    # In Codex it would interrupt the turn.
    return Delay.BUSY if status.running(session) else None


def await_end(store: Store, session: Session, instruction: Instruction, way: Way) -> None:
    worked = way.has_performed(session, instruction.place)
    if worked:
        performed(store, instruction.ref)
    elif worked is False or not session.open or store.now() - instruction.changed_at > PATIENCE_SECONDS:
        with store.transaction():
            if store.inbox.get(instruction.id).state is Progress.HANDED:
                queue.give_back(store, instruction, Unrun.HOST_REFUSED)


def cleared(store: Store, session: Session) -> None:
    """The new conversation's start is the receipt, since the mod's own word could come before it."""
    for instruction in store.inbox.of(session, Progress.HANDED):
        if instruction.chore is Chore.CLEAR:
            performed(store, instruction.ref)


def performed(store: Store, ref: str) -> None:
    with store.transaction():
        instruction = store.inbox.find(ref)
        if instruction and instruction.state in (Progress.HANDED, Progress.WITHDRAWN):
            store.inbox.move(instruction, Progress.DONE)
            answer = Answer.CLEARED if instruction.chore is Chore.CLEAR else Answer.COMPACTED
            store.outbox.notice(store.threads.get(instruction.thread_id), answer)
