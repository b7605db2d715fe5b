"""The store's side of `email-me listen`: a launcher thread, a session for each task, and one way to end.

However a listener ends, `close` closes its keys, accounts for every task and tells the owner.
A kept listener does not end with its process: its keys stay open, and the bridge starts another.
"""

import os
from pathlib import Path
from typing import Unpack

from email_me import git, keys, log, paths
from email_me.config import Config
from email_me.model.bridge import Listening
from email_me.model.letter import Content
from email_me.model.reasons import Caveat, Closure, Ending, News, Unrun
from email_me.model.session import Mode, Route, Session, Snapshots
from email_me.model.thread import UNRUN, Instruction, Progress, Thread, ThreadKind
from email_me.sessions import arming, halts, notices, queue, reports
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, bells
from email_me.ways.headless import Headless, end_processes


def tasks_folder() -> Path:
    """A folder for each task, which holds its worktree. Only `email-me tidy` removes one."""
    return paths.home() / "tasks"


def branch_of(task_id: str) -> str:
    # A folder of its own among the refs, which is the only one that the agent can write.
    return f"email-me/{task_id}/work"


def has_uncommitted_work(folder: str, seconds: float = git.TIMEOUT_SECONDS) -> bool | None:
    """New files count, and ignored ones do not. None if git cannot say."""
    listed = git.run(folder, "status", "--porcelain", "--untracked-files=normal", timeout=seconds)
    return None if listed is None else bool(listed)


def new_task_key(store: Store, thread: Thread, session: Session | None) -> str:
    """For the link in every mail: the key of the mail's own listener, or else of the newest."""
    live = {listener.thread_id: listener.key for listener in store.listeners.running()}
    own = session.route.listener if session else thread.id
    return live.get(own) or next(reversed(live.values()), "")


def new_task(store: Store, config: Config, launcher: Thread, task: Instruction) -> Instruction | None:
    """Move a mail to the launcher into a session and thread of its own, unless there are too many."""
    listener, name = store.listeners.find(launcher.id), keys.token(8)
    if listener is None:
        queue.give_back(store, task, Closure.LISTENER_ENDED)
        return None
    if len(_in_use(store, launcher.id)) >= config.listen.max_sessions:
        queue.give_back(store, task, Unrun.TOO_MANY_SESSIONS, limit=config.listen.max_sessions)
        return None
    folder = tasks_folder().resolve() / name / "work" / listener.repository
    session = arming.arm(store, store.sessions.add(listener.host, name, str(folder)), Mode.ON)
    store.sessions.set_route(session, Route(listener=launcher.id), Headless.name)
    store.sessions.set_snapshots(session, Snapshots("", ""))
    topic = task.text.strip().partition("\n")[0]
    thread = store.threads.open(ThreadKind.SESSION, session.id, topic=topic, mails=launcher.mails[-1:])
    return store.inbox.set_thread(task, thread)


def take_up(store: Store, config: Config, thread: Thread, words: str, *, stop: bool) -> bool:
    """Reopen a paused task for a mail, or tell the owner why not. Until then it takes no slot."""
    session = store.sessions.get(thread.session_id or 0)
    listener = store.listeners.newest_of(str(Path(session.route.gitdir).parents[1]))
    if stop:
        store.threads.close(thread, Closure.LISTENER_ENDED)
        store.outbox.notice(thread, News.TASK_CLOSED, outcome="done", replies=False)
    elif not os.path.isdir(session.folder):
        notices.refuse(store, thread, Closure.TASK_REMOVED, quote=words)
    elif listener is None:
        notices.refuse(store, thread, Closure.TASK_PAUSED, quote=words)
    elif len(_in_use(store, listener.thread_id)) >= config.listen.max_sessions:
        notices.refuse(store, thread, Unrun.TOO_MANY_SESSIONS, quote=words, limit=config.listen.max_sessions)
    else:
        arming.arm(store, session, Mode.ON)  # which forgets these two
        store.sessions.set_route(session, session.route._replace(listener=listener.thread_id), session.way)
        store.sessions.set_snapshots(session, session.snapshots)
        store.threads.reopen(thread)
        return True
    return False


def has_no_slot(store: Store, config: Config, session: Session) -> bool:
    """A task that was declined or went stale gave up its slot, which another may have taken."""
    in_use = _in_use(store, session.route.listener) if session.route.listener else []
    return len(in_use) >= config.listen.max_sessions and session.id not in in_use


def queue_is_full(store: Store, config: Config, session: Session) -> bool:
    if not session.route.listener:
        return False
    return len(store.inbox.of(session, Progress.HELD, Progress.QUEUED)) >= config.listen.max_queued


def stop(store: Store, launcher: Thread, rest: str, *, for_good: bool) -> None:
    """In the launcher's thread, `stop` ends the listener and `/stop` halts each of its sessions."""
    if for_good:
        close(store, launcher.id, News.LISTENER_STOPPED, quote=rest)
        return
    busy = [each for each in store.sessions.of_listener(launcher.id) if each.armed and _busy(store, each)]
    for session in busy:
        halts.order(store, store.threads.of(session), session, rest, disarm=False)
    if not busy:
        store.outbox.notice(launcher, Caveat.NOTHING_RUNNING, not_passed_on=rest)


