"""Remove a task's worktree, branch and caches. Where git cannot show that no work is lost, refuse."""

import contextlib
import os
import shutil
from pathlib import Path

from email_me import git
from email_me.errors import UserError
from email_me.listener import tasks
from email_me.listener.tasks import ASK_SECONDS, Task
from email_me.model.reasons import Closure
from email_me.sessions import listeners
from email_me.store import Store, bells
from email_me.ways.headless import Headless

_IN_USE = {"working": "A mailed turn is running in it.", "attached": "It is open in a terminal."}
# A task's own branch, here or pushed, does not count as somewhere that its work was merged.
_OTHER_BRANCHES = ("--exclude=email-me/*", "--branches", "--exclude=*/email-me/*", "--remotes")


def remove(store: Store, task: Task, *, discard: bool) -> None:
    """Raises a `UserError` that says why it stays."""
    with store.transaction():
        if why := _IN_USE.get(tasks.state(store, task)):
            raise UserError(why)
        bell = bells.Bell(Headless.attached_bell(task.id))  # so that no turn starts meanwhile
        for session in store.sessions.named(task.id):
            store.sessions.set_opened(session)
    try:
        with bell:
            if not discard and (why := _unmerged(task)):
                raise UserError(f"{why} To throw it away: email-me tidy --discard {task.id}")
            with store.transaction():
                for session in store.sessions.named(task.id):
                    listeners.end_task(store, session, Closure.TASK_REMOVED)
            _delete(task)
    finally:
        for session in store.sessions.named(task.id):
            bells.ring(bells.of_listener(session.route.listener))


def _unmerged(task: Task) -> str:
    tips = [_ask(task, "for-each-ref", "--format=%(objectname)", f"refs/heads/{task.branch}")]
    if os.path.lexists(task.worktree):
        if not listeners.leads_to(task.worktree, task.gitdir):
            return f"{task.worktree} no longer leads to its repository, so its work cannot be checked."
        uncommitted = listeners.has_uncommitted_work(task.worktree, ASK_SECONDS)
        if uncommitted:
            return f"It has uncommitted work in {task.worktree}."
        if uncommitted is None or _has_submodules(task):
            return f"git cannot vouch for all of {task.worktree}, or for a repository inside it."
        # The agent may have left its branch, in a rebase say.
        tips.append(git.run(task.worktree, "rev-parse", "--verify", "HEAD", timeout=ASK_SECONDS))
    for tip in tips:
        if tip is None:
            return f"git could not read its commits in {task.repository.checkout}."
        if tip and not _is_merged(task, tip):
            return f"It has commits that are not merged: git merge {task.branch if tip == tips[0] else tip}."
    return ""


def _has_submodules(task: Task) -> bool:
    """Our git does not look inside one, since that would run under its config."""
    for folder, folders, files in os.walk(task.worktree):
        if folder != task.worktree and ".git" in folders + files:
            folders.clear()
            if git.run(task.worktree, "check-ignore", folder, timeout=ASK_SECONDS) is None:
                return True
    return False


def _is_merged(task: Task, tip: str) -> bool:
    if _ask(task, "rev-list", "-1", tip, "--not", task.base, *_OTHER_BRANCHES) == "":
        return True
    # After a squash or a rebase, merging it again would change nothing. This needs git 2.38.
    current = _ask(task, "branch", "--show-current")
    if not current or current.startswith("email-me/"):
        return False
    merged = _ask(task, "merge-tree", "--write-tree", "HEAD", tip)
    return bool(merged) and merged == _ask(task, "rev-parse", "HEAD^{tree}")


def _delete(task: Task) -> None:
    """The record goes last, so that a removal that fails can be run again."""
    # Not `git worktree prune`, which would forget the user's own worktrees on a disk that is unplugged.
    with contextlib.suppress(FileNotFoundError):
        if Path(task.gitdir, "gitdir").read_text().startswith(task.worktree):  # git uses a name again
            _delete_tree(Path(task.gitdir))
    for folder in filter(Path.is_dir, task.folder.iterdir()):
        _delete_tree(folder)
    _ask(task, "branch", "-D", task.branch)
    for folder in task.ref_folders:
        with contextlib.suppress(OSError):  # it may hold other branches
            (folder / "keep.lock").unlink()
            folder.rmdir()
    shutil.rmtree(task.folder)


def _delete_tree(top: Path) -> None:
    # Some tools leave their caches read-only.
    for parent, names, _ in os.walk(top):
        for folder in (Path(parent, name) for name in names):
            if not folder.is_symlink():
                folder.chmod(0o700)
    shutil.rmtree(top)


def _ask(task: Task, *arguments: str) -> str | None:
    return git.run(task.repository.checkout, *arguments, timeout=ASK_SECONDS)
