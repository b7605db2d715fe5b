"""What both real hosts must do alike."""

import threading

import pytest

from lab.machine import Machine, eventually, text_of

both = pytest.mark.parametrize("host", ["claude", "codex"])


@both
def test_a_permission_is_denied_with_feedback_and_then_allowed(real_host, phone, host):
    agent = real_host(host)
    agent.start()
    agent.arm()
    agent.api.script += [agent.shell(f"touch {name}", asking=True) for name in ("production", "staging")]
    agent.type("deploy")
    request = phone.receive("touch production")
    assert str(agent.repo) in text_of(request) and "For the test" in text_of(request)
    phone.reply(request, "yes but only on staging")
    phone.reply(phone.receive("touch staging"), "yes")
    phone.receive("ACK 3")
    assert agent.heard("yes but only on staging")
    assert (agent.repo / "staging").exists() and not (agent.repo / "production").exists()


@both
@pytest.mark.slow
def test_a_reply_after_the_shell_tool_gave_up_goes_by_the_sessions_way(real_host, machine, phone, host):
    agent = real_host(host)
    agent.start(*{"claude": ["--allowedTools", "Bash"], "codex": ["--sandbox", "danger-full-access"]}[host])
    agent.arm()
    step = agent.shell(f"{machine.launcher} notify --wait 'Which one?'")
    step["input"] |= {"claude": {"timeout": 1000}, "codex": {"yield_time_ms": 1000}}[host]
    go = threading.Event()
    agent.api.script += [step, {"text": "Moving on.", "until": go}]
    agent.type("begin")
    question = phone.receive("Which one?")
    go.set()
    phone.receive("Moving on.")
    phone.reply(question, "the first one")
    (turn,) = eventually(lambda: agent.heard("the first one"), 40)
    assert "my reply by email-me" in turn


@pytest.fixture
def in_tmux(host, real_host, machine, phone):
    machine.configure(remote={"delivery": "tmux", "approvals": False, "mails_per_hour": 1000})
    agent = real_host(host)
    agent.start()
    agent.arm()
    agent.type("begin")
    agent.report = phone.receive("ACK 1")
    return agent


@both
@pytest.mark.slow
def test_tmux_submits_fifty_multi_line_replies_once_each(in_tmux, phone):
    for n in range(50):
        phone.reply(in_tmux.report, f"reply {n}.\n\n  second line\n" + "long " * 10 * n + "end")
    phone.receive("ACK 51", 200)
    assert [len(in_tmux.heard(f"reply {n}.\\n\\n  second line")) for n in range(50)] == [1] * 50


@both
@pytest.mark.slow
def test_tmux_never_pastes_over_a_dialog(in_tmux, phone):
    in_tmux.api.script.append(in_tmux.shell("touch approved", asking=True))
    in_tmux.type("deploy")
    in_tmux.shows(in_tmux.dialog_sign)
    phone.reply(in_tmux.report, "no do not do that")
    assert "dialog" in text_of(phone.receive("Still queued"))
    assert in_tmux.dialog_sign in in_tmux.screen() and not (in_tmux.repo / "approved").exists()


@both
@pytest.mark.slow
def test_tmux_waits_for_a_draft_to_go(in_tmux, phone):
    in_tmux.draft("half a thought")
    in_tmux.keys("Home")
    phone.reply(in_tmux.report, "mailed words")
    phone.receive("half-typed draft")
    in_tmux.keys("C-k")
    phone.receive("ACK 2")
    assert in_tmux.heard("mailed words") and not in_tmux.heard("half a thought")


@pytest.mark.parametrize("host", ["claude"])
def test_tmux_never_picks_another_pane(in_tmux, machine, phone):
    in_tmux.tmux("split-window", "cat")
    machine.query("UPDATE sessions SET route = json_set(route, '$.tmux.pane', '%1')")
    phone.reply(in_tmux.report, "mailed words")
    phone.receive("no other pane is ever used")
    assert "mailed words" not in in_tmux.screen() and not in_tmux.heard("mailed words")


@pytest.mark.slow
def test_five_worktrees_two_hosts_and_a_second_machine_share_one_mailbox(
    real_host, machine, folder, lab, phone
):
    with Machine(folder / "other", lab) as other:
        agents = [real_host(host) for host in ("claude", "codex", "claude", "codex", "claude")]
        agents.append(real_host("claude", on=other))
        for n, agent in enumerate(agents):
            if 0 < n < 5:
                agent.become_worktree_of(agents[0], f"task-{n}")
            agent.start()
            agent.arm()
            agent.api.script.append(f"Report {n}.")
            agent.type("begin")
        reports = [phone.receive(f"Report {n}.") for n in range(6)]
        assert "task-3" in reports[3]["Subject"]
        for word in ("first", "second"):
            for n in (4, 1, 5, 0, 3, 2):
                phone.reply(reports[n], f"{word} for {n}.")
        for n, agent in enumerate(agents):
            eventually(lambda n=n, agent=agent: agent.heard(f"second for {n}."), 90)
            counts = [
                len(agent.heard(f"{word} for {to}.")) for word in ("first", "second") for to in range(6)
            ]
            assert counts == [int(to == n) for to in range(6)] * 2
        assert lab.logins("bot") == 2
