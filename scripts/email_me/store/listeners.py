"""The listeners that run, and the profiles that the user has accepted."""

import json
import sqlite3

from email_me.model.bridge import Listening
from email_me.model.thread import Thread
from email_me.store.table import Table


class Listeners(Table[Listening]):
    name = "listeners"

    def add(self, thread: Thread, host: str, repository: str, tag: str) -> Listening:
        listening = Listening(thread.id, thread.key, host, repository, tag)
        self._put("INSERT", **listening._asdict())
        return listening

    def running(self) -> list[Listening]:
        return self._all("1 ORDER BY thread_id")

    def find(self, thread_id: int) -> Listening | None:
        return self._first("thread_id = ?", thread_id)

    def remove(self, thread_id: int) -> None:
        self._delete("thread_id = ?", thread_id)

    def accepted_rules(self, git_folder: str) -> list[str]:
        rules = self._db.value("SELECT rules FROM profiles WHERE git_folder = ?", git_folder)
        return list(json.loads(rules or "[]"))

    def accept_rules(self, git_folder: str, rules: list[str]) -> None:
        self._db.run("REPLACE INTO profiles (git_folder, rules) VALUES (?, ?)", git_folder, rules)

    def _record(self, row: sqlite3.Row) -> Listening:
        return Listening(row["thread_id"], row["key"], row["host"], row["repository"], row["tag"])
