"""Claude Code under the listener's profile.

It loads no settings file but ours, so no plugin runs in it, email-me's included.
"""

import json
import os
import shlex
import sys
from pathlib import Path

from email_me import paths
from email_me.hosts.sandbox import (
    TRANSPORT,
    Command,
    Mailed,
    Profile,
    Progress,
    Sandbox,
    hooks_of,
    matching,
)
from email_me.hosts.settings import read_settings
from email_me.model.letter import Json

_TOOLS = "Bash,Read,Edit,Write,NotebookEdit,Glob,Grep,Agent,TaskStop"
_PROVIDER_VARIABLES = (
    rf"{TRANSPORT}|ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLOUD_ML_REGION|VERTEX_REGION_\w+|AZURE_\w+|GCLOUD_PROJECT"
    r"|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_PROJECT)|NODE_EXTRA_CA_CERTS|API_TIMEOUT_MS"
    r"|DISABLE_(AUTOUPDATER|TELEMETRY|ERROR_REPORTING|PROMPT_CACHING)"
    r"|CLAUDE_CODE_(OAUTH_\w+|CLIENT_(CERT|KEY\w*)|SKIP_\w+_AUTH|API_KEY_HELPER_TTL_MS|SUBAGENT_MODEL"
    r"|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY\w*|ANTHROPIC_\w+)|MAX_(RETRIES|OUTPUT_TOKENS)"
    r"|DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS))"
)
_PROVIDER_SETTINGS = (
    r"model|modelOverrides|effortLevel|apiKeyHelper|(aws|gcp)AuthRefresh|awsCredentialExport|forceLogin\w+"
)


class ClaudeSandbox(Sandbox):
    efforts = ("low", "medium", "high", "xhigh", "max")
    model_names = r"(opus|opusplan|sonnet|haiku|fable|claude-[\w.-]+)(\[1m\])?"
    files_at_home = (".claude", ".claude.json")
    placeholders = (
        ".bash_profile", ".bashrc", ".claude", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile",
        ".ripgreprc", ".vscode", ".zprofile", ".zshrc",
    )  # fmt: skip

    def settings(self) -> Json:
        return read_settings(self.home() / "settings.json")

    def mcp_servers(self) -> Json:
        folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home())
        return dict(read_settings(folder / ".claude.json").get("mcpServers", {}))

    def check(self) -> None:
        if sys.platform == "darwin":
            self.probe("sandbox-exec", "-p", "(version 1) (allow default)", "true")
        else:
            self.probe("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "socat", "-V")

    def command(self, profile: Profile, conversation: str, mailed: Mailed | None) -> Command:
        def written(name: str, text: str) -> str:
            return str(paths.write_private(profile.private / name, text.encode()))

        provider = matching(_PROVIDER_VARIABLES, {**os.environ, **self.settings().get("env", {})})
        servers = self.chosen_servers(profile.mcp_servers)
        # Always named, or a resumed session would keep the model of its last turn.
        usual_model = provider.get("ANTHROPIC_MODEL") or self.settings().get("model") or "default"
        arguments = [
            *(self.program(), "--restricted", "--strict-mcp-config", "--permission-mode=acceptEdits"),
            f"--tools={_TOOLS}{',Skill' if profile.trusted else ''}",
            f"--settings={written('settings.json', json.dumps(self._rules(profile, mailed, provider)))}",
            f"--mcp-config={written('mcp.json', json.dumps({'mcpServers': servers}))}",
            f"--append-system-prompt-file={written('guidance.md', profile.guidance)}",
            f"--model={(mailed and mailed.model) or usual_model}",
        ]
        if profile.trusted and (profile.trusted / ".claude").is_dir():
            # Its skills and agents, without the settings that could loosen ours.
            arguments.append(f"--plugin-dir={profile.trusted / '.claude'}")
        if conversation:
            arguments.append(f"--resume={conversation}")
        environment = {
            "CLAUDE_ENV_FILE": written("before-each-command.sh", _before_each_command(profile)),
            "CLAUDE_CODE_TMPDIR": str(paths.private(profile.private / "t")),
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        }
        if mailed:
            arguments += ["-p", "--permission-prompts=none", "--output-format=stream-json", "--verbose"]
            arguments += ["--forward-subagent-text", f"--max-turns={mailed.model_requests.limit}"]
            arguments += [f"--effort={mailed.effort}"] * bool(mailed.effort)
            environment["CLAUDE_CODE_DISABLE_FILE_MENTIONS"] = "1"
        return Command(arguments, profile.environment | provider | environment)

    def remembers(self, private: Path, conversation: str) -> bool:
        return any(self.home().glob(f"projects/*/{conversation}.jsonl"))

    def follow(self, progress: Progress, event: Json) -> None:
        progress.conversation = progress.conversation or event.get("session_id", "")
        if event.get("type") == "assistant":
            # It has no hook before a request, so they are counted by their answers.
            progress.requests.add(event["message"]["id"])
            for block in event["message"]["content"]:
                if block["type"] == "tool_use":
                    progress.tool = block["name"]
                elif block["type"] == "text" and not (event.get("parent_tool_use_id") or event.get("error")):
                    progress.message = block["text"]
        elif event.get("type") == "result":
            progress.finished = not event.get("is_error")
            progress.out_of_requests = event.get("subtype") == "error_max_turns"
            if progress.finished:
                progress.message = event.get("result") or progress.message
            else:
                progress.error = event.get("result") or " ".join(event.get("errors", []))

    def _rules(self, profile: Profile, mailed: Mailed | None, provider: dict[str, str]) -> Json:
        users = self.settings()
        repositorys = profile.trusted and profile.trusted / ".claude" / "settings.json"
        return {name: users[name] for name in matching(_PROVIDER_SETTINGS, users)} | {
            "sandbox": {
                "enabled": True,
                "failIfUnavailable": True,
                "autoAllowBashIfSandboxed": True,
                "allowUnsandboxedCommands": False,
                "filesystem": {
                    "allowWrite": list(map(str, profile.writable)),
                    "denyWrite": list(map(str, profile.read_only)),
                    "denyRead": list(map(str, profile.hidden)),
                    "allowRead": list(map(str, profile.writable)),
                },
                "network": {"allowedDomains": list(profile.domains), "strictAllowlist": True},
                "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in provider]},
            },
            "permissions": {
                "additionalDirectories": [str(profile.given)],
                "allow": ["Bash", "Skill", *(f"mcp__{name}" for name in profile.mcp_servers)],
                "deny": ["Agent(isolation:*)", f"Edit(/{profile.given}/**)"],
            },
            "hooks": hooks_of(repositorys, PreToolUse=[mailed.tool_calls.hook()] if mailed else []),
        }


def _before_each_command(profile: Profile) -> str:
    """Refuse a command that could write the repository: shell mode, or a sandbox that ignored our rules."""
    probe = shlex.quote(str(profile.git_folder / "email-me-probe"))
    refusal = "email-me refused this: it would run outside the task's sandbox."
    return "\n".join(
        [
            f'if touch {probe} 2>/dev/null; then rm -f {probe}; echo "{refusal}" >&2; exit 126; fi',
            *(f"export {name}={shlex.quote(value)}" for name, value in profile.caches.items()),
        ]
    )
