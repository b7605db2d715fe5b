"""The one profile that every task runs under. Only the user's own settings and terminal have a say in it."""

import os
import re
from pathlib import Path

from email_me import git, paths
from email_me.config import Listen
from email_me.errors import UserError
from email_me.hosts.sandbox import Profile, Sandbox, matching
from email_me.letters import wording
from email_me.listener import SANDBOXES, hidden
from email_me.listener.tasks import Repository, Task
from email_me.model.letter import Content

MAX_GUIDANCE_BYTES = 100_000
_VARIABLES = r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TERM|COLORTERM"
_CACHES = {
    "XDG_CACHE_HOME": "",
    "npm_config_cache": "npm",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "GOCACHE": "go-build",
    "TMPDIR": "tmp",
}
_GUIDANCE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_GUIDANCE = """\
The user sends you tasks by email and is away, so no one can approve anything. Your last message in each \
turn is mailed to them: say what you did and what is left, and ask any question there.
You are in a sandbox, in a git worktree of your own on the branch {branch}. You may commit to that branch. \
You cannot write other branches or the stash, and must not push. The network is {network}.
Git cannot lock packed-refs here. Ignore that error, but after a finished rebase, cherry-pick or revert, \
remove any CHERRY_PICK_HEAD or REVERT_HEAD left in `git rev-parse --git-dir`."""


def check(sandbox: Sandbox, settings: Listen) -> None:
    """Raise a `UserError` unless this host can enforce the profile here."""
    sandbox.program()
    sandbox.settings()
    for folder in (Path.home().resolve(), paths.home().resolve()):
        if re.search(r"[*?\[\]]", str(folder)):
            raise UserError(f"The hosts would read {folder} as a pattern, and not hide it. Rename it.")
    for name in settings.mcp_servers:
        if not any(name in each.mcp_servers() for each in SANDBOXES.values()):
            raise UserError(
                f"`mcp_servers` names {name!r}, which no host has for all projects. Add it there."
            )
    sandbox.check()


def described(settings: Listen, repository: Repository, language: str) -> tuple[list[str], Content]:
    """Entries in `letters/words/`, and the fields that fill them."""
    setup = settings.setup_command if repository.trusted else ""
    entries = [
        *("profile_writes", "profile_reads"),
        *["profile_unreadable"] * bool(settings.unreadable),
        "profile_environment",
        "profile_network" if settings.network_domains else "profile_no_network",
        "profile_mcp" if settings.mcp_servers else "profile_no_mcp",
        "profile_trusted" if repository.trusted else "profile_untrusted",
        *["profile_setup"] * bool(setup),
        *("profile_text", "profile_limits", "profile_kept"),
    ]
    return entries, {
        "domains": ", ".join(settings.network_domains),
        "unreadable": ", ".join(settings.unreadable),
        "setup": setup,
        "servers": ", ".join(settings.mcp_servers),
        "tool_calls": settings.max_tool_calls,
        "model_requests": settings.max_model_requests,
        "time": time_limit(settings, language),
    }


def time_limit(settings: Listen, language: str) -> str:
    minutes, seconds = divmod(settings.max_turn_seconds, 60)
    if seconds:
        return wording.duration(settings.max_turn_seconds, language)
    return wording.say("limit_minutes", language, minutes=minutes)


def of(task: Task, sandbox: Sandbox, settings: Listen, **variables: str) -> Profile:
    repository, worktree, gitdir = task.repository, Path(task.worktree), Path(task.gitdir)
    cache, objects = task.folder / "cache", Path(repository.git_folder, "objects")
    if not (cache / "tmp").is_symlink():
        paths.private(cache / "tmp")
    pointers = [worktree / ".git", *(gitdir / name for name in ("commondir", "gitdir", "config.worktree"))]
    # A relative entry would have the host, outside the sandbox, run a program that the agent wrote.
    variables["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    excludes = _excludes(task, sandbox)
    return Profile(
        worktree=worktree,
        git_folder=Path(repository.git_folder),
        given=task.given,
        private=paths.private(task.folder / "host"),
        writable=[worktree, cache, gitdir, objects, *task.ref_folders],
        read_only=[*pointers, objects / "pack", objects / "info", task.given],
        hidden=hidden.paths_for(task, settings, SANDBOXES.values()),
        environment=matching(_VARIABLES, os.environ) | _git_settings(repository, excludes) | variables,
        caches={name: str(cache / folder) for name, folder in _CACHES.items()},
        domains=settings.network_domains,
        mcp_servers=settings.mcp_servers,
        trusted=Path(repository.checkout) if repository.trusted else None,
        guidance=_guidance(task, settings),
    )


def _git_settings(repository: Repository, excludes: Path) -> dict[str, str]:
    # Signing keys are hidden, and housekeeping would write the shared parts of .git.
    settings = {"commit.gpgSign": "false", "gc.auto": "0", "maintenance.auto": "false"}
    settings |= {"rerere.enabled": "false", "core.fsmonitor": "", "core.excludesFile": str(excludes)}
    if not repository.trusted:
        settings["core.hooksPath"] = os.devnull
    return git.as_variables(settings)


def _excludes(task: Task, sandbox: Sandbox) -> Path:
    """The user's own global ignore file, and what only seems to be in a sandboxed worktree."""
    named = git.run(task.repository.checkout, "config", "--global", "--path", "core.excludesFile")
    users = Path(named or Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore"))
    ours = "".join(f"\n/{name}" for name in sandbox.placeholders).encode()
    return paths.write_private(
        task.given / "gitignore", (users.read_bytes() if users.is_file() else b"") + ours
    )


def _guidance(task: Task, settings: Listen) -> str:
    """A host would follow a link or an import out of the worktree, so we read its instruction files."""
    network = f"limited to {', '.join(settings.network_domains)}" if settings.network_domains else "off"
    parts = [_GUIDANCE.format(branch=task.branch, network=network)]
    files = {Path(os.path.realpath(Path(task.worktree, name))): name for name in _GUIDANCE_FILES}
    for file, name in files.items():
        if file.is_relative_to(task.worktree) and file.is_file():
            with open(file, "rb") as stream:
                text = stream.read(MAX_GUIDANCE_BYTES).decode("utf-8-sig", "replace")
            parts.append(f"The repository's instructions, from {name}:\n\n{text}")
    return "\n\n".join(parts)
