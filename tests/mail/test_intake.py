"""The reading thread, in this process, so that its clocks can be hurried and its parts made to fail."""

import contextlib
import errno
import re
import threading

import pytest

from email_me import log, paths
from email_me.bridge import backlog, intake, retries
from email_me.errors import Unreachable, UserError
from email_me.mail import imap, read, signature, watch
from email_me.model.letter import LetterKind
from email_me.model.reasons import Closure
from email_me.model.session import Mode
from email_me.model.thread import Progress, ThreadKind
from email_me.sessions import arming, incoming
from email_me.store import Store, bells
from lab import quirks, signing
from lab.machine import eventually


class Rig:
    """One session with one mail sent. `taken` is what reached its queue."""

    def __init__(self, lab, settings, store):
        self.lab, self.settings, self.store = lab, settings, store
        self.thread = self.new_thread("one")

    def new_thread(self, name):
        with self.store.transaction():
            session = arming.arm(self.store, self.store.sessions.add("shell", name, ""), Mode.ON)
            thread = self.store.threads.of(session)
            self.store.outbox.note_sent(self.store.outbox.add(thread, LetterKind.HELP, {}))
        return thread

    def reply(self, text, sender="me"):
        return self.lab.compose(sender, "bot", f"Re: app [{self.thread.key}]", text)

    @contextlib.contextmanager
    def running(self, **changed):
        leaving = threading.Event()
        reader = threading.Thread(target=intake.run, args=(self.settings(**changed), leaving), daemon=True)
        reader.start()
        try:
            self.check()
            yield
        finally:
            leaving.set()
            bells.ring("bridge")
            reader.join(20)
        assert not reader.is_alive()

    def check(self):
        """Ask for a verdict. The first also means that the backlog has been read."""
        with self.store.transaction():
            asked_at = self.store.bridge.ask_for_check()
        return eventually(lambda: self.store.health.checked_since(asked_at))[0]

    def taken(self):
        sessions = self.store.sessions.armed()
        return [each.text for session in sessions for each in self.store.inbox.of(session, *Progress)]

    def notices(self):
        return [letter.data.get("reason") for letter in self.store.outbox.unsent()]


