"""A listener that is kept, and a task that outlasts its listener."""

import contextlib
import re
import signal
from urllib.parse import unquote

import psutil
import pytest

from lab import service
from lab.machine import eventually, has_ended, text_of
from listener.listening import says, worktree_of


@pytest.fixture
def keeping(request, make, machine):
    yield make(getattr(request, "param", "claude"))
    machine.run("bridge", "stop")


def states(machine):
    return [each["state"] for each in machine.status()["listeners"]]


def lose_power(listening, the_service):
    (listener,) = listening.kept()
    doomed = [psutil.Process(the_service.pid), listener, *listener.children(recursive=True)]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in doomed:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)
    eventually(lambda: has_ended(the_service.pid) and has_ended(listener.pid))


def test_the_service_keeps_it_listening_over_a_restart_until_stop(keeping, machine, phone):
    first = service.start(machine)
    printed = keeping.keep(env=keeping.agent.env | {"ANTHROPIC_API_KEY": "made-up-and-unsaved"})
    assert "not saved: ANTHROPIC_API_KEY" in printed and "No service runs" not in printed
    assert "made-up-and-unsaved" not in str(machine.query("SELECT * FROM listeners"))
    assert says(keeping.launcher, "after a restart it listens again") and states(machine) == [
        "kept, listening"
    ]
    keeping.hold("begin here")

    lose_power(keeping, first)
    machine.query("UPDATE threads SET used_at = 0")  # a quiet month does not end it
    service.start(machine)
    cut = keeping.report()
    assert says(cut, "its machine restarted")
    assert says(keeping.turn("carry on", "Carried on.", after=cut), "Carried on.")
    assert "begin here" in str(keeping.api.requests[-1])

    keeping.kept()[0].kill()
    assert worktree_of(keeping.turn("another task")) != worktree_of(cut)
    assert sum("Ready for tasks" in text for text in phone.texts()) == 1

    phone.reply(keeping.launcher, "stop")
    phone.receive("closed for good")
    eventually(lambda: not keeping.kept())
    assert states(machine) == []
    keeping.keep()
    phone.reply(cut, "too late")
    phone.receive("this thread is closed")


def test_a_changed_profile_waits_for_the_keyboard(keeping, machine, phone):
    machine.configure(listen={"unreadable": ["~/finance"]})
    assert "No service runs" in keeping.keep()
    first = keeping.launcher
    machine.configure(listen={"max_sessions": 3})
    phone.reply(first, "look around")
    assert says(phone.receive("profile has changed, so"), "listen --keep --host claude")
    returned = phone.receive("Confirm it at the keyboard")
    assert "Add --yes" in keeping.run("listen", "--keep").stderr
    assert "has changed" in states(machine)[0] and not keeping.api.requests

    keeping.keep(env=keeping.agent.env | {"KUBECONFIG": "/etc/clusters"})
    assert keeping.launcher["Subject"].endswith(first["Subject"])
    assert says(keeping.turn("/retry", after=returned), "look around")
    assert states(machine) == ["kept, listening"]
    assert keeping.kept()[0].environ()["KUBECONFIG"] == "/etc/clusters", "or it would not hide that"
    assert sum("profile has changed, so" in text for text in phone.texts()) == 1


@pytest.mark.parametrize("keeping", ["codex"], indirect=True)
@pytest.mark.slow
def test_each_kept_repository_has_a_link_and_ends_alone(keeping, machine, phone):
    other = keeping.agent.folder / "other one"
    keeping.git("clone", "-q", ".", other)
    keeping.keep()
    keeping.keep(cwd=other)
    links = dict(
        re.findall(r"(?m)^(repo|other one): <mailto:[^?]+\?subject=([^>]+)", text_of(keeping.launcher))
    )
    phone.write(unquote(links["repo"]), "in the first")
    report = keeping.report()
    assert worktree_of(report).name == "repo" and says(report, "the agent finished")

    other.rename(other.with_name("moved"))
    phone.write(unquote(links["other one"]), "in the second")
    assert says(phone.receive("cannot work at present"), "is not in a git repository")
    assert "No listener is kept" in keeping.run("listen", "--stop", cwd=other.with_name("moved")).stderr
    assert "only one of" in keeping.run("listen", "--keep", "--ttl", "1h").stderr
    assert keeping.run("listen", "--stop").returncode == 0
    assert [each["folder"] for each in machine.status()["listeners"]] == [str(other)]


def test_a_task_goes_on_under_the_next_listener_unless_it_was_stopped(claude, machine, phone):
    claude.start("--trust")
    first, stopped, stopped_later = (claude.turn(f"task {number}") for number in range(3))
    phone.reply(stopped, "stop")
    eventually(lambda: machine.query("SELECT * FROM threads WHERE closed = 'closure.stopped'"))
    claude.process.send_signal(signal.SIGINT)
    phone.receive("their threads work again")
    phone.reply(first, "too early")
    assert says(phone.receive("Send this again once"), "too early")
    phone.reply(stopped_later, "stop")
    phone.receive("this task is closed for good")

    hook = claude.agent.repo / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\ntouch hook-ran\n")
    hook.chmod(0o755)
    claude.start(max_sessions=1)
    commit = claude.agent.shell("touch note && git add note && git commit -qm note")
    again = claude.turn("go on", commit, after=first)
    assert "task 0" in str(claude.api.requests[-1]) and not claude.agent.heard("too early")
    assert again["Subject"].endswith(first["Subject"]) and not says(again, "not committed")
    assert [file.name for file in worktree_of(first).glob("[a-z]*")] == ["note"], "the trust has lapsed"
    for closed in (stopped, stopped_later):
        phone.reply(closed, "and you")
        phone.receive("this thread is closed")
    phone.reply(claude.launcher, "one too many")
    phone.receive("cap of open sessions")
