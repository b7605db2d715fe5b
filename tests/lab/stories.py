"""Steps that many stories share."""

import contextlib
import json

from lab.machine import eventually, outcome, text_of


def happens(condition, seconds):
    with contextlib.suppress(AssertionError):
        return eventually(condition, seconds)
    return None


def mails_with(phone, words):
    return [mail for mail in phone.lab.inbox("me") if words in text_of(mail)]


def answered(phone, mail, text):
    """Reply, and wait for whatever comes back."""
    before = len(phone.texts())
    phone.reply(mail, text)
    assert happens(lambda: len(phone.texts()) > before, 30), f"no answer to {text!r}"


def passed_on(hook):
    """What a waiting Stop hook gave the agent."""
    assert happens(lambda: hook.poll() is not None, 30), "the reply never reached the agent"
    return (outcome(hook) or {}).get("reason", "")


def decision(hook):
    return (outcome(hook) or {}).get("hookSpecificOutput", {}).get("decision", {})


def first_report(agent, phone, *flags):
    agent.start(*flags)
    agent.arm()
    agent.api.script.append("First report.")
    agent.type("begin")
    return phone.receive("First report.", 60)


def armed_id(machine):
    (file,) = (machine.state / "armed").iterdir()
    return file.name


def background_agent(prompt):
    return {"tool": "Agent", "input": {"description": "Look", "prompt": prompt, "run_in_background": True}}


def add_hook(agent, event, command):
    """One of the user's own, or another plugin's."""
    file = agent.home / agent.hooks_file
    settings = json.loads(file.read_text()) if file.exists() else {}
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    file.write_text(json.dumps(settings | {"hooks": hooks}))
