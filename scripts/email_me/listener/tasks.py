"""A task on disk: its worktree, its branch and a record of both, which outlives the store's rows.

tasks/<id>/task.json   the record           tasks/<id>/work/<name>   the worktree
tasks/<id>/host        the host's files     tasks/<id>/cache         its commands' caches
"""

import json
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from email_me import git, paths
from email_me.errors import UserError
from email_me.hosts.sandbox import Sandbox
from email_me.model.session import Session
from email_me.model.thread import Progress
from email_me.sessions import listeners
from email_me.store import Store, bells
from email_me.ways.headless import Headless

ASK_SECONDS = 20
WORK_SECONDS = 600
_REF_ROOTS = ("refs", "logs/refs")


class Repository(NamedTuple):
    checkout: str
    git_folder: str
    trusted: bool

    @property
    def has_uncommitted_work(self) -> bool:
        return bool(listeners.has_uncommitted_work(self.checkout, ASK_SECONDS))

    @property
    def name(self) -> str:
        """Safe as a folder's name and in a host's path rules."""
        return re.sub(r"[^\w.-]", "-", git.place(self.checkout).repository).lstrip(".") or "repository"


class Task(NamedTuple):
    id: str
    repository: Repository
    worktree: str
    gitdir: str
    base: str  # the commit that it was cut from
    words: str  # the first mail
    created_at: float
    host: str
    conversations: dict[str, str]  # by host, its own id for the session
    set_up: bool = False

    @property
    def folder(self) -> Path:
        return listeners.tasks_folder().resolve() / self.id

    @property
    def given(self) -> Path:
        """What the agent may read of ours. In a hidden folder, Codex shows only what a writable one holds."""
        return self.folder / "cache" / "email-me"

    @property
    def branch(self) -> str:
        return listeners.branch_of(self.id)

    @property
    def ref_folders(self) -> list[Path]:
        return [Path(self.repository.git_folder, top, "heads", self.branch).parent for top in _REF_ROOTS]

    def save(self) -> "Task":
        record = self._asdict() | {"repository": self.repository._asdict()}
        paths.write_private(self.folder / "task.new", json.dumps(record).encode()).replace(
            self.folder / "task.json"
        )
        return self


def repository_at(folder: Path, *, trusted: bool) -> Repository:
    places = ("--path-format=absolute", "--show-toplevel", "--git-common-dir")
    found = git.run(str(folder), "rev-parse", *places, timeout=ASK_SECONDS)
    if not found:
        raise UserError(f"{folder} is not in a git repository. Run this in one, with git 2.31 or newer.")
    checkout, git_folder = found.split("\n")
    if Path(git_folder, "reftable").exists():
        raise UserError(
            "This repository keeps all its branches in one reftable, so a task could write them all. "
            "Run: git refs migrate --ref-format=files"
        )
    repository = Repository(checkout, git_folder, trusted)
    _head(repository)
    return repository


def load(task_id: str) -> Task | None:
    try:
        record = json.loads((listeners.tasks_folder() / task_id / "task.json").read_bytes())
    except FileNotFoundError:
        return None
    return Task(**record | {"repository": Repository(**record["repository"])})


def recorded() -> list[Task]:
    """Oldest first."""
    found = filter(None, (load(file.parent.name) for file in listeners.tasks_folder().glob("*/task.json")))
    return sorted(found, key=lambda task: task.created_at)


def every() -> list[Task]:
    """Those whose worktree is still there."""
    return [task for task in recorded() if Path(task.worktree).is_dir()]


def find(name: str, among: list[Task]) -> Task:
    """By the start of its id, or by its branch as a mail's subject shows it."""
    wanted = name.strip().lower()
    found = [task for task in among if wanted and (task.id.startswith(wanted) or task.branch == wanted)]
    if len(found) != 1:
        raise UserError(
            f"{'Several sessions' if found else 'No sessions'} match {name!r}. See `email-me attach`."
        )
    return found[0]


def state(store: Store, task: Task) -> str:
    session = next(iter(store.sessions.named(task.id)), None)
    if bells.listening(Headless.attached_bell(task.id)):
        return "attached"
    if session and (session.in_a_turn or store.inbox.any_of(session, Progress.HANDED)):
        return "working"
    return "idle" if session and session.armed else "ended"


def create(repository: Repository, session: Session, host: str, words: str, now: float) -> Task:
    base = _head(repository)
    paths.private(Path(session.folder).parent)
    adding = ("add", "--quiet", "-B", listeners.branch_of(session.host_id), session.folder, base)
    added = git.run(repository.checkout, "worktree", *adding, timeout=WORK_SECONDS) is not None
    gitdir = added and git.run(session.folder, "rev-parse", "--absolute-git-dir", timeout=ASK_SECONDS)
    if not gitdir:
        raise UserError(
            f"git could not add a worktree to {repository.checkout}. "
            "Check the disk, and that no branch is named `email-me`."
        )
    return Task(session.host_id, repository, session.folder, gitdir, base, words, now, host, {}).save()


def conversation(task: Task, sandbox: Sandbox) -> str:
    """The one to resume. A host may have been ended before it wrote a transcript, or have cleaned it away."""
    known = task.conversations.get(sandbox.host.name, "")
    return known if known and sandbox.remembers(task.folder / "host", known) else ""


def with_attachments(task: Task, session: Session, ref: str, text: str) -> str:
    """Copy a mail's files to where the agent can read them, and name the copies in its text."""
    saved = paths.files(session.id) / ref
    if saved.is_dir():
        shutil.copytree(saved, task.given / ref)
    return text.replace(str(saved), str(task.given / ref))


def secure(task: Task) -> None:
    """Before each run of a host: leave nothing of the repository's in the parts that the agent can write."""
    if not listeners.leads_to(task.worktree, task.gitdir):
        raise UserError(f"{task.worktree} is gone, or is no longer this task's worktree. Start a new task.")
    for folder in task.ref_folders:
        folder.mkdir(parents=True, exist_ok=True)
        # Packing refs removes an empty folder, and git takes no .lock file for a ref.
        if not (folder / "keep.lock").is_symlink():
            (folder / "keep.lock").touch()
    # Only what exists can be made read-only.
    for name in ("info", "pack"):
        Path(task.repository.git_folder, "objects", name).mkdir(exist_ok=True)
    Path(task.gitdir, "config.worktree").touch()
    # Git takes this path with or without "/.git". With it, Claude Code makes all of the shared .git writable.
    Path(task.gitdir, "gitdir").write_text(f"{task.worktree}\n")
    pack_objects(task.repository)


def pack_objects(repository: Repository) -> None:
    """To commit, an agent must write among the loose objects. It cannot harm a packed one."""
    git.run(
        repository.checkout, "maintenance", "run", "--quiet", "--task=loose-objects", timeout=WORK_SECONDS
    )


def _head(repository: Repository) -> str:
    if head := git.run(repository.checkout, "rev-parse", "--verify", "HEAD^{commit}", timeout=ASK_SECONDS):
        return head
    raise UserError(f"{repository.checkout} has no commits, and a task starts from HEAD. Commit something.")
