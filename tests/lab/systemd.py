"""A real systemd user manager and a real logind, each the test's own. Neither can reach the machine's."""

import contextlib
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import psutil
import pytest

from lab.machine import eventually

_BUS = """<busconfig><listen>unix:path={socket}</listen><policy context="default">
<allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""
# It takes every process of its cgroup for its own, so it is shown a new one and no other.
_MANAGER = """echo $$ >"$1/cgroup.procs" && exec unshare --mount --cgroup sh -c '
mount -t tmpfs none /run && mkdir -p /run/systemd/system &&
mount -t tmpfs none /sys/fs && mkdir /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
exec /lib/systemd/systemd --user --log-target=console'"""


def _need(*programs):
    if os.getuid() or not all(map(shutil.which, programs)):
        pytest.skip(f"needs root and {', '.join(programs)}")


@contextlib.contextmanager
def _running(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def logind(folder):
    """Yields the variable that leads to it."""
    _need("dbus-daemon", "bwrap", "systemd-inhibit", "/lib/systemd/systemd-logind")
    socket = folder / "bus"
    (folder / "bus.conf").write_text(_BUS.format(socket=socket))
    env = {"PATH": os.environ["PATH"], "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={socket}"}
    # With no devices and no /sys, it has no button to watch and no way to suspend.
    walls = "--die-with-parent --ro-bind / / --dev /dev --tmpfs /run --dir /run/systemd"
    walls += " --tmpfs /sys --ro-bind /sys/fs/cgroup /sys/fs/cgroup"
    with _running("dbus-daemon", "--nofork", f"--config-file={folder}/bus.conf"):
        eventually(socket.exists)
        with _running("bwrap", *walls.split(), "/lib/systemd/systemd-logind", env=env):
            eventually(lambda: inhibitors(env) is not None, 10)
            yield {"DBUS_SYSTEM_BUS_ADDRESS": env["DBUS_SYSTEM_BUS_ADDRESS"]}


def inhibitors(env):
    """email-me's lines in logind's list, or None if it does not answer."""
    listed = subprocess.run(["systemd-inhibit", "--list"], env=env, capture_output=True, text=True)
    return None if listed.returncode else [line for line in listed.stdout.splitlines() if "email-me" in line]


@contextlib.contextmanager
def user_manager(home):
    """Yields the variable that leads to it. Leaving it is a shutdown: all that it started is killed."""
    _need("systemctl", "unshare", "/lib/systemd/systemd")
    mounts = [each.mountpoint for each in psutil.disk_partitions(all=True) if each.fstype == "cgroup2"]
    own = Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
    if not mounts or not os.access(mounts[0] + own, os.W_OK):
        pytest.skip("a user manager needs a cgroup of its own")
    group, runtime = Path(mounts[0] + own, f"email-me-test-{uuid.uuid4()}"), home / "run"
    runtime.mkdir(mode=0o700, exist_ok=True)
    units = home / "units"  # in place of the machine's, which would start its sockets and agents
    units.mkdir(exist_ok=True)
    for name in ("default", "basic"):
        (units / f"{name}.target").write_text("[Unit]\nDescription=A test's\n")
    env = {
        "PATH": os.defpath,
        "HOME": str(home),
        "XDG_RUNTIME_DIR": str(runtime),
        "SYSTEMD_UNIT_PATH": f"{home}/.config/systemd/user:{units}",
        "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={home}/no-bus",
    }
    group.mkdir()
    try:
        with subprocess.Popen(["sh", "-c", _MANAGER, "sh", group], env=env) as manager:
            try:
                ask = ["systemctl", "--user", "show", "--property=Version"]
                eventually(lambda: not subprocess.run(ask, env=env, capture_output=True).returncode, 10)
                yield {"XDG_RUNTIME_DIR": str(runtime)}
            finally:
                manager.kill()
    finally:
        (group / "cgroup.kill").write_text("1")
        eventually(lambda: "populated 0" in (group / "cgroup.events").read_text())
        for each, _, _ in os.walk(group, topdown=False):
            os.rmdir(each)
