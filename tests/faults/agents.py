"""The soak's agents. Each has a `report` to reply to, and knows which replies it `heard`."""

import contextlib
import json
import re
import threading
import time

import psutil

from lab.hosts import Claude, Codex
from lab.machine import Phone, clean_copy
from lab.stories import first_report

TOKEN = re.compile(r"reply-\d+-for-(\d+)")


class Scripted(threading.Thread):
    """By the block way: it stops, takes what its hook prints, and stops again."""

    def __init__(self, machine, number):
        super().__init__(daemon=True)
        self.session, self.number = machine.session().arm(), number
        self.heard, self.hook, self.leaving = [], None, False
        self.start()
        self.report = Phone(machine.lab).receive(f"Report of {number}.")

    def run(self):
        while not self.leaving:
            self.hook = self.session.stop(f"Report of {self.number}.")
            printed = self.hook.communicate()[0]
            if printed.endswith("\n") and "reason" in (decision := json.loads(printed)):
                self.heard += [match[0] for match in TOKEN.finditer(decision["reason"])]
            else:
                time.sleep(0.3)  # as long as a person might take to start it again

    def kill_hook(self):
        self.hook.kill()

    def close(self):
        self.leaving = True
        self.kill_hook()
        self.join(30)


class Real:
    """Claude Code by live, or Codex by its daemon, as users run them."""

    def __init__(self, machine, number):
        settings = {name: machine.env[name] for name in machine.settings}
        self.host = (Claude, Codex)[number % 2](machine.folder.parent / str(number), settings)
        self.number, self.close = number, self.host.__exit__
        self.host.install(clean_copy(self.host.folder))
        if number % 2:
            self.host.use_daemon()
        self.report = first_report(self.host, Phone(machine.lab))

    @property
    def heard(self):
        # From the history, since Codex repeats a request when a reply joins its turn.
        history = self.host.api.requests[-1][self.host.api.history_key]
        return [match[0] for match in TOKEN.finditer(json.dumps(history))]

    def kill_hook(self):
        """The follower, or whichever hook is running."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if "hook" in process.cmdline() and process.environ().get("HOME") == str(self.host.home):
                    process.kill()
