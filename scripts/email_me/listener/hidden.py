"""What a task may not read."""

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from email_me import git, paths, platforms
from email_me.config import Listen
from email_me.errors import UserError
from email_me.hosts.sandbox import Sandbox, matching
from email_me.listener import SANDBOXES
from email_me.listener.tasks import ASK_SECONDS, Repository, Task
from email_me.secret_files import holds_secrets

# Each path is a mount in the sandbox of every command, and the hosts pass them all on one command line.
MAX_PATHS_IN_REPOSITORY = 200
_SECRETS_AT_HOME = """
    .ssh .gnupg .password-store .netrc .authinfo .git-credentials .pgpass .my.cnf .vault-token .env
    .aws .azure .kube .oci .docker/config.json .terraform.d/credentials.tfrc.json .boto .s3cfg
    .npmrc .yarnrc.yml .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml .m2/settings.xml
    .gradle/gradle.properties .huggingface .cache/huggingface/token .cache/git/credential .gemini
    .email-me .msmtprc .mbsyncrc .thunderbird .mozilla .pki
    Library/Keychains Library/Cookies Library/Mail Library/Safari Library/Messages Library/Thunderbird AppData
    .bash_history .zsh_history .python_history
    .profile .bashrc .bash_profile .bash_login .zshenv .zprofile .zshrc .zlogin
"""  # The last line: what a shell's start-up files export would come back into a command's environment.
_MAC_BROWSERS = ("Google/Chrome", "Chromium", "Firefox", "BraveSoftware", "Microsoft Edge")
_SECRETS_BY_FOLDER = {
    ("XDG_CONFIG_HOME", ".config"): "gh hub glab-cli gcloud op rclone git/credentials anthropic fish "
    "github-copilot containers/auth.json google-chrome chromium BraveSoftware microsoft-edge",
    ("XDG_DATA_HOME", ".local/share"): "keyrings kwalletd python_keyring",
}
# Each names a credential file, or a folder of sockets that leads to the keyring.
_SECRETS_BY_VARIABLE = (
    r"XDG_RUNTIME_DIR|GNUPGHOME|PASSWORD_STORE_DIR|NETRC|GOOGLE_APPLICATION_CREDENTIALS|CLOUDSDK_CONFIG"
    r"|AWS_(SHARED_CREDENTIALS|CONFIG|WEB_IDENTITY_TOKEN)_FILE|KUBECONFIG|GH_CONFIG_DIR|CLAUDE_CODE_CLIENT_KEY"
)


def on_this_machine(sandboxes: Iterable[Sandbox]) -> list[Path]:
    # Our state holds every task, so those that start later are hidden too.
    found = [paths.home(), Path(f"/run/user/{os.getuid()}")]
    found += [path for each in sandboxes for path in each.secrets()]
    found += at_home()
    for (variable, usual), names in _SECRETS_BY_FOLDER.items():
        found += [Path(os.environ.get(variable) or Path.home() / usual, name) for name in names.split()]
    for value in matching(_SECRETS_BY_VARIABLE, os.environ).values():
        found += map(Path, filter(os.path.isabs, value.split(os.pathsep)))
    return found


def paths_for(task: Task, settings: Listen, sandboxes: Iterable[Sandbox]) -> list[Path]:
    found = on_this_machine(sandboxes)
    found += [Path(task.repository.checkout, os.path.expanduser(name)) for name in settings.unreadable]
    found += _in_repository(task.repository)
    real = {path.resolve() for path in found if os.path.isfile(path) or os.path.isdir(path)}
    return sorted(rule for path in real if real.isdisjoint(path.parents) for rule in _as_rules(path))


def pointing_variables() -> dict[str, str]:
    """Those of this process that say where secrets are. A listener without them would hide less."""
    names = "|".join([_SECRETS_BY_VARIABLE, *(name for name, _ in _SECRETS_BY_FOLDER)])
    found = matching(names, os.environ).items()
    return {name: value for name, value in found if any(map(os.path.isabs, value.split(os.pathsep)))}


