"""The gate: what starts Python, and what a broken machine or input gives."""

import hashlib
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys

import pytest
from hatchling.builders.wheel import WheelBuilder

from email_me import __version__
from lab.machine import CHECKOUT, outcome, words_in

EVENTS = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "Notification",
    "Stop",
    "SessionEnd",
]


@pytest.fixture
def starts_python(machine):
    """Whether an event gets past the gate: with no Python to be found, that shows as an error."""
    tools = machine.folder / "tools"
    tools.mkdir()
    for name in ("cat", "dd", "tr"):
        (tools / name).symlink_to(shutil.which(name))
    bare = {"PATH": str(tools), "XDG_CACHE_HOME": str(machine.folder / "no-cache"), "EMAIL_ME_PYTHON": "none"}

    def check(session, event, **fields):
        usual, session.env = session.env, bare
        printed = session.fire(event, **fields)
        session.env = usual
        assert printed is None or "needs Python 3.11 or newer" in str(printed)
        return printed is not None

    return check


def test_an_unarmed_session_starts_no_python_while_another_is_armed(machine, session, starts_python):
    other = machine.session()
    for event in EVENTS:
        assert not starts_python(
            other, event, prompt=f'see /email-me:remote and "session_id": "{session.id}"'
        )
    assert starts_python(session, "Stop")


def test_only_a_prompt_that_starts_with_our_command_opens_the_gate(machine, starts_python):
    for prompt in ("/email-me:remote on", "$email-me:remote on", " \n/email-me:watch"):
        assert starts_python(machine.session(), "UserPromptSubmit", prompt=prompt)
    assert not starts_python(
        machine.session(), "PreToolUse", tool_name="Task", tool_input={"prompt": "/email-me:x"}
    )


def test_an_armed_sessions_tool_calls_start_no_python_with_nothing_pending(session, starts_python):
    for event in ("PreToolUse", "PostToolUse", "PostModelRequest"):
        assert not starts_python(session, event, tool_name="Bash", tool_input={"command": 'echo "$HOME" *'})


@pytest.mark.parametrize("shell", ["dash", "bash"])
@pytest.mark.parametrize("padding", [0, 1338, 1339, 1340, 1347, 1355, 400_000])
def test_the_fields_are_found_wherever_the_first_read_ends(machine, shell, padding):
    def printed(**fields):
        payload = json.dumps({"a": "中" * padding, "session_id": "abc-123", **fields}, ensure_ascii=False)
        command = [shutil.which(shell) or "sh", machine.launcher, "hook", "claude"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=machine.env, **pipes) as hook:
            hook.stdin.write(payload.encode())  # fails if the launcher leaves early
            hook.stdin.close()
            return hook.stdout.read()

    assert printed(hook_event_name="PostToolUse", tool_name="Read", tool_response="}" * 300_000) == b""
    prompt = "/email-me:setup " + "文" * 5000
    assert b"in a terminal" in printed(hook_event_name="UserPromptSubmit", prompt=prompt)


@pytest.mark.parametrize("stdin", ["", "not json", "[]", '{"session_id": "../x"}', '{"session_id": 5}'])
def test_bad_json_gives_one_line(machine, stdin):
    assert "Update the host" in outcome(machine.start("hook", "claude", stdin=stdin))["systemMessage"]


def test_cut_off_json_for_an_armed_session_gives_one_line(machine, session):
    stdin = f'{{"session_id": "{session.id}", "hook_event_name": "Stop", '
    assert "not a JSON object" in outcome(machine.start("hook", "claude", stdin=stdin))["systemMessage"]


def test_nothing_is_imported_from_the_working_folder(machine):
    for name in ("json", "click", "email_me"):
        (machine.folder / f"{name}.py").write_text("raise SystemExit('hijacked')")
    assert machine.run("--version", env={"PYTHONPATH": "."}).stdout == f"email-me {__version__}\n"


def test_it_runs_through_a_symlink_and_writes_nothing_in_its_own_folder(machine, plugin):
    copy = shutil.copytree(plugin, machine.folder / "a plugin")
    before = sorted(copy.rglob("*"))
    machine.launcher = machine.folder / "link"
    machine.launcher.symlink_to(copy / "scripts" / "email-me")
    machine.session().arm()
    assert sorted(copy.rglob("*")) == before


def test_twenty_hooks_at_once_build_one_environment(machine, plugin):
    # The tests have no package index, so this copy needs no package.
    copy = shutil.copytree(plugin, machine.folder / "plugin")
    (copy / "scripts/requirements/base.txt").write_text("# none\n")
    uv = machine.folder / "bin" / "uv"
    uv.parent.mkdir()
    uv.write_text(f'#!/bin/sh\necho "$1" >>{uv}.calls\n[ "$1" = pip ] || "$5" -m venv --without-pip "$6"\n')
    uv.chmod(0o755)
    machine.launcher = copy / "scripts" / "email-me"
    machine.env |= {
        "XDG_CACHE_HOME": str(machine.folder / "cache"),
        "PATH": f"{uv.parent}:{os.environ['PATH']}",
    }
    hooks = [machine.session().begin("UserPromptSubmit", prompt="/email-me:setup") for _ in range(20)]
    assert all("in a terminal" in outcome(hook, 120)["stopReason"] for hook in hooks)
    assert uv.with_suffix(".calls").read_text() == "venv\npip\n"


@pytest.mark.parametrize("name", ["base", "demo", "test"])
def test_each_pin_file_is_named_by_its_content(name):
    first, _, rest = (CHECKOUT / f"scripts/requirements/{name}.txt").read_bytes().partition(b"\n")
    assert first.decode() == f"# {hashlib.sha256(rest).hexdigest()[:12]}"


def test_the_manifests_name_this_version():
    for host in ("claude", "codex"):
        assert json.loads((CHECKOUT / f".{host}-plugin/plugin.json").read_text())["version"] == __version__


def test_the_wheel_does_the_same_jobs_with_no_launcher(machine, plugin, phone):
    (wheel,) = WheelBuilder(str(plugin)).build(directory=str(machine.folder))
    shutil.unpack_archive(wheel, site := machine.folder / "site", "zip")
    (script,) = next(importlib.metadata.distributions(path=[str(site)])).entry_points
    machine.launcher = machine.folder / script.name
    start = (
        f"import sys; sys.path.insert(0, '{site}'); import {script.module} as entry; entry.{script.attr}()"
    )
    machine.launcher.write_text(f"#!{sys.executable}\n{start}")
    machine.launcher.chmod(0o755)
    assert outcome(machine.session().stop()) is None
    hook = machine.session().arm().stop()
    phone.reply(phone.receive("Done."), "go on")
    assert words_in(outcome(hook)) == "go on"


def test_a_hook_needs_only_the_standard_library():
    program = "import sys; sys.path.insert(0, sys.argv[1]); import email_me.hook"
    subprocess.run(["python3", "-I", "-S", "-B", "-c", program, CHECKOUT / "scripts"], check=True)