@pytest.fixture
def rig(lab, settings, monkeypatch):
    monkeypatch.setattr(watch, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(watch, "IDLE_SECONDS", 0.2)
    monkeypatch.setattr(intake, "FIRST_RETRY_SECONDS", 0.02)
    with Store() as store:
        yield Rig(lab, settings, store)


@pytest.mark.parametrize(
    "quirk",
    [
        quirks.NetEase,
        quirks.ICloud,
        quirks.MuteIdle,
        quirks.StaleUntilNoop,
        quirks.RefusedIdle,
        quirks.ChineseFolders,
    ],
)
def test_replies_arrive_from_the_inbox_and_from_junk(rig, lab, quirk):
    with quirks.Front(lab, quirk) as front, rig.running(imap=front.url, proof="key"):
        lab.deliver(rig.reply("first"))
        eventually(rig.taken)
        lab.file("bot", "Junk", rig.reply("second"))
        eventually(lambda: rig.taken() == ["first", "second"])
    assert len(front.connections) == 1


def test_a_view_that_stays_stale_is_renewed_by_the_sweep(rig, lab, monkeypatch):
    monkeypatch.setattr(watch, "SWEEP_SECONDS", 0.5)
    with quirks.Front(lab, quirks.StaleUntilOpened) as front, rig.running(imap=front.url):
        eventually(lambda: front.connections[0].stale)
        lab.deliver(rig.reply("found"))
        assert eventually(rig.taken) == ["found"]


def test_a_reply_before_the_first_login_is_kept_and_history_is_left_alone(rig, lab):
    lab.fill("bot", 300, seen=False)
    lab.deliver(lab.compose("me", "bot", "an old note", "hello"))
    lab.deliver(rig.reply("early"))
    with rig.running():
        assert (rig.taken(), rig.notices(), log.read()[2:]) == (["early"], [], [])
    commands = "\n".join(line for _, line in lab.commands("bot"))
    assert commands.count("BODY.PEEK[]") == 1
    assert not re.search(r"SELECT|STORE|EXPUNGE|BODY\[", commands)
    assert lab.unread("bot") == 302


def test_a_new_uidvalidity_replays_nothing_and_loses_nothing(rig, lab):
    class Renumbered(quirks.Quirk):
        pass

    with quirks.Front(lab, Renumbered) as front:
        with rig.running(imap=front.url):
            lab.deliver(rig.reply("before"))
            eventually(rig.taken)
        lab.deliver(rig.reply("meanwhile"))
        Renumbered.response = lambda _, line: re.sub(rb"UIDVALIDITY \d+", b"UIDVALIDITY 7", line)
        with rig.running(imap=front.url):
            lab.deliver(rig.reply("after"))
            eventually(lambda: "after" in rig.taken())
    assert (rig.taken(), rig.notices()) == (["before", "meanwhile", "after"], [])
    assert {
        place.validity
        for place in rig.store.cursors.of(f"bot@lab.test {front.url.partition('//')[2]}").values()
    } == {7}


def test_another_client_expunging_in_mid_fetch_loses_nothing(rig, lab):
    class Racing(quirks.Quirk):
        def command(self, tag, line):
            if b"HEADER" in line:
                with lab.imap("bot") as phone:
                    phone.uid("STORE", "1", "+FLAGS", r"(\Deleted)")
                    phone.uid("STORE", "2", "+FLAGS", r"(\Seen)")
                    phone.expunge()
            return line

    lab.deliver(lab.compose("x@example.org", "bot", "news"))
    lab.deliver(rig.reply("kept"))
    with quirks.Front(lab, Racing) as front, rig.running(imap=front.url):
        lab.deliver(rig.reply("next"))
        eventually(lambda: rig.taken() == ["kept", "next"])


def test_a_mail_that_the_server_will_not_hand_over_does_not_block_the_next(rig, lab):
    class Damaged(quirks.Quirk):
        def command(self, tag, line):
            return self.refuse(tag, b"NO damaged") if b"FETCH 1 (UID BODY" in line else line

    lab.deliver(rig.reply("lost"))
    lab.deliver(rig.reply("next"))
    with quirks.Front(lab, Damaged) as front, rig.running(imap=front.url):
        assert (eventually(rig.taken), rig.notices()) == (["next"], ["refusal.unreadable"])


@pytest.mark.parametrize(("module", "name"), [(read, "read"), (incoming, "accept")])
def test_a_mail_that_breaks_our_own_code_does_not_block_the_next(rig, lab, monkeypatch, module, name):
    real = getattr(module, name)

    def fragile(*arguments, **options):
        if "poison" in repr(arguments):
            raise IndexError
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, fragile)
    for text in ("first", "poison", "last"):
        lab.deliver(rig.reply(text))
    with rig.running():
        assert (rig.taken(), rig.notices()) == (["first", "last"], ["refusal.unreadable"])


@pytest.mark.parametrize(
    ("module", "name", "error"),
    [
        (signature, "look_up", Unreachable("DNS is down.")),
        (incoming, "accept", OSError(errno.ENOSPC, "full")),
    ],
)
def test_silent_dns_or_a_full_disk_only_delays_a_reply(rig, lab, monkeypatch, module, name, error):
    def failing(*_):
        raise error

    monkeypatch.setattr(signature, "look_up", signing.record)
    lab.deliver(signing.signed(rig.reply("patience")))
    with monkeypatch.context() as outage:
        outage.setattr(module, name, failing)
        with rig.running(proof="dkim"):
            health = rig.check()
            assert (bool(health.error), health.lasting) == (True, False)
            outage.undo()
            eventually(lambda: rig.taken() == ["patience"])
    assert (rig.notices(), lab.logins("bot")) == ([], 1)


def test_a_silent_connection_is_replaced_and_the_outage_is_on_record(rig, lab, monkeypatch):
    monkeypatch.setattr(imap, "TIMEOUT_SECONDS", 1)
    proxy = lab.proxy(lab.imap_port)
    with rig.running(imap=f"imaps://{lab.host}:{proxy.port}"):
        proxy.refuse = True
        proxy.stall()
        lab.deliver(rig.reply("still there?"))
        assert not eventually(rig.store.health.failing)[0].lasting
        proxy.refuse = False
        assert eventually(rig.taken) == ["still there?"]
        eventually(lambda: not rig.store.health.failing())


