"""Revive a Codex conversation in its daemon, and check that it came back no looser than it was."""

import contextlib
from pathlib import Path

from email_me import paths, processes
from email_me.hosts import transcript
from email_me.hosts.codex import daemon, programs
from email_me.hosts.reviver import Conversation, Revived, Reviver, newest
from email_me.model.letter import Json
from email_me.model.session import Route, Session
from email_me.ways.base import Refused

MOST_RECENT = 20
_SANDBOXES = {
    "read-only": "readOnly",
    "workspace-write": "workspaceWrite",
    "danger-full-access": "dangerFullAccess",
}
_PROFILES = {"read-only": ":read-only", "workspace-write": ":workspace"}
_ASKING = {"approval_policy": "on-request", "sandbox_policy": {"type": "read-only"}}


class CodexReviver(Reviver):
    def start(self, session: Session, prompt: str, *, copy: bool) -> Revived:
        home, thread = session.route.home, session.host_id
        was = transcript.last(session.route.transcript, b'"type":"turn_context"').get("payload", {})
        known = was.get("sandbox_policy", {}).get("type") in _SANDBOXES and session.route.launch.get(
            "complete"
        )
        self._start_daemon(session)
        with daemon.connect(home) as client:
            for wanted in (*[was] * bool(known), _ASKING):
                params = _overrides(wanted, session.route.launch.get("config", {}))
                answer = client.call("thread/fork" if copy else "thread/resume", threadId=thread, **params)
                thread, copy = answer["thread"]["id"], False
                if _no_looser(answer, wanted):
                    break
                client.call("thread/unsubscribe", threadId=thread)
            else:
                raise Refused("Codex would have given it more rights than it had.")
            if was.get("collaboration_mode", {}).get("mode") == "plan":
                client.call(
                    "thread/settings/update", threadId=thread, collaborationMode=was["collaboration_mode"]
                )
        writer = programs.writer_of(home, thread)
        if writer is None:
            raise Refused("Codex's daemon did not open it.")
        route = programs.route_to(writer, home, None, session.folder)
        route = route._replace(transcript=answer["thread"]["path"], launch=session.route.launch)
        return Revived(wanted is _ASKING, thread, route)

    def end(self, session: Session) -> None:
        with contextlib.suppress(Refused), daemon.connect(session.route.home) as client:
            if session.open:
                client.halt(session.host_id, session.route.transcript)
                client.call("thread/backgroundTerminals/clean", threadId=session.host_id)
            others = set(client.call("thread/loaded/list")["data"]) - {session.host_id}
            ours = _started_by_us(session.route.home)
            if ours.exists() and not others and not programs.terminals(session.route.home):
                self.run(session, "app-server", "daemon", "stop")
                programs.end_updaters(session.route.home, begun_after=ours.stat().st_mtime)
                ours.unlink()

    def conversations(self, home: Path, since: float) -> list[Conversation]:
        found = []
        for file, active_at in newest(list(home.glob("sessions/*/*/*/rollout-*.jsonl")), since, MOST_RECENT):
            about = next(iter(transcript.opening(str(file))), {}).get("payload", {})
            if about.get("source") in ("cli", "vscode"):
                writer = programs.writer_of(str(home), about["id"])
                route = Route(interactive=True, home=str(home))
                route = programs.route_to(writer, str(home), None, about["cwd"]) if writer else route
                found.append(
                    Conversation(about["id"], about["cwd"], route._replace(transcript=str(file)), active_at)
                )
        return found

    def _start_daemon(self, session: Session) -> None:
        process = session.route.process
        if session.route.shared and process and processes.alive(process):
            return
        try:
            with daemon.connect(session.route.home):
                return
        except Refused:
            paths.write_private(_started_by_us(session.route.home), b"")
            self.run(session, "app-server", "daemon", "start")


def _started_by_us(home: str) -> Path:
    return paths.machine() / "daemons" / home.replace("/", "%")


def _overrides(was: Json, config: Json) -> Json:
    sandbox = was["sandbox_policy"]
    profile = (was.get("active_permission_profile") or {}).get("id") or _PROFILES.get(sandbox["type"])
    # Not `sandbox` where a profile will do: the next plain resume would forget it again.
    rights = {"permissions": profile} if profile else {"sandbox": sandbox["type"]}
    reviewer = was.get("approvals_reviewer") or "user"
    common = {"approvalPolicy": was["approval_policy"], "approvalsReviewer": reviewer, "excludeTurns": True}
    return rights | common | {"config": config}


def _no_looser(answer: Json, was: Json) -> bool:
    before, now = was["sandbox_policy"], answer["sandbox"]
    order = list(_SANDBOXES.values())
    if now["type"] not in order[: order.index(_SANDBOXES[before["type"]]) + 1]:
        return False
    limited = before["type"] != "danger-full-access"
    more_network = bool(now.get("networkAccess")) and not before.get("network_access")
    more_folders = set(now.get("writableRoots", [])) - {*before.get("writable_roots", []), was.get("cwd")}
    return answer["approvalPolicy"] == was["approval_policy"] and not (
        limited and (more_network or more_folders)
    )
