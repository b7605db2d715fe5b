"""The plugin in Codex's own files."""

import tomllib
from pathlib import Path
from typing import Any

from email_me.errors import UserError
from email_me.files import replace_text
from email_me.hosts.codex import trust
from email_me.hosts.install import PLUGIN, Install, is_ours, ours_in
from email_me.hosts.settings import read_settings

_INSTALL = f"codex plugin add {PLUGIN}@{PLUGIN}"


class CodexInstall(Install):
    _RULE = 'prefix_rule(pattern=["email-me", "notify"], decision="allow")\n'

    def has_plugin(self) -> bool:
        return bool(self._entries())

    def how_to_install(self) -> str:
        return f"Add email-me's repository with `codex plugin marketplace add`, then run: {_INSTALL}"

    def check(self) -> None:
        if not any(entry.get("enabled", True) for entry in self._entries().values()):
            raise UserError(
                f"The plugin is disabled. Set `enabled = true` for it in {self.home}/config.toml."
            )
        hooks = [hook for hook in trust.listed() if is_ours(hook.get("pluginId") or "")]
        if not hooks:
            raise UserError(f"Codex loads none of the plugin's hooks. Update Codex, then run: {_INSTALL}")
        # `codex exec` skips these without a word, and each upgrade of the plugin needs trust again.
        if any(hook.get("trustStatus") in ("untrusted", "modified") for hook in hooks):
            raise UserError(
                "The plugin's hooks are not trusted, so they do not run. Start codex and trust them."
            )
        if not all(hook.get("enabled") for hook in hooks):
            raise UserError("Some of the plugin's hooks are turned off. Turn them on with /hooks in codex.")

    def allows_notify(self) -> bool:
        return self._RULE in self._rules()

    def allow_notify(self) -> Path:
        return replace_text(self._file, f"{self._rules().rstrip()}\n{self._RULE}".lstrip())

    @property
    def _file(self) -> Path:
        return self.home / "rules" / "email-me.rules"

    def _rules(self) -> str:
        return self._file.read_text("utf-8") if self._file.exists() else ""

    def _entries(self) -> dict[str, Any]:
        return ours_in(read_settings(self.home / "config.toml", tomllib.loads))
