"""Cyrus, with its idle daemon, as the bot's mailbox. Certificate, password and SMTP stay the lab's.

Installing its package would remove Dovecot, so `scripts/test` unpacks it.
"""

import contextlib
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil
from imapclient import IMAPClient

from lab.machine import CACHE, eventually

UNPACKED = Path(CACHE, "cyrus/usr/lib")
_SETTINGS = """\
configdirectory: {root}/conf
partition-default: {root}/spool
idlesocket: {root}/conf/socket/idle
tls_server_cert: {root}/server.pem
tls_server_key: {root}/server.pem
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: {root}/sasldb
virtdomains: userid
autocreate_quota: 0
failedloginpause: 0
"""
_SERVICES = """\
START {{
  idled cmd="{root}/idled -C {root}/imapd.conf"
}}
SERVICES {{
  imaps cmd="{root}/imapd -s -C {root}/imapd.conf" listen="127.0.0.1:{port}"
}}
"""


class Cyrus:
    def __init__(self, lab):
        self.lab = lab

    def __enter__(self):
        root = self.root = Path(tempfile.mkdtemp(prefix="cyrus-", dir="/tmp"))
        with socket.create_server((self.lab.host, 0)) as probe:
            self.port = probe.getsockname()[1]
        for name in ("conf/db", "conf/socket", "spool"):
            (root / name).mkdir(parents=True)
        # Copies, where a user other than root can reach them.
        programs = [UNPACKED / "cyrus/bin" / name for name in ("master", "idled", "imapd")]
        for file in (self.lab.root / "server.pem", *programs, *UNPACKED.rglob("libcyrus*.so.?")):
            shutil.copy(file, root)
        (root / "imapd.conf").write_text(_SETTINGS.format(root=root))
        (root / "cyrus.conf").write_text(_SERVICES.format(root=root, port=self.port))
        add_user = ["saslpasswd2", "-p", "-c", "-f", root / "sasldb", "-u", self.lab.domain, "bot"]
        subprocess.run(add_user, input=self.lab.password, text=True, check=True)
        user = pwd.getpwuid(os.geteuid()).pw_name if os.geteuid() else "nobody"
        subprocess.run(["chown", "-R", user, root], check=True)
        self._master = subprocess.Popen(
            [root / "master", "-C", root / "imapd.conf", "-M", root / "cyrus.conf", "-p", root / "pid"],
            env={"CYRUS_USER": user, "LD_LIBRARY_PATH": str(root)},
        )
        try:
            self.client = eventually(self._login)
            for folder in ("Sent", "Junk"):
                self.client.create_folder(folder)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._master.kill()
        self._master.wait()
        for process in psutil.process_iter(["cmdline"]):  # idled detaches; ours are known by their folder
            if str(self.root / "imapd.conf") in (process.info["cmdline"] or ()):
                with contextlib.suppress(psutil.Error):
                    process.kill()
        shutil.rmtree(self.root, ignore_errors=True)

    def _login(self):
        with contextlib.suppress(OSError):
            client = IMAPClient(self.lab.host, self.port, ssl_context=self.lab.ssl_context(), timeout=30)
            client.login(self.lab.address("bot"), self.lab.password)
            return client
