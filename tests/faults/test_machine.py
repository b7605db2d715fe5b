"""A machine in trouble: a full disk, a cache that is gone, an open umask."""

import os

import pytest

from faults.soak import small_disk
from lab.machine import Machine, outcome


@pytest.mark.parametrize("kind", ["report", "request", "run"])
def test_a_mail_written_on_a_full_disk_still_arrives(folder, lab, phone, kind):
    words = "The night's result.\n\n" + "A line of it.\n" * 1000
    with small_disk(folder / "m") as disk, Machine(folder / "m", lab) as machine:
        session = machine.session().arm()
        with disk.full():
            if kind == "run":
                told = machine.run("run", "--", "echo", "The night's result.", "x" * 20_000).stderr
            elif kind == "report":
                told = outcome(session.stop(words))["systemMessage"]
            else:
                told = session.fire("PermissionRequest", tool_name="Bash", tool_input={"command": words})[
                    "systemMessage"
                ]
        assert "goes when there is room" in told
        phone.receive("permission to use Bash" if kind == "request" else "The night's result.", 40)


def with_no_dependencies(machine, lab):
    """An environment with an empty cache, and a package index that drops every connection."""
    index = lab.proxy(lab.smtp_port)
    index.refuse = True
    url = f"http://{lab.host}:{index.port}/simple"
    installers = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": url, "UV_DEFAULT_INDEX": url}
    return {"XDG_CACHE_HOME": str(machine.folder / "cache"), **installers}


def test_with_the_cache_gone_and_no_network_no_hook_waits_to_install(machine, lab):
    typed, from_the_shell = machine.session().arm(), machine.session().arm()
    machine.kill_bridge(for_good=True)
    machine.query("UPDATE machine SET argv = json_array('/gone/python')")  # it went with the cache
    typed.env = bare = with_no_dependencies(machine, lab)
    assert typed.type("an ordinary prompt") is None
    assert "dependencies are missing" in outcome(typed.stop())["systemMessage"]
    assert "is off" in typed.type("/email-me:remote off")["stopReason"]
    assert machine.run("remote", "off", "--session", from_the_shell.id, env=bare).returncode == 0
    assert not typed.armed and not from_the_shell.armed


def test_under_umask_000_no_other_user_can_write_to_the_dependencies(machine, lab):
    def open_to_others(path):
        mode = 0 if path.is_symlink() else path.stat().st_mode
        below = path.iterdir() if path.is_dir() and mode & 0o001 else ()
        return [path] * bool(mode & 0o002) + [found for each in below for found in open_to_others(each)]

    uv = machine.folder / "bin" / "uv"  # makes the environment, and installs nothing in it
    uv.parent.mkdir()
    uv.write_text(
        '#!/bin/sh\nfor last; do :; done\n[ "$1" != venv ] || python3 -m venv --without-pip "$last"\n'
    )
    uv.chmod(0o755)
    session = machine.session(env=with_no_dependencies(machine, lab) | {"PATH": f"{uv.parent}:{os.defpath}"})
    (cache := machine.folder / "cache").mkdir(mode=0o755)
    usual = os.umask(0)
    hook = session.begin("UserPromptSubmit", prompt="/email-me:setup")
    os.umask(usual)
    outcome(hook, 120)
    assert (cache / "email-me").exists() and not open_to_others(cache)
