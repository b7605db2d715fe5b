import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from lab.hosts import Claude, Codex
from lab.machine import Machine, Phone, clean_copy
from lab.maillab import MailLab


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[2]}"
    if report.failed and (machine := getattr(item, "funcargs", {}).get("machine")):
        report.sections.append(("email-me log", machine.log()))
        report.sections += [("screen", agent.screen()) for agent in getattr(machine, "agents", [])]
    return report


@pytest.fixture(autouse=True)
def never_the_real_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EMAIL_ME_HOME", str(tmp_path / "in-process-state"))
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    for name in ("EMAIL_BOT", "EMAIL_PW", "EMAIL_PEER", "EMAIL_WAIT_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def lab():
    if not shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin"):
        pytest.skip("Dovecot is not installed")
    with MailLab() as lab:
        yield lab


@pytest.fixture
def phone(lab):
    return Phone(lab)


@pytest.fixture
def folder():
    """Short, since it holds sockets, and outside /tmp, which Codex's sandbox treats specially."""
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as name:
        yield Path(name)


@pytest.fixture
def machine(folder, lab):
    with Machine(folder / "m", lab) as machine:
        yield machine


@pytest.fixture
def session(machine):
    """An armed Claude Code session, whose hook events the test sends."""
    return machine.session().arm()


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    return clean_copy(tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def real_host(folder, machine, plugin):
    """Makes the real Claude Code or Codex, with the plugin installed and a scripted model."""
    if not os.environ.get("LAB_HOSTS") or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("the real hosts need npm, tmux and a network namespace: run scripts/test on Linux")
    machine.agents = []

    def make(name, *, env=None, on=machine, install=True):
        agent = {"claude": Claude, "codex": Codex}[name](
            folder / str(len(machine.agents)), on.settings | (env or {})
        )
        machine.agents.append(agent)
        if install:
            agent.install(plugin)
        return agent

    yield make
    for agent in machine.agents:
        agent.__exit__()
