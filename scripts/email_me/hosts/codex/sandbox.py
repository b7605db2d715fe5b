"""Codex under the listener's profile.

Each task has a Codex home of its own, with the user's provider and login and nothing else of theirs.
Flags would not do: the terminal interface cannot be told to ignore the user's rules, plugins and hooks.
"""

import os
import re
import tempfile
import tomllib
from pathlib import Path

import tomlkit

from email_me import paths
from email_me.errors import UserError
from email_me.hosts.sandbox import (
    TRANSPORT,
    Command,
    Mailed,
    Profile,
    Progress,
    Sandbox,
    hooks_of,
    matching,
    shell_hook,
)
from email_me.hosts.settings import read_settings
from email_me.model.letter import Json

_PROVIDER_VARIABLES = rf"{TRANSPORT}|OPENAI_\w+|AZURE_OPENAI_\w+|CODEX_(API_KEY|ACCESS_TOKEN|CA_CERTIFICATE)"
_PROVIDER_SETTINGS = (
    r"model|model_(?!instructions)\w+|(openai|chatgpt)_base_url|forced_\w+|oss_provider|service_tier"
)
# Each acts outside the sandbox, or brings the user's shell environment back in.
_FEATURES_OFF = (
    "plugins", "apps", "goals", "shell_snapshot", "browser_use", "computer_use", "image_generation",
    "skill_mcp_dependency_install", "daemon_auto_start", "unbounded_connection_retries",
)  # fmt: skip
# Codex reads a file that is attached to a sub-agent's message itself, outside the sandbox.
_NO_FILES_FOR_SUBAGENTS = {"matcher": ".*([aA]gent|send_input|send_message|followup).*"} | shell_hook(
    """if grep -q '"path" *:'; then echo "Name the file in the message instead." >&2; exit 2; fi"""
)
_TOOL_ITEMS = ("command_execution", "file_change", "mcp_tool_call", "collab_tool_call")


