"""Codex under its shared daemon: start the turn through the daemon's own protocol."""

from email_me.hosts.codex.queue import Queue
from email_me.model.reasons import Delay
from email_me.model.session import Session
from email_me.ways.base import Obstacle, Refused


class Direct(Queue):
    name = "daemon"
    yields_to_esc = True

    def available(self, session: Session) -> bool:
        return True

    def obstacle(self, session: Session) -> Obstacle | None:
        return Delay.BUSY if session.in_a_turn else None

    def carries(self, session: Session, text: str) -> bool:
        return True

    def hand(self, session: Session, text: str, ref: str) -> None:
        from email_me.hosts.codex import daemon

        sent = False
        try:
            with daemon.connect(session.route.home) as client:
                sent = True
                client.start_turn(session.host_id, text)
        except daemon.Declined:
            raise
        except Refused:
            # Once it was sent, the receipt decides. Before that, the protocol may have changed.
            if not sent and not (super().available(session) and super().carries(session, text)):
                raise
            if not sent:
                super().hand(session, text, ref)
