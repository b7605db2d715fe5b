"""Codex under its shared daemon: start or join a turn, and hear its requests, in its own protocol."""

from contextlib import AbstractContextManager

from email_me.hosts import transcript
from email_me.hosts.codex.queue import Queue
from email_me.model.letter import Json
from email_me.model.reasons import Delay
from email_me.model.request import PLAN_APPROVED
from email_me.model.session import Activity, Session
from email_me.model.thread import Chore
from email_me.ways.base import Attendant, Obstacle, Refused


class Direct(Queue):
    name = "daemon"
    yields_to_esc = True
    enters_turns = True
    takes_tickets = True
    attends = True
    approves_plans = True
    # Its terminal would not follow us to a new conversation.
    chores = (Chore.COMPACT,)

    def available(self, session: Session) -> bool:
        return True

    def obstacle(self, session: Session) -> Obstacle | None:
        # Text that joins a turn as it ends could go unread.
        return Delay.BUSY if session.in_a_turn and session.state.activity is not Activity.WORKING else None

    def carries(self, session: Session, text: str) -> bool:
        return True

    def attend(self, session: Session) -> AbstractContextManager[Attendant]:
        from email_me.hosts.codex import attendant

        return attendant.attend(session)

    def perform(self, session: Session, chore: Chore, ref: str) -> None:
        from email_me.hosts.codex import daemon

        with daemon.connect(session.route.home) as client:
            client.call("thread/compact/start", threadId=session.host_id)

    def has_performed(self, session: Session, place: int) -> bool | None:
        entries = transcript.entries(session.route.transcript, place)
        kinds = [each.get("payload", {}).get("type") for each in entries]
        if "task_complete" not in kinds and "turn_aborted" not in kinds:
            return None
        return any(
            each.get("payload", {}).get("item", {}).get("type") == "ContextCompaction" for each in entries
        )

    def hand(self, session: Session, text: str, ref: str) -> None:
        from email_me.hosts.codex import daemon

        sent = False
        try:
            with daemon.connect(session.route.home) as client:
                sent = True
                client.start_turn(
                    session.host_id, text, _leaving_plan_mode(session) if PLAN_APPROVED in text else {}
                )
        except daemon.Declined:
            raise
        except Refused:
            # Once it was sent, the receipt decides. Before that, the protocol may have changed.
            if not sent and not (super().available(session) and super().carries(session, text)):
                raise
            if not sent:
                super().hand(session, text, ref)


def _leaving_plan_mode(session: Session) -> Json:
    context = transcript.last(session.route.transcript, b'"type":"turn_context"')["payload"]
    settings = {
        "model": context["model"],
        "reasoning_effort": context.get("effort"),
        "developer_instructions": None,
    }
    return {"collaborationMode": {"mode": "default", "settings": settings}}
