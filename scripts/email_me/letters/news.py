"""The mails that tell the owner something. What matters most comes first, since a long mail loses its end."""

import shlex
import signal
from pathlib import PurePath
from typing import Any

from email_me.letters import files, looks, requests
from email_me.letters.characters import one_line
from email_me.letters.page import Attachment, Block, Link, Page
from email_me.model.letter import LetterKind
from email_me.model.reasons import Doing, Unrun

# A status lists many sessions, so each gets a glance.
MAX_GLANCE = 400
MAX_ITEM = 300
MAX_TODOS = 30
_TODO_SIGNS = {"completed": "✓", "in_progress": "▸"}
_SIGNALS = {number.value: number.name for number in signal.Signals}
_CONTROLS = ("/status", "/diff", "/stop")


def report(page: Page) -> None:
    data = page.data
    page.open("done")
    ending = data.get("ending") and page.tell(data["ending"])
    # Bad news goes above the message, where the phone's preview shows it.
    page.add("aside", ending if page.outcome != "done" else "")
    page.add("markdown", (data.get("message") or "").strip("\n") or page.say("report_silent"))
    page.add("hint", ending if page.outcome == "done" else "")
    looks.images(page)
    _changes(page)
    _items(page, "label_jobs", data.get("jobs"))
    page.add("quote", data.get("instruction"), "label_instruction")
    page.add("fact", page.duration(data.get("seconds")), "label_took")
    page.add("fact", data.get("worktree"), "label_worktree")
    _review(page)
    for message in _earlier(page):
        page.add("markdown", message, "label_earlier")
    page.invite("invite_continue", *_CONTROLS, *["/tail"] * bool(data.get("jobs")))


def note(page: Page) -> None:
    data = page.data
    if data.get("wait"):
        page.open("needs_you", page.say("note_waiting"))
        page.invite("invite_answer", "/stop")
    else:
        page.open("", "" if data.get("outcome") else page.say("note_headline"))
        page.invite("invite_continue")
    page.add("plain", data.get("message"))
    files.attach(page, page.unscrubbed.get("files") or [])
    for message in _earlier(page):
        page.add("plain", message, "label_earlier")


def run(page: Page) -> None:
    page.open("failed" if page.data["code"] else "done", _exit(page, page.data))
    if page.data.get("stopped"):
        page.open("ended", page.say("run_stopped"))
    _command(page, page.data)
    for earlier in _earlier(page):
        page.add("title", page.say("run_earlier", ending=_exit(page, earlier)))
        _command(page, earlier)
    page.invite("invite_continue")


def notice(page: Page) -> None:
    data = page.data
    page.open("", page.tell(data["reason"]))
    page.add("plain", data.get("detail"))
    page.add("code", data.get("command"))
    _items(page, "label_files", data.get("names"))
    _items(page, "label_jobs_go_on", data.get("jobs"))
    page.add("quote", data.get("quote"), "label_you_wrote")
    if page.replies and data.get("retry"):
        page.buttons.append(page.button("button_retry", f"/retry {data['retry']}")._replace(primary=True))
    if page.replies and data["reason"] == Unrun.ONLY_COMPACTS.code:
        page.buttons.append(page.button("button_compact", "/compact")._replace(primary=True))
    if page.replies:
        page.buttons.append(page.button("button_status", "/status"))


def status(page: Page) -> None:
    sessions = page.data.get("sessions") or []
    if page.data.get("reason"):
        page.open("", page.tell(page.data["reason"]))
    elif len(sessions) == 1:
        page.open("", page.say("status_one", state=page.tell(sessions[0]["state"], sessions[0])))
    else:
        page.open("", page.say("status_many" if sessions else "status_none", count=len(sessions)))
    for session, ours in zip(sessions, page.unscrubbed.get("sessions") or [], strict=True):
        _session(page, session)
        for request in ours.get("requests") or []:
            _request(page, request)
        if ours.get("subject"):
            link = Link(page.say("button_write"), page.envelope.mailto(f"Re: {ours['subject']}"))
            page.blocks.append(Block("link", "", link=link))
    looks.list_runs(page)
    page.buttons.append(page.button("button_refresh", "/status"))
    if not page.data.get("threads") and any(each["state"] == Doing.WORKING.code for each in sessions):
        page.buttons.append(page.button("button_stop", "/stop"))


def diff(page: Page) -> None:
    patch = page.data.get("patch")
    page.open("", page.say("diff_headline" if patch else "diff_unknown" if patch is None else "diff_empty"))
    if patch:
        _changes(page)
        page.add("code", patch.removesuffix("\n"), extra="diff")
        page.attachments.append(Attachment("changes.patch", "text/x-diff", patch.encode(errors="replace")))
        page.attached_whole = True
    page.invite("invite_continue", "/status", "/stop")


def controls(page: Page) -> None:
    page.open("", page.say("help_headline"))
    page.add("markdown", page.say("help_table"))
    page.invite("invite_continue", *_CONTROLS)


def launcher(page: Page) -> None:
    data = page.data
    page.open("", page.say("launcher_headline"))
    page.add("aside", page.say("launcher_from_head") * bool(data.get("uncommitted")))
    page.add("markdown", page.say("launcher_how"))
    page.add("hint", page.say("launcher_kept") * bool(data.get("lasting")))
    page.add("fact", data.get("folder"), "label_folder")
    page.add("fact", data.get("host"), "label_host")
    _listeners(page)
    for word in data.get("profile") or []:
        page.add("item", page.tell(word), "label_profile")
    page.invite("invite_task", "/status")


