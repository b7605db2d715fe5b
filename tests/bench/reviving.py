"""A revived session's first model request, against a bare IDLE loop and a bare resume of that host."""

import time

from bench.measure import REST_SECONDS, BareIdle, show
from lab.machine import Phone, eventually
from lab.stories import armed_id, first_report, restart

ROUNDS = 5


def run(bench):
    for host in ("claude", "codex"):
        lab = bench.lab()
        bare, phone, machine = BareIdle(lab), Phone(lab), bench.machine(lab)
        agent = bench.host(host, machine).log_in()
        if host == "codex":
            agent.use_daemon()
        report, host_id = first_report(agent, phone), armed_id(machine)
        added = []
        for n in range(ROUNDS):
            restart(machine)
            machine.run("bridge", "start")
            time.sleep(REST_SECONDS)
            ours = _first_request(agent, lambda n=n: phone.reply(report, f"go on {n}"))  # noqa: B023
            phone.receive(f"ACK {len(agent.api.requests)}", 60)
            restart(machine)
            added.append(ours - bare.sample() - _first_request(agent, lambda: _resume(agent, host_id)))  # noqa: B023
            phone.receive(f"ACK {len(agent.api.requests)}", 60)
        median = sorted(added)[ROUNDS // 2]
        show(f"{host}: later than the bare loop and a bare resume by", f"{median:.2f} s", "1 s", median < 1)


def _first_request(agent, begin):
    count, began = len(agent.api.times), time.monotonic()
    begin()
    eventually(lambda: len(agent.api.times) > count, 60)
    return agent.api.times[count] - began


def _resume(agent, host_id):
    if agent.prefix == "/":
        agent.cli("--bg", "--resume", host_id, stdin="go on", check=True)
    else:
        agent.cli("app-server", "daemon", "start", check=True)
        agent.cli("queue", "--resume", "--thread", host_id, "--message", "go on", check=True)
