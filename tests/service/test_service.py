"""The service's process: how it shares the machine with the bridges that hooks summon."""

import os
import shutil
import signal

import psutil

from email_me import __version__
from lab import service
from lab.machine import CHECKOUT, Machine, eventually, has_ended, outcome, words_in


def round_trip(session, phone, words):
    hook = session.stop(f"Before {words}.")
    phone.reply(phone.receive(f"Before {words}."), words)
    assert words_in(outcome(hook)) == words


def starts(machine):
    return machine.log().count("started as the service")


def test_it_takes_over_from_a_summoned_bridge_while_a_hook_waits(machine, session, phone):
    hook, summoned = session.stop(), psutil.Process(machine.bridge_pid())
    report, supervisor = phone.receive(), summoned.parent()
    process = service.start(machine)
    eventually(lambda: has_ended(summoned.pid) and has_ended(supervisor.pid))
    phone.reply(report, "go on")
    assert words_in(outcome(hook)) == "go on"
    assert service.serves(machine) == process.pid


def test_it_comes_back_with_new_settings_as_the_same_process(machine, phone):
    process = service.start(machine)
    machine.configure(remote={"machine": "renamed-box"})
    assert machine.run("notify", "hello").returncode == 0
    eventually(lambda: starts(machine) == 2 and service.serves(machine) == process.pid)
    machine.run("notify", "afterwards")
    assert "renamed-box" in phone.receive("afterwards").as_string()


def test_bridge_stop_rests_it_until_something_is_armed(machine, session, phone):
    process = service.start(machine)
    assert "The service rests" in machine.run("bridge", "stop").stdout
    eventually(lambda: service.report(machine) == (process.pid, "resting"))
    assert "resting" in machine.run("service", "status").stdout
    assert not session.armed and not machine.bridge_pid()
    assert "Reports go" in session.type("/email-me:remote on")["stopReason"]
    eventually(lambda: service.serves(machine) == process.pid)
    round_trip(session, phone, "again")


def test_with_a_refused_password_it_leaves_a_working_bridge_alone_until_that_is_fixed(
    machine, session, phone
):
    summoned = machine.bridge_pid()
    service.save_password(machine)
    (machine.state / "password").write_text("outdated")
    process = machine.start("service", "run", env={"EMAIL_PW": ""})
    eventually(lambda: service.report(machine) == (process.pid, "unable"))
    doctor = machine.run("doctor")
    assert (
        doctor.returncode == 1 and "FAIL  Service:" in doctor.stdout and "refused the login" in doctor.stdout
    )
    round_trip(session, phone, "still works")
    assert machine.bridge_pid() == summoned
    service.save_password(machine)
    machine.configure()
    eventually(lambda: service.serves(machine) == process.pid)


def test_it_starts_by_itself_once_the_password_can_be_read(machine):
    machine.configure({"password_command": f"cat {machine.folder}/unlocked"})
    process = machine.start("service", "run")
    eventually(lambda: service.report(machine) == (process.pid, "unable"))
    (machine.folder / "unlocked").write_text(machine.lab.password)
    eventually(lambda: service.serves(machine) == process.pid)


def test_a_second_is_refused_and_a_signal_ends_the_first_cleanly(machine):
    process = service.start(machine)
    second = machine.run("service", "run")
    assert second.returncode == 1 and f"already runs, as process {process.pid}" in second.stderr
    process.send_signal(signal.SIGTERM)
    assert process.wait(10) == 0


def test_it_ends_when_its_state_is_deleted(machine):
    process = service.start(machine)
    (bell,) = machine.state.glob("machines/*/bells/bridge.upkeep.*")
    with open(bell, "wb", 0) as ring:
        machine.state.rename(machine.folder / "trash")
        ring.write(b".")
    assert process.wait(10) == 0


def test_it_stays_when_idle_and_survives_an_upgrade_that_deletes_the_plugins_folder(folder, lab):
    def copy(version):
        scripts = folder / "m/.claude/plugins/cache/email-me/email-me" / version / "scripts"
        shutil.copytree(CHECKOUT / "scripts", scripts)
        (scripts / "email_me/__init__.py").write_text(f'__version__ = "{version}"\n')
        with open(scripts / "email_me/bridge/loop.py", "a") as loop:
            loop.write("LINGER_SECONDS = -1\n")  # a summoned bridge would leave as soon as it is idle
        os.utime(scripts / "email-me")
        return scripts / "email-me"

    old = copy(__version__)
    with Machine(folder / "m", lab, old) as machine:
        process = service.start(machine)
        machine.launcher = copy("99.0.0")
        shutil.rmtree(old.parents[1])
        machine.session().arm()
        eventually(lambda: "bridge 99.0.0 started as the service" in machine.log())
        assert service.serves(machine) == process.pid
        assert "nothing to do" not in machine.log()
        process.kill()
        process.wait()
        assert any("99.0.0" in word for word in psutil.Process(service.start(machine).pid).cmdline())


def test_a_copy_that_was_downgraded_in_place_does_not_chase_its_newer_self(machine, session):
    machine.kill_bridge(for_good=True)
    machine.query("UPDATE machine SET version = '99.0.0'")
    service.start(machine)
    assert machine.query("SELECT version FROM machine") == [(__version__,)]
