"""What the benchmarks share: a lab, the bare IDLE loop, and one way to print a figure."""

import contextlib
import queue
import statistics
import tempfile
import threading
import time
from pathlib import Path

from imapclient import IMAPClient

from lab.hosts import Claude, Codex
from lab.machine import Machine, clean_copy
from lab.maillab import MailLab

# Long enough for both IMAP clients to be back in IDLE, and for the host to be at rest.
REST_SECONDS = 0.7


class Bench(contextlib.ExitStack):
    def folder(self):
        return Path(
            self.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True))
        )

    def lab(self, **options):
        return self.enter_context(MailLab(("bot", "me", "bare"), **options))

    def machine(self, lab, account=None, **remote):
        machine = self.enter_context(Machine(self.folder() / "m", lab))
        machine.configure(account, remote={"mails_per_hour": 100_000, "mails_per_day": 100_000, **remote})
        return machine

    def host(self, name, machine, *, install=True):
        agent = self.enter_context({"claude": Claude, "codex": Codex}[name](self.folder(), machine.settings))
        if install:
            agent.install(clean_copy(self.folder()))
        return agent


class BareIdle:
    """The least a client can do: IDLE, then fetch the new mail."""

    def __init__(self, lab, user="bare"):
        self._lab, self._user, self._fetched = lab, user, queue.Queue()
        self._client = IMAPClient(lab.host, lab.imap_port, ssl_context=lab.ssl_context())
        self._client.login(lab.address(user), lab.password)
        self._next = self._client.select_folder("INBOX", readonly=True)[b"UIDNEXT"]

    def sample(self):
        """Seconds from delivery to the body being in hand."""
        self._client.idle()
        threading.Thread(target=self._wait, daemon=True).start()
        time.sleep(REST_SECONDS)
        delivered = self._lab.deliver(self._lab.compose("me", self._user, "bare", "go on"))
        return self._fetched.get(timeout=30) - delivered

    def _wait(self):
        while not any(b"EXISTS" in response for response in self._client.idle_check(30)):
            pass
        self._client.idle_done()
        self._client.fetch([self._next], ["BODY.PEEK[]"])
        self._next += 1
        self._fetched.put(time.monotonic())


def timed(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


def compare(name, ours, baseline, target=None, *, percentiles=(50,)):
    for percentile in percentiles:
        mine, base = (_at(samples, percentile) for samples in (ours, baseline))
        figure = f"{mine * 1000:8.1f} ms /{base * 1000:7.1f} ms = {mine / base:5.2f}x"
        show(f"{name}, p{percentile}", figure, target and f"{target}x", target and mine / base <= target)


def show(name, figure, target=None, met=None):
    verdict = f"  target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"  {name:62} {figure}{verdict}", flush=True)


def _at(samples, percentile):
    return statistics.quantiles(samples, n=100, method="inclusive")[percentile - 1]
