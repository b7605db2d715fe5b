"""The listeners that run or are kept, and the profiles that the user has accepted."""

import json
import sqlite3

from email_me.model.bridge import Kept, Listening
from email_me.model.thread import Thread
from email_me.store import bells
from email_me.store.table import Table


class Listeners(Table[Listening]):
    name = "listeners"

    def add(
        self, thread: Thread, host: str, repository: str, tag: str, checkout: str = "", git_folder: str = ""
    ) -> None:
        place = {"repository": repository, "checkout": checkout, "git_folder": git_folder}
        self._put("INSERT", thread_id=thread.id, key=thread.key, host=host, tag=tag, **place)

    def running(self) -> list[Listening]:
        """With the kept ones that are between two processes."""
        return self._all("1 ORDER BY thread_id")

    def kept_in(self, checkout: str) -> Listening | None:
        return self._first("kept IS NOT NULL AND checkout = ?", checkout)

    def newest_of(self, git_folder: str) -> Listening | None:
        return self._first("git_folder = ? ORDER BY thread_id DESC", git_folder)

    def keep(self, thread_id: int, host: str, git_folder: str, kept: Kept) -> None:
        query = "UPDATE listeners SET host = ?, git_folder = ?, kept = ? WHERE thread_id = ?"
        self._db.run(query, host, git_folder, kept._asdict(), thread_id)
        self._db.rings |= {bells.UPKEEP, bells.of_listener(thread_id)}

    def set_tag(self, thread_id: int, tag: str) -> None:
        self._db.run("UPDATE listeners SET tag = ? WHERE thread_id = ?", tag, thread_id)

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
        kept = Kept(**json.loads(row["kept"])) if row["kept"] else None
        return Listening._make(kept if name == "kept" else row[name] for name in Listening._fields)