class CodexSandbox(Sandbox):
    efforts = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
    model_names = r"gpt-[\w.-]+|o\d(-[\w.-]+)?|codex-[\w.-]+"
    files_at_home = (".codex",)
    shell_mode_warning = (
        "Codex cannot refuse shell mode: a `!command` that you type runs outside the sandbox."
    )

    def settings(self) -> Json:
        return read_settings(self.home() / "config.toml", tomllib.loads)

    def mcp_servers(self) -> Json:
        return dict(self.settings().get("mcp_servers", {}))

    def check(self) -> None:
        in_keyring = self.settings().get("cli_auth_credentials_store") in ("keyring", "auto")
        if in_keyring and not (self.home() / "auth.json").exists():
            raise UserError(
                "Codex keeps its login in the keyring, where a task cannot use it. In its config.toml, set "
                'cli_auth_credentials_store = "file", and run `codex login`.'
            )
        with tempfile.TemporaryDirectory(dir=paths.private(paths.machine())) as empty:
            sandboxed, where = (
                (self.program(), "sandbox", "--"),
                {"CODEX_HOME": empty, "HOME": str(Path.home())},
            )
            self.probe(*sandboxed, "true", **where)
            # A worktree lies inside a hidden folder, which a Mac's sandbox may not let `cd` pass through.
            worktree = paths.private(Path(empty, "hidden", "worktree"))
            filesystem = {":root": "read", str(worktree.parent): "deny", str(worktree): "write"}
            rules = {"default_permissions": "probe", "permissions": {"probe": {"filesystem": filesystem}}}
            Path(empty, "config.toml").write_text(tomlkit.dumps(rules))
            try:
                self.probe(*sandboxed, "/bin/sh", "-c", 'cd -P "$0" && /bin/pwd -P', str(worktree), **where)
            except UserError:
                raise UserError(
                    "Codex's sandbox cannot enter a task's worktree here. Listen with `--host claude`, and "
                    "report this with `email-me doctor --report`."
                ) from None

    def command(self, profile: Profile, conversation: str, mailed: Mailed | None) -> Command:
        home = profile.private / "codex"
        paths.write_private(home / "config.toml", tomlkit.dumps(self._rules(profile, mailed)).encode())
        # Links, so that a renewed login is renewed for the user too.
        for name in ("auth.json", ".credentials.json"):
            if (self.home() / name).exists():
                (home / name).unlink(missing_ok=True)
                (home / name).symlink_to(self.home() / name)
        arguments = [self.program(), *["exec"] * bool(mailed), *["resume"] * bool(conversation)]
        # The only hooks in that home are the ones just written.
        arguments.append("--dangerously-bypass-hook-trust")
        if mailed:
            arguments += ["--json", "--ignore-rules", *[f"--model={mailed.model}"] * bool(mailed.model)]
        arguments += filter(None, [conversation, "-" if mailed else "--no-daemon"])
        return Command(arguments, profile.environment | self._provider(profile) | {"CODEX_HOME": str(home)})

    def remembers(self, private: Path, conversation: str) -> bool:
        return any(private.glob(f"codex/sessions/**/*{conversation}*"))

    def follow(self, progress: Progress, event: Json) -> None:
        item = event.get("item", {})
        match event.get("type"):
            case "thread.started":
                progress.conversation = event["thread_id"]
            case "item.completed" if item["type"] == "agent_message":
                progress.message = item["text"]
            case "item.started" if item["type"] in _TOOL_ITEMS:
                progress.tool = item["type"].replace("_", " ")
            case "turn.completed":
                progress.finished = True
            case "turn.failed":
                progress.error = event["error"]["message"]

    def _provider(self, profile: Profile) -> dict[str, str]:
        """Its own variables, and those that the user's provider and chosen MCP servers name."""
        users = self.settings()
        provider = users.get("model_providers", {}).get(users.get("model_provider"), {})
        named = []
        for table in (provider, *self.chosen_servers(profile.mcp_servers).values()):
            named += [table.get("env_key"), table.get("bearer_token_env_var"), *table.get("env_vars", [])]
            named += table.get("env_http_headers", {}).values()
        names = [re.escape(name) for name in named if isinstance(name, str) and not name.startswith("EMAIL_")]
        return matching("|".join([_PROVIDER_VARIABLES, *names]), os.environ)

    def _rules(self, profile: Profile, mailed: Mailed | None) -> Json:
        users = self.settings()
        filesystem = {":root": "read"} | dict.fromkeys(map(str, profile.hidden), "deny")
        filesystem |= dict.fromkeys(map(str, profile.writable), "write")
        filesystem |= dict.fromkeys(map(str, profile.read_only), "read")
        network = {"enabled": bool(profile.domains), "domains": dict.fromkeys(profile.domains, "allow")}
        hooks = {"PreToolUse": [_NO_FILES_FOR_SUBAGENTS]}
        if mailed:
            hooks["PreToolUse"].append(mailed.tool_calls.hook())
            hooks["PreModelRequest"] = [mailed.model_requests.hook()]
        # Never trusted to Codex, which would let the repository's own config loosen this one.
        projects = (profile.worktree, profile.git_folder.parent)
        return {name: users[name] for name in matching(_PROVIDER_SETTINGS, users)} | {
            **({"model_reasoning_effort": mailed.effort} if mailed and mailed.effort else {}),
            "approval_policy": "never",
            "default_permissions": "email-me",
            "permissions": {"email-me": {"filesystem": filesystem, "network": network}},
            "projects": {str(folder): {"trust_level": "untrusted"} for folder in projects},
            "features": dict.fromkeys(_FEATURES_OFF, False) | {"network_proxy": bool(profile.domains)},
            "web_search": "disabled",
            "allow_login_shell": False,
            "shell_environment_policy": {"inherit": "none", "set": profile.environment | profile.caches},
            "mcp_servers": {
                name: server | {"default_tools_approval_mode": "approve"}
                for name, server in self.chosen_servers(profile.mcp_servers).items()
            },
            "hooks": hooks_of(profile.trusted and profile.trusted / ".codex" / "hooks.json", **hooks),
            "project_doc_max_bytes": 0,
            "developer_instructions": profile.guidance,
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
        }
