"""What every host is to the rules: its JSON as one `Event`, an `Outcome` as its JSON, and what it can do."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from email_me.errors import UserError
from email_me.model.event import Event, Hook, Outcome
from email_me.model.glimpse import Glimpse
from email_me.model.letter import Json
from email_me.model.reasons import Caveat
from email_me.model.request import RequestKind
from email_me.model.session import Activity, Holder, Job, Route, Session, Sight
from email_me.store import gate
from email_me.ways.base import Way
from email_me.ways.block import Block
from email_me.ways.headless import Headless
from email_me.ways.tmux import Tmux

if TYPE_CHECKING:
    from email_me.hosts.install import Install
    from email_me.hosts.reviver import Reviver
    from email_me.hosts.sandbox import Sandbox

# In a process that we revived, the id of its session. The launcher knows it too.
REVIVAL_VARIABLE = "EMAIL_ME_REVIVES"


class Host:
    """The base is also the host of a command that was run from a plain shell."""

    name = "shell"
    title = "Shell"
    command_prefix = "/"
    home_variable = ""
    session_variable = ""  # names the conversation, in its shell tool
    own_ways: tuple[Way, ...] = ()
    how_to_unshare = ""  # so that a terminal has a process of its own
    ends_turn_on_halt = True  # a hook that refuses a tool call can end the turn too
    reports_interrupts = False
    stops_while_asking = False
    hides_dialogs = False  # while a hook of ours asks by mail
    has_loops = False
    hooks: ClassVar[dict[str, Hook]] = {
        "SessionStart": Hook.STARTED,
        "UserPromptSubmit": Hook.PROMPT,
        "PreToolUse": Hook.TOOL,
        "PermissionRequest": Hook.ASKED,
        "PostToolUse": Hook.TOOL_DONE,
        "Stop": Hook.STOPPED,
        "SessionEnd": Hook.ENDED,
    }

    def __init__(self) -> None:
        ways = (Block(), Tmux(self.sight, self.how_to_unshare), Headless(), *self.own_ways)
        self._ways = {way.name: way for way in ways}

    # Its files

    def home(self) -> Path:
        """The user's settings, login and transcripts."""
        return Path(os.environ.get(self.home_variable) or Path.home() / f".{self.name}").absolute()

    def install(self) -> "Install":
        raise NotImplementedError

    def sandbox(self) -> "Sandbox":
        raise NotImplementedError

    def reviver(self) -> "Reviver":
        raise NotImplementedError

    # Its hooks

    def event(self, payload: Json) -> Event:
        tool_input = payload.get("tool_input") or {}
        return Event(
            kind=self.hooks.get(field(payload, "hook_event_name"), Hook.OTHER),
            host=self.name,
            host_id=gate.checked(field(payload, "session_id")),
            folder=field(payload, "cwd"),
            text=field(payload, "prompt", "last_assistant_message", "message"),
            cause=field(payload, "reason"),
            turn=field(payload, "prompt_id"),
            mode=field(payload, "permission_mode"),
            transcript=field(payload, "transcript_path"),
            tool=field(payload, "tool_name"),
            input=tool_input if isinstance(tool_input, dict) else {"input": tool_input},
            subagent=field(payload, "agent_id"),
            cleared=field(payload, "source") == "clear",
            continued=bool(payload.get("stop_hook_active")),
        )

    def output(self, event: Event, outcome: Outcome) -> Json | None:
        match outcome.kind, event.kind:
            case "pass", _:
                return {"systemMessage": outcome.text} if outcome.text else None
            case ("answer", _) | ("halt", Hook.STOPPED | Hook.PROMPT | Hook.UNBIDDEN):
                # Not `decision: block`, which would put a prompt back in the input box.
                return {"continue": False, "stopReason": outcome.text}
            case "context", _:
                return specific("UserPromptSubmit", additionalContext=outcome.text)
            case "continue" | "erase", _:
                return {"decision": "block", "reason": outcome.text}
            case "halt", Hook.TOOL:
                return specific(
                    "PreToolUse", permissionDecision="deny", permissionDecisionReason=outcome.text
                )
            case "allow", _:
                changed = {"updatedInput": outcome.input} if outcome.input else {}
                rule = {"updatedPermissions": list(outcome.rule.updates)} if outcome.rule.updates else {}
                return specific("PermissionRequest", decision={"behavior": "allow", **changed, **rule})
            case _:
                return specific("PermissionRequest", decision={"behavior": "deny", "message": outcome.text})

    def round_limit(self) -> int | None:
        """How many blocks in a row it honours with no tool call between them."""
        return None

    def request_kind(self, tool: str) -> RequestKind:
        return RequestKind.PERMISSION

    def plan_now(self, event: Event) -> str:
        """The plan that approving this request would approve, which may have been edited since."""
        return str(event.input.get("plan", ""))

    def asks_its_clients(self, event: Event) -> bool:
        """Whether an `Attendant` would be asked this, once the hook has left it undecided."""
        return False

    # Its process

    def pid(self) -> int:
        """From inside a hook or its shell tool. 0 where a conversation is open in one process at most."""
        return 0

    def route(self, folder: str) -> Route:
        """From inside a hook: how to find this agent again."""
        return Route()

    def reopened(self, session: Session) -> Route | None:
        """Where the conversation is open now, if a resume fires no hook."""
        return None

    def ended_on_purpose(self, session: Session, event: Event) -> bool:
        return True

    def was_cleared(self, session: Session, event: Event, route: Route) -> bool:
        """Whether the conversation that this event begins is that session's, going on after /clear."""
        pid = route.process.pid if route.process else 0
        same = session.pid == pid and bool(pid or session.folder == event.folder)
        return same and session.state.holder is Holder.CLEARING

    def project_folder(self, host_id: str) -> str | None:
        """From inside its shell tool, where the agent may have changed directory."""
        return None

    def resume_words(self, host_id: str) -> list[str]:
        return []

    # What it is doing

    def sight(self, session: Session, since: float = 0) -> Sight | None:
        """What the host itself says that it is doing, where it has said so after `since`."""
        return None

    def turn_is_over(self, session: Session) -> bool:
        return self.sight(session) is Sight.IDLE

    def stop_held(self, session: Session, place: int) -> bool | None:
        """Whether the Stop at that place in the transcript ended the turn. None while its hooks run."""
        return True

    def blocked_prompt(self, session: Session, place: int, ref: str) -> str | None:
        """What a hook said, if it blocked the reply with this ref that was handed over at that place."""
        return None

    def limit_resets_at(self, session: Session, error: str) -> float:
        """If a usage limit made the turn fail, when it resets. Otherwise 0."""
        return 0

    def terminals(self, session: Session) -> list[str]:
        """The devices of the terminals that may show this session."""
        import psutil

        try:
            terminal = psutil.Process(session.pid).terminal() if session.pid else None
        except psutil.Error:
            return []
        return [terminal] if terminal else []

    def jobs_now(self, session: Session) -> tuple[Job, ...] | None:
        """From the bridge, where the host's hooks do not list its background jobs."""
        return None

    def job_writing(self, file: Path) -> str:
        """The id of a job, if this is the file in which the host keeps its output."""
        return ""

    def plan_at_the_end(self, session: Session) -> str:
        """At a Stop: a plan that the turn ended with, where that is not a request of its own."""
        return ""

    def glimpse(self, session: Session) -> Glimpse:
        return {}

    def last_prompt(self, session: Session) -> str:
        return ""

    def words_before_a_call(self, session: Session) -> str:
        """What the agent wrote just before the tool call that it is asking about."""
        return ""

    def last_message(self, session: Session) -> str:
        return ""

    # Reaching it

    def own_way(self, route: Route) -> Way:
        """The best that needs no waiting Stop hook."""
        return self.own_ways[0] if self.own_ways else Block()

    def preferred_way(self, delivery: str, route: Route) -> Way:
        if not route.interactive:
            return Block()
        return self.own_way(route) if route.ours else self._ways.get(delivery, self.own_way(route))

    def way_of(self, session: Session) -> Way:
        """The way that the session has right now."""
        way = self._ways[session.way]
        if way.holds_stop and session.state.activity is Activity.HALTED:
            way = self.own_way(session.route)  # a halt fires no Stop, so no hook waits
        return way if way.available(session) else Block()

    def halting(self, session: Session) -> Caveat:
        """What a stop does to a running turn. With ENDING_TURN, `halt` or a mod of ours ends it."""
        return Caveat.HALTING if self.ends_turn_on_halt else Caveat.REFUSING_TOOLS

    def halt(self, session: Session) -> tuple[Job, ...] | None:
        """From the bridge: end the turn and its sub-agents. The jobs that go on, or None if it did not."""
        return None


def field(payload: Json, *names: str) -> str:
    """The first of these texts that is there."""
    value = next((payload[name] for name in names if payload.get(name)), "")
    if not isinstance(value, str):
        raise UserError(f"email-me expected text as the hook's `{names[0]}`. Update the host and the plugin.")
    return value


def specific(event_name: str, **fields: Any) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event_name, **fields}}
