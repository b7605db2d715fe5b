"""Start the bridge as systemd or launchd would, with neither."""

import json
import subprocess
import sys

from lab.machine import eventually, has_ended


def save_password(machine):
    """A service cannot see EMAIL_PW."""
    (machine.state / "password").touch(0o600)
    (machine.state / "password").write_text(machine.lab.password)


def command(machine):
    """The unit's ExecStart, with the script that it names written as `service install` writes it."""
    program = (
        "from email_me.bridge import service; from email_me.cli import shortcut; import json;"
        "service.starter().exists() or shortcut.write(service.starter());"
        "print(json.dumps(service.command()))"
    )
    env = machine.env | {"PYTHONPATH": str(machine.launcher.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    return json.loads(subprocess.check_output([sys.executable, "-c", program], env=env))


def start(machine, env=None):
    """Returns its process once it is the bridge. It ends with the machine."""
    save_password(machine)
    bare = {name: value for name, value in machine.env.items() if name != "EMAIL_PW"}
    process = subprocess.Popen(
        command(machine), env=bare | (env or {}), cwd="/", stdin=subprocess.DEVNULL, start_new_session=True
    )
    machine._started.append(process)
    eventually(lambda: serves(machine) == process.pid)
    return process


def report(machine):
    """The service's pid and stance, if it runs."""
    for file in machine.state.glob("machines/*/service.json"):
        (pid, *_), stance, _ = json.loads(file.read_text())
        if not has_ended(pid):
            return pid, stance
    return None, None


def serves(machine):
    """The bridge's pid, if that is the service."""
    pid, stance = report(machine)
    return pid if stance == "serving" and machine.bridge_pid() == pid else None
