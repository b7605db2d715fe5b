"""Many replies over many sessions of real processes, while everything around them fails."""

import contextlib
import imaplib
import os
import random
import re
import socket
import subprocess
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import pytest

from faults.agents import TOKEN, Scripted
from lab import maillab
from lab.machine import CACHE, CHECKOUT, Machine, Phone, text_of

REPLIES_PER_FAULT = 8
QUIET_SECONDS = 150
# Dovecot takes no time of arrival from the future.
CLOCK_STARTS_BEHIND = 10 * 86400


class Disk:
    def __init__(self, folder):
        self.filler = folder / "filler"

    @contextlib.contextmanager
    def full(self):
        with open(self.filler, "wb", buffering=0) as file, contextlib.suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        yield
        self.filler.unlink()


@contextlib.contextmanager
def small_disk(folder):
    if os.geteuid() or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("filling a disk needs root, to mount a small one in the tests' own namespace")
    (folder / "state").mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs", folder / "state"], check=True)
    try:
        yield Disk(folder / "state")
    finally:
        subprocess.run(["umount", "--lazy", folder / "state"], check=True)


class Clock:
    """A copy of the launcher's environment, in which `time.time` can be made to jump."""

    def __init__(self, folder):
        pins = (CHECKOUT / "scripts/requirements/base.txt").read_text().split()[1]
        real, copy = Path(CACHE, "email-me", f"base-{pins}"), folder / "email-me" / f"base-{pins}"
        (packages,) = real.glob("lib/*/site-packages")
        (copy / packages.relative_to(real)).mkdir(parents=True)
        (copy / "bin").mkdir()
        for name in ("bin/python", "ready", "bytecode"):
            (copy / name).symlink_to((real / name).resolve())
        (copy / "pyvenv.cfg").write_text((real / "pyvenv.cfg").read_text())
        # The offset is the file's length, which changes in one step.
        self.cache, self._file = folder, folder / "offset"
        self._file.touch()
        now = f"t() - {CLOCK_STARTS_BEHIND} + s('{self._file}').st_size"
        patch = f"import os, time; time.time = lambda t=time.time, s=os.stat: {now}"
        (copy / packages.relative_to(real) / "clock.pth").write_text(f"{packages}\n{patch}\n")

    def now(self):
        return time.time() - CLOCK_STARTS_BEHIND + self._file.stat().st_size

    def jump(self, seconds):
        os.truncate(self._file, self._file.stat().st_size + seconds)


def soak(folder, lab, *, replies, sessions, seed, kind=Scripted):
    """Counts of what became of the replies, and of the faults."""
    chance, tally = random.Random(seed), Counter()
    with contextlib.ExitStack() as stack:
        disk = stack.enter_context(small_disk(folder / "m"))
        smtp_faults = stack.enter_context(_failing_smtp())
        machine, clock = stack.enter_context(Machine(folder / "m", lab)), Clock(folder / "cache")
        imap, smtp = lab.proxy(lab.imap_port), lab.proxy(lab.smtp_port)
        servers = {"imap": f"imaps://{lab.host}:{imap.port}", "smtp": f"smtps://{lab.host}:{smtp.port}"}
        machine.configure(servers, remote={"mails_per_hour": 100_000, "mails_per_day": 100_000})
        machine.env["XDG_CACHE_HOME"] = str(clock.cache)
        agents = [stack.enter_context(contextlib.closing(kind(machine, n))) for n in range(sessions)]

        def fill_the_disk():
            with disk.full():
                time.sleep(1)

        faults = {
            "bridge killed": machine.kill_bridge,
            "hook killed": lambda: chance.choice(agents).kill_hook(),
            "connections cut": lambda: (imap.cut(), smtp.cut()),
            "connections silent": lambda: (imap.stall(), smtp.stall()),
            "SMTP failed before DATA": lambda: smtp_faults.append("before"),
            "SMTP failed after DATA": lambda: smtp_faults.append("after"),
            "clock jumped": lambda: clock.jump(chance.choice([90, 7200])),
            "disk filled": fill_the_disk,
        }
        order, sent = [], []
        mailbox = stack.enter_context(lab.imap("bot"))
        verdict = {"Authentication-Results": f"{lab.authserv_id}; dmarc=pass header.from={lab.domain}"}
        for number in range(replies):
            to = chance.randrange(sessions)
            sent.append(f"reply-{number}-for-{to}")
            mail = lab.compose_reply(agents[to].report, sent[-1], headers=verdict)
            mailbox.append("INBOX", "", imaplib.Time2Internaldate(clock.now()), mail.as_bytes())
            time.sleep(chance.uniform(0, 0.4))  # so that faults land at every stage of a reply
            if number % REPLIES_PER_FAULT == REPLIES_PER_FAULT - 1:
                order = order or chance.sample(list(faults), len(faults))
                tally[order[-1]] += 1
                faults[order.pop()]()

        returned, phone = set(), Phone(lab)
        deadline = time.monotonic() + QUIET_SECONDS
        while (
            set(sent) - returned - {text for a in agents for text in a.heard} and time.monotonic() < deadline
        ):
            try:
                mail = text_of(phone.receive(timeout=3))
                deadline = time.monotonic() + QUIET_SECONDS
            except TimeoutError:
                clock.jump(20)  # towards the minute after which a missing receipt is reported
                continue
            if re.search("Not run|Unconfirmed", mail):
                returned |= {match[0] for match in TOKEN.finditer(mail)}
    runs = Counter(text for agent in agents for text in agent.heard)
    tally.update(
        ran=len(runs),
        returned=len(returned - set(runs)),
        lost=len(set(sent) - returned - set(runs)),
        twice=sum(count > 1 for count in runs.values()),
        misrouted=sum(TOKEN.match(text)[1] != str(agent.number) for agent in agents for text in agent.heard),
    )
    return tally


@contextlib.contextmanager
def _failing_smtp():
    """Each "before" or "after" put in the list fails one mail: refused, or taken with the answer lost."""
    faults, handle = [], maillab._Submission.handle_DATA

    async def failing(self, server, session, envelope):
        fault = faults.pop() if faults else None
        if fault == "before":
            return "451 4.3.0 Try again later"
        answer = await handle(self, server, session, envelope)
        if fault:
            server.transport.abort()
        return answer

    with mock.patch.object(maillab._Submission, "handle_DATA", failing):
        yield faults
