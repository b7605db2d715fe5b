"""What differs on a Mac, under WSL and after an upgrade of Python, as far as Linux can show it."""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from email_me import config, platforms, processes, program
from email_me.listener import hidden
from email_me.mail import probe
from email_me.mail.link import NotTrusted
from email_me.store import bells
from lab.machine import lab_account, outcome


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(platforms, "MAC", True)


def test_a_clock_step_does_not_make_a_live_process_look_dead(monkeypatch):
    known, usual = processes.identify(os.getpid()), psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda process: usual(process) + 3600)
    assert processes.alive(known)
    assert not processes.alive(known._replace(started=known.started + 0.01))


def test_on_a_mac_a_bell_hears_a_ring_and_sees_another_die(mac, monkeypatch):
    monkeypatch.setattr(bells, "LOOK_SECONDS", 0.05)
    with bells.Bell("waiter") as bell:
        other, began = bells.Bell("other"), time.monotonic()
        assert not bell.wait(0.1, or_death_of="other") and time.monotonic() - began >= 0.1
        threading.Timer(0.1, bells.ring, ["waiter"]).start()
        assert bell.wait(30, or_death_of="other")
        threading.Timer(0.1, os.close, [other.fileno()]).start()
        assert not bell.wait(30, or_death_of="other")
    assert time.monotonic() - began < 20


def test_on_a_mac_the_systems_store_or_ca_file_decides(mac, lab, monkeypatch):
    monkeypatch.setenv("EMAIL_PW", lab.password)
    with_file = config.parse({"account": lab_account(lab)}, "a test").account
    for attempt in (probe.imap, probe.smtp):
        assert "verified" in attempt(with_file)
        with pytest.raises(NotTrusted):
            attempt(with_file._replace(ca_file=""))
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.ca_file))  # which is the system's store, on Linux
    for attempt in (probe.imap, probe.smtp):
        assert "verified" in attempt(with_file._replace(ca_file=""))


def test_the_state_is_never_mailed_under_another_spelling(machine):
    """A second mount stands for a disk that ignores case."""
    if os.geteuid() or not shutil.which("unshare"):
        pytest.skip("a second mount needs root, on Linux")
    (machine.folder / "STATE").mkdir()
    script = 'mount --bind state STATE && "$0" notify here --attach STATE/config.toml'
    command = ["unshare", "--mount", "sh", "-c", script, machine.launcher]
    done = subprocess.run(command, cwd=machine.folder, env=machine.env, capture_output=True, text=True)
    assert "own state is never mailed" in done.stderr


def test_a_macs_browsers_and_the_secrets_in_a_windows_home_are_hidden(tmp_path, monkeypatch):
    (home := tmp_path / "c/Users/Ada L").mkdir(parents=True)
    monkeypatch.setattr(platforms, "WSL", True)
    monkeypatch.setattr(platforms, "WINDOWS_DRIVES", tmp_path)
    found = set(hidden.at_home())
    assert {
        home / name for name in ("AppData", ".ssh", ".codex", ".config/gh")
    } <= found and home not in found
    assert Path.home() / "Library/Application Support/Google/Chrome" in found


# There is no package index here, so this uv "installs" by pointing at packages that are already built.
UV = """#!/bin/sh
echo "$1 $2" >>"$0.calls"
case $1,$2 in
  venv,*) "$5" -m venv --clear --without-pip "$6" ;;
  pip,*) echo {packages} >"$("$4" -c 'import site; print(site.getsitepackages()[0])')/built.pth" ;;
  python,install) : >"$0.fetched" ;;
  python,find) [ -e "$0.fetched" ] && echo {python} ;;
esac
"""
PYTHON = Path(os.path.realpath(sys.executable))
TOOLS = ("cat", "dd", "tr", "rm", "touch")


@pytest.fixture
def bare(machine):
    """A machine with only uv, in ~/.local/bin, and a Python 3.9 on its PATH. Returns that folder."""
    (tools := machine.folder / "bin").mkdir()
    (local := machine.folder / ".local/bin").mkdir(parents=True)
    for name in TOOLS:
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").write_text("#!/bin/sh\nexit 1\n")
    (local / "uv").write_text(UV.format(packages=Path(psutil.__file__).parents[1], python=PYTHON))
    for file in (tools / "python3", local / "uv"):
        file.chmod(0o755)
    # A copy that does not look in this system's own folders.
    scripts = shutil.copytree(machine.launcher.parent, machine.folder / "scripts")
    machine.launcher = scripts / "email-me"
    text = machine.launcher.read_text()
    machine.launcher.write_text(text.replace(":/opt/homebrew/bin:/usr/local/bin:/opt/local/bin", ""))
    machine.env |= {"PATH": str(tools), "XDG_CACHE_HOME": str(machine.folder / "cache")}
    return local


def builds(local):
    return (local / "uv.calls").read_text().count("venv")


def test_with_no_python_a_hook_names_one_command_and_setup_fetches_one(machine, bare):
    told = outcome(machine.session().begin("UserPromptSubmit", prompt="/email-me:remote on"))["stopReason"]
    assert told.endswith(f"run: {bare}/uv python install 3.13") and not (bare / "uv.fetched").exists()
    assert "Connect a mailbox" in machine.run("setup", "--help").stdout


def test_a_python_off_the_path_is_found_and_an_upgrade_does_not_break_the_environment(machine, bare):
    (bare / "python3").symlink_to(PYTHON)
    assert machine.run("status").returncode == 0
    (bare / "python3").unlink()
    (bare / "python3").symlink_to(machine.folder / "bin/python3")
    assert (machine.run("status").returncode, builds(bare)) == (0, 1)

    # The interpreter itself is now of a version whose packages are not there.
    (bare / "python3.27").symlink_to(PYTHON)
    (environment,) = machine.folder.glob("cache/email-me/base-*/")
    next(environment.glob("lib/python3.*")).rename(environment / "lib/python3.0")
    os.utime(environment / "ready", (0, 0))
    assert (machine.run("status").returncode, builds(bare)) == (0, 2)


def test_a_waiter_whose_python_has_gone_starts_the_bridge_through_the_launcher(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert program.argv() == [str(program.LAUNCHER)]
