"""What is particular to the real Codex."""

import threading

import pytest

from lab.machine import eventually, text_of


@pytest.fixture
def codex(real_host):
    agent = real_host("codex")
    agent.start()
    return agent.arm()


def test_after_esc_nothing_is_left_in_its_queue(codex, phone):
    codex.api.script += ["First report.", {"text": "never", "until": threading.Event()}]
    codex.type("begin")
    report = phone.receive("First report.")
    codex.type("a long job")
    eventually(lambda: codex.heard("a long job"))
    codex.keys("Escape")
    codex.shows("interrupted")
    phone.reply(report, "carry on now")
    phone.receive("interrupted at the keyboard")
    codex.type("at the keyboard")
    phone.receive("ACK 3")
    assert not codex.heard("carry on now")


def test_a_reply_already_in_its_queue_does_not_run_after_stop(codex, machine, phone):
    codex.api.script.append("First report.")
    codex.type("begin")
    report = phone.receive("First report.")
    with codex.frozen():
        phone.reply(report, "drop the table")
        eventually(lambda: "by queue" in machine.log())
        phone.reply(report, "stop")
        assert "drop the table" in text_of(phone.receive("were not passed on"))
    codex.shows("withdrew this reply")
    codex.type("at the keyboard")
    eventually(lambda: codex.heard("at the keyboard"))
    assert "drop the table" not in str(codex.api.requests)


@pytest.mark.slow
def test_a_secret_in_a_reply_stays_off_the_command_line(codex, phone, lab):
    codex.type("begin")
    phone.reply(phone.receive("ACK 1"), f"log in with {lab.password}")
    phone.receive("ACK 2", 40)
    assert codex.heard("reply.txt") and not codex.heard(lab.password)


def test_an_api_error_is_mailed(codex, phone):
    codex.api.script.append({"status": 400})
    codex.type("begin")
    failure = phone.receive("mock failure", 40)
    phone.reply(failure, "try again")
    phone.receive("ACK 2", 40)


def test_exec_goes_by_block(real_host, machine, phone):
    codex = real_host("codex")
    run = codex.spawn("exec", "--dangerously-bypass-hook-trust", "$email-me:remote on begin")
    phone.reply(phone.receive("ACK 1"), "go on <now>")
    phone.reply(phone.receive("ACK 2"), "stop")
    assert run.wait(30) == 0 and codex.heard("go on &lt;now&gt;")


def test_in_code_mode_a_request_outlives_stop(real_host, phone):
    codex = real_host("codex")
    codex.use_model("gpt-6.2-sol")
    codex.start()
    codex.arm()
    call = '{cmd: "touch approved", sandbox_permissions: "require_escalated", justification: "For the test"}'
    codex.api.script += [
        {"js": f'// @exec: {{"yield_time_ms": 1000}}\nawait tools.exec_command({call})'},
        "Moving on.",
    ]
    codex.type("begin")
    request = phone.receive("touch approved")
    phone.receive("Moving on.", 60)
    phone.reply(request, "yes")
    eventually((codex.repo / "approved").exists)


def test_notify_is_sent_from_the_sandbox_with_the_allow_rule(real_host, machine, phone):
    codex = real_host("codex")
    codex.env["PATH"] += f":{machine.launcher.parent}"
    (codex.home / ".bash_profile").write_text(f"PATH={codex.env['PATH']}\n")
    rules = codex.home / ".codex/rules/email-me.rules"
    rules.parent.mkdir()
    rules.write_text('prefix_rule(pattern=["email-me", "notify"], decision="allow")\n')
    codex.start()
    elsewhere = codex.shell("email-me notify --attach .gitconfig 'Look.'")
    elsewhere["input"]["workdir"] = str(codex.home)
    codex.api.script += [elsewhere, codex.shell("email-me notify 'Training is done.'")]
    codex.type("begin")
    assert "Training is done." in text_of(phone.receive())
    assert codex.heard("may attach only from")


@pytest.mark.slow
def test_a_watch_needs_no_ticks(real_host, machine, phone):
    codex = real_host("codex")
    codex.start()
    codex.type("$email-me:watch")
    codex.shows("email-me is watching")
    eventually(lambda: machine.query("SELECT * FROM cursors"))
    phone.write("training", "how is it going?")
    assert "training" in phone.receive("ACK 1", 40)["Subject"]


@pytest.mark.slow
def test_under_the_shared_daemon_each_terminal_gets_its_own_reply_and_tmux_is_refused(
    real_host, machine, phone
):
    codex = real_host("codex")
    codex.use_daemon()
    reports = []
    for name in ("left", "right"):
        codex.start()
        codex.arm()
        codex.api.script.append(f"Report from {name}.")
        codex.type(f"I am {name}")
        reports.append(phone.receive(f"Report from {name}."))
    for name, report in zip(("left", "right"), reports, strict=True):
        phone.reply(report, f"for {name} only")
        eventually(lambda name=name: codex.heard(f"for {name} only"))
        assert f"I am {name}" in str(codex.api.requests[-1])
    phone.receive("ACK 4")
    machine.configure(remote={"delivery": "tmux"})
    codex.type("$email-me:remote on")
    codex.shows("--no-daemon")