def at_home() -> list[Path]:
    """Under WSL, in each Windows home too. Hiding those whole would hide the repositories in them."""
    names = [*_SECRETS_AT_HOME.split(), *(f"Library/Application Support/{each}" for each in _MAC_BROWSERS)]
    # In our own home these can be moved, so their places are asked for.
    movable = [name for each in SANDBOXES.values() for name in each.files_at_home]
    movable += [f"{usual}/{n}" for (_, usual), listed in _SECRETS_BY_FOLDER.items() for n in listed.split()]
    on_windows = [home / name for home in platforms.windows_homes() for name in names + movable]
    return [Path.home() / name for name in names] + on_windows


def _in_repository(repository: Repository) -> set[Path]:
    listing = git.run(repository.checkout, "worktree", "list", "--porcelain", timeout=ASK_SECONDS)
    if listing is None:
        raise UserError(
            f"git could not list the worktrees of {repository.checkout}. Try `git worktree list`."
        )
    named = [repository.checkout, *re.findall(r"(?m)^worktree (.+)", listing)]
    worktrees = {Path(name).resolve() for name in named}
    # Other tasks' worktrees are hidden whole, with our state. In its own, a task needs every tracked file.
    state, git_folder = paths.home().resolve(), Path(repository.git_folder).resolve()
    searched = {top for top in worktrees - {git_folder} if not top.is_relative_to(state)}
    skipped = set(map(str, {state, git_folder, *worktrees}))
    needed = {git_folder, *git_folder.parents}
    found = {_nameable(file, needed) for top in searched for file in _secret_files(str(top), skipped)}
    return _folded(found, searched, needed)


def _secret_files(top: str, skipped: set[str]) -> Iterator[Path]:
    """Git is not asked, since it would leave out ignored folders, submodules and nested repositories."""
    folders = [(top, False)]
    while folders:
        folder, linked = folders.pop()
        for entry in _entries(folder):
            with contextlib.suppress(OSError):  # a link in a loop, or into a folder that is not ours
                if entry.is_file():
                    # From the worktree's top, so that the folders above it have no say.
                    if holds_secrets(entry.path[len(top) :]):
                        yield Path(entry.path)
                # A linked folder is searched one level deep: it could lead in a circle, or to the whole disk.
                elif entry.is_dir() and not (linked or entry.name == ".git" or entry.path in skipped):
                    folders.append((entry.path, entry.is_symlink()))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _nameable(file: Path, needed: set[Path]) -> Path:
    """The hosts' settings cannot spell a name that is not UTF-8, so the folder above it is hidden."""
    path = next(each for each in (file, *file.parents) if not re.search(r"[\udc80-\udcff]", str(each)))
    if path in needed:
        raise UserError(f"{str(file)!a} cannot be hidden from a task: its name is not UTF-8. Rename it.")
    return path


def _folded(found: set[Path], worktrees: set[Path], needed: set[Path]) -> set[Path]:
    """While there are too many paths, hide a folder in place of its files: the deepest and fullest first."""
    counts = Counter(folder for path in found for folder in path.parents)
    inside = [each for each in counts if each not in needed and not worktrees.isdisjoint(each.parents)]
    excess, folders = len(found) - MAX_PATHS_IN_REPOSITORY, set()
    for folder in sorted(inside, key=lambda each: (-len(each.parts), -counts[each], each)):
        saved = counts[folder] - 1
        if excess > 0 and saved:
            folders.add(folder)
            counts.subtract(dict.fromkeys(folder.parents, saved))
            excess -= saved
    if excess > 0:
        raise UserError(
            f"The repository has secret files in more than {MAX_PATHS_IN_REPOSITORY} places, which is too "
            "many to hide from a task. Move them into one folder, or remove worktrees that you do not use."
        )
    return {path for path in found | folders if folders.isdisjoint(path.parents)}


def _as_rules(path: Path) -> list[Path]:
    """The hosts read `app/[id]/.env` as a pattern. They share no way to escape it, but both know `?`."""
    if not re.search(r"[*?\[\]]", str(path)):
        return [path]
    pattern = re.sub(r"[*?\[\]{}\\]", "?", str(path))
    return [Path(pattern), Path(pattern, "**")] if path.is_dir() else [Path(pattern)]
