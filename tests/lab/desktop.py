"""A session bus of the test's own, and a real gnome-keyring on it."""

import contextlib
import os
import subprocess

from lab.machine import eventually

# With no folder of services, so that nothing is started on demand.
_BUS = """<busconfig><type>session</type><listen>unix:path={path}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""
_PASSWORD = b"the login password"


class Desktop(contextlib.ExitStack):
    def __init__(self, home):
        super().__init__()
        self.runtime = home / "run"
        self.runtime.mkdir(mode=0o700)
        self._address = f"unix:path={self.runtime}/bus"
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(self.runtime),
            "DBUS_SESSION_BUS_ADDRESS": self._address,
        }
        self._keyring = None

    def start_bus(self):
        (settings := self.runtime / "bus.conf").write_text(_BUS.format(path=self.runtime / "bus"))
        self._start("dbus-daemon", "--nofork", f"--config-file={settings}")
        eventually((self.runtime / "bus").exists)

    def start_keyring(self, *, locked):
        """In place of any that runs. Its files stay, as over a logout."""
        if self._keyring:
            self._keyring.kill()
            self._keyring.wait()
            eventually(lambda: not self._serves())
        unlock = [] if locked else ["--unlock"]
        self._keyring = self._start("gnome-keyring-daemon", "--foreground", "--components=secrets", *unlock)
        self._keyring.stdin.write(b"" if locked else _PASSWORD)
        self._keyring.stdin.close()
        eventually(self._serves)

    def _serves(self):
        from jeepney.bus_messages import message_bus
        from jeepney.io.blocking import open_dbus_connection

        with open_dbus_connection(self._address) as bus:
            return bus.send_and_get_reply(message_bus.NameHasOwner("org.freedesktop.secrets")).body[0]

    def _start(self, *command):
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        process = self.enter_context(subprocess.Popen(command, env=self._env, stdin=subprocess.PIPE, **quiet))
        self.callback(process.kill)
        return process
