"""How a Claude Code process was started. A resume forgets its flags, so they are read while it lives."""

import contextlib
import json
import os
from pathlib import Path

import psutil

from email_me.errors import UserError
from email_me.hosts import environment
from email_me.hosts.settings import read_settings
from email_me.model.letter import Json
from email_me.scrub import scrub

_SWITCHES = ("--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-chrome")
_ONE_VALUE = (
    "--agent", "--agents", "--model", "--effort", "--fallback-model", "--autocompact", "--setting-sources",
    "--plugin-dir", "--append-system-prompt", "--append-system-prompt-file", "--system-prompt",
    "--system-prompt-file",
)  # fmt: skip
_MANY_VALUES = (
    "--add-dir", "--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--tools",
    "--mcp-config", "--betas",
)  # fmt: skip
# Leaving one of these out makes nothing looser. The mode is known from the hooks.
_HARMLESS = (
    "-c", "--continue", "-r", "--resume", "--session-id", "--fork-session", "--from-pr", "-n", "--name", "-w",
    "--worktree", "--tmux", "--ide", "--permission-mode", "--dangerously-skip-permissions", "--chrome", "-d",
    "--allow-dangerously-skip-permissions", "--verbose", "--debug", "--debug-file", "--ax-screen-reader",
    "--remote-control", "--prompt-suggestions", "--bg", "--background", "-p", "--print", "--output-format",
    "--input-format", "--include-partial-messages", "--",
)  # fmt: skip


def of(pid: int, home: Path) -> tuple[str, Json]:
    """Its executable, and its flags, settings and environment. Without `flags`, they are not known."""
    try:
        process = psutil.Process(pid)
        program, folder, launch = process.exe(), process.cwd(), environment.recorded(process.environ())
        arguments = process.cmdline()[1:]
    except psutil.Error:
        return "", {}
    if Path(program).name in ("node", "bun"):
        program, arguments = "", arguments[1:]
    if "--bg-spare" in arguments:
        saved = saved_flags(home, Path(os.environ.get("CLAUDE_JOB_DIR", "")).name)
        if saved is None:
            return program, launch
        arguments = saved
    with contextlib.suppress(ValueError, OSError, UserError):
        launch |= _read(arguments, Path(folder))
    return program, launch


def saved_flags(home: Path, short_id: str) -> list[str] | None:
    """Those that a conversation which was once in the background has kept."""
    with contextlib.suppress(UserError, OSError, KeyError):
        return list(read_settings(home / "jobs" / short_id / "state.json")["respawnFlags"])
    return None


def _read(arguments: list[str], folder: Path) -> Json:
    settings: Json = {}
    flags, complete, flag = [], True, ""
    for word in arguments:
        value: str | None = word
        if word.startswith("-"):
            flag, equals, attached = word.partition("=")
            value = attached if equals else None
            flags += [flag] if flag in _SWITCHES else []
            complete &= flag in (*_SWITCHES, *_ONE_VALUE, *_MANY_VALUES, *_HARMLESS, "--settings")
        if value is None:
            continue
        if flag == "--settings":
            settings = json.loads(value) if value.lstrip().startswith("{") else read_settings(folder / value)
        elif flag in (*_ONE_VALUE, *_MANY_VALUES):
            holds_a_secret = scrub(value) != value
            flags += [] if holds_a_secret else [f"{flag}={value}"]
            complete &= not holds_a_secret or flag == "--mcp-config"
        flag = flag if flag in _MANY_VALUES else ""
    if "env" in settings:
        settings["env"] = {k: v for k, v in settings["env"].items() if scrub(f"{k}={v}") == f"{k}={v}"}
    return {"flags": flags, "settings": settings, "complete": complete}
