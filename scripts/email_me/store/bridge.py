"""Which bridge should run, which does, and how its connections are."""

import json
import sqlite3

from email_me.errors import Unreachable, explain
from email_me.model.bridge import Health, Outage, Program, Run, Service
from email_me.scrub import scrub
from email_me.store import bells
from email_me.store.table import Table


class Bridge(Table[None]):
    name = "machine"

    def newest_program(self) -> Program | None:
        row = self._db.run("SELECT version, argv FROM machine").fetchone()
        return Program(row["version"], json.loads(row["argv"])) if row["version"] else None

    def set_newest_program(self, program: Program) -> None:
        self._db.run("UPDATE machine SET version = ?, argv = ?", program.version, program.argv)
        self._db.rings.add(bells.UPKEEP)

    def last_run(self) -> Run | None:
        row = self._db.run("SELECT * FROM bridge").fetchone()
        if row is None:
            return None
        account = json.loads(row["account"])
        return Run(row["pid"], row["since"], row["settings_stamp"], account, bool(row["dismissed"]))

    def begin(self, run: Run) -> None:
        self._db.run("DELETE FROM bridge")
        self._db.run(f"INSERT INTO bridge ({', '.join(Run._fields)}) VALUES (?, ?, ?, ?, ?)", *run)

    def dismiss(self) -> None:
        self._db.run("UPDATE bridge SET dismissed = 1")
        self._db.rings.add(bells.UPKEEP)

    def check_asked_at(self) -> float:
        """When someone last asked for both logins to be tried."""
        return float(self._db.value("SELECT check_asked_at FROM machine"))

    def replied_at(self) -> float:
        """When a mail from the owner was last let in."""
        return float(self._db.value("SELECT replied_at FROM machine"))

    def note_reply(self) -> None:
        self._db.run("UPDATE machine SET replied_at = ?", self._db.now())

    def owners_utc_offset(self) -> int:
        """As their last reply showed it. 0 also where it is not known."""
        return int(self._db.value("SELECT utc_offset FROM machine"))

    def set_owners_utc_offset(self, seconds: int) -> None:
        self._db.run("UPDATE machine SET utc_offset = ?", seconds)

    def ask_for_check(self) -> float:
        now = self._db.now()
        self._db.run("UPDATE machine SET check_asked_at = ?", now)
        self._db.rings.add(bells.BRIDGE)
        return now

    def outage(self) -> Outage:
        row = self._db.run("SELECT outage_thread, outage_at FROM machine").fetchone()
        return Outage(row["outage_thread"], row["outage_at"])

    def set_outage(self, thread_id: int | None, at: float) -> None:
        self._db.run("UPDATE machine SET outage_thread = ?, outage_at = ?", thread_id, at)


class Healths(Table[Health]):
    name = "health"

    def of(self, service: Service) -> Health | None:
        return self._first("service = ?", service)

    def failing(self) -> list[Health]:
        return self._all("error != ''")

    def checked_since(self, moment: float) -> list[Health]:
        return self._all("checked_at >= ? ORDER BY service", moment)

    def has_worked(self, service: Service, login: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM logins WHERE service = ? AND settings = ?", service, login))

    def note_login(self, service: Service, login: str) -> None:
        self._db.run("INSERT OR IGNORE INTO logins VALUES (?, ?)", service, login)

    def record(self, service: Service, error: BaseException | None, login: str = "") -> None:
        """How the last attempt went. `login` names the settings that it was made with."""
        if login and not error:
            self.note_login(service, login)
        now, known = self._db.now(), self.of(service)
        text = scrub(explain(error)) if error else ""
        lasting = bool(error) and not isinstance(error, Unreachable)
        since = known.since if known and bool(known.error) == bool(text) else now
        health = Health(service, text, lasting, since, now, self.has_worked(service, login))
        self._put("REPLACE", **health._asdict())
        if known is None or known.error != text:
            self._db.rings.add(bells.WAITERS)
        self._db.rings.add(bells.HEALTH)

    def forget_lasting(self) -> None:
        self._delete("lasting")

    def _record(self, row: sqlite3.Row) -> Health:
        return Health(
            Service(row["service"]),
            row["error"],
            bool(row["lasting"]),
            row["since"],
            row["checked_at"],
            bool(row["has_worked"]),
        )
