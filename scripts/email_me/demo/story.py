"""One round trip. Only the agent and the phone are played; the hook, the bridge and the mail are real."""

import contextlib
import json
import os
import subprocess
import tempfile
from email.message import EmailMessage
from pathlib import Path

import tomlkit
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from email_me import paths, program
from email_me.demo.mailbox import TIMEOUT_SECONDS, Mailbox, part
from email_me.errors import UserError

MESSAGE = """\
The flaky checkout test is fixed. Two workers could claim the same cart, so `claim()` now locks the row.

```python
def claim(cart_id):
    return carts.lock(cart_id, timeout="5s")
```

Shall I open a pull request?"""
CODE = 'def claim(cart_id):\n    return carts.lock(cart_id, timeout="5s")\n'


def tell(reply: str | None, html: Path | None) -> None:
    """With no `reply`, ask for replies until one ends the wait."""
    with tempfile.TemporaryDirectory(prefix="email-me-demo-", ignore_cleanup_errors=True) as name:
        demo = _Demo(Path(name))
        try:
            demo.play(reply, html)
        finally:
            demo.start("bridge", "stop").communicate()


class _Demo:
    def __init__(self, folder: Path) -> None:
        self._console = Console(highlight=False, markup=False)
        self._mailbox = Mailbox(folder)
        self._project = paths.private(folder / "shop")
        settings = tomlkit.dumps({"account": self._mailbox.account(), "remote": {"keep_awake_hours": 0}})
        paths.write_private(folder / "state" / "config.toml", settings.encode())
        # Nothing of the user's own account or session may leak in.
        self._environment = {name: os.environ[name] for name in ("PATH", "HOME", "TZ") if name in os.environ}
        self._environment |= {"EMAIL_ME_HOME": str(folder / "state"), "EMAIL_PW": self._mailbox.password}

    def play(self, reply: str | None, html: Path | None) -> None:
        with contextlib.suppress(FileNotFoundError):  # without git, the report has no changes to show
            subprocess.run(["git", "init", "-qb", "fix-checkout", self._project], env=self._environment)
        self._step("You type /email-me:remote on, and walk away.")
        armed = self._hook("UserPromptSubmit", prompt="/email-me:remote on").communicate()[0]
        self._console.print(json.loads(armed)["stopReason"])
        self._ask_permission()
        (self._project / "cart.py").write_text(CODE)
        self._step("The agent stops. Its Stop hook waits, and your phone gets this:")
        stop = self._hook("Stop", last_assistant_message=MESSAGE)
        report = self._receive()
        if html:
            html.write_text(part(report, "html"), "utf-8")
        while stop.poll() is None:
            self._step("You reply. The phone adds its signature and quotes the report.")
            words = self._console.input("Your reply (or /status, /diff, stop): ") if reply is None else reply
            self._mailbox.reply(report, words)
            self._await_effect(stop)
            if reply is not None:
                break
        decision = stop.communicate()[0] if stop.poll() is not None else ""
        self._step("The agent gets this decision:" if decision else "That gave the agent nothing to do.")
        if decision:
            self._console.print(json.dumps(json.loads(decision), ensure_ascii=False), soft_wrap=True)

    def start(self, *arguments: str, stdin: str = "") -> subprocess.Popen[str]:
        with tempfile.TemporaryFile("w+") as source:
            source.write(stdin)
            source.seek(0)
            command = [*program.argv(), *arguments]
            return subprocess.Popen(
                command, env=self._environment, text=True, stdin=source, stdout=subprocess.PIPE
            )

    def _ask_permission(self) -> None:
        self._step("The agent wants to run the tests, and your phone gets this:")
        rule = {"toolName": "Bash", "ruleContent": "pytest *"}
        asking = self._hook(
            "PermissionRequest",
            tool_name="Bash",
            tool_input={"command": "pytest tests/checkout"},
            permission_suggestions=[{"type": "addRules", "behavior": "allow", "rules": [rule]}],
        )
        self._mailbox.reply(self._receive(), "always")
        self._step("You tap Always, so it need not ask about pytest again. The agent gets this decision:")
        self._console.print(asking.communicate()[0].strip(), soft_wrap=True)

    def _receive(self) -> EmailMessage:
        mail = self._mailbox.receive()
        if mail is None:
            raise UserError("The demo's mail did not arrive. Check that programs may connect to 127.0.0.1.")
        self._show(mail)
        return mail

    def _hook(self, name: str, **fields: object) -> subprocess.Popen[str]:
        event = {"session_id": "demo", "cwd": str(self._project), "hook_event_name": name, **fields}
        return self.start("hook", "claude", stdin=json.dumps(event))

    def _await_effect(self, stop: subprocess.Popen[str]) -> None:
        """A reply ends the wait, or is answered by mail, or both."""
        for _ in range(TIMEOUT_SECONDS * 2):
            ended = stop.poll() is not None
            if answer := self._mailbox.receive(0.5):
                return self._show(answer)
            if ended:
                return None
        raise UserError("The demo's reply had no effect. Please report this.")

    def _step(self, text: str) -> None:
        self._console.print(f"\n{text}", style="bold")

    def _show(self, mail: EmailMessage) -> None:
        self._console.print(Panel(Text(part(mail, "plain").strip()), title=Text(str(mail["Subject"]))))
