"""Turn a row of the outbox into a mail, adding what only the bridge looks up: git, and the subject."""

import contextlib
import itertools
from typing import NamedTuple

import psutil

from email_me import git, hosts, letters, paths, scrub
from email_me.bridge import seeing
from email_me.config import Config
from email_me.mail import read
from email_me.model.letter import Json, Letter, LetterKind
from email_me.model.reasons import Result
from email_me.model.request import Decision, Request, RequestKind
from email_me.model.session import Session, Snapshots
from email_me.model.thread import Thread
from email_me.sessions import listeners, reports
from email_me.sessions.requests import letter_kind
from email_me.sessions.transitions import resumption
from email_me.store import Store


class Written(NamedTuple):
    raw: bytes
    message_id: str
    snapshot: str | None
    tells_of: list[int]  # the requests whose results it shows
    notes: tuple[str, ...]


def take_baselines(store: Store) -> None:
    """A session's first report shows what changed since it was armed."""
    for session in store.sessions.without_snapshots():
        # Found only at its first stop, it has no "before": its changes count from HEAD.
        late = session.told.at > 0
        snapshot = None if late else git.snapshot(session.folder, paths.snapshots(session.id))
        with store.transaction():
            store.sessions.set_snapshots(session, Snapshots(snapshot or "", snapshot or ""))


def write(store: Store, config: Config, letter: Letter) -> Written:
    thread = store.threads.get(letter.thread_id)
    session = store.sessions.get(thread.session_id) if thread.session_id else None
    data, snapshot = dict(letter.data), None
    if session:
        _hide_its_secrets(session)
    if session and letter.kind in (LetterKind.REPORT, LetterKind.DIFF) and listeners.leads_home(session):
        snapshot = _add_changes(data, session, with_patch=letter.kind is LetterKind.DIFF)
        data["uncommitted"] = "review" in data and listeners.has_uncommitted_work(session.folder)
    if letter.kind is LetterKind.LAUNCHER:
        data["listeners"] = [
            {"folder": each.checkout or each.repository, "subject": store.threads.get(each.thread_id).subject}
            for each in store.listeners.running()
        ]
    if session:
        data |= seeing.additions(store, config, letter.kind, data, session)
    if session and data.get("lists_jobs"):
        data["jobs"] = [job.text for job in session.background.jobs if not job.is_agent]
    untold = store.requests.untold_in(session) if session else []
    data["results"] = [_result(request) for request in untold]
    refused = [each.kind for each in untold if each.decision is not Decision.ALLOW and not each.choices]
    data["revised"] = RequestKind.PLAN in refused
    if RequestKind.PERMISSION in refused and data.get("outcome") == "done":
        data["outcome"] = "ended"
    request = store.requests.of(thread)
    asks = request is not None and request.kind.value == letter.kind.value
    if (
        session
        and request
        and asks
        and (request.subject.call or request.subject.item)
        and not request.subject.subagent
    ):
        data["said"] = reports.excerpt(hosts.of(session).words_before_a_call(session))
    notes = session.told.notes if session else ()
    if session and notes:
        command = None if session.route.listener else resumption(session).get("command")
        data |= {"notes": list(notes), "at_the_desk": command}
    if letter.kind is LetterKind.STATUS:
        listed = itertools.zip_longest(data["sessions"], data.get("threads", []))
        data["sessions"] = [_placed(store, config, *each) for each in listed]
        data["runs"] = [
            _linked(store, config, run) for run in data.get("runs", []) if store.runs.find(run["id"])
        ]
    envelope = letters.Envelope(
        address=config.account.address,
        owner=config.account.owner,
        language=config.remote.language,
        machine=config.remote.machine,
        subject=_subject(store, config, thread),
        key=thread.key,
        mark=letter.mark,
        earlier=thread.mails,
        utc_offset=store.bridge.owners_utc_offset(),
        new_task_key=listeners.new_task_key(store, thread, session),
    )
    composed = letters.compose(letter.kind, data, envelope)
    # Before it is sent, since the answer may come before we could write again.
    with store.transaction():
        store.outbox.set_quotable(letter, read.quotable(composed.message))
        if request and asks:
            store.requests.set_shown_whole(request, composed.whole or request.shown_whole)
    return Written(
        composed.raw,
        str(composed.message["Message-ID"]),
        snapshot if letter.kind is LetterKind.REPORT else None,
        [request.id for request in untold],
        notes,
    )


