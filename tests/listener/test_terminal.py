"""`listen` and `attach` in a terminal."""

import pytest

from lab.machine import eventually
from listener.listening import says, worktree_of


def test_it_asks_the_first_time_shows_the_sessions_and_stops_at_ctrl_c(claude, phone):
    agent = claude.agent
    claude.in_terminal("listen")
    agent.shows("Start listening?")
    assert "Its commands have no network" in agent.screen() and not phone.texts()
    agent.keys("y", "Enter")
    claude.launcher = phone.receive("Ready for tasks")
    report = claude.turn("tidy up")
    agent.shows("the agent finished")
    assert "Begun: tidy up" in agent.screen() and str(worktree_of(report)) in agent.screen()
    agent.keys("C-c")
    agent.shows("exit=0")
    phone.receive("stopped at the terminal")

    claude.in_terminal("listen")
    phone.receive("Ready for tasks")
    claude.in_terminal("listen", "--trust")
    phone.receive("stopped at the terminal")  # its terminal was closed
    agent.shows("Start listening?")


def attach(listening, name):
    agent = listening.agent
    listening.in_terminal("attach", name)
    if listening.host == "codex":
        agent.shows("cannot refuse shell mode")
        agent.shows("Press any key")
        eventually(lambda: "Press any key" not in agent.cursor_line() or agent.keys("Enter"))
        agent.shows("Open restricted")
        # It ignores a key that comes too soon.
        eventually(lambda: agent.keys("Enter") or "Open restricted" not in agent.screen())
    agent.shows("First answer.")


@pytest.mark.slow
def test_attach_opens_a_session_under_the_profile_and_never_beside_a_mailed_turn(either, phone):
    agent = either.agent
    report = either.start().turn("first task", "First answer.")
    worktree = either.hold(after=report)
    name = worktree.parents[1].name
    assert f"{name}  working" in either.run("attach").stdout
    assert "A mailed turn is running" in either.run("attach", name).stderr
    (worktree / "go").touch()
    either.report()

    agent.trust(worktree)
    attach(either, name[:5])
    assert "open in another terminal" in either.run("attach", name).stderr
    phone.reply(report, "from the phone")
    phone.receive("open in a terminal")
    either.api.script += [either.attempts(own="touch own", checkout=f"touch {agent.repo}/new"), "Tried."]
    agent.type("typed here")
    agent.shows("Tried.")
    assert either.outcomes() == {"own": True, "checkout": False} and not agent.heard("from the phone")
    if either.host == "claude":
        agent.keys("!")
        agent.type("touch by-shell-mode")
        agent.shows("email-me refused this")
        assert not (worktree / "by-shell-mode").exists()
    agent.type("/exit")
    assert says(either.report(), "from the phone") and "typed here" in str(either.api.requests[-1])


@pytest.mark.slow
def test_attach_outlives_the_listener_and_the_stores_pruning(claude, machine):
    assert "No sessions." in claude.run("attach").stdout
    worktree = worktree_of(claude.start().turn("first task", "First answer."))
    machine.run("bridge", "stop")
    claude.process.wait(20)
    machine.query("UPDATE sessions SET since = 0")
    machine.query("UPDATE threads SET used_at = 0")
    machine.run("bridge", "start")
    eventually(lambda: not machine.query("SELECT * FROM sessions"))
    listed = claude.run("attach").stdout
    assert "ended" in listed and "first task" in listed and str(worktree) in listed
    assert "No sessions match" in claude.run("attach", "../x").stderr
    claude.agent.trust(worktree)
    attach(claude, listed.split()[0])
