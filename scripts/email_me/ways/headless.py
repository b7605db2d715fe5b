"""Sessions of `email-me listen`: the listener starts one sandboxed run of the host for each turn.

Every process of a turn bears its tag in the environment, so that it can be ended by whoever outlives it.
"""

import contextlib
from collections.abc import Callable

from email_me.model.reasons import Delay, Unrun
from email_me.model.session import Session
from email_me.store import bells
from email_me.ways.base import Obstacle, Way

TAG_VARIABLE = "EMAIL_ME_TURN"
GRACE_SECONDS = 2


class Headless(Way):
    name = "headless"
    owns_turns = True

    def __init__(self, start: Callable[[Session, str], None] | None = None) -> None:
        self._start = start

    @staticmethod
    def attached_bell(host_id: str) -> str:
        return f"attached.{host_id}"

    def obstacle(self, session: Session) -> Obstacle | None:
        if not session.armed:
            return Unrun.NOT_ARMED
        if bells.listening(self.attached_bell(session.host_id)):
            return Delay.ATTACHED
        return Delay.BUSY if session.in_a_turn else None

    def hand(self, session: Session, text: str, ref: str) -> None:
        assert self._start, "only the listener can hand text over this way"
        self._start(session, ref)


def end_processes(tag: str) -> None:
    """End every process whose tag starts so, with its children: politely first, to keep the transcript."""
    import psutil

    def tagged() -> set[psutil.Process]:
        found = set()
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get(TAG_VARIABLE, "").startswith(tag):
                    found |= {process, *process.children(recursive=True)}
        return found

    asked = tagged()
    for process in asked:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    _, alive = psutil.wait_procs(asked, GRACE_SECONDS)
    for process in {*alive, *tagged()} if asked else ():
        with contextlib.suppress(psutil.Error):
            process.kill()
