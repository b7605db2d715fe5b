"""Holding off sleep: against a real logind on a private bus, and fakes of the tools that cannot run here."""

import os
import shutil
from types import SimpleNamespace

import psutil
import pytest

from email_me import hosts, sleep
from email_me.bridge import awake
from email_me.config import Remote
from email_me.model.session import Mode
from email_me.model.thread import ThreadKind
from email_me.sessions import arming, holders
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, gate
from lab import systemd
from lab.machine import eventually, has_ended

HOUR = 3600


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Makes a tool that notes its arguments and pid. PATH has no other."""
    (folder := tmp_path / "bin").mkdir()
    (folder / "cat").symlink_to(shutil.which("cat"))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(psutil, "sensors_battery", lambda: None)

    def make(name, first=""):
        (folder / name).write_text(f'#!/bin/sh\n{first}\necho $$ "$@" >"$0.held"\nexec cat\n')
        (folder / name).chmod(0o755)
        held = folder / f"{name}.held"
        return lambda: held.exists() and not has_ended(int(held.read_text().split()[0])) and held.read_text()

    return make


@pytest.fixture
def desk(tools):
    """A store with a clock to move, and a keeper that looks when asked."""
    desk, keeper, holding = SimpleNamespace(now=1e9), awake.Keeper(), tools("caffeinate")

    def held(**settings):
        keeper.look(desk.store, Remote(**settings))
        return holding()

    def arm():
        with desk.store.transaction():
            return arming.arm(desk.store, holders.ensure(desk.store, hosts.SHELL, "one"), Mode.ON)

    desk.held, desk.arm = held, arm
    with Store(lambda: desk.now) as desk.store:
        yield desk
        held(keep_awake_hours=0)


def test_logind_is_held_while_armed_and_let_go_at_disarming_or_the_bridges_death(machine, folder):
    with systemd.logind(folder) as bus:
        machine.env |= bus
        session = machine.session()
        said = session.type("/email-me:remote on")["stopReason"]
        assert said.startswith("email-me is armed. Reports go")
        assert said.endswith("Idle sleep is held off, but a closed lid still sleeps.")
        (line,) = eventually(lambda: systemd.inhibitors(machine.env))
        assert "sleep:idle" in line and "block" in line
        session.type("/email-me:remote off")
        eventually(lambda: systemd.inhibitors(machine.env) == [])
        assert "closed lid" in machine.run("remote", "on", "--session", session.id).stderr
        eventually(lambda: systemd.inhibitors(machine.env))
        machine.kill_bridge(for_good=True)
        eventually(lambda: systemd.inhibitors(machine.env) == [])


def test_arming_says_when_it_cannot_be_done_unless_it_is_turned_off(machine):
    assert "Sleep cannot be held off here" in machine.session().type("/email-me:remote on")["stopReason"]
    machine.configure(remote={"keep_awake_hours": 0})
    assert "leep" not in machine.session().type("/email-me:remote on")["stopReason"]


def test_it_lets_go_after_the_last_activity_and_a_tool_call_or_arming_counts(desk):
    assert not desk.held()
    session = desk.arm()
    assert desk.held().split()[1:] == ["-i", "cat"]
    assert not desk.held(keep_awake_hours=0)
    desk.now += 11.9 * HOUR
    assert desk.held()
    desk.now += 0.2 * HOUR
    assert not desk.held() and desk.held(keep_awake_hours=13)
    gate.note_tool(session, "Bash")
    desk.now = gate.last_tool(session)[1] + HOUR
    assert desk.held()
    desk.now += 12 * HOUR
    assert not desk.held()
    with desk.store.transaction():
        desk.store.bridge.ask_for_check()
    assert desk.held()


def test_a_session_that_is_gone_holds_nothing_and_a_watch_or_a_listener_does(desk):
    session, store = desk.arm(), desk.store
    with store.transaction():
        apply(store, session, Happened.LOST)
    assert not desk.held()
    with store.transaction():
        store.sessions.set_watched_at(holders.ensure(store, hosts.SHELL, "two"), desk.now)
    assert desk.held()
    desk.now += HOUR
    assert not desk.held()
    with store.transaction():
        store.listeners.add(store.threads.open(ThreadKind.MACHINE), "claude", "shop", "tag")
    assert desk.held()
    desk.now += 13 * HOUR
    assert not desk.held()


@pytest.mark.parametrize(
    ("percent", "plugged", "held"), [(15, False, False), (16, False, True), (3, True, True)]
)
def test_a_low_battery_lets_go(desk, monkeypatch, percent, plugged, held):
    desk.arm()
    assert desk.held()
    monkeypatch.setattr(
        psutil, "sensors_battery", lambda: SimpleNamespace(percent=percent, power_plugged=plugged)
    )
    assert bool(desk.held()) is held
    assert ("battery is low" not in sleep.outlook(Remote())) is held


def test_arming_all_holds_before_any_session_is_known(desk):
    gate.set_all(Mode.ON)
    with desk.store.transaction():
        desk.store.bridge.ask_for_check()
    assert desk.held()
    desk.now += 13 * HOUR
    assert not desk.held()


def test_a_tool_that_dies_is_started_again(desk):
    desk.arm()
    pid = int(desk.held().split()[0])
    os.kill(pid, 9)
    eventually(lambda: has_ended(pid))
    assert desk.held()


def test_outside_a_local_session_only_idle_is_held_and_arming_says_so(tools):
    logind = tools("systemd-inhibit", "case $* in *idle:sleep*) exit 1 ;; esac")
    with sleep.Hold():
        assert "--what=idle cat" in logind()
    assert "desktop's own sleep timer cannot" in sleep.outlook(Remote())


def test_gnome_is_told_too_but_does_not_count_alone(tools):
    gnome = tools("gnome-session-inhibit")
    assert "cannot be held off" in sleep.outlook(Remote())
    logind = tools("systemd-inhibit")
    with sleep.Hold():
        assert logind() and "--inhibit suspend" in gnome()
    assert not logind() and not gnome()


def test_a_tool_that_hangs_is_given_up_on(tools, monkeypatch):
    monkeypatch.setattr(sleep, "ANSWER_SECONDS", 0.1)
    tools("caffeinate", "cat >/dev/null")
    assert "cannot be held off" in sleep.outlook(Remote())


def test_wsl_cannot_keep_windows_awake(tools, monkeypatch):
    tools("systemd-inhibit")
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(release="5.15.1-microsoft-standard-WSL2"))
    assert "cannot be held off" in sleep.outlook(Remote())
