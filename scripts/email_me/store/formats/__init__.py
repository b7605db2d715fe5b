"""The store's format. Format N is the result of the first N scripts: add one, never edit a released one."""

import sqlite3
from pathlib import Path

from email_me import paths
from email_me.errors import UserError

NEWEST = 2


def upgrade(connection: sqlite3.Connection) -> bool:
    """Bring the store to the newest format, all or nothing. True if an older one was in use."""
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > NEWEST:
        raise UserError(
            f"{paths.store()} was written by a newer email-me. Upgrade this copy, and restart the session."
        )
    if found == NEWEST:
        return False
    from email_me.store.formats import from_1

    from_1.prepare(connection)
    scripts = [Path(__file__).with_name(f"{n}.sql").read_text("utf-8") for n in range(found + 1, NEWEST + 1)]
    connection.execute("PRAGMA journal_mode = WAL")
    connection.executescript(f"BEGIN IMMEDIATE; {''.join(scripts)} PRAGMA user_version = {NEWEST}; COMMIT")
    if found == 1:
        from_1.tidy()
    return bool(found)
