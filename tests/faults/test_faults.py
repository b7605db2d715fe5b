"""One fault at a time, in real processes: the agent is never trapped, and nothing is lost."""

import shutil
import time

import pytest

from email_me import __version__, paths
from email_me.config import load
from email_me.model.letter import LetterKind
from email_me.model.session import Mode
from email_me.model.thread import Reply
from email_me.sessions import arming, deliver, incoming, reports, transitions, upkeep
from email_me.sessions.lifecycle import Happened
from email_me.store import Store, bells
from email_me.ways.block import Block
from faults.agents import Real
from faults.soak import small_disk, soak
from lab.machine import Machine, eventually, has_ended, outcome, words_in


def one_line(printed):
    (line,) = printed["systemMessage"].splitlines()
    return line


def test_a_broken_config_gives_one_line_and_lets_the_agent_stop(machine, session):
    (machine.state / "config.toml").write_text("[account\n")
    assert "config.toml is not valid TOML" in one_line(outcome(session.stop()))
    assert "config.toml" in machine.run("notify", "x").stderr


def test_a_wrong_password_is_told_at_arming_and_mail_waits_for_the_right_one(machine, phone, lab):
    session = machine.session(env={"EMAIL_PW": "wrong"})
    assert "mail is not working" in session.type("/email-me:remote on")["stopReason"]
    assert "refused" in one_line(outcome(session.stop("Kept.")))
    assert lab.log().count("auth failed") <= 1
    session.env = None
    assert "Reports go" in session.type("/email-me:remote on")["stopReason"]
    phone.receive("Kept.")


@pytest.mark.slow
def test_with_an_smtp_server_that_never_worked_the_agent_stops_and_the_report_goes_later(machine, phone, lab):
    link = lab.proxy(lab.smtp_port)
    machine.configure({"smtp": f"smtps://{lab.host}:{link.port}"})
    link.refuse = True
    session = machine.session().arm()
    assert "The mail is kept" in one_line(outcome(session.stop("Kept."), 40))
    assert "SMTP down" in machine.run("status").stdout and link.connections < 10
    link.refuse = False
    phone.receive("Kept.", 40)


def test_a_full_disk_gives_one_line_and_a_reply_survives_it(folder, lab, phone):
    with small_disk(folder / "m") as disk, Machine(folder / "m", lab) as machine:
        session, other = machine.session().arm(), machine.session().arm()
        hook = session.stop()
        report = phone.receive()
        eventually(lambda: not machine.status()["unsent"])
        with disk.full():
            assert "disk is full" in one_line(outcome(other.stop("x" * 100_000)))
            phone.reply(report, "still here " * 500)
            eventually(lambda: any("BODY.PEEK[]" in line for _, line in lab.commands("bot")))
        assert words_in(outcome(hook, 60)).startswith("still here")


def test_twenty_hooks_at_once_elect_one_bridge(machine, lab):
    hooks = [machine.session().begin("UserPromptSubmit", prompt="/email-me:remote on") for _ in range(20)]
    assert all("Reports go" in outcome(hook, 90)["stopReason"] for hook in hooks)
    assert (machine.log().count("started"), lab.logins("bot")) == (1, 1)


def test_a_waiter_restarts_a_killed_bridge(machine, session, phone):
    hook = session.stop()
    report = phone.receive()
    machine.kill_bridge(for_good=True)
    phone.reply(report, "still here")
    assert words_in(outcome(hook)) == "still here"


def test_an_upgrade_under_a_running_bridge_loses_nothing(machine, plugin, phone):
    old, new = (shutil.copytree(plugin, machine.folder / name) for name in ("old", "new"))
    version = new / "scripts/email_me/__init__.py"
    version.write_text(version.read_text().replace(__version__, "99.0.0"))
    machine.launcher = old / "scripts/email-me"
    hooks = [machine.session().arm().stop(f"Report {n}.") for n in range(2)]
    reports = [phone.receive(f"Report {n}.") for n in range(2)]
    shutil.rmtree(old)
    phone.reply(reports[0], "/status")
    phone.receive("waiting for your reply")
    phone.reply(reports[0], "with no folder")
    assert words_in(outcome(hooks[0])) == "with no folder"
    machine.launcher = new / "scripts/email-me"
    machine.session().arm()
    eventually(lambda: "bridge 99.0.0 started" in machine.log())
    phone.reply(reports[1], "through the new bridge")
    assert words_in(outcome(hooks[1])) == "through the new bridge"


def test_a_store_from_a_newer_version_is_refused(machine, session):
    machine.query("PRAGMA user_version = 99")
    assert "newer email-me" in one_line(outcome(session.stop()))
    assert machine.query("PRAGMA user_version") == [(99,)]