def report(store: Store, session: Session, message: str, ending: Ending, /, **more: Unpack[Content]) -> None:
    """End the running turn with its one report, which is owed even if the thread has closed meanwhile."""
    session = store.sessions.get(session.id)
    thread = store.threads.latest_of(session)
    if not (thread and session.in_a_turn):
        return
    more |= {"ending": ending, "replies": not thread.closed}
    more["worktree"] = session.folder if os.path.isdir(session.folder) else ""
    listener = store.listeners.find(session.route.listener)
    if more["worktree"] and listener and listener.checkout:
        name = session.host_id
        more["review"] = {"task": name, "branch": branch_of(name), "checkout": listener.checkout}
    if ending is not Ending.DONE:
        more["outcome"] = "failed"
    reports.write(store, session, thread, message, store.now() - session.since, more)
    store.sessions.set_message(session, reports.excerpt(message))
    apply(store, session, Happened.TURN_ENDED)


def close(store: Store, launcher_id: int, news: News, /, **more: Unpack[Content]) -> bool:
    """False if it was closed already."""
    launcher = store.threads.get(launcher_id)
    if launcher.closed:
        return False
    store.threads.close(launcher, Closure.LISTENER_ENDED)
    for session in store.sessions.of_listener(launcher_id):
        goes_on = session.armed and session.route.gitdir and news is not News.LISTENER_STOPPED
        end_task(store, session, Closure.TASK_PAUSED if goes_on else Closure.LISTENER_ENDED)
    store.listeners.remove(launcher_id)
    more |= {"outcome": "failed" if news is News.LISTENER_DIED else "done", "replies": False}
    store.outbox.notice(launcher, news, **more)
    store.ring(bells.of_listener(launcher_id))
    log.write(f"listener {launcher_id}: {news.code}")
    return True


def end_task(store: Store, session: Session, closure: Closure) -> None:
    # The listener starts a turn only after its receipt, so none of these has run.
    for instruction in store.inbox.of(session, *UNRUN):
        queue.give_back(store, instruction, closure)
    thread = store.threads.latest_of(session)
    if thread and thread.closed in (None, Closure.TASK_PAUSED):
        store.threads.close(thread, closure)
    report(store, session, session.message, Ending.LISTENER_ENDED)
    apply(store, session, Happened.LISTENER_ENDED)


def is_alive(listener: Listening) -> bool:
    return bells.listening(bells.of_listener(listener.thread_id))


def describe(listener: Listening) -> dict[str, str]:
    """For `email-me status`."""
    state = "listening" if is_alive(listener) else "not running"
    if listener.kept and listener.kept.waits:
        state = "its profile has changed, and waits for `email-me listen --keep` there"
    return {
        "folder": listener.checkout or listener.repository,
        "state": "kept, " * bool(listener.kept) + state,
    }


def tend(store: Store) -> None:
    """Clear up after a listener that died."""
    for listener in store.listeners.running():
        if is_alive(listener) or (listener.kept and not _cut_short(store, listener)):
            continue
        end_processes(listener.tag)
        with store.transaction():
            if not listener.kept:
                close(store, listener.thread_id, News.LISTENER_DIED)
            elif not is_alive(listener):  # its next process may have begun
                recover(store, listener)


def recover(store: Store, listener: Listening) -> None:
    """Between two processes of a kept listener: report the turns that were cut, and keep the queues."""
    for session in _cut_short(store, listener):
        for instruction in store.inbox.of(session, Progress.HANDED):
            store.inbox.move(instruction, Progress.QUEUED)
        report(store, session, session.message, Ending.RESTARTED)


def queued(store: Store, launcher_id: int) -> list[Instruction]:
    sessions = store.sessions.of_listener(launcher_id)
    return [instruction for each in sessions for instruction in store.inbox.of(each, Progress.QUEUED)]


def turn_back(store: Store, launcher_id: int, why: Unrun, /, **more: Unpack[Content]) -> None:
    """Give back all that waits for a listener that cannot run it."""
    with store.transaction():
        for instruction in queued(store, launcher_id):
            queue.give_back(store, instruction, why, **more)


def leads_home(session: Session) -> bool:
    """Whether git may be run in its folder: an agent's worktree must still lead to its own repository."""
    return not session.route.listener or leads_to(session.folder, session.route.gitdir)


def leads_to(worktree: str, gitdir: str) -> bool:
    pointer = Path(worktree, ".git")
    files = (pointer, *(Path(gitdir, name) for name in ("commondir", "HEAD", "index")))
    try:
        return (
            all(file.is_file() and not file.is_symlink() for file in files)
            and Path(worktree, pointer.read_text().removeprefix("gitdir:").strip()).samefile(gitdir)
            and Path(gitdir, "commondir").read_text().strip() == "../.."
        )
    except (OSError, ValueError):
        return False


def _in_use(store: Store, launcher_id: int) -> list[int]:
    """The sessions that have a worktree, or are about to get one."""
    sessions = store.sessions.of_listener(launcher_id)
    return [each.id for each in sessions if each.armed and (each.route.gitdir or _busy(store, each))]


def _cut_short(store: Store, listener: Listening) -> list[Session]:
    sessions = store.sessions.of_listener(listener.thread_id)
    return [each for each in sessions if each.in_a_turn or store.inbox.any_of(each, Progress.HANDED)]


def _busy(store: Store, session: Session) -> bool:
    return session.in_a_turn or store.inbox.any_of(session, *UNRUN)