def _listeners(page: Page) -> None:
    """A link for each repository that takes tasks, where there are several."""
    shown, ours = page.data.get("listeners") or [], page.unscrubbed.get("listeners") or []
    folders = [PurePath(each["folder"]) for each in shown]
    names = [folder.name for folder in folders]
    for number, (folder, own) in enumerate(zip(folders, ours, strict=True) if len(shown) > 1 else ()):
        name = folder.name if names.count(folder.name) == 1 else str(folder)
        link = Link(one_line(name, MAX_ITEM), page.envelope.mailto(own["subject"]))
        page.blocks.append(Block("link", "", "" if number else page.say("label_new_task_in"), link=link))


def _review(page: Page) -> None:
    if review := page.data.get("review"):
        checkout, branch, task = (shlex.quote(review[name]) for name in ("checkout", "branch", "task"))
        steps = (
            f"cd {checkout}",
            f"git diff HEAD...{branch}",
            f"git merge {branch}",
            f"email-me tidy {task}",
        )
        page.add("code", "\n".join(steps), "label_review", "bash")
        page.add("hint", page.say("review_uncommitted") * bool(page.data.get("uncommitted")))


def _earlier(page: Page) -> list[Any]:
    """Newest first, as in a mail thread."""
    return list(reversed(page.data.get("earlier") or []))


def _items(page: Page, label: str, items: list[str] | None) -> None:
    for item in items or []:
        page.add("item", one_line(item, MAX_ITEM), label)


def _changes(page: Page) -> None:
    changes = page.data.get("changes")
    if not changes or not changes["count"]:
        return
    label = page.say("changes_one" if changes["count"] == 1 else "changes_many", **changes)
    for file in changes["files"]:
        counts = [f"+{file['added']}"] * bool(file["added"]) + [f"−{file['removed']}"] * bool(file["removed"])
        state = {"A": "file_new", "D": "file_deleted"}.get(file["status"], "file_binary" * file["binary"])
        extra = " ".join([page.say(state), *counts] if state else counts)
        page.blocks.append(Block("file", one_line(file["path"], MAX_ITEM), label, extra))
    if more := changes["count"] - len(changes["files"]):
        page.blocks.append(Block("file", page.say("changes_more", count=more), label))


def _exit(page: Page, run: dict[str, Any]) -> str:
    code = run["code"]
    if code < 0:
        return page.say("run_killed", signal=_SIGNALS.get(-code, -code))
    return page.say("run_failed" if code else "run_done", code=code)


def _command(page: Page, run: dict[str, Any]) -> None:
    command = run["command"]
    page.add("code", command if isinstance(command, str) else shlex.join(command), extra="bash")
    page.add("fact", page.duration(run.get("seconds")), "label_took")
    page.add("output", (run.get("tail") or "").strip("\n"), "label_output")


def _session(page: Page, session: dict[str, Any]) -> None:
    name = " · ".join(filter(None, (session.get("repository"), session.get("branch"))))
    page.add("title", one_line(name or session.get("folder") or page.envelope.machine, MAX_ITEM))
    unarmed = session.get("mode") == "off" and not session.get("watching")
    page.add("fact", page.tell(session["state"], session), "label_state")
    page.add("hint", page.say("status_unarmed") * unarmed)
    page.add("fact", page.moment(session.get("since")), "label_since")
    page.add("fact", one_line(session.get("tool") or "", MAX_ITEM), "label_tool")
    page.add("fact", _context(page, session), "label_context")
    page.add("fact", f"${session['dollars']:.2f}" if session.get("dollars") else "", "label_cost")
    page.add("fact", session.get("host"), "label_host")
    page.add("fact", session.get("folder"), "label_folder")
    for command in session.get("commands") or []:
        label = page.say("label_running_for", time=page.duration(session["at"] - command["began"]))
        page.blocks.append(Block("code", one_line(command["text"], MAX_GLANCE), label, "bash"))
    page.add("quote", one_line(session.get("message") or "", MAX_GLANCE), "label_last_message")
    todos = [f"{_TODO_SIGNS.get(each['status'], '☐')} {each['text']}" for each in session.get("todos") or []]
    _items(page, "label_todos", todos[-MAX_TODOS:])
    _items(page, "label_jobs", session.get("jobs"))
    _items(page, "label_queued", session.get("queued"))
    _items(
        page, "label_granted", [page.say(grant, what=what) for grant, what in session.get("granted") or []]
    )


def _context(page: Page, session: dict[str, Any]) -> str:
    tokens, window = session.get("tokens"), session.get("window")
    if not tokens:
        return ""
    count = page.say("status_tokens", count=f"{tokens:,}")
    return f"{round(100 * tokens / window)}% · {count}" if window else count


def _request(page: Page, request: dict[str, Any]) -> None:
    """As its own mail showed it, with buttons that answer in its own thread."""
    own = Page(request["data"] | {"said": ""}, page.envelope._replace(subject=request["subject"]))
    (requests.KINDS | {LetterKind.NOTE: note})[request["kind"]](own)
    page.exact |= own.exact
    page.add("title", own.headline)
    page.blocks += own.blocks
    approving = [] if own.altered else [own.approval, own.always]
    answer = (
        []
        if own.approval
        else [Link(page.say("button_answer"), own.envelope.mailto(f"Re: {request['subject']}"))]
    )
    page.blocks += [Block("link", "", link=link) for link in (*approving, *own.buttons, *answer) if link]
