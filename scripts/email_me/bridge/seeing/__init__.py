"""Read what a mail shows of the disk, when that mail is written: `/get`, `/tail`, a report's images."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from email_me import hosts, output
from email_me.bridge.seeing import images, jobs, names
from email_me.bridge.seeing.project import Project, Withheld
from email_me.config import Config
from email_me.letters import files
from email_me.model.letter import Json, LetterKind
from email_me.model.looks import Unshown
from email_me.model.session import Session
from email_me.scrub import scrub
from email_me.sessions.notify import MAX_ATTACHED_BYTES
from email_me.store import Store

# Text is scrubbed at about half a megabyte a second, and other mail waits meanwhile.
MAX_TEXT_BYTES = 2_000_000
MAX_LISTED = 50
GLANCE_LINES = 5


def additions(store: Store, config: Config, kind: LetterKind, data: Json, session: Session) -> Json:
    project = Project(session, config.listen)
    if kind is LetterKind.REPORT:
        message = "\n".join([data.get("message") or "", *data.get("earlier", [])])
        changed = [file["path"] for file in (data.get("changes") or {}).get("files", [])]
        return {"images": images.named_in(project, message, changed)} | _asked_of_the_host(session)
    if kind is LetterKind.STATUS and "threads" not in data:
        (summary,) = data["sessions"]
        return {"sessions": [summary | _asked_of_the_host(session, summary.get("commands", []))]}
    if kind is LetterKind.RUNNING:
        (run,), count = data["runs"], GLANCE_LINES if data.get("briefly") else output.TAIL_LINES
        return {"tail": jobs.of_run(run["id"], run["pid"], count)}
    if kind is LetterKind.TAIL and not data["path"]:
        return _jobs(store, session, project)
    if kind in (LetterKind.GET, LetterKind.TAIL):
        return _path(project, data["path"], whole=kind is LetterKind.GET)
    return {}


def _asked_of_the_host(session: Session, awaited: Sequence[Json] = ()) -> Json:
    listed = hosts.of(session).jobs_now(session)
    in_front = {command["text"] for command in awaited}
    return {} if listed is None else {"jobs": [job.text for job in listed if scrub(job.text) not in in_front]}


def _jobs(store: Store, session: Session, project: Project) -> Json:
    if outputs := jobs.of_session(store, session, project):
        return {"outputs": outputs}
    why = Unshown.NO_OUTPUT if jobs.may_be_unseen(session) else Unshown.NO_JOBS
    return {"reason": why.code, "nearest": names.newest_logs(project)}


def _path(project: Project, typed: str, *, whole: bool) -> Json:
    found: Json = {"name": names.tidiest(typed)}
    try:
        name = names.find(project, typed)
        found["name"] = str(name)
        if os.path.isdir(project.top / name):
            return found | _listing(project, name)
        with project.open(name) as file:
            facts = os.fstat(file.fileno())
            found |= {"size": facts.st_size, "changed_at": facts.st_mtime}
            if not whole:
                return found | {"tail": _as_text(output.end_of(file))}
            is_text = files.is_text(file.read(files.SNIFFED_BYTES))
            limit = MAX_TEXT_BYTES if is_text else MAX_ATTACHED_BYTES
            if facts.st_size > limit:
                why = Unshown.TOO_LONG if is_text else Unshown.TOO_LARGE
                return found | {"reason": why.code, "limit": limit // 10**6}
            file.seek(0)
            return found | {"content": file.read(limit)}
    except Withheld as withheld:
        with contextlib.suppress(Withheld):
            found["nearest"] = names.nearest(project, typed) if withheld.why is Unshown.MISSING else []
        return found | {"reason": withheld.why.code}
    except OSError as error:
        return found | {"reason": Unshown.UNREADABLE.code, "detail": error.strerror}


def _as_text(tail: bytes) -> str:
    if b"\0" in tail.lstrip(b"\0"):
        raise Withheld(Unshown.NOT_TEXT)
    return output.last_lines(tail)


def _listing(project: Project, folder: Path) -> Json:
    """Folders first. Where there are too many to show, the newest."""
    descriptor, rows = project.descriptor(folder), []
    try:
        entries = names.entries(descriptor)
        for entry in entries:
            with contextlib.suppress(OSError):
                facts = entry.stat(follow_symlinks=False)
                size = facts.st_size if entry.is_file(follow_symlinks=False) else None
                name = entry.name + "/" * entry.is_dir(follow_symlinks=False)
                rows += [(facts.st_mtime, name, size)] * (entry.name != ".git")
    finally:
        os.close(descriptor)
    shown = sorted(rows, reverse=True)[:MAX_LISTED]
    shown.sort(key=lambda row: (not row[1].endswith("/"), row[1].casefold()))
    return {
        "entries": [{"name": name, "size": size} for _, name, size in shown],
        "count": len(rows),
        "unread": len(entries) == names.MAX_ENTRIES,
    }
