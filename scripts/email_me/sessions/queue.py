"""Where an instruction ends when it does not run. Each of these tells the owner in the same transaction."""

from typing import Unpack

from email_me import log
from email_me.model.letter import Content
from email_me.model.reason import Reason
from email_me.model.session import Session
from email_me.model.thread import UNRUN, Instruction, Progress
from email_me.store import Store


def give_back(
    store: Store,
    instruction: Instruction,
    why: Reason,
    state: Progress = Progress.DROPPED,
    /,
    **more: Unpack[Content],
) -> None:
    store.inbox.move(instruction, state)
    more["outcome"] = "failed"
    tell(store, instruction, why, **more)


def tell(store: Store, instruction: Instruction, why: Reason, /, **more: Unpack[Content]) -> None:
    more["quote"] = instruction.text
    store.outbox.notice(store.threads.get(instruction.thread_id), why, **more)
    log.write(f"instruction {instruction.ref}: {why.code}")


def withdraw(store: Store, session: Session) -> list[str]:
    """Take back all that has not run. The caller must tell the owner of the texts returned."""
    pending = store.inbox.of(session, *UNRUN)
    for instruction in pending:
        store.inbox.move(
            instruction, Progress.WITHDRAWN if instruction.state is Progress.HANDED else Progress.DROPPED
        )
    return [instruction.text for instruction in pending]
