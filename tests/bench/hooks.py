"""Each hook event and shell verb through the launcher, against `python -I -S -c pass`."""

import json
import subprocess
import sys

from bench.measure import compare, timed
from email_me import hosts

FIELDS = {
    "prompt": "fix it",
    "tool_name": "Bash",
    "tool_input": {"command": "ls"},
    "last_assistant_message": "Done.",
}
FROM_THE_MOD = ("Follow", "Refused", "Unbidden", "Halted", "Performed")
OUTPUT = 'src/shop/cart.py:12: return carts.lock(cart_id, timeout="5s")\n'


def run(bench):
    machine = bench.machine(bench.lab(), wait_seconds=0, approvals=False)
    stdin = machine.folder / "event.json"

    def measure(name, arguments, payload=None, target=None, rounds=40):
        stdin.write_text(json.dumps(payload))

        def spawn(command):
            with open(stdin) as source:
                return timed(
                    lambda: subprocess.run(
                        command,
                        stdin=source,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        env=machine.env,
                    )
                )

        pairs = [
            (spawn([machine.launcher, *arguments]), spawn([sys.executable, "-I", "-S", "-c", "pass"]))
            for _ in range(rounds)
        ]
        compare(name, *zip(*pairs, strict=True), target)

    def hook(name, session, event, target=None, rounds=40, **more):
        payload = {
            "session_id": session.id,
            "cwd": str(session.folder),
            "hook_event_name": event,
            **FIELDS,
            **more,
        }
        measure(f"{session.host} {event}, {name}", ["hook", session.host], payload, target, rounds)

    hook("nothing armed", machine.session(), "Stop", 0.6)
    for host in ("claude", "codex"):
        armed, unarmed = machine.session(host).arm(), machine.session(host)
        events = [name for name in hosts.AGENTS[host].hooks if name not in FROM_THE_MOD]
        for event in events:
            hook("unarmed, another armed", unarmed, event, 0.6)
        for event in events:
            cheap = "ToolUse" in event or "ModelRequest" in event
            if event != "SessionEnd":
                hook("armed", armed, event, 0.6 if cheap else None, 40 if cheap else 10)
    for size in (30_000, 1_000_000):
        output = OUTPUT * (size // len(OUTPUT))
        hook(f"unarmed, {size // 1000} kB of output", unarmed, "PostToolUse", 0.6, tool_response=output)
    hook("an empty watch tick", machine.session(), "UserPromptSubmit", prompt="/email-me:watch")
    hook("arming", machine.session(), "UserPromptSubmit", rounds=10, prompt="/email-me:remote on")
    for verb in (
        "--version",
        "status",
        "log",
        "bridge status",
        "remote status",
        "notify hello",
        "run -- true",
        "doctor",
    ):
        measure(f"email-me {verb}", verb.split(), rounds=10)
