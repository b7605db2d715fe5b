"""Revive a Claude Code conversation with `claude --bg --resume`, which by itself would be looser."""

import contextlib
import json
from pathlib import Path

from email_me import paths, processes
from email_me.errors import UserError
from email_me.hosts import environment, transcript
from email_me.hosts.base import REVIVAL_VARIABLE
from email_me.hosts.claude import launch
from email_me.hosts.reviver import Conversation, Revived, Reviver, newest
from email_me.hosts.settings import read_settings
from email_me.model.session import Route, Session
from email_me.ways.base import Refused

MOST_RECENT = 20
_STRICTEST_FIRST = ("plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions")
_GRANTS = ("--add-dir=", "--allowedTools=", "--allowed-tools=")


class ClaudeReviver(Reviver):
    def needs_a_prompt(self, session: Session) -> bool:
        return not session.route.followed

    def start(self, session: Session, prompt: str, *, copy: bool) -> Revived:
        if not transcript.length(session.route.transcript) and session.route.transcript:
            raise Refused("Claude Code no longer has that conversation.")
        known = session.route.mode in _STRICTEST_FIRST and bool(session.route.launch.get("complete"))
        if known:
            # It refuses a folder that was trusted for one session only, and some modes.
            with contextlib.suppress(Refused):
                self._resume(session, prompt, copy=copy, asking=False)
                return Revived(asking=False)
        self._resume(session, prompt, copy=copy, asking=True)
        return Revived(asking=True)

    def end(self, session: Session) -> None:
        # Its background service leaves by itself once no session is left.
        if session.route.process and processes.alive(session.route.process):
            self.run(session, "stop", session.host_id)

    def conversations(self, home: Path, since: float) -> list[Conversation]:
        pids = {}
        for file in home.glob("sessions/*.json"):
            with contextlib.suppress(UserError, OSError, KeyError):
                status = read_settings(file)
                pids[status["sessionId"]] = processes.identify(status["pid"])
        found = []
        files = list(home.glob("projects/*/*.jsonl"))
        open_ones = [file for file in files if file.stem in pids and processes.alive(pids[file.stem])]
        for file, active_at in dict(
            newest(open_ones, 0, MOST_RECENT) + newest(files, since, MOST_RECENT)
        ).items():
            first = next((each for each in transcript.opening(str(file)) if "cwd" in each), {})
            if first.get("entrypoint") == "cli":
                route = Route(interactive=True, home=str(home), transcript=str(file))
                if file in open_ones:
                    program, started = launch.of(pids[file.stem].pid, home)
                    route = route._replace(process=pids[file.stem], program=program, launch=started)
                found.append(Conversation(file.stem, first["cwd"], route, active_at))
        return found

    def _resume(self, session: Session, prompt: str, *, copy: bool, asking: bool) -> None:
        started = session.route.launch
        mode = _mode(session, asking=asking)
        flags = [flag for flag in started.get("flags", []) if not (asking and flag.startswith(_GRANTS))]
        flags += [
            f"--permission-mode={'manual' if mode == 'default' else mode}",
            f"--settings={_settings(session)}",
        ]
        # For a conversation that has been in the background before, it is the flags that start a copy.
        unchanged = not copy and flags == launch.saved_flags(Path(session.route.home), session.host_id[:8])
        self.run(session, "--bg", "--resume", session.host_id, *([] if unchanged else flags), stdin=prompt)


def _mode(session: Session, *, asking: bool) -> str:
    """The hooks miss a last Shift+Tab, and the transcript can lag, so the stricter of the two holds."""
    entries = transcript.entries(session.route.transcript)
    recorded = [each.get("permissionMode") for each in entries if each.get("type") == "permission-mode"]
    modes = [session.route.mode, *recorded[-1:], *["default"] * asking]
    return next(mode for mode in _STRICTEST_FIRST if mode in modes)


def _settings(session: Session) -> Path:
    settings = dict(session.route.launch.get("settings", {}))
    # The background service has the environment of whichever session first started it.
    settings["env"] = environment.kept(session.route.launch) | settings.get("env", {})
    settings["env"] |= {REVIVAL_VARIABLE: str(session.id), "EMAIL_ME_HOME": str(paths.home())}
    if not session.route.followed:
        settings["env"]["CLAUDE_CODE_DISABLE_FILE_MENTIONS"] = "1"  # its first prompt counts as typed
    settings["worktree"] = settings.get("worktree", {}) | {"bgIsolation": "none"}
    return paths.write_private(paths.snapshots(session.id) / "settings.json", json.dumps(settings).encode())
