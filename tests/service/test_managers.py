"""`email-me service` under a real systemd user manager, a fake launchctl, and neither."""

import os
import plistlib
import pty
import signal
import subprocess
import sys

import pytest

from lab import service, systemd
from lab.machine import Machine, eventually, has_ended, outcome, words_in

# It runs the agent as its property list says, and like the real one refuses to load it twice.
LAUNCHCTL = """#!{python}
import os, pathlib, plistlib, subprocess, sys
home, (verb, *rest) = pathlib.Path.home(), sys.argv[1:]
loaded = home / "loaded"
if verb == "bootstrap":
    if loaded.exists() or (home / "no-screen").exists():
        sys.exit("Bootstrap failed: 5: Input/output error")
    assert rest[0] == f"gui/{{os.getuid()}}"
    agent, null = plistlib.loads(pathlib.Path(rest[1]).read_bytes()), subprocess.DEVNULL
    env = {{name: os.environ[name] for name in ("HOME", "DBUS_SYSTEM_BUS_ADDRESS")}}
    env |= agent["EnvironmentVariables"]
    job = subprocess.Popen(agent["ProgramArguments"], env=env, cwd="/", stdout=null, stderr=null)
    loaded.write_text(str(job.pid))
elif verb == "bootout":
    os.kill(int(loaded.read_text()), 15)
    while os.path.exists(f"/proc/{{loaded.read_text()}}/cwd"):
        pass
    loaded.unlink()
elif verb == "print":
    sys.exit(0 if loaded.exists() else 113)
"""


@pytest.fixture
def mac(machine):
    tool = machine.folder / "bin" / "launchctl"
    tool.parent.mkdir()
    tool.write_text(LAUNCHCTL.format(python=sys.executable))
    tool.chmod(0o755)
    machine.env["PATH"] = f"{tool.parent}:{machine.env['PATH']}"
    yield machine
    machine.run("service", "remove")


def succeeds(machine, *arguments, **options):
    done = machine.run(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_under_systemd_it_outlives_a_crash_and_a_restart_and_spares_its_children(folder, lab, phone):
    with Machine(folder / "m", lab) as machine:
        # A name that a unit file must not take for its own syntax.
        machine.state = machine.state.rename(machine.folder / """50%h $HOME "it's" \\n 邮""")
        machine.env["EMAIL_ME_HOME"] = str(machine.state)
        service.save_password(machine)
        # The bridge's child, as a revived session is.
        leave_child = '[ -z "$INVOCATION_ID" ] || [ -e child ] || { sleep 600 >/dev/null & echo $! >child; }'
        machine.configure({"password_command": f'{leave_child}; cat "$EMAIL_ME_HOME/password"'})
        unit = machine.folder / ".config/systemd/user/email-me.service"
        with systemd.user_manager(machine.folder) as manager:
            machine.env |= manager
            assert "under systemd, running the bridge" in succeeds(machine, "service", "install")
            assert lab.password not in unit.read_text()
            first = eventually(lambda: service.serves(machine))
            os.kill(first, signal.SIGKILL)
            eventually(lambda: service.serves(machine) not in (None, first))
            succeeds(machine, "service", "install")
            assert not has_ended(int((machine.folder / "child").read_text()))
            session = machine.session().arm()
        (runtime := machine.folder / "verify").mkdir()
        verified = subprocess.run(
            ["systemd-analyze", "--user", "verify", unit],
            env=machine.env | {"XDG_RUNTIME_DIR": str(runtime)},
            capture_output=True,
            text=True,
        )
        assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
        assert "installed, but does not run" in machine.run("doctor").stdout
        with systemd.user_manager(machine.folder):
            pid = eventually(lambda: service.serves(machine))
            assert f"ok    Service: pid {pid} under systemd" in machine.run("doctor").stdout
            hook = session.stop()
            phone.reply(phone.receive(), "go on")
            assert words_in(outcome(hook)) == "go on"
            succeeds(machine, "service", "remove")
            assert has_ended(pid) and list(unit.parent.rglob("email-me*")) == []
            assert session.armed and eventually(machine.bridge_pid) != pid


def test_under_launchd_it_installs_twice_and_is_removed(mac):
    service.save_password(mac)
    settings = mac.state / "config.toml"
    settings.write_text(f"# mine\n{settings.read_text()}\n[remote]\nlanguage = 'en'  # also mine\n")
    assert "logged in at the screen" in succeeds(mac, "service", "install")
    first, file = (
        eventually(lambda: service.serves(mac)),
        mac.folder / "Library/LaunchAgents/email-me.bridge.plist",
    )
    agent = plistlib.loads(file.read_bytes())
    assert agent["ProgramArguments"] == service.command(mac) and agent["Label"] == file.stem
    assert agent["AbandonProcessGroup"] and agent["KeepAlive"] == {"SuccessfulExit": False}
    assert mac.lab.password not in file.read_text() and "reach" not in settings.read_text()
    succeeds(mac, "service", "install", "--reach", "all")
    assert all(kept in settings.read_text() for kept in ("# mine", "# also mine", 'reach = "all"'))
    assert has_ended(first) and "under launchd, running" in succeeds(mac, "service", "status")
    succeeds(mac, "service", "remove")
    assert not file.exists() and not mac.bridge_pid()
    assert mac.run("service", "status").returncode == 1
    assert "not installed" in succeeds(mac, "service", "remove")


def test_install_says_that_the_password_is_out_of_its_reach(mac):
    done = mac.run("service", "install")
    assert done.returncode == 1 and "cannot run the bridge" in done.stderr
    assert "cannot see EMAIL_PW" in done.stdout and "--password-store file" in done.stdout
    mac.session().arm()
    assert mac.bridge_pid() and not service.serves(mac)


def test_a_managers_refusal_is_passed_on(mac):
    (mac.folder / "no-screen").touch()
    done = mac.run("service", "install")
    assert done.returncode == 1 and "Bootstrap failed: 5" in done.stderr


def test_setup_installs_it_only_when_told_to(mac):
    service.save_password(mac)
    succeeds(mac, "setup", "--no-round-trip", "--yes")
    assert not (mac.folder / "Library").exists()
    succeeds(mac, "setup", "--no-round-trip", "--service")
    eventually(lambda: service.serves(mac))


@pytest.mark.parametrize("answer", ["n", "y"])
def test_setup_at_a_terminal_asks_first(mac, answer):
    service.save_password(mac)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    program = "from email_me.cli.setup import Dialog, machine;"
    program += "machine.offer_service(Dialog(attended=True), None)"
    env = mac.env | {"PYTHONPATH": str(mac.launcher.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    assert b"as a service" in subprocess.check_output(
        [sys.executable, "-c", program], stdin=terminal, env=env
    )
    assert (mac.folder / "Library").exists() is (answer == "y")
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.skipif(sys.platform == "darwin", reason="this would install into the real launchd")
def test_with_neither_system_it_names_a_command_that_works(machine):
    done = machine.run("service", "install")
    assert done.returncode == 1 and done.stderr.strip().endswith("service run")
    process = machine.start("service", "run")
    eventually(lambda: service.serves(machine) == process.pid)
    assert "in the foreground" in succeeds(machine, "service", "status")
    succeeds(machine, "service", "remove")
    assert process.wait(10) == 0


def test_an_account_that_is_only_in_the_environment_is_sent_to_setup(mac):
    (mac.state / "config.toml").unlink()
    done = mac.run("service", "install", env={"EMAIL_BOT": "someone@gmail.com"})
    assert done.returncode == 1 and "cannot see EMAIL_BOT" in done.stderr
