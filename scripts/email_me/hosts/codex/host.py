"""Codex's events, and what can be seen of it from outside."""

import json
from typing import TYPE_CHECKING, ClassVar

from email_me.hosts import transcript
from email_me.hosts.base import Host
from email_me.hosts.codex.queue import Queue
from email_me.model.event import Event, Hook
from email_me.model.letter import Json
from email_me.model.reasons import Caveat
from email_me.model.session import Job, Route, Session
from email_me.ways import tmux

if TYPE_CHECKING:
    from email_me.hosts.install import Install
    from email_me.hosts.sandbox import Sandbox

_TURN_ENDS = ("task_complete", "turn_aborted")


class Codex(Host):
    name = "codex"
    title = "Codex"
    command_prefix = "$"
    home_variable = "CODEX_HOME"
    session_variable = "CODEX_THREAD_ID"
    own_way = Queue()
    how_to_unshare = "Start it as `codex --no-daemon`"
    ends_turn_on_halt = False
    reports_interrupts = True
    # In code mode the model carries on, and may stop, while a permission hook still waits.
    stops_while_asking = True
    clears_unseen = True
    hooks: ClassVar[dict[str, Hook]] = Host.hooks | {
        "Interrupt": Hook.INTERRUPTED,
        "PreModelRequest": Hook.RETRYING,
        "PostModelRequest": Hook.STUMBLED,
    }

    def install(self) -> "Install":
        from email_me.hosts.codex.install import CodexInstall

        return CodexInstall(self)

    def sandbox(self) -> "Sandbox":
        from email_me.hosts.codex.sandbox import CodexSandbox

        return CodexSandbox(self)

    def event(self, payload: Json) -> Event:
        event = super().event(payload)
        if event.kind is not Hook.STUMBLED:
            return event
        if payload.get("status") != "failed":
            return event._replace(kind=Hook.OTHER)
        return event._replace(text=str(payload.get("error") or ""))

    def route(self) -> Route:
        from email_me.hosts.codex import programs

        agent, home = programs.above_this_hook(), str(self.home())
        return (
            programs.route_to(agent, home, tmux.own_pane()) if agent else Route(interactive=True, home=home)
        )

    def reopened(self, session: Session) -> Route | None:
        from email_me.hosts.codex import programs

        # SessionStart comes only with the first prompt.
        writer = programs.writer_of(session.route.home, session.host_id)
        route = writer and programs.route_to(writer, session.route.home, None)
        return route._replace(transcript=session.route.transcript) if route and route.interactive else None

    def ended_on_purpose(self, session: Session, event: Event) -> bool:
        # Under the daemon, /quit and a closed terminal look alike.
        return not session.route.shared

    def was_cleared(self, session: Session, event: Event, route: Route) -> bool:
        from email_me.hosts.codex import programs

        if session.route.process != route.process or session.folder != event.folder:
            return False
        # The daemon lets go of the old conversation a minute after the /clear, which the new id dates.
        if not session.open and session.since < _born_at(event.host_id):
            return False
        return not route.shared or programs.terminals_in(event.folder) == 1

    def project_folder(self, host_id: str) -> str | None:
        try:
            with next(self.home().glob(f"sessions/*/*/*/rollout-*-{host_id}.jsonl")).open("rb") as rollout:
                return str(json.loads(rollout.readline())["payload"]["cwd"])
        except (StopIteration, OSError, ValueError, KeyError):
            return None

    def resume_words(self, host_id: str) -> list[str]:
        return ["codex", "resume", host_id]

    def turn_is_over(self, session: Session) -> bool:
        turns = [each["type"] for each in _messages(session) if each["type"] in ("task_started", *_TURN_ENDS)]
        return bool(turns) and turns[-1] in _TURN_ENDS

    def stop_held(self, session: Session, place: int) -> bool | None:
        messages = _messages(session, place)
        if any(each["type"] in _TURN_ENDS for each in messages):
            return True
        return False if "HookPrompt" in map(_item_type, messages) else None

    def blocked_prompt(self, session: Session, place: int) -> str | None:
        for message in _messages(session, place):
            if _item_type(message) == "UserMessage":
                break
            if message["type"] == "task_complete":
                return ""  # it does not record the hook's words
        return None

    def halting(self, session: Session) -> Caveat:
        return Caveat.ENDING_TURN if session.route.shared else super().halting(session)

    def halt(self, session: Session) -> tuple[Job, ...] | None:
        from email_me.hosts.codex import daemon

        with daemon.connect(session.route.home) as client:
            return client.halt(session.host_id, session.route.transcript)


def _messages(session: Session, place: int = 0) -> list[Json]:
    return [
        each["payload"]
        for each in transcript.entries(session.route.transcript, place)
        if each.get("type") == "event_msg"
    ]


def _item_type(message: Json) -> str:
    return str(message.get("item", {}).get("type", ""))


def _born_at(host_id: str) -> float:
    """An id is a UUIDv7, which begins with the time in milliseconds."""
    try:
        return int(host_id.replace("-", "")[:12], 16) / 1000
    except ValueError:
        return float("inf")
