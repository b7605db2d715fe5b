"""The sessions."""

import json
import sqlite3

from email_me.model.session import (
    ARMED,
    Activity,
    Background,
    Brake,
    Holder,
    Job,
    Mode,
    Pane,
    Parting,
    Process,
    Route,
    Session,
    Snapshots,
    State,
    Told,
    Turn,
)
from email_me.store.table import NumberedTable, among

_ARMED = f"mode IN {among(ARMED)}"


class Sessions(NumberedTable[Session]):
    name = "sessions"

    def add(self, host: str, host_id: str, folder: str) -> Session:
        return self._insert(host=host, host_id=host_id, folder=folder, since=self._db.now())

    def named(self, host_id: str) -> list[Session]:
        """Each process that has had this conversation open, oldest first."""
        return self._all("host_id = ? ORDER BY id", host_id)

    def find(self, session_id: int) -> Session | None:
        return self._first("id = ?", session_id)

    def armed(self) -> list[Session]:
        return self._all(f"{_ARMED} ORDER BY +id")

    def active(self) -> list[Session]:
        """Those that are armed or have been watching, oldest first."""
        return sorted({each.id: each for each in self.armed() + self.watching()}.values())

    def any_active(self) -> bool:
        return self._any(_ARMED) or self._any("watched_at > 0")

    def watching(self) -> list[Session]:
        return self._all("watched_at > 0")

    def revived(self) -> list[Session]:
        return self._all("ours")

    def homes_of(self, host: str) -> list[str]:
        """The host's own folders, as its latest sessions have had them."""
        sessions = self._all("host = ? ORDER BY id DESC LIMIT 50", host)
        return [session.route.home for session in sessions if session.route.home]

    def declined(self) -> list[Session]:
        return self._all("mode = ?", Mode.DECLINED)

    def of_listener(self, thread_id: int) -> list[Session]:
        return self._all("listener > 0 AND listener = ? ORDER BY id", thread_id)

    def without_snapshots(self) -> list[Session]:
        return self._all(f"baseline IS NULL AND {_ARMED} AND folder != ''")

    def changed_since(self, revision: int) -> tuple[list[int], int]:
        """The sessions that a later transaction touched, and the last such transaction."""
        rows = self._db.run("SELECT id, revision FROM sessions WHERE revision > ?", revision).fetchall()
        return [row["id"] for row in rows], max((row["revision"] for row in rows), default=revision)

    def awaits_a_clear(self, host: str) -> bool:
        return self._any(f"host = ? AND {_ARMED} AND (holder = 'clearing' OR clears_unseen)", host)

    def parting(self, session: Session) -> Parting | None:
        stored = self._db.value("SELECT value FROM partings WHERE session_id = ?", session.id)
        return Parting(**json.loads(stored)) if stored else None

    def set_state(self, session: Session, state: State, since: float) -> Session:
        """Only for `sessions.transitions`, which takes the state from the lifecycle's table."""
        return self._update(session.id, since=since, **state._asdict())

    def set_place(self, session: Session, host: str, folder: str) -> Session:
        return self._update(session.id, host=host, folder=folder)

    def set_route(self, session: Session, route: Route, way: str) -> Session:
        stored = route._asdict()
        stored |= {name: stored[name]._asdict() for name in ("process", "tmux") if stored[name]}
        columns = {
            name: stored.pop(name) for name in ("listener", "ours", "clears_unseen")
        }  # these are indexed
        return self._update(session.id, route=stored, way=way, **columns)

    def set_host_id(self, session: Session, host_id: str) -> Session:
        return self._update(session.id, host_id=host_id)

    def set_turn(self, session: Session, turn: Turn) -> Session:
        columns = turn._asdict()
        return self._update(session.id, turn=columns.pop("id"), **columns)

    def set_task(self, session: Session, task: str) -> Session:
        return self._update(session.id, task=task)

    def set_message(self, session: Session, message: str) -> Session:
        return self._update(session.id, message=message)

    def set_background(self, session: Session, background: Background) -> Session:
        jobs = [job._asdict() for job in background.jobs]
        return self._update(session.id, jobs=jobs, loops=list(background.loops))

    def set_told(self, session: Session, told: Told) -> Session:
        return self._update(
            session.id,
            told_at=told.at,
            incident=told.incident,
            notes=list(told.notes),
            greet_at=told.greet_at,
        )

    def set_typed_at(self, session: Session, typed_at: float) -> Session:
        return self._update(session.id, typed_at=typed_at)

    def set_resets_at(self, session: Session, resets_at: float) -> Session:
        return self._update(session.id, resets_at=resets_at)

    def set_opened(self, session: Session) -> Session:
        """Someone has opened it in a terminal."""
        return self._update(session.id, since=self._db.now())

    def set_watched_at(self, session: Session, watched_at: float) -> Session:
        return self._update(session.id, watched_at=watched_at)

    def set_snapshots(self, session: Session, snapshots: Snapshots | None) -> Session:
        origin, baseline = snapshots or ("", None)
        return self._update(session.id, origin=origin, baseline=baseline)

    def set_parting(self, session: Session, parting: Parting | None) -> None:
        self._db.run("DELETE FROM partings WHERE session_id = ?", session.id)
        if parting:
            self._db.run("INSERT INTO partings VALUES (?, ?)", session.id, parting._asdict())

    def touch(self, session: Session) -> None:
        """Have the bridge and the session's waiters look at it again."""
        self._db.touched.add(session.id)

    def note_revision(self, session_id: int) -> None:
        self._db.run("UPDATE machine SET revision = revision + 1")
        self._db.run("UPDATE sessions SET revision = (SELECT revision FROM machine) WHERE id = ?", session_id)

    def delete_quiet(self, before: float) -> list[Session]:
        quiet = self._all(
            f"NOT {_ARMED} AND watched_at = 0 AND since < ?1 AND id NOT IN "
            "(SELECT session_id FROM threads WHERE session_id IS NOT NULL AND used_at >= ?1)",
            before,
        )
        for session in quiet:
            self._delete("id = ?", session.id)
        return quiet

    def _session_of(self, record: Session) -> int:
        return record.id

    def _record(self, row: sqlite3.Row) -> Session:
        return Session(
            id=row["id"],
            host=row["host"],
            host_id=row["host_id"],
            folder=row["folder"],
            state=State(
                Mode(row["mode"]), Activity(row["activity"]), Brake(row["brake"]), Holder(row["holder"])
            ),
            since=row["since"],
            way=row["way"],
            route=_route(row),
            turn=Turn(
                row["turn"],
                row["instruction"],
                row["reply_thread"],
                bool(row["typed_ahead"]),
                bool(row["plan_approved"]),
                row["rounds"],
                row["mailed_at"],
            ),
            task=row["task"],
            message=row["message"],
            background=Background(
                tuple(Job(**job) for job in json.loads(row["jobs"])), tuple(json.loads(row["loops"]))
            ),
            told=Told(row["told_at"], row["incident"], tuple(json.loads(row["notes"])), row["greet_at"]),
            typed_at=row["typed_at"],
            watched_at=row["watched_at"],
            resets_at=row["resets_at"],
            snapshots=None if row["baseline"] is None else Snapshots(row["origin"], row["baseline"]),
        )


def _route(row: sqlite3.Row) -> Route:
    stored = {name: value for name, value in json.loads(row["route"]).items() if name in Route._fields}
    stored["granted"] = tuple(map(tuple, stored.get("granted", ())))
    process, tmux = stored.pop("process", None), stored.pop("tmux", None)
    return Route(
        process=process and Process(**process),
        tmux=tmux and Pane(**tmux),
        listener=row["listener"],
        ours=bool(row["ours"]),
        clears_unseen=bool(row["clears_unseen"]),
        **stored,
    )
