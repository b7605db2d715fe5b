"""Codex, live: `codex queue`. Until the agent is idle, text waits in our store, where `stop` can drop it."""

import os

from email_me.model.reasons import Delay, Unrun
from email_me.model.session import Activity, Session
from email_me.scrub import scrub
from email_me.ways.base import Obstacle, Refused, Way

MAX_ARGUMENT_BYTES = 60_000
TIMEOUT_SECONDS = 15


class Queue(Way):
    name = "queue"
    pushed = True

    def available(self, session: Session) -> bool:
        return bool(session.route.launch.get("queues"))

    def obstacle(self, session: Session) -> Obstacle | None:
        if session.state.activity is Activity.INTERRUPTED:
            # Codex would hold it, and run it after whatever the user types next.
            return Unrun.INTERRUPTED
        return Delay.BUSY if session.in_a_turn else None

    def carries(self, session: Session, text: str) -> bool:
        # Anyone on the machine can read a command line.
        return len(text.encode()) <= MAX_ARGUMENT_BYTES and scrub(text) == text

    def hand(self, session: Session, text: str, ref: str) -> None:
        import subprocess

        command = [session.route.program, "queue", "--thread", session.host_id, f"--message={text}"]
        environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        environment["CODEX_HOME"] = session.route.home
        try:
            done = subprocess.run(command, env=environment, capture_output=True, timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return  # it may have been queued: the receipt decides
        except OSError as error:
            raise Refused(f"codex could not be run: {error.strerror}") from None
        if done.returncode > 0:
            raise Refused(done.stderr.decode(errors="replace").strip())
