"""Codex's events, and what can be seen of it from outside."""

import contextlib
import json
from typing import TYPE_CHECKING, ClassVar

from email_me.hosts import transcript
from email_me.hosts.base import Host, specific
from email_me.hosts.codex.direct import Direct
from email_me.hosts.codex.queue import Queue
from email_me.model.event import Event, Hook, Outcome
from email_me.model.glimpse import Glimpse
from email_me.model.letter import Json
from email_me.model.reasons import Caveat
from email_me.model.request import RequestKind
from email_me.model.session import Job, Route, Session
from email_me.ways import tmux
from email_me.ways.base import Refused, Way

if TYPE_CHECKING:
    from email_me.hosts.install import Install
    from email_me.hosts.reviver import Reviver
    from email_me.hosts.sandbox import Sandbox

_HANDLED = "email-me has handled that command itself. Do nothing about it, and carry on with your work."
_QUESTION_TOOL = "request_user_input"
_ANSWERED = "email-me: this is no error. The user answered by email, so do not ask again:"
_FROM_THE_PLAN_MENU = ("Implement the plan.", "A previous agent produced the plan below")
_TURN_ENDS = ("task_complete", "turn_aborted")


class Codex(Host):
    name = "codex"
    title = "Codex"
    command_prefix = "$"
    home_variable = "CODEX_HOME"
    session_variable = "CODEX_THREAD_ID"
    own_ways = (Queue(), Direct())
    how_to_unshare = "Start it as `codex --no-daemon`"
    ends_turn_on_halt = False
    reports_interrupts = True
    # In code mode the model carries on, and may stop, while a permission hook still waits.
    stops_while_asking = True
    hides_dialogs = True
    hooks: ClassVar[dict[str, Hook]] = Host.hooks | {
        "Interrupt": Hook.INTERRUPTED,
        # Not PreModelRequest: Codex hashes the plugin before each hook, and the model would wait for that.
        "PostModelRequest": Hook.STUMBLED,
    }

    def install(self) -> "Install":
        from email_me.hosts.codex.install import CodexInstall

        return CodexInstall(self)

    def sandbox(self) -> "Sandbox":
        from email_me.hosts.codex.sandbox import CodexSandbox

        return CodexSandbox(self)

    def reviver(self) -> "Reviver":
        from email_me.hosts.codex.reviver import CodexReviver

        return CodexReviver(self)

    def own_way(self, route: Route) -> Way:
        return self.own_ways[route.shared]

    def event(self, payload: Json) -> Event:
        event = super().event(payload)
        if event.kind is Hook.TOOL and event.tool == _QUESTION_TOOL:
            secret = any(each.get("isSecret") for each in event.input.get("questions", []))
            return event._replace(kind=Hook.ALERT if secret else Hook.ASKED)
        if event.kind is Hook.PROMPT:
            return event._replace(
                mid_turn="email-me:" in event.text[:40] and _has_begun(event.transcript),
                automatic=event.text.startswith("email-me: "),  # the words of a refusal, which we steered in
                implements_plan=event.text.startswith(_FROM_THE_PLAN_MENU),
            )
        if event.kind is not Hook.STUMBLED:
            return event
        if payload.get("status") != "failed":
            return event._replace(kind=Hook.RETRYING)
        return event._replace(text=str(payload.get("error") or ""))

    def output(self, event: Event, outcome: Outcome) -> Json | None:
        if event.mid_turn and outcome.kind in ("answer", "erase"):
            # Stopping the prompt would end the running turn, with no Stop.
            return {"systemMessage": outcome.text} | specific("UserPromptSubmit", additionalContext=_HANDLED)
        if event.tool == _QUESTION_TOOL and outcome.kind in ("allow", "halt"):
            # A hook cannot answer it, but can refuse the call and give its reason.
            answers = [
                f"{question}\n{answer}"
                for question, answer in (outcome.input or {}).get("answers", {}).items()
            ]
            reason = "\n\n".join([_ANSWERED, *answers]) if answers else outcome.text
            return specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)
        return super().output(event, outcome)

    def request_kind(self, tool: str) -> RequestKind:
        return RequestKind.QUESTION if tool == _QUESTION_TOOL else RequestKind.PERMISSION

    def asks_its_clients(self, event: Event) -> bool:
        return event.tool in ("Bash", "apply_patch", _QUESTION_TOOL) and not event.subagent

    def route(self, folder: str) -> Route:
        from email_me.hosts.codex import programs

        agent, home = programs.above_this_hook(), str(self.home())
        return (
            programs.route_to(agent, home, tmux.own_pane(), folder)
            if agent
            else Route(interactive=True, home=home)
        )

    def reopened(self, session: Session) -> Route | None:
        from email_me.hosts.codex import programs

        # SessionStart comes only with the first prompt.
        writer = programs.writer_of(session.route.home, session.host_id)
        route = writer and programs.route_to(writer, session.route.home, None, session.folder)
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
        return not route.shared or len(programs.terminals(route.home, event.folder)) == 1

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

    def blocked_prompt(self, session: Session, place: int, ref: str) -> str | None:
        # In this order, since the rollout grows. It does not record the hook's words.
        over = self.turn_is_over(session)
        ran = any(
            _item_type(each) == "UserMessage" and ref in str(each) for each in _messages(session, place)
        )
        grew_past_the_tail = transcript.length(session.route.transcript) - place > transcript.MAX_BYTES
        return "" if over and not (ran or grew_past_the_tail) else None

    def plan_at_the_end(self, session: Session) -> str:
        for message in reversed(_messages(session)):
            if _item_type(message) == "Plan":
                return str(message["item"]["text"])
            if message["type"] == "task_started":
                break
        return ""

    def glimpse(self, session: Session) -> Glimpse:
        from email_me.hosts.codex import glimpse

        return glimpse.of(session)

    def last_prompt(self, session: Session) -> str:
        prompts = [
            each["item"]["content"] for each in _messages(session) if _item_type(each) == "UserMessage"
        ]
        texts = [part.get("text", "") for parts in prompts for part in parts]
        return next(
            (text for text in reversed(texts) if text and not text.startswith(("$email-me:", "["))), ""
        )

    def words_before_a_call(self, session: Session) -> str:
        entries = transcript.entries(session.route.transcript)
        for item in (each["payload"] for each in reversed(entries) if each.get("type") == "response_item"):
            if item.get("role") == "assistant":
                return "\n".join(part.get("text", "") for part in item["content"])
            if item.get("role") == "user" or item["type"].endswith("_output"):
                break
        return ""

    def terminals(self, session: Session) -> list[str]:
        from email_me.hosts.codex import programs

        if not session.route.shared:
            return super().terminals(session)
        return [
            device
            for each in programs.terminals(session.route.home, session.folder)
            if (device := each.terminal())
        ]

    def limit_resets_at(self, session: Session, error: str) -> float:
        counts = [each for each in _messages(session) if each["type"] == "token_count"]
        limits = (counts[-1].get("rate_limits") or {}) if counts and "usage limit" in error else {}
        windows = [limits.get(name) or {} for name in ("primary", "secondary")]
        return float(
            max((each["resets_at"] for each in windows if each.get("used_percent", 0) >= 100), default=0)
        )

    def last_message(self, session: Session) -> str:
        last = transcript.last(session.route.transcript, b'"last_agent_message":"')
        return str(last.get("payload", {}).get("last_agent_message", ""))

    def jobs_now(self, session: Session) -> tuple[Job, ...] | None:
        if not (session.route.shared and session.open):
            return None
        from email_me.hosts.codex import daemon

        with contextlib.suppress(Refused), daemon.connect(session.route.home) as client:
            terminals = client.call("thread/backgroundTerminals/list", threadId=session.host_id)["data"]
            return tuple(Job(each["processId"], each["command"]) for each in terminals)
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


def _has_begun(rollout: str) -> bool:
    """Whether the newest turn has had a prompt or an answer already. One that this prompt starts has not."""
    entries = transcript.entries(rollout)
    for payload in (each.get("payload", {}) for each in reversed(entries)):
        if payload.get("type") in ("task_started", *_TURN_ENDS):
            return False
        if _item_type(payload) == "UserMessage" or "call_id" in payload:
            return True
    return False


def _item_type(message: Json) -> str:
    return str(message.get("item", {}).get("type", ""))


def _born_at(host_id: str) -> float:
    """An id is a UUIDv7, which begins with the time in milliseconds."""
    try:
        return int(host_id.replace("-", "")[:12], 16) / 1000
    except ValueError:
        return float("inf")
