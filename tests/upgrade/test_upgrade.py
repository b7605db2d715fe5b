"""What 0.1.0 stored opens whole, and what it left waiting loses nothing."""

import contextlib
import os
import sqlite3

import pytest

from lab.machine import LAUNCHER, eventually, outcome, text_of, words_in
from upgrade.released import FIXTURE, FORMAT_1, launcher_of

TABLES = ("sessions", "threads", "outbox", "inbox", "requests", "cursors", "seen")


@pytest.fixture
def stored(machine):
    """The rows in each table of a real format-1 store, before any newer version has opened it."""
    folder = machine.state / "machines" / os.uname().nodename
    folder.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(folder / "store.db")) as store:
        store.executescript(FIXTURE.read_text())
    (machine.state / "armed").mkdir()
    for name in ("waiting", "working", "asking"):
        (machine.state / "armed" / name).write_text("on")
    return rows(machine)


def rows(machine):
    return {table: machine.query(f"SELECT count(*) FROM {table}")[0][0] for table in TABLES}


def named(machine, name):
    session = machine.session()
    session.id = name
    (key,), *_ = machine.query(
        "SELECT key FROM threads JOIN sessions s ON session_id = s.id WHERE host_id = ? ORDER BY threads.id",
        name,
    )
    return session, f"Re: [{key}]"


def test_a_format_1_store_opens_whole(machine, stored):
    machine.run("bridge", "status")
    assert rows(machine) == stored and all(stored.values())
    assert machine.query("PRAGMA foreign_key_check") == []
    assert machine.query("SELECT host_id, mode, brake, holder FROM sessions WHERE host = 'claude'") == [
        ("waiting", "on", "free", "present"),
        ("working", "on", "free", "present"),
        ("asking", "on", "free", "present"),
        ("stopped", "off", "held", "present"),
        ("ended", "off", "free", "ended"),
    ]


def test_unsent_mail_goes_live_threads_take_replies_and_nothing_old_runs_again(machine, stored, phone):
    machine.query("UPDATE threads SET used_at = strftime('%s')")  # the fixture is older than 30 days
    machine.query("UPDATE inbox SET changed_at = strftime('%s')")
    (working, subject), (_, closed) = named(machine, "working"), named(machine, "stopped")
    assert words_in(outcome(working.stop())) == "queued before the upgrade"
    for words in ("Unsent before the upgrade.", "python train.py", "you stopped this session"):
        phone.receive(words)
    hook = working.stop("After.")
    phone.receive("After.")
    phone.write(closed, "hello?")
    phone.write(subject, "new words")
    assert words_in(outcome(hook)) == "new words"
    phone.receive("you stopped this session")


@pytest.mark.parametrize("event", ["Stop", "Follow"])
def test_a_waiter_of_the_old_version_loses_no_reply(machine, phone, lab, event):
    machine.launcher = launcher_of(FORMAT_1, machine.folder / "old")
    session = machine.session().arm()
    if event == "Follow":
        assert "ready" in session.begin("Follow").stdout.readline()
    hook = session.stop("First.")
    report = phone.receive("First.")
    machine.launcher = LAUNCHER
    machine.session().arm()
    eventually(lambda: machine.log().count(" started") == 2)
    phone.reply(report, "during the upgrade")
    assert "during the upgrade" in text_of(phone.receive("still runs the old version"))
    assert "during the upgrade" not in str(outcome(hook))
    assert words_in(outcome(session.stop("Restarted."))) == "during the upgrade"
