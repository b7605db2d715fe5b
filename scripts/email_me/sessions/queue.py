"""An instruction as the agent gets it, or as it goes back: the owner is then told in the same transaction."""

import re
from typing import Unpack

from email_me import log, paths
from email_me.model.letter import Content
from email_me.model.reason import Reason
from email_me.model.reasons import Unrun
from email_me.model.session import Activity, Session
from email_me.model.thread import UNRUN, Instruction, Progress, Urge
from email_me.store import Store
from email_me.ways.base import Way

STALE_SECONDS = 3600
REF = re.compile(r"\[(?:my reply by email-me|email-me itself wrote this, not the user), ref ([a-z2-7]{10})\]")
_WAS_HALTED = "[email-me: the user stopped your last turn by email. Its running command may have been ended.]"
# Where sending the same words again could work.
_RETRYABLE = (
    Unrun.TIMED_OUT, Unrun.NOT_WAITING, Unrun.INTERRUPTED, Unrun.HALTED, Unrun.TURN_FAILED, Unrun.ROUND_LIMIT,
    Unrun.STALE_OLD, Unrun.STALE_TYPED, Unrun.HOST_REFUSED, Unrun.NOT_REVIVED, Unrun.FOLDER_GONE, Unrun.GONE,
    Unrun.TOO_MANY_SESSIONS, Unrun.TOO_MANY_QUEUED, Unrun.NOT_ALONE,
)  # fmt: skip


def introduced(session: Session, instruction: Instruction, way: Way) -> str:
    """The text for the agent."""
    ref = instruction.ref
    ours = instruction.urge is Urge.OURS
    introduction = f"[email-me itself wrote this, not the user, ref {ref}]" if ours else way.introduction(ref)
    if session.braked and session.state.activity is Activity.HALTED:
        introduction += f"\n{_WAS_HALTED}"
    return fitted(session, way, introduction, instruction.text, ref)


def fitted(session: Session, way: Way, introduction: str, words: str, ref: str) -> str:
    """The text for the agent, or directions to a private file where the way would not carry it."""
    text = f"{introduction}\n\n{words}"
    if way.carries(session, text):
        return text
    file = paths.write_private(paths.files(session.id) / ref / "reply.txt", words.encode())
    return f"{introduction}\n\nThe reply could not be passed inline. Read all of it from this file: {file}"


def give_back(
    store: Store,
    instruction: Instruction,
    why: Reason,
    state: Progress = Progress.DROPPED,
    /,
    **more: Unpack[Content],
) -> None:
    # Where nothing proves a sender, a retry must not run what was never confirmed.
    if why in _RETRYABLE and store.inbox.get(instruction.id).state is not Progress.UNPROVED:
        state, more["retry"] = Progress.RETURNED, instruction.ref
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
