"""/tail finds the output of the real hosts' background jobs."""

import pytest

from hosts.test_stop import FREE_HAND, UNTIL_GO
from lab.machine import eventually, text_of
from lab.stories import as_users_run_it, first_report


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_tail_shows_a_background_job_with_no_model_call(real_host, phone, host):
    agent = as_users_run_it(real_host, host)
    report = first_report(agent, phone, *FREE_HAND[host])
    # Codex keeps a job's output in its own memory, so there the job has a log.
    job = agent.shell(f"(echo epoch $((1+1)); touch begun; {UNTIL_GO})" + " >job.txt" * (host == "codex"))
    job["input"] |= {"run_in_background": True} if host == "claude" else {"yield_time_ms": 300}
    agent.api.script += [job, "Started it."]
    agent.type("train")
    assert "echo epoch" in text_of(phone.receive("Started it.", 60))
    phone.reply(report, "/status")
    assert "echo epoch" in text_of(phone.receive("Status:"))
    eventually((agent.repo / "begun").exists)
    calls = len(agent.api.requests)
    phone.reply(report, "/tail")
    assert "epoch 2" in text_of(phone.receive("The output of the running job"))
    assert len(agent.api.requests) == calls
    (agent.repo / "go").touch()
