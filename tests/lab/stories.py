"""Steps that many stories share."""

import contextlib
import html
import json
import re
from urllib.parse import parse_qs, urlsplit

import psutil

from lab.machine import eventually, has_ended, outcome, text_of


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


def restart(machine):
    """None of its processes lives to see another die."""
    everything = psutil.process_iter(["environ"])
    ours = [each for each in everything if str(machine.state) in (each.info["environ"] or {}).values()]
    for end in (psutil.Process.suspend, psutil.Process.kill):
        for process in ours:
            with contextlib.suppress(psutil.NoSuchProcess):
                end(process)
    eventually(lambda: all(has_ended(process.pid) for process in ours))


def buttons(mail):
    """Each mailto link's label, with the subject and body that it would send."""
    links = re.findall(r'href="(mailto:[^"]*)"[^>]*>([^<]*)', mail.get_body(("html",)).get_content())
    queries = ((label.strip(), parse_qs(urlsplit(html.unescape(link)).query)) for link, label in links)
    return [(label, query["subject"][0], query.get("body", [""])[0]) for label, query in queries]


def tap(phone, mail, label, text=""):
    subject, body = next(rest for name, *rest in buttons(mail) if name == label)
    phone.write(subject, body + text)


def as_users_run_it(real_host, host):
    agent = real_host(host)
    if host == "codex":
        agent.use_daemon()
        agent.tmux("kill-server")
    return agent
