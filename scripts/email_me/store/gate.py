"""The files by which the launcher decides, without Python, whether a hook event matters.

armed/<id>                    the conversation is armed in some process, and the file holds its mode
armed/all@<machine>           so is every interactive one, unless gate/<id>.exempt exists
gate/<id>.wanted              even its tool calls matter: something is pending, or it says "braked"
gate/<id>.turns               all but its tool calls matter: it watches, say, or may submit a withdrawn reply
gate/<id>.tool<pid>           its last tool call, which the launcher writes; .subtool for a sub-agent's
gate/<id>.ticket              the ref of a reply that may run with no Python; the launcher renames it .taken
gate/<id>.usage               the context and cost that Claude Code last told the mod
gate/<id>.exited              the launcher saw a deliberate exit, which its hook may have no time to record
gate/<host>@<machine>.clear   a conversation that begins with a /clear may be an armed one going on
"""

import re
from pathlib import Path

from email_me import paths
from email_me.errors import UserError
from email_me.model.session import Mode, Session

_BRAKED = "braked"
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


def checked(host_id: str) -> str:
    """An id becomes a file name, so it may not hold a path."""
    if not _ID.fullmatch(host_id):
        raise UserError(f"{host_id!r} is not a session id. Use the id that Claude Code or Codex shows.")
    return host_id


def update(host_id: str, sessions: list[Session], *, wanted: bool, turns: bool) -> None:
    """`sessions` are all the processes of that conversation."""
    _set(paths.armed() / host_id, next((each.state.mode for each in sessions if each.armed), None))
    declined = any(each.state.mode is Mode.DECLINED for each in sessions)
    _set(_file(host_id, "wanted"), _BRAKED * any(each.braked for each in sessions) if wanted else None)
    for name, raised in {"exempt": declined and all_mode(), "turns": turns}.items():
        _set(_file(host_id, name), "" if raised else None)


def is_braked(host_id: str) -> bool:
    file = _file(host_id, "wanted")
    return file.exists() and file.read_text() == _BRAKED


def issue_ticket(host_id: str, ref: str) -> None:
    _set(_file(host_id, "taken"), None)
    _set(_file(host_id, "ticket"), f"{ref}\n")


def revoke_ticket(host_id: str) -> None:
    """Either this or the launcher's rename wins."""
    _set(_file(host_id, "ticket"), None)


def ticket_was_taken(host_id: str, ref: str) -> bool:
    file = _file(host_id, "taken")
    return file.exists() and file.read_text().strip() == ref


def usage_file(host_id: str) -> Path:
    return _file(host_id, "usage")


def take_exit(host_id: str) -> bool:
    file = _file(host_id, "exited")
    existed = file.exists()
    file.unlink(missing_ok=True)
    return existed


def expect_clear(host: str, expected: bool) -> None:
    _set(_file(f"{host}@{paths.machine().name}", "clear"), "" if expected else None)


def forget(host_id: str) -> None:
    for file in (paths.armed() / host_id, *paths.gate().glob(f"{host_id}.*")):
        file.unlink(missing_ok=True)


def mode(host_id: str) -> Mode | None:
    """What the arm file says, for a session that the store does not know."""
    try:
        written = (paths.armed() / host_id).read_text()
        return {"once": Mode.ONCE, "spent": Mode.ONCE, "auto": Mode.AUTO}.get(written, Mode.ON)
    except FileNotFoundError:
        return None


def all_mode() -> Mode | None:
    return mode(_all_name())


def set_all(new_mode: Mode | None) -> None:
    _set(paths.armed() / _all_name(), new_mode)


def note_tool(session: Session, tool: str, *, subagent: bool = False) -> None:
    name = f"{'sub' * subagent}tool{session.pid or ''}"
    paths.write_private(_file(session.host_id, name), tool.encode(errors="replace"))


def last_tool(session: Session, *, subagents: bool = True) -> tuple[str, float]:
    """Its name and when it was called. Not every host tells the launcher its pid."""
    files = [
        _file(session.host_id, f"{name}{pid}")
        for name in ("tool", *["subtool"] * subagents)
        for pid in {"", session.pid or ""}
    ]
    calls = [(file.read_text(errors="replace"), file.stat().st_mtime) for file in files if file.exists()]
    return max(calls, key=lambda call: call[1], default=("", 0))


def _all_name() -> str:
    return f"all@{paths.machine().name}"


def _file(owner: str, name: str) -> Path:
    return paths.gate() / f"{owner}.{name}"


def _set(file: Path, content: str | None) -> None:
    if content is None:
        file.unlink(missing_ok=True)
    elif not file.exists() or file.read_text() != content:
        paths.private(paths.gate())
        paths.write_private(file, content.encode())