def note_sent(store: Store, letter: Letter, written: Written) -> None:
    store.outbox.note_sent(letter)
    for request_id in written.tells_of:
        store.requests.note_told(request_id)
    thread = store.threads.note_mail(letter.thread_id, written.message_id)
    if written.notes and thread.session_id:
        session = store.sessions.get(thread.session_id)
        store.sessions.set_told(
            session, session.told._replace(notes=session.told.notes[len(written.notes) :])
        )
    if written.snapshot and thread.session_id:
        session = store.sessions.get(thread.session_id)
        armed = session.snapshots.armed if session.snapshots else ""
        store.sessions.set_snapshots(session, Snapshots(armed, written.snapshot))


def merge(same: list[Letter]) -> Json:
    """The newest one's data, carrying what the older ones said."""
    earlier: list[object] = []
    for letter in same:
        own = {name: value for name, value in letter.data.items() if name != "earlier"}
        earlier += [*letter.data.get("earlier", []), own if letter.kind is LetterKind.RUN else own["message"]]
    files = [file for letter in same for file in letter.data.get("files", [])]
    return same[-1].data | {"earlier": earlier[:-1], "files": files}


def _result(request: Request) -> Json:
    if request.choices:
        return {"result": Result.CHOSEN.code, "what": "; ".join(request.choices.values())}
    if request.always:
        return {
            "result": (Result.ALWAYS if request.subject.grants else Result.ONLY_ONCE).code,
            "what": request.subject.summary,
        }
    result = {Decision.ALLOW: Result.ALLOWED, Decision.DENY: Result.DENIED}.get(
        request.decision or Decision.WORDS
    )
    return {"result": (result or Result.NOT_APPROVED).code, "what": request.subject.summary}


def _hide_its_secrets(session: Session) -> None:
    """A patch or a file can hold a value that only the agent's environment marks as secret."""
    if session.pid:
        with contextlib.suppress(psutil.Error):
            scrub.hide_environment(psutil.Process(session.pid).environ())


def _add_changes(data: Json, session: Session, *, with_patch: bool) -> str | None:
    scratch = paths.snapshots(session.id)
    snapshot = git.snapshot(session.folder, scratch)
    # A report covers the time since the last one, and a patch the whole time since arming.
    armed, reported = session.snapshots or ("", "")
    since = (armed if with_patch else reported) or None
    data["changes"] = snapshot and git.changes(session.folder, scratch, since, snapshot)
    if snapshot and since and data["changes"] is None:  # that snapshot has been forgotten
        since, data["changes"] = None, git.changes(session.folder, scratch, None, snapshot)
    if with_patch:
        data["patch"] = snapshot and git.patch(session.folder, scratch, since, snapshot)
    return snapshot


def _placed(store: Store, config: Config, described: Json, thread_id: int | None) -> Json:
    place = git.place(described["folder"])._asdict() if described["folder"] else {}
    link = {"subject": _subject(store, config, store.threads.get(thread_id))} if thread_id else {}
    requests = [
        _open_request(store, config, store.requests.get(each)) for each in described.get("requests", [])
    ]
    return described | place | link | {"requests": [each for each in requests if each["data"]]}


def _linked(store: Store, config: Config, run: Json) -> Json:
    return run | {"subject": _subject(store, config, store.threads.get(store.runs.get(run["id"]).thread_id))}


def _open_request(store: Store, config: Config, request: Request) -> Json:
    subject = _subject(store, config, store.threads.get(request.thread_id))
    return {"kind": letter_kind(request.kind), "data": store.requests.shown(request), "subject": subject}


def _subject(store: Store, config: Config, thread: Thread) -> str:
    if thread.subject:
        return thread.subject
    session = store.sessions.get(thread.session_id) if thread.session_id else None
    folder = session.folder if session else ""
    task = session and (session.task or reports.glance(hosts.of(session).last_prompt(session)))
    request = store.requests.of(thread)
    subject = letters.subject(
        key=thread.key,
        language=config.remote.language,
        machine=config.remote.machine,
        kind=request.kind if request else "",
        topic=thread.topic or task or "",
        asked=request.subject.summary if request else "",
        **(git.place(folder)._asdict() if folder else {}),
    )
    with store.transaction():
        store.threads.set_subject(thread, subject)
    return subject
