"""`email-me listen` in a real host's repository, as its user runs it, and the phone that mails it."""

import json
import re
import shlex
from pathlib import Path

import psutil

from lab.machine import eventually, text_of

UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"


class Listening:
    def __init__(self, machine, phone, agent, *others):
        self.machine, self.phone, self.agent, self.api = machine, phone, agent, agent.api
        self.host = Path(agent.binary).name
        programs = agent.folder / "bin"
        programs.mkdir()
        for each in (agent, *others):
            (programs / Path(each.binary).name).symlink_to(each.binary)
            agent.env = each.env | agent.env
        agent.env["PATH"] = f"{programs}:{agent.env['PATH']}"

    def start(self, *options, **settings):
        if settings:
            self.machine.configure(listen=settings)
        self.process = self.machine.start(
            "listen", "--yes", "--host", self.host, *options, env=self.agent.env, cwd=self.agent.repo
        )
        self.launcher = self.phone.receive("Ready for tasks")
        return self

    def keep(self, *options, **more):
        """Returns what it printed. The host logs in from its settings, since no secret is saved."""
        env = self.agent.env
        if key := env.pop("ANTHROPIC_API_KEY", None):
            (self.agent.home / ".claude").mkdir(exist_ok=True)
            (self.agent.home / ".claude/settings.json").write_text(
                json.dumps({"apiKeyHelper": f"echo {key}"})
            )
        done = self.run("listen", "--keep", "--yes", "--host", self.host, *options, **more)
        assert done.returncode == 0, done
        self.launcher = self.phone.receive("Ready for tasks")
        return done.stdout

    def kept(self):
        """The processes of this machine's kept listeners."""
        every = psutil.process_iter(["cmdline", "environ"])
        kept = [each for each in every if (each.info["cmdline"] or [])[-2:-1] == ["--kept"]]
        home = str(self.machine.state)
        return [each for each in kept if (each.info["environ"] or {}).get("EMAIL_ME_HOME") == home]

    def run(self, *arguments, **options):
        return self.machine.run(*arguments, **{"env": self.agent.env, "cwd": self.agent.repo} | options)

    def in_terminal(self, *arguments):
        command = shlex.join([str(self.machine.launcher), *arguments]) + "; echo exit=$?; sleep 60"
        command = f"trap : INT; {command}"
        self.agent.tmux("kill-server")
        eventually(lambda: not self.agent.tmux("list-sessions"))
        self.agent.tmux("new-session", "-d", "-x", "200", "-y", "60", "-c", self.agent.repo, command)

    def turn(self, text, *steps, after=None):
        """Mail a task, or a follow-up to a report, and wait for its report."""
        self.api.script += steps
        self.phone.reply(after or self.launcher, text)
        return self.report()

    def report(self):
        return self.phone.lab.wait_for("me", lambda mail: "Took" in text_of(mail), 40)

    def hold(self, text="hold on", after=None):
        """Start a turn whose command has a detached child, and goes on until a file named `go` exists."""
        number = len(self.api.requests)
        child = "setsid env -i sleep 299 >/dev/null 2>&1"
        self.api.script.append(self.slow(f"{child} & touch held{number}; {UNTIL_GO}"))
        self.phone.reply(after or self.launcher, text)
        held = eventually(lambda: list(self.machine.state.glob(f"tasks/*/work/*/held{number}")))
        eventually(lambda: "sleep 299" in self.running())  # the child may start after the file is made
        return held[0].parent

    def attempts(self, before="", **commands):
        """A step that tries each command. `outcomes` then says which succeeded."""
        tries = (
            f"sh -c {shlex.quote(command)} >/dev/null 2>&1; echo {name}=$?."
            for name, command in commands.items()
        )
        # From a file, so that it is the sandbox that refuses, and not the host's reading of the command.
        script = self.agent.folder / "attempts"
        script.write_text("\n".join([before, *tries]))
        return self.slow(f"sh {script}")

    def slow(self, command):
        """A step that waits for its command, where Codex would go on after ten seconds."""
        step = self.agent.shell(command)
        step["input"] |= {"yield_time_ms": 30_000} if self.host == "codex" else {}
        return step

    def outcomes(self):
        found = re.findall(r"(\w+)=(\d+)\.", self.api.new_input().replace("\\n", " "))
        return {name: code == "0" for name, code in found}

    def running(self):
        """The command lines of all that runs in a task's worktree."""
        every = (process.info for process in psutil.process_iter(["cwd", "cmdline"]))
        tasks = str(self.machine.state / "tasks")
        return [" ".join(info["cmdline"] or []) for info in every if (info["cwd"] or "").startswith(tasks)]

    def sent(self):
        """Everything that the model has been sent."""
        return json.dumps(self.api.requests, ensure_ascii=False)

    def git(self, *arguments):
        return self.agent.run("git", *arguments, check=True).stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            (self.agent.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.agent.repo / name).write_text(text)
        self.git("add", *files)
        self.git("commit", "-qm", "more")


def worktree_of(report):
    return Path(re.search(r"/\S+/tasks/\w+/work/\S+", text_of(report))[0])


def says(mail, words):
    return words in " ".join(text_of(mail).split())