@pytest.mark.parametrize("intact_bytes", [0, 8192])
def test_a_damaged_store_is_set_aside_with_a_notice_and_replays_nothing(
    machine, session, phone, intact_bytes
):
    hook = session.stop()
    phone.reply(phone.receive(), "run once")
    outcome(hook)
    machine.kill_bridge(for_good=True)
    machine.query("PRAGMA wal_checkpoint(TRUNCATE)")
    (file,) = machine.state.glob("machines/*/store.db")
    file.write_bytes(file.read_bytes()[:intact_bytes].ljust(file.stat().st_size, b"?"))
    session.type("hello")
    hook = session.stop("After.")
    phone.receive("damaged")
    phone.reply(phone.receive("After."), "new words")
    assert words_in(outcome(hook)) == "new words"
    assert file.with_name("damaged.db").exists()


def test_a_bridge_leaves_when_its_state_is_deleted(machine, session):
    bridge = machine.bridge_pid()
    shutil.rmtree(machine.state)
    eventually(lambda: has_ended(bridge), 45)
    assert not list(machine.state.rglob("*"))


@pytest.mark.slow
def test_the_state_stays_bounded_over_a_year(machine, monkeypatch):
    monkeypatch.setenv("EMAIL_ME_HOME", str(machine.state))
    monkeypatch.setattr("email_me.log.MAX_BYTES", 10_000)
    now, sizes = time.time(), []
    with Store(lambda: now) as store:
        for day in range(365):
            now += 86400
            with store.transaction():
                session = arming.arm(store, store.sessions.add("claude", f"day-{day}", ""), Mode.ON)
                thread = store.threads.of(session)
                for n in range(10):
                    store.outbox.add(thread, LetterKind.REPORT, {"message": "words " * 500})
                    store.seen.add([f"{day}.{n}"])
                    incoming.accept(
                        store, load(), [Reply(thread, f"reply {n}", now, files=[("shot.png", b"x" * 5000)])]
                    )
                transitions.apply(store, session, Happened.EXITED)
                for letter in store.outbox.unsent():
                    store.outbox.note_sent(letter)
            # The file system keeps the real time, so only a session's files go with it here.
            upkeep.prune(store)
            sizes.append(
                sum(file.lstat().st_size for file in paths.home().rglob("*")) if day % 90 == 0 else 0
            )
    assert sizes[360] < sizes[90] * 1.1


def test_a_mail_is_remembered_for_as_long_as_its_key_lives(machine, session, phone, lab, monkeypatch):
    hook = session.stop()
    reply = lab.compose_reply(phone.receive(), "run once")
    lab.deliver(reply)
    outcome(hook)
    monkeypatch.setenv("EMAIL_ME_HOME", str(machine.state))
    with Store(lambda: time.time() + 400 * 86400) as store:
        upkeep.prune(store)
    lab.deliver(reply)
    eventually(lambda: "seen before" in machine.log())


def test_pruning_keeps_mail_that_has_never_been_sent():
    with Store() as store, store.transaction():
        session = store.sessions.add("shell", "long-ago", "")
        store.outbox.add(store.threads.of(session), LetterKind.NOTE, {"message": "Training finished."})
    with Store(lambda: time.time() + 40 * 86400) as store:
        upkeep.prune(store)
        assert [letter.data["message"] for letter in store.outbox.unsent()] == ["Training finished."]


def test_a_stop_that_crosses_a_printed_decision_halts_the_turn(machine, monkeypatch):
    monkeypatch.setenv("EMAIL_ME_HOME", str(machine.state))
    with Store() as store:
        with store.transaction():
            session = arming.arm(store, store.sessions.add("claude", "crossed", ""), Mode.ON)
            thread = store.threads.of(session)

        def mail(text):
            with store.transaction():
                incoming.accept(store, load(), [Reply(thread, text, time.time(), own=text)])

        mail("drop the table")
        with bells.Bell(Block.bell(session)):
            assert deliver.deliver(store, session, Block(lambda _: mail("stop")))
    crossed = machine.session()
    crossed.id = "crossed"
    assert crossed.fire("PreToolUse", tool_name="Bash")["continue"] is False


def test_a_secret_at_the_cut_of_a_kept_message_is_scrubbed_whole():
    message = "x" * (reports.KEPT_MESSAGE_CHARACTERS - 20) + " ghp_" + "a1B2" * 9
    assert "a1B2" not in reports.excerpt(message)


def test_a_short_soak_accounts_for_every_reply(folder, lab):
    tally = soak(folder, lab, replies=80, sessions=4, seed=1)
    assert (tally["lost"], tally["twice"], tally["misrouted"]) == (0, 0, 0)
    assert tally["ran"] >= 10 and tally["ran"] + tally["returned"] == 80


@pytest.mark.timeout(400)
@pytest.mark.usefixtures("real_host")
@pytest.mark.slow
def test_a_soak_through_the_real_hosts_accounts_for_every_reply(folder, lab):
    tally = soak(folder / "s", lab, replies=200, sessions=2, seed=1, kind=Real)
    assert (tally["lost"], tally["twice"], tally["misrouted"]) == (0, 0, 0)
    assert tally["ran"] >= 40 and tally["ran"] + tally["returned"] == 200, tally
