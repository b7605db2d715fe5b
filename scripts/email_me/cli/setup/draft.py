"""The settings that setup is working on. Saving keeps the user's other settings and their comments."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit

from email_me import config, files, paths
from email_me.config import Config
from email_me.store import bells


class Draft:
    def __init__(self) -> None:
        # `config.read` words what is wrong with a broken file.
        settings = config.read()
        if not all(isinstance(table, dict) for table in (settings or {}).values()):
            config.load()  # and this, the setting that stands outside a section
        self._document = tomlkit.parse("" if settings is None else paths.config().read_text("utf-8-sig"))
        self.account: MutableMapping[str, Any] = self._document.setdefault("account", tomlkit.table())
        self.remote: MutableMapping[str, Any] = self._document.setdefault("remote", tomlkit.table())
        self.new_password = ""  # to be kept, once it has worked

    def drop(self, *names: str) -> None:
        for name in names:
            self.account.pop(name, None)

    def config(self) -> Config:
        return config.parse(self._document.unwrap(), str(paths.config()))

    def save(self) -> None:
        """With everything that came from the provider table written out, so that hooks need not load it."""
        account = self.config().account
        self.account.update(imap=account.imap, smtp=account.smtp, proof=account.proof)
        if account.username != account.address:
            self.account["username"] = account.username
        paths.private(paths.home())
        files.replace_text(paths.config(), tomlkit.dumps(self._document))
        bells.ring(bells.UPKEEP)  # a running one then takes up the new settings
