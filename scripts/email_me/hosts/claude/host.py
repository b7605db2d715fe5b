"""Claude Code's events, and what can be seen of it from outside."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from email_me import processes
from email_me.hosts.base import Host, field, specific
from email_me.hosts.claude import history, rules
from email_me.hosts.claude.live import Live
from email_me.model.event import Event, Hook, Outcome
from email_me.model.glimpse import Glimpse
from email_me.model.letter import Json
from email_me.model.reasons import Caveat, Grant
from email_me.model.request import RequestKind
from email_me.model.session import Background, Job, Route, Session, Sight
from email_me.ways import tmux

if TYPE_CHECKING:
    from email_me.hosts.install import Install
    from email_me.hosts.reviver import Reviver
    from email_me.hosts.sandbox import Sandbox

_SIGHTS = {"idle": Sight.IDLE, "shell": Sight.IDLE, "busy": Sight.BUSY, "waiting": Sight.DIALOG}
_ONLY_NEWS = (
    "auth_success", "elicitation_complete", "elicitation_response", "agent_completed", "plugin_notification",
    "push_notification", "quota_auto_resume_fired",
)  # fmt: skip
_AFTER_A_LIMIT = "Your claude.ai usage limit has reset."
_REQUESTS = {"AskUserQuestion": RequestKind.QUESTION, "ExitPlanMode": RequestKind.PLAN}
_DEFAULT_ROUND_LIMIT = 8


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    home_variable = "CLAUDE_CONFIG_DIR"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    own_ways = (Live(),)
    has_loops = True
    hooks: ClassVar[dict[str, Hook]] = Host.hooks | {
        "PostToolUseFailure": Hook.TOOL_DONE,
        "Notification": Hook.ALERT,
        "StopFailure": Hook.FAILED,
        # These come from our own mod, hooks/live.js.
        "Follow": Hook.FOLLOW,
        "Refused": Hook.REFUSED,
        "Unbidden": Hook.UNBIDDEN,
        "Halted": Hook.HALTED,
        "Performed": Hook.PERFORMED,
    }

    def install(self) -> "Install":
        from email_me.hosts.claude.install import ClaudeInstall

        return ClaudeInstall(self)

    def sandbox(self) -> "Sandbox":
        from email_me.hosts.claude.sandbox import ClaudeSandbox

        return ClaudeSandbox(self)

    def reviver(self) -> "Reviver":
        from email_me.hosts.claude.reviver import ClaudeReviver

        return ClaudeReviver(self)

    def event(self, payload: Json) -> Event:
        event = super().event(payload)
        match event.kind:
            case Hook.PROMPT:
                if not event.transcript:  # as from our mod
                    found = self.home().glob(f"projects/*/{event.host_id}.jsonl")
                    event = event._replace(transcript=str(next(found, "")))
                after_limit = event.text.startswith(_AFTER_A_LIMIT)
                automatic = after_limit or event.text.startswith("<task-notification>")
                return event._replace(
                    automatic=automatic, after_limit=after_limit, mid_turn="mid_turn" in payload
                )
            case Hook.TOOL:
                by_a_mod = field(payload, "tool_use_id").startswith("toolu_plugin_")
                return event._replace(automatic=by_a_mod and event.tool == "TaskStop")
            case Hook.ASKED:
                is_plan = self.request_kind(event.tool) is RequestKind.PLAN
                rule = rules.of(
                    [rules.ACCEPT_EDITS] if is_plan else payload.get("permission_suggestions") or []
                )
                edits = (Grant.EDITS.code, "") in rule.entries
                return event._replace(
                    rule=rule, guarded=edits and rules.is_guarded(event.input, event.folder)
                )
            case Hook.TOOL_DONE:
                return event._replace(background=_begun_by(event, payload.get("tool_response")))
            case Hook.ALERT:
                kind = field(payload, "notification_type")
                idling = kind == "idle_prompt"
                return event._replace(idling=idling, kind=Hook.OTHER if kind in _ONLY_NEWS else Hook.ALERT)
            case Hook.STOPPED:
                return event._replace(background=_background(payload))
            case Hook.FAILED:
                return event._replace(cause=field(payload, "error") or "unknown")
            case Hook.ENDED if event.cause == "clear":
                return event._replace(kind=Hook.CLEARING)
        return event

    def output(self, event: Event, outcome: Outcome) -> Json | None:
        output = super().output(event, outcome)
        if output and outcome.kind == "erase":
            output |= specific("UserPromptSubmit", suppressOriginalPrompt=True)
        if output and outcome.kind == "halt":
            if event.kind is Hook.ASKED:
                output["hookSpecificOutput"]["decision"]["interrupt"] = True
            else:
                output |= {"continue": False, "stopReason": outcome.text}
        return output

    def round_limit(self) -> int | None:
        setting = os.environ.get("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "")
        return (int(setting) or None) if setting.isdecimal() else _DEFAULT_ROUND_LIMIT

    def request_kind(self, tool: str) -> RequestKind:
        return _REQUESTS.get(tool, RequestKind.PERMISSION)

    def plan_now(self, event: Event) -> str:
        try:
            return Path(event.input["planFilePath"]).read_bytes().decode(errors="replace")
        except (KeyError, OSError):
            return super().plan_now(event)

    def pid(self) -> int:
        return int(os.environ.get("CLAUDE_PID") or 0)

    def route(self, folder: str) -> Route:
        # A -p run inside a background session inherits its job folder.
        background = "CLAUDE_JOB_DIR" in os.environ and os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "cli"
        interactive = background or os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
        route = Route(interactive=interactive, background=background, home=str(self.home()))
        if not (pid := self.pid()):
            return route
        from email_me.hosts.claude import launch

        program, started = launch.of(pid, self.home())
        pane = None if background else tmux.own_pane()
        return route._replace(process=processes.identify(pid), tmux=pane, program=program, launch=started)

    def ended_on_purpose(self, session: Session, event: Event) -> bool:
        # "other" is a closed terminal, or the natural end of a -p run.
        return event.cause != "other" or not session.route.interactive

    def project_folder(self, host_id: str) -> str | None:
        return _status(self.home(), self.pid()).get("cwd")

    def resume_words(self, host_id: str) -> list[str]:
        return ["claude", "--resume", host_id]

    def sight(self, session: Session, since: float = 0) -> Sight | None:
        status = _status(Path(session.route.home), session.pid)
        attended = session.route.interactive and status.get("sessionId") == session.host_id
        recent = status.get("statusUpdatedAt", 0) / 1000 > since
        return _SIGHTS.get(status.get("status", "")) if attended and recent else None

    def stop_held(self, session: Session, place: int) -> bool | None:
        held = history.stop_held(session.route.transcript, place)
        return True if not held and self.turn_is_over(session) else held

    def blocked_prompt(self, session: Session, place: int, ref: str) -> str | None:
        return history.blocked_prompt(session.route.transcript, place)

    def limit_resets_at(self, session: Session, error: str) -> float:
        return history.limit_resets_at(session.route.transcript, expected="resets" in error)

    def job_writing(self, file: Path) -> str:
        return file.stem if file.match("tasks/*.output") else ""

    def glimpse(self, session: Session) -> Glimpse:
        from email_me.hosts.claude import glimpse

        return glimpse.of(session)

    def last_prompt(self, session: Session) -> str:
        return history.last_prompt(session.route.transcript)

    def words_before_a_call(self, session: Session) -> str:
        return history.words_before_a_call(session.route.transcript)

    def last_message(self, session: Session) -> str:
        return history.last_message(session.route.transcript)

    def halting(self, session: Session) -> Caveat:
        return (
            Caveat.ENDING_TURN if self.own_way(session.route).available(session) else super().halting(session)
        )


def _status(home: Path, pid: int) -> Json:
    """An internal file, but the only sign of Esc or of a dialog answered at the keyboard."""
    try:
        return dict(json.loads((home / "sessions" / f"{pid}.json").read_bytes()))
    except (OSError, ValueError):
        return {}


def _background(payload: Json) -> Background:
    jobs = [
        Job(field(job, "id"), field(job, "command", "description", "type"), "agent" in field(job, "type"))
        for job in payload.get("background_tasks") or []
        if job.get("status") == "running"
    ]
    return Background(
        tuple(jobs), tuple(field(loop, "prompt") for loop in payload.get("session_crons") or [])
    )


def _begun_by(event: Event, response: object) -> Background:
    """A turn that is halted has no Stop to list these."""
    if event.tool in ("CronCreate", "ScheduleWakeup"):
        return Background(loops=(field(event.input, "prompt"),))
    if event.input.get("run_in_background") and isinstance(response, dict) and "backgroundTaskId" in response:
        return Background(jobs=(Job(field(response, "backgroundTaskId"), field(event.input, "command")),))
    return Background()
