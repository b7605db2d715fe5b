"""A user's machine and phone, and a session whose hook events a test sends itself."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time
import uuid
from pathlib import Path

import psutil
import tomlkit

CHECKOUT = Path(__file__).resolve().parents[2]
LAUNCHER = CHECKOUT / "scripts" / "email-me"
CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")


def clean_copy(folder):
    """What a user's clone holds. A host copies all of it, and Codex hashes all of it before each hook."""
    litter = shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache", ".hypothesis")
    return shutil.copytree(CHECKOUT, folder / "email-me", ignore=litter)


def eventually(condition, seconds=20):
    """The condition's first true value. Fails when time runs out."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def text_of(mail):
    return mail.get_body(("plain",)).get_content()


def lab_account(lab):
    return {
        "address": lab.address("bot"),
        "owner": lab.address("me"),
        "imap": f"imaps://{lab.host}:{lab.imap_port}",
        "smtp": f"smtps://{lab.host}:{lab.smtp_port}",
        "ca_file": str(lab.ca_file),
        "authserv_id": lab.authserv_id,
    }


class Machine:
    """A state folder whose config.toml points at the lab. Its processes end with it."""

    def __init__(self, folder, lab, launcher=LAUNCHER):
        self.folder, self.lab, self.launcher = Path(folder), lab, launcher
        self.state = self.folder / "state"
        self.state.mkdir(parents=True, mode=0o700, exist_ok=True)
        # What a real host needs too, to use this state.
        self.settings = {"EMAIL_ME_HOME": str(self.state), "EMAIL_PW": lab.password, "XDG_CACHE_HOME": CACHE}
        self.settings["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={self.folder}/no-bus"  # never the real logind
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LANG": "C.UTF-8", **self.settings}
        self._started = []
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()
            for stream in filter(None, (process.stdout, process.stderr)):
                stream.close()
        with contextlib.suppress(sqlite3.Error):
            self.kill_bridge(for_good=True)

    def configure(self, account=None, **sections):
        """Rewrite config.toml. An account setting of None is left out."""
        account = lab_account(self.lab) | {"proof": "provider"} | (account or {})
        account = {name: value for name, value in account.items() if value is not None}
        (self.state / "config.toml").write_text(tomlkit.dumps({"account": account, **sections}))

    def start(self, *arguments, stdin="", env=None, cwd=None):
        with open(self.folder / f"stdin-{uuid.uuid4()}", "w+") as source:
            source.write(stdin)
            source.seek(0)
            process = subprocess.Popen(
                [self.launcher, *map(str, arguments)],
                env=self.env | (env or {}),
                cwd=cwd or self.folder,
                text=True,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        os.unlink(source.name)
        self._started.append(process)
        return process

    def run(self, *arguments, timeout=60, **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(timeout=timeout)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def log(self):
        return "".join(file.read_text() for file in self.state.glob("machines/*/log"))

    def query(self, sql, *values):
        """Look in the store, or age what is in it."""
        for file in self.state.glob("machines/*/store.db"):
            with contextlib.closing(sqlite3.connect(file, 20, isolation_level=None)) as store:
                return store.execute(sql, values).fetchall()
        return []

    def bridge_pid(self):
        for bell in self.state.glob("machines/*/bells/bridge.upkeep.*"):
            with contextlib.suppress(OSError):  # nobody reads it: that bridge is dead
                os.close(os.open(bell, os.O_WRONLY | os.O_NONBLOCK))
                return self.query("SELECT pid FROM bridge")[0][0]
        return None

    def kill_bridge(self, for_good=False):
        """Its supervisor starts another after a second or two, unless it is killed too."""
        if pid := self.bridge_pid():
            with contextlib.suppress(ProcessLookupError, psutil.NoSuchProcess):
                if for_good and "serve" in (supervisor := psutil.Process(pid).parent()).cmdline():
                    supervisor.kill()
                os.kill(pid, signal.SIGKILL)
            eventually(lambda: has_ended(pid))

    def session(self, host="claude", **options):
        return Session(self, host, **options)


class Session:
    def __init__(self, machine, host, folder=None, env=None):
        self.machine, self.host, self.id = machine, host, str(uuid.uuid4())
        self.folder, self.env = folder or machine.folder / f"project-{self.id[:4]}", env
        self.folder.mkdir(exist_ok=True)

    def begin(self, event, **fields):
        """Start a hook, which may wait. `outcome` reads what it decided."""
        payload = {"session_id": self.id, "cwd": str(self.folder), "hook_event_name": event, **fields}
        return self.machine.start("hook", self.host, stdin=json.dumps(payload), env=self.env, cwd=self.folder)

    def fire(self, event, **fields):
        return outcome(self.begin(event, **fields))

    def type(self, prompt):
        return self.fire("UserPromptSubmit", prompt=prompt)

    def arm(self, mode="on"):
        answer = self.type(f"/email-me:remote {mode}")
        assert answer["stopReason"].startswith("email-me is armed."), answer
        return self

    def stop(self, message="Done.", **fields):
        return self.begin("Stop", last_assistant_message=message, **fields)

    @property
    def armed(self):
        return (self.machine.state / "armed" / self.id).exists()


def outcome(hook, timeout=30):
    """What a hook printed, as data. It must exit 0 and keep stderr clean."""
    stdout, stderr = hook.communicate(timeout=timeout)
    assert (hook.returncode, stderr) == (0, ""), (hook.returncode, stdout, stderr)
    return json.loads(stdout) if stdout else None


def words_in(decision):
    """The owner's words in a block decision, after our introduction."""
    assert decision and decision.get("decision") == "block", decision
    return decision["reason"].partition("\n\n")[2]


def ends_the_turn(decision):
    """Whether a Stop hook overrules every other, and gives the agent nothing."""
    return decision is not None and decision.get("continue") is False and "decision" not in decision


class Phone:
    def __init__(self, lab):
        self.lab = lab
        self.reply = lab.reply

    def receive(self, holding="", timeout=20):
        """The oldest mail not yet received whose text holds these words."""
        wanted = " ".join(holding.split())
        return self.lab.wait_for("me", lambda mail: wanted in " ".join(text_of(mail).split()), timeout)

    def write(self, subject, text):
        """A fresh mail, or what a mailto: button starts."""
        return self.lab.deliver(self.lab.compose("me", "bot", subject, text))

    def texts(self):
        return [text_of(mail) for mail in self.lab.inbox("me")]
