"""A mail that the agent or the user asks for, armed or not."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from email_me import hosts, keys, paths
from email_me.errors import UserError
from email_me.files import is_inside
from email_me.model.bridge import Service
from email_me.model.letter import Content, Letter, LetterKind
from email_me.model.request import Request, RequestKind, Subject
from email_me.model.session import Session
from email_me.model.thread import Thread
from email_me.sessions import arming, holders, reports, requests, waiting
from email_me.store import Store, bells

MAX_TEXT_BYTES = 1_000_000
MAX_ATTACHED_BYTES = 10_000_000  # encoded, it stays under what providers allow
SEND_SECONDS = 15


def calling_session(store: Store) -> Session:
    """The session whose shell runs this command, or else one that stands for the command alone."""
    around = hosts.around_this_shell()
    known = [(host, host_id) for host, host_id in around if store.sessions.named(host_id)]
    host, host_id = [*known, *around, (hosts.SHELL, f"shell-{keys.token(10)}")][0]
    with store.transaction():
        session = holders.ensure(store, host, host_id)
        if session.folder:
            return session
        return store.sessions.set_place(session, host.name, host.project_folder(host_id) or os.getcwd())


def note(session: Session, text: str, attachments: Sequence[Path] = ()) -> Content:
    if not text.strip() and not attachments:
        raise UserError("There is nothing to send. Give the text after `notify`.")
    if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise UserError(f"The text is over {MAX_TEXT_BYTES // 10**6} MB. Shorten it, or attach it as a file.")
    files = [_checked(session, path) for path in attachments]
    if sum(file.stat().st_size for file in files) > MAX_ATTACHED_BYTES:
        raise UserError(
            f"The attachments are over {MAX_ATTACHED_BYTES // 10**6} MB in all. Send smaller ones."
        )
    # Copies, since the mail may go long after the files have changed.
    copies = [
        paths.write_private(paths.files(session.id) / keys.token(10) / f.name, f.read_bytes()) for f in files
    ]
    return {"message": text, "files": [str(copy) for copy in copies]}


def send(store: Store, session: Session, kind: LetterKind, content: Content, subject: str = "") -> str:
    """Queue the mail and see it off. The result says whether it went."""
    return see_off(store, lambda: add(store, session, thread_for(store, session, subject), kind, content))


def thread_for(store: Store, session: Session, subject: str) -> Thread:
    """A thread's subject is fixed, so another subject is another thread."""
    return store.threads.about(session, reports.glance(subject)) if subject else store.threads.of(session)


def add(store: Store, session: Session, thread: Thread, kind: LetterKind, content: Content) -> Letter:
    replies = arming.takes_mail(store, session) and not thread.closed
    return store.outbox.add(thread, kind, content | {"replies": replies})


def see_off(store: Store, queued: Callable[[], Letter]) -> str:
    with bells.Bell(bells.SENT) as bell:
        with store.transaction():
            letter = queued()
        for _ in waiting.wakings(store, bell, store.now() + SEND_SECONDS):
            letter = store.outbox.get(letter.id)
            if letter.sent:
                return "Sent."
            if why := _delay(store, letter):
                return f"Queued, not sent yet. {why}"
    return "Queued, not sent yet. `email-me status` shows how it goes."


def ask(
    store: Store, session: Session, note: Content, seconds: float, *, by_agent: bool, title: str = ""
) -> Iterator[Request]:
    shown, subject = (
        note | {"wait": True},
        Subject(by_agent=by_agent, summary=reports.glance(title or note["message"])),
    )
    return requests.ask(
        store, lambda: requests.open_request(store, session, RequestKind.NOTIFY, seconds, shown, subject)
    )


def _delay(store: Store, letter: Letter) -> str:
    smtp = store.health.of(Service.SMTP)
    current = smtp and (smtp.lasting or smtp.checked_at >= letter.created_at)
    return letter.error or (smtp.error if smtp and current else "")


def _checked(session: Session, path: Path) -> Path:
    file = Path(os.path.realpath(path))
    try:
        is_file = stat.S_ISREG(file.stat().st_mode)
    except OSError as error:
        raise UserError(f"Cannot attach {path}: {error.strerror}. Check the path.") from None
    if not is_file:
        raise UserError(f"Cannot attach {path}: it is not a file. Attach files one by one.")
    if is_inside(file, paths.home()):
        raise UserError(f"Cannot attach {path}: email-me's own state is never mailed.")
    if hosts.of(session) is not hosts.SHELL and not is_inside(file, session.folder):
        raise UserError(
            f"Cannot attach {path}: an agent may attach only from {session.folder}. Copy it there."
        )
    return file
