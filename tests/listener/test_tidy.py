"""From the checkout's uncommitted work to a merged branch and a removed worktree."""

import re
import subprocess

import pytest

from email_me.listener import tasks
from email_me.model.session import Session
from email_me.sessions import listeners
from lab.machine import text_of
from listener.listening import says, worktree_of

COMMIT = "echo one > note && git add note && git commit -qm note"


def test_a_task_says_what_it_lacks_and_the_commands_in_its_report_merge_and_remove_it(claude, phone):
    (claude.agent.repo / "draft").touch()
    assert says(claude.start().launcher, "A task starts from HEAD")
    first = claude.turn("write a note", claude.agent.shell("echo one > note"))
    assert says(first, "This task started from HEAD") and says(first, "Ask it to commit first")
    assert not says(first, "--resume")
    worktree = worktree_of(first)
    name = worktree.parents[1].name
    assert "uncommitted work" in claude.run("tidy", name).stderr
    claude.hold(after=first)
    assert "turn is running" in claude.run("tidy", "--discard", name).stderr
    (worktree / "go").touch()
    claude.report()

    second = claude.turn("commit it", claude.agent.shell(f"rm go held*; {COMMIT}"), after=first)
    assert not says(second, "from HEAD") and not says(second, "commit first")
    assert "Its thread is open" in claude.run("tidy").stderr
    steps = re.search(r"(?s)    cd .*email-me tidy \w+", text_of(second))[0]
    claude.agent.env["PATH"] += f":{claude.machine.launcher.parent}"
    printed = claude.agent.run("sh", "-ec", f"cd /\n{steps}".replace("\r", ""), check=True).stdout
    assert "+one" in printed and f"Removed {name}" in printed and (claude.agent.repo / "note").exists()
    assert not worktree.parents[1].exists() and "email-me" not in claude.git("branch")
    phone.reply(second, "one more thing")
    phone.receive("worktree has been removed")

    (claude.agent.repo / "draft").unlink()
    assert not says(claude.turn("a second task"), "from HEAD")
    claude.process.terminate()
    terminal = claude.process.communicate(timeout=20)[0]
    assert terminal.count("A task starts from HEAD") == terminal.count("task started from HEAD") == 1


# What is done in the worktree, then in the checkout, and the words of the refusal if it must stay.
CASES = {
    "untouched": ("", "", ""),
    "ignored": ("mkdir -p build/ro && touch build/ro/a && chmod 500 build/ro", "", ""),
    "merged": (COMMIT, "git merge -q $BRANCH", ""),
    "squashed": (
        "echo s > s && git add s && git commit -qm s",
        "git merge --squash $BRANCH && git commit -qm all",
        "",
    ),
    "newfile": ("touch new", "", "uncommitted work"),
    "edited": ("echo more >> .gitignore", "", "uncommitted work"),
    "ahead": ("echo a > a && git add a && git commit -qm a", "", "not merged"),
    "pushed": (
        "echo p > p && git add p && git commit -qm p",
        "git update-ref refs/remotes/origin/$BRANCH $BRANCH",
        "not merged",
    ),
    "detached": ("git checkout -q --detach && echo d > d && git add d && git commit -qm d", "", "not merged"),
    "deleted": ("echo g > g && git add g && git commit -qm g && rm -r $PWD", "", "not merged"),
    "astray": ("rm .git && git init -q", "", "no longer leads"),
    "nested": (
        "git init -q sub && git -C sub commit -q --allow-empty -m sub && git add sub && git commit -qm sub",
        "git merge -q --no-edit $BRANCH",
        "a repository inside it",
    ),
}


@pytest.fixture
def shell(machine, monkeypatch):
    monkeypatch.setenv("EMAIL_ME_HOME", str(machine.state))
    (machine.folder / ".gitconfig").write_text("[user]\nname = Lab\nemail = lab@example.invalid\n")

    def run(command, folder, **variables):
        return subprocess.check_output(
            ["sh", "-ec", command], cwd=folder, env=machine.env | variables, text=True
        )

    return run


def test_tidy_removes_only_what_loses_no_work(machine, shell):
    shell(
        "git init -qb main shop; cd shop; echo build > .gitignore; git add .; git commit -qm first",
        machine.folder,
    )
    checkout = machine.folder / "shop"
    repository, made = tasks.repository_at(checkout, trusted=False), {}
    for name, (there, here, _) in CASES.items():
        folder = str(listeners.tasks_folder() / name / "work/shop")
        session = Session._make(None for _ in Session._fields)._replace(host_id=name, folder=folder)
        made[name] = task = tasks.create(repository, session, "claude", "some words", len(made))
        tasks.secure(task)
        shell(there, folder)
        shell(here, checkout, BRANCH=task.branch)

    done = machine.run("tidy")
    lines = {line.split()[1]: line for line in (done.stdout + done.stderr).splitlines()}
    branches = shell("git branch", checkout)
    for name, (*_, refusal) in CASES.items():
        assert (refusal or "Removed") in lines[name]
        assert made[name].folder.exists() == (made[name].branch in branches) == bool(refusal), name
    assert done.returncode == 0 and machine.run("tidy", "ahead").returncode == 1

    shell(f"git checkout -q --detach {made['ahead'].branch}", checkout)
    assert "not merged" in machine.run("tidy", "ahead").stderr, "looking at it is not merging it"
    assert "needs the ID" in machine.run("tidy", "--discard").stderr
    assert "No sessions match" in machine.run("tidy", "--discard", "").stderr
    assert machine.run("tidy", "--discard", *(name for name in CASES if CASES[name][2])).returncode == 0
    assert not list(listeners.tasks_folder().iterdir()) and "email-me" not in shell("git branch", checkout)
    assert shell("git worktree list", checkout).count("\n") == 1
