"""The released versions, from this repository's history. As a script, it writes the format-1 fixture anew."""

import contextlib
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest

from lab.machine import CHECKOUT, Machine, Phone, eventually, outcome
from lab.maillab import MailLab

FORMAT_1 = "b8898c8"
FIXTURE = Path(__file__).with_name("format-1.sql")


def launcher_of(commit, folder):
    folder.mkdir()
    archive = subprocess.run(["git", "-C", CHECKOUT, "archive", commit, "scripts"], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone's history does not reach {commit}")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    # The tests have no package index, so it runs in today's environment.
    shutil.copy(CHECKOUT / "scripts/requirements/base.txt", folder / "scripts/requirements")
    return folder / "scripts/email-me"


def an_evening(machine, phone):
    """Leaves a row in every state that an upgrade could meet."""
    sessions = {name: machine.session() for name in ("waiting", "working", "asking", "stopped", "ended")}
    hooks, reports = {}, {}
    for name, session in sessions.items():
        session.id = name
        hooks[name] = session.arm().stop(f"Report of {name}.", background_tasks=[JOB])
        reports[name] = phone.receive(f"Report of {name}.")
    for name in ("working", "asking", "stopped", "ended"):
        phone.reply(reports[name], f"old words for {name}")
        outcome(hooks[name])
    sessions["asking"].begin("PermissionRequest", tool_name="Bash", tool_input={"command": "make deploy"})
    phone.receive("make deploy")
    phone.reply(reports["working"], "queued before the upgrade")
    phone.reply(reports["stopped"], "stop")
    phone.receive("disarmed")
    sessions["ended"].fire("SessionEnd", reason="prompt_input_exit")
    phone.receive("has ended")
    machine.configure({"smtp": "smtps://127.0.0.1:1"})
    machine.run("notify", "Unsent before the upgrade.")
    phone.reply(reports["working"], "/status")
    phone.reply(reports["stopped"], "too late")
    eventually(lambda: len(machine.query("SELECT * FROM outbox WHERE state = 'unsent'")) == 3)


JOB = {"status": "running", "command": "python train.py"}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name, MailLab() as lab:
        with Machine(Path(name, "m"), lab, launcher_of(FORMAT_1, Path(name, "old"))) as old:
            an_evening(old, Phone(lab))
            with contextlib.closing(sqlite3.connect(next(old.state.glob("machines/*/store.db")))) as store:
                rows = [row for row in store.iterdump() if "'program'" not in row]
        FIXTURE.write_text("\n".join([*rows, "PRAGMA user_version = 1;", ""]).replace(name, "/home/me"))
