"""The answers to `/get` and `/tail`, and the mails about a command that still runs."""

import posixpath
from typing import Any

from email_me.letters import files, highlight
from email_me.letters.characters import one_line
from email_me.letters.page import Block, Link, Page
from email_me.model.letter import LetterKind
from email_me.model.looks import Unshown

MAX_NAME = 200
MAX_COMMAND = 300
MAX_SHOWN_BYTES = 20_000
_LANGUAGES = {"h": "c", "hpp": "cpp", "cc": "cpp", "patch": "diff"}


def get(page: Page) -> None:
    if _is_no_file(page, "/get"):
        return
    name = _name(page.data)
    page.open("", name)
    _facts(page)
    file = files.as_attachment(page, page.unscrubbed["name"], page.data["content"])
    if file.type == "text/plain" and len(file.content) <= MAX_SHOWN_BYTES and (text := _utf8(file.content)):
        ending = name.rpartition(".")[2].lower()
        language = _LANGUAGES.get(ending, ending)
        page.add("code", text.removesuffix("\n"), extra=language * (language in highlight.LANGUAGES))
    elif file.content:
        files.put(page, file)
    else:
        page.add("hint", page.say("look_empty"))
    page.buttons += [_button(page, "button_refresh", "/get"), _above(page)]


def tail(page: Page) -> None:
    if outputs := page.data.get("outputs"):
        page.open("", page.say("tail_job" if len(outputs) == 1 else "tail_jobs", count=len(outputs)))
        for job in outputs:
            page.add("title", one_line(job["command"], MAX_COMMAND))
            page.add("fact", one_line(job.get("name", ""), MAX_NAME), "label_file")
            _output(page, job["tail"])
        page.buttons.append(page.button("button_refresh", "/tail"))
    elif not _is_no_file(page, "/tail"):
        page.open("", page.say("tail_file", name=_name(page.data)))
        _facts(page)
        page.add("output", page.data["tail"])
        page.add("hint", page.say("look_empty") * (not page.data["tail"]))
        page.buttons.append(_button(page, "button_refresh", "/tail"))


def running(page: Page) -> None:
    (run,), lost = page.data["runs"], page.data.get("lost")
    headline = page.say("run_lost") if lost else page.say("run_running", time=page.duration(run["seconds"]))
    page.open("failed" if lost else "", headline)
    page.add("code", run["command"], extra="bash")
    page.add("fact", page.moment(run["since"]), "label_since")
    page.add("fact", run["folder"], "label_folder")
    _output(page, page.data.get("tail") or "")
    if not lost:
        page.invitation = page.say("invite_running")
        page.buttons += [page.button(f"button_{word}", f"/{word}") for word in ("status", "tail", "stop")]


def list_runs(page: Page) -> None:
    """Under the list of sessions. Each button writes in the command's own thread."""
    runs = page.data.get("runs") or []
    if runs and not page.data.get("reason"):
        page.headline = page.say("status_runs", sessions=len(page.data["sessions"]), runs=len(runs))
    for run, ours in zip(runs, page.unscrubbed.get("runs") or [], strict=True):
        page.add("title", one_line(run.get("name") or run["command"], MAX_COMMAND))
        page.add("fact", page.say("run_running", time=page.duration(run["seconds"])), "label_state")
        page.add("fact", run["folder"], "label_folder")
        for word in ("tail", "stop"):
            url = page.envelope.mailto(f"Re: {ours['subject']}", f"/{word}")
            page.blocks.append(Block("link", "", link=Link(page.say(f"button_{word}"), url)))


def images(page: Page) -> None:
    """Those that a report names."""
    for image, ours in zip(page.data.get("images") or [], page.unscrubbed.get("images") or [], strict=True):
        if "content" in image:
            files.put(page, files.as_attachment(page, ours["name"], image["content"]), _name(image))
        else:
            _row(page, "label_images_left_out", image["name"], f"/get {image['name']}")


def _is_no_file(page: Page, control: str) -> bool:
    """Writes the answer for a folder, or for what cannot be shown."""
    data = page.data
    if "entries" in data:
        _listing(page, control)
    elif reason := data.get("reason"):
        page.open("failed" * ("name" in data), page.tell(reason, data | {"name": _name(data)}))
        _facts(page)
        label = "label_nearest" if "name" in data else "label_logs"
        for name in data.get("nearest") or []:
            _row(page, label, name, f"{control} {name}")
        if reason in (Unshown.TOO_LONG.code, Unshown.NOT_TEXT.code):
            other = "tail" if control == "/get" else "get"
            page.buttons.append(_button(page, f"button_{other}", f"/{other}")._replace(primary=True))
        if reason != Unshown.NO_PROJECT.code:
            page.buttons.append(page.button("button_files", "/get"))
    return "entries" in data or "reason" in data


def _listing(page: Page, control: str) -> None:
    data, folder = page.data, page.data["name"]
    count = f"{data['count']}{'+' * data['unread']}"
    page.open("", page.say("look_top" if folder == "." else "look_folder", name=_name(data), count=count))
    for entry in data["entries"]:
        path = posixpath.normpath(posixpath.join(folder, entry["name"]))
        _row(page, "", entry["name"], f"{control} {path}", _size(entry["size"]))
    if data["unread"] or data["count"] > len(data["entries"]):
        page.add("hint", page.say("look_some", count=len(data["entries"])))
    page.buttons += [_above(page)] * (folder != ".")


def _row(page: Page, label: str, name: str, reply: str, extra: str = "") -> None:
    link = page.link("", one_line(reply, 4 * MAX_NAME))
    page.blocks.append(Block("file", one_line(name, MAX_NAME), label and page.say(label), extra, link))


def _facts(page: Page) -> None:
    page.add("fact", _size(page.data.get("size")), "label_size")
    page.add("fact", page.moment(page.data.get("changed_at")), "label_changed")


def _output(page: Page, tail: str) -> None:
    page.add("output", tail.strip("\n"), "label_output")
    page.add("hint", page.say("tail_nothing_yet") * (not tail))


def _button(page: Page, word: str, control: str) -> Link:
    return page.button(word, f"{control} {one_line(page.data['name'], 4 * MAX_NAME)}")


def _above(page: Page) -> Link:
    folder = one_line(posixpath.dirname(page.data["name"]), 4 * MAX_NAME)
    return page.button("button_folder", f"/get {folder}".strip())


def _name(data: dict[str, Any]) -> str:
    return one_line(data.get("name", ""), MAX_NAME)


def _size(size: int | None) -> str:
    if size is None:
        return ""
    power = min((len(str(size)) - 1) // 3, 4)
    return f"{size / 1000**power:.1f} {' kMGT'[power]}B" if power else f"{size} B"


def _utf8(content: bytes) -> str:
    """Text in another encoding is attached, since we could only guess at it."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeError:
        return ""


KINDS = {LetterKind.GET: get, LetterKind.TAIL: tail, LetterKind.RUNNING: running}
