"""The signatures, disclaimers and banners that the owner has confirmed."""

import sqlite3

from email_me.model.thread import Block
from email_me.store.table import Table


class Blocks(Table[Block]):
    name = "blocks"

    def knows(self, fingerprint: str) -> bool:
        return self._any("fingerprint = ?", fingerprint)

    def learn(self, fingerprint: str, text: str) -> None:
        self._put("INSERT OR IGNORE", fingerprint=fingerprint, text=text)

    def learnt(self) -> list[Block]:
        return self._all("1 ORDER BY id")

    def forget(self, block: Block) -> None:
        self._delete("id = ?", block.id)

    def _record(self, row: sqlite3.Row) -> Block:
        return Block(row["id"], row["text"])
