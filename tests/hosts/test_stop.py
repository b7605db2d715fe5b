"""Promise 4 in the real hosts: once a stop is confirmed, no tool runs until the owner speaks."""

import json
import threading

import pytest

from lab.machine import eventually, has_ended, text_of
from lab.stories import add_hook, answered, background_agent, first_report, mails_with

both = pytest.mark.parametrize("host", ["claude", "codex"])
FREE_HAND = {"claude": ["--allowedTools", "Bash"], "codex": ["--sandbox", "danger-full-access"]}
HELD_BACK = "email-me held this back"
UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"


def running(agent, name):
    """A command that writes its pid and stays."""
    return agent.shell(f"echo $$ >{name}; {UNTIL_GO}")


def pid_in(agent, name):
    return int(eventually(lambda: (agent.repo / name).exists() and (agent.repo / name).read_text(), 40))


@pytest.mark.parametrize(("word", "delivery"), [("stop", "auto"), ("/stop", "tmux")])
def test_a_finished_job_starts_nothing_and_the_answer_names_it(real_host, machine, phone, word, delivery):
    machine.configure(remote={"delivery": delivery})
    claude = real_host("claude")
    report = first_report(claude, phone, *FREE_HAND["claude"])
    job = {"tool": "Bash", "input": {"command": f"{UNTIL_GO}; touch trained", "run_in_background": True}}
    claude.api.script += [job, "Started it.", claude.shell("touch ran")]
    claude.type("train")
    phone.receive("Started it.", 60)
    phone.reply(report, word)
    assert "touch trained" in text_of(phone.receive("Still running, in the background"))
    (claude.repo / "go").touch()
    claude.shows(HELD_BACK)
    assert (claude.repo / "trained").exists() and not (claude.repo / "ran").exists()


@pytest.mark.parametrize("delivery", ["auto", "block"])
def test_the_running_command_ends_and_a_job_of_the_same_turn_goes_on(real_host, machine, phone, delivery):
    machine.configure(remote={"delivery": delivery})
    claude = real_host("claude")
    report = first_report(claude, phone, *FREE_HAND["claude"])
    job = running(claude, "job")
    job["input"]["run_in_background"] = True
    claude.api.script += [job, running(claude, "command"), claude.shell("touch ran")]
    phone.reply(report, "get going")
    job_pid, command_pid = pid_in(claude, "job"), pid_in(claude, "command")
    phone.reply(report, "/stop")
    answer = text_of(phone.receive("is being ended"))
    eventually(lambda: has_ended(command_pid))
    assert ">job" in answer and ">command" not in answer and not has_ended(job_pid)
    assert not (claude.repo / "ran").exists()
    phone.reply(report, "carry on")
    eventually((claude.repo / "ran").exists, 60)


def test_a_sub_agent_is_ended_and_starts_nothing_until_the_owner_speaks(real_host, phone):
    claude = real_host("claude")
    report = first_report(claude, phone, *FREE_HAND["claude"])
    claude.api.aside = ("SUB-AGENT TASK", running(claude, "below"))
    claude.api.script += [background_agent("SUB-AGENT TASK"), "Started it.", claude.shell("touch ran")]
    claude.type("explore")
    phone.receive("Started it.", 60)
    below = pid_in(claude, "below")
    phone.reply(report, "/stop")
    phone.receive("sub-agents are being ended")
    eventually(lambda: has_ended(below))
    claude.shows(HELD_BACK)
    assert not (claude.repo / "ran").exists()
    phone.reply(report, "carry on")
    eventually((claude.repo / "ran").exists, 60)


@pytest.mark.slow
def test_a_tick_of_a_loop_that_the_halted_turn_began_starts_nothing(real_host, phone):
    claude = real_host("claude")
    report = first_report(claude, phone, *FREE_HAND["claude"])
    loop = {
        "tool": "CronCreate",
        "input": {"cron": "* * * * *", "prompt": "check the build", "recurring": True},
    }
    claude.api.script += [loop, running(claude, "command"), claude.shell("touch ran")]
    claude.type("keep an eye on it")
    pid_in(claude, "command")
    answered(phone, report, "stop")
    claude.shows(HELD_BACK, 130)
    assert not (claude.repo / "ran").exists()


@both
@pytest.mark.parametrize("delivery", ["auto", "block"])
@pytest.mark.slow
def test_another_stop_hook_cannot_keep_a_stopped_turn_going(real_host, machine, phone, host, delivery):
    machine.configure(remote={"delivery": delivery})
    agent, go = real_host(host), threading.Event()
    add_hook(agent, "Stop", "[ ! -e loop ] || { echo 'Keep going.' >&2; exit 2; }")
    report = first_report(agent, phone, *FREE_HAND[host])
    agent.api.script += [{"text": "That is all.", "until": go}, agent.shell("touch ran; rm loop")]
    phone.reply(report, "a long job")
    eventually(lambda: agent.heard("a long job"), 40)
    (agent.repo / "loop").touch()
    answered(phone, report, "stop")
    go.set()
    agent.shows("stopped this turn by email")
    assert not (agent.repo / "ran").exists() and not agent.heard("Keep going.")


@both
def test_a_turn_that_another_stop_hook_keeps_going_is_reported_once_at_its_end(real_host, phone, host):
    agent = real_host(host)
    add_hook(agent, "Stop", "[ ! -e loop ] || { rm loop; sleep 1; echo 'Keep going.' >&2; exit 2; }")
    first_report(agent, phone)
    (agent.repo / "loop").touch()
    agent.api.script += ["Halfway there.", "The real end."]
    agent.type("a long job")
    phone.receive("The real end.", 60)
    assert agent.heard("Keep going.") and not mails_with(phone, "Halfway there.")


def test_a_stop_hook_that_only_fails_does_not_hold_the_report_back(real_host, phone):
    claude = real_host("claude")
    add_hook(claude, "Stop", "echo broken >&2; exit 1")
    assert text_of(first_report(claude, phone)).startswith("✓ Done")


@pytest.mark.parametrize("code_mode", [False, True])
def test_under_codexs_daemon_the_turn_and_its_command_end_and_a_reply_goes_on(real_host, phone, code_mode):
    codex = real_host("codex")
    codex.use_daemon()
    if code_mode:
        codex.use_model("gpt-6.2-sol")
    report = first_report(codex, phone, *FREE_HAND["codex"])
    job, command = running(codex, "job"), running(codex, "command")
    job["input"]["yield_time_ms"], command["input"]["yield_time_ms"] = 500, 30_000
    for step in (job, command, codex.shell("touch ran")):
        codex.api.script.append(
            {"js": f"await tools.exec_command({json.dumps(step['input'])})"} if code_mode else step
        )
    codex.type("get going")
    job_pid, command_pid = pid_in(codex, "job"), pid_in(codex, "command")
    phone.reply(report, "/stop")
    answer = text_of(phone.receive("is being ended"))
    eventually(lambda: has_ended(command_pid))
    assert ">job" in answer and ">command" not in answer and not has_ended(job_pid)
    assert not (codex.repo / "ran").exists()
    phone.reply(report, "carry on")
    eventually((codex.repo / "ran").exists, 60)