def test_a_password_that_never_worked_is_tried_again_only_when_asked(rig, lab, monkeypatch):
    monkeypatch.setenv("EMAIL_PW", "wrong-password")
    monkeypatch.setattr(retries, "SLOW_SECONDS", (0,))
    with quirks.Front(lab) as front, rig.running(imap=front.url):
        assert rig.check().lasting
        attempts = len(front.connections)
        for _ in range(5):
            bells.ring("bridge.intake")
        monkeypatch.setenv("EMAIL_PW", lab.password)
        assert not rig.check().error
    assert len(front.connections) == attempts + 1


def test_a_replaced_store_ends_the_thread(rig):
    def delete_once_connected():
        eventually(lambda: rig.lab.logins("bot"))
        paths.store().unlink()

    threading.Thread(target=delete_once_connected).start()
    with pytest.raises(UserError, match="replaced"):
        intake.run(rig.settings(), threading.Event())


def test_an_inbox_twin_is_passed_over_and_a_lone_one_is_reported(rig, lab, monkeypatch):
    with quirks.Front(lab, quirks.ChineseFolders) as front, rig.running(imap=front.url, owner="bot@lab.test"):
        mail = rig.reply("filed late", "bot")
        lab.deliver(mail, verdict=None)
        eventually(rig.store.twins.next_due_at)
        mail.replace_header("Message-ID", "<as-the-app-wrote-it@lab.test>")
        lab.file("bot", "Sent", mail)
        eventually(rig.taken)
        assert (rig.taken(), rig.store.twins.next_due_at()) == (["filed late"], None)
        monkeypatch.setattr(backlog, "TWIN_SECONDS", 0.1)
        lone = rig.reply("never filed", "bot")
        lone.replace_header("Date", "Fri, 1 Jan 2027 10:00:00 +0000")
        lab.deliver(lone, verdict=None)
        assert (eventually(rig.notices), rig.taken()) == (["refusal.not_in_sent"], ["filed late"])


def test_at_gmail_only_the_sent_label_runs_and_a_draft_does_not_use_up_its_id(rig, lab):
    with quirks.Front(lab, quirks.Gmail) as front, rig.running(imap=front.url, owner="bot@lab.test"):
        mail = rig.reply("", "bot")
        with lab.imap("bot") as app:
            for labels, text in [("(Draft)", "delete"), ("(Inbox)", "forged"), ("(Sent)", "delete nothing")]:
                mail.set_content(text)
                app.append("INBOX", labels, None, mail.as_bytes())
        eventually(rig.taken)
    assert (rig.taken(), rig.notices()) == (["delete nothing"], [])


def test_two_keys_never_choose_between_sessions(rig, lab):
    other = rig.new_thread("two")
    with rig.store.transaction():
        listing = rig.store.threads.open(ThreadKind.MACHINE)
    for text, referenced in [("unclear", other), ("from the list of sessions", listing)]:
        mail = rig.reply(text)
        mail["References"] = f"<x.{referenced.key}@lab.test>"
        lab.deliver(mail)
    with rig.running():
        assert (rig.taken(), rig.notices()) == (["from the list of sessions"], ["refusal.two_keys"])
    assert rig.store.inbox.get(1).session_id == rig.thread.session_id


def test_a_closed_key_or_a_huge_mail_is_answered_without_a_download(rig, lab):
    class Huge(quirks.Quirk):
        def response(self, line):
            return re.sub(rb"RFC822.SIZE \d+", b"RFC822.SIZE 25000001", line)

    lab.deliver(rig.reply("huge"))
    rig.thread = rig.new_thread("two")
    with rig.store.transaction():
        rig.store.threads.close(rig.thread, Closure.DISARMED)
    lab.deliver(rig.reply("late"))
    with quirks.Front(lab, Huge) as front, rig.running(imap=front.url):
        assert rig.notices() == ["refusal.too_large", "closure.disarmed"]
    assert not any(b"BODY.PEEK[]" in line for line in front.commands)


def test_under_key_proof_a_forged_copy_does_not_shut_out_the_original(rig, lab):
    mail = rig.reply("")
    for text in ("forged", "true", "true"):
        mail.set_content(text)
        lab.deliver(mail, verdict=None)
    with rig.running(proof="key"):
        assert rig.taken() == ["forged", "true"]
