"""What a host must enforce for `email-me listen`, and what the listener learns from a run, for any host."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from email_me.errors import UserError
from email_me.hosts.base import Host
from email_me.hosts.settings import read_settings
from email_me.model.letter import Json

PROBE_SECONDS = 20
# However it reaches its provider, a host may need these.
TRANSPORT = r"(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|AWS_\w+"


class Profile(NamedTuple):
    """Hidden paths may hold writable ones, and those read-only ones. All the rest can only be read."""

    worktree: Path
    git_folder: Path  # the repository's own, of which only parts are writable
    given: Path  # read-only, and open to the host's file tools as the worktree is
    private: Path  # for the host's own files, and hidden from its commands
    writable: list[Path]
    read_only: list[Path]
    hidden: list[Path]
    environment: dict[str, str]  # of the host and of its commands
    caches: dict[str, str]  # of its commands alone: nothing outside the sandbox may use what they wrote
    domains: tuple[str, ...]
    mcp_servers: tuple[str, ...]
    trusted: Path | None  # the checkout whose hooks and extensions are used
    guidance: str


class Meter(NamedTuple):
    """A limit that the host's own hooks count, since its stream leaves calls out and comes too late."""

    file: Path  # gains a byte for each call, the one that is over the limit included
    limit: int

    def hook(self) -> Json:
        # Past the limit it holds the call back until the listener has ended the turn.
        file = shlex.quote(str(self.file))
        count = f"printf . >>{file} && [ $(wc -c <{file}) -le {self.limit} ] || {{ sleep 30; exit 2; }}"
        return shell_hook(count)

    def exceeded(self) -> bool:
        return self.file.stat().st_size > self.limit


class Mailed(NamedTuple):
    """What a mailed turn has and an attached terminal has not."""

    model: str
    effort: str
    tool_calls: Meter
    model_requests: Meter


class Command(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]


@dataclass
class Progress:
    conversation: str = ""  # the host's id for it
    message: str = ""
    tool: str = ""
    error: str = ""
    finished: bool = False
    out_of_requests: bool = False
    requests: set[str] = field(default_factory=set)


class Sandbox:
    """One host, under the listener's profile."""

    efforts: tuple[str, ...]
    model_names: str  # a pattern for the names that are surely its models
    files_at_home: tuple[str, ...]  # where its login and transcripts are, unless moved
    # Files that its sandbox shows in a worktree, though they are not there.
    placeholders: tuple[str, ...] = ()
    shell_mode_warning = ""

    def __init__(self, host: Host) -> None:
        self.host = host

    def home(self) -> Path:
        return self.host.home()

    def settings(self) -> Json:
        raise NotImplementedError

    def mcp_servers(self) -> Json:
        """Those that the user has defined for every project, by name."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise a `UserError` unless its sandbox works here."""
        raise NotImplementedError

    def command(self, profile: Profile, conversation: str, mailed: Mailed | None) -> Command:
        """A turn that reads its prompt and prints events, or with no `mailed`, the terminal interface."""
        raise NotImplementedError

    def remembers(self, private: Path, conversation: str) -> bool:
        raise NotImplementedError

    def follow(self, progress: Progress, event: Json) -> None:
        raise NotImplementedError

    def has_model(self, name: str) -> bool:
        return bool(re.fullmatch(self.model_names, name)) or name == self.settings().get("model")

    def program(self) -> str:
        if found := shutil.which(self.host.name):
            return os.path.abspath(found)
        raise UserError(f"{self.host.title} is not installed: there is no `{self.host.name}` on PATH.")

    def secrets(self) -> list[Path]:
        """Its own files, less the program, which its installer may keep there and its sandbox must run."""
        program = Path(shutil.which(self.host.name) or "/").resolve()
        found = {path.resolve() for path in (self.home(), *(Path.home() / n for n in self.files_at_home))}
        return [
            part
            for path in found
            for part in (path.iterdir() if path in program.parents else [path])
            if part not in program.parents
        ]

    def chosen_servers(self, names: tuple[str, ...]) -> Json:
        return {name: server for name, server in self.mcp_servers().items() if name in names} if names else {}

    def probe(self, *command: str, **environment: str) -> None:
        try:
            done = subprocess.run(
                command,
                env={"PATH": os.environ.get("PATH", os.defpath), **environment},
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=PROBE_SECONDS,
            )
            fault = done.returncode and (done.stderr.decode(errors="replace").strip() or "it failed")
        except (OSError, subprocess.TimeoutExpired) as error:
            fault = str(error)
        if fault:
            raise UserError(
                f"{self.host.title}'s sandbox is unavailable ({fault.splitlines()[-1]}). "
                "On Linux, install bubblewrap and socat, and allow unprivileged user namespaces."
            )


def matching(pattern: str, variables: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in variables.items() if re.fullmatch(pattern, name)}


def shell_hook(script: str) -> Json:
    return {"hooks": [{"type": "command", "command": shlex.join(["/bin/sh", "-c", script])}]}


def hooks_of(trusted_file: Path | None, **ours: list[Json]) -> Json:
    """Ours and a trusted repository's hooks, less any that could approve leaving the sandbox."""
    hooks: Json = read_settings(trusted_file).get("hooks", {}) if trusted_file else {}
    hooks.pop("PermissionRequest", None)
    return hooks | {event: own + hooks.get(event, []) for event, own in ours.items()}
