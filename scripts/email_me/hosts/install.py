"""Each host's own files: whether the plugin is installed and trusted there, and the allow rule for notify.

The user's settings are added to and never replaced. A file that cannot be read is left as it is.
"""

from pathlib import Path
from typing import Any

from email_me.hosts.base import Host

PLUGIN = "email-me"


class Install:
    def __init__(self, host: Host) -> None:
        self.host = host

    @property
    def title(self) -> str:
        return self.host.title

    @property
    def home(self) -> Path:
        return self.host.home()

    @property
    def cache(self) -> Path:
        """Holds each copy of a plugin as `<marketplace>/<name>/<version>`."""
        return self.home / "plugins" / "cache"

    def has_plugin(self) -> bool:
        raise NotImplementedError

    def how_to_install(self) -> str:
        raise NotImplementedError

    def check(self) -> None:
        """Raise what would keep the installed plugin's hooks from running."""
        raise NotImplementedError

    def allows_notify(self) -> bool:
        raise NotImplementedError

    def allow_notify(self) -> Path:
        """Let `email-me notify`, and nothing else, run unasked and outside the sandbox."""
        raise NotImplementedError


def is_ours(plugin_id: str) -> bool:
    return plugin_id.partition("@")[0] == PLUGIN


def ours_in(registry: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in registry.get("plugins", {}).items() if is_ours(name)}
