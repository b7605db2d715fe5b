"""The plugin in Claude Code's own files."""

import json
from pathlib import Path
from typing import Any

from email_me.errors import UserError
from email_me.files import replace_text
from email_me.hosts.install import PLUGIN, Install, ours_in
from email_me.hosts.settings import read_settings

_INSTALL = f"claude plugin install {PLUGIN}@{PLUGIN}"


class ClaudeInstall(Install):
    _RULES = (
        ("permissions", "allow", "Bash(email-me notify *)"),
        ("sandbox", "excludedCommands", "email-me notify *"),
    )

    def has_plugin(self) -> bool:
        return bool(self._copies())

    def how_to_install(self) -> str:
        return f"Add email-me's repository with `claude plugin marketplace add`, then run: {_INSTALL}"

    def check(self) -> None:
        settings = self._settings()
        if settings.get("disableAllHooks"):
            raise UserError(f"`disableAllHooks` is set, so no hook runs. Remove it from {self._file}.")
        for name, copies in self._copies().items():
            if not any(Path(copy.get("installPath", "")).is_dir() for copy in copies):
                raise UserError(f"The plugin's folder is gone. Run: {_INSTALL}")
            for_user = any(copy.get("scope") == "user" for copy in copies)
            if for_user and settings.get("enabledPlugins", {}).get(name) is False:
                raise UserError(f"The plugin is disabled. Run: claude plugin enable {name}")

    def allows_notify(self) -> bool:
        settings = self._settings()
        return all(rule in self._list(settings, table, name) for table, name, rule in self._RULES)

    def allow_notify(self) -> Path:
        settings = self._settings()
        for table, name, rule in self._RULES:
            if rule not in (rules := self._list(settings, table, name)):
                rules.append(rule)
        return replace_text(self._file, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")

    @property
    def _file(self) -> Path:
        return self.home / "settings.json"

    def _settings(self) -> dict[str, Any]:
        return read_settings(self._file)

    def _list(self, settings: dict[str, Any], table: str, name: str) -> list[str]:
        parent = settings.setdefault(table, {})
        rules = parent.setdefault(name, []) if isinstance(parent, dict) else None
        if not isinstance(rules, list):
            raise UserError(f"`{table}.{name}` in {self._file} is not a list. Correct it.")
        return rules

    def _copies(self) -> dict[str, Any]:
        return ours_in(read_settings(self.home / "plugins" / "installed_plugins.json"))
