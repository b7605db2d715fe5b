"""Real mailboxes misbehave for a while, and then stop. The slow cases wait out the real retry times."""

import contextlib
import re
import threading
import time

import pytest
from aiosmtpd.smtp import AuthResult

from email_me.bridge import outage, post, retries
from email_me.config import Remote
from email_me.errors import Unreachable, UserError
from email_me.mail import probe
from email_me.mail.link import LoginRefused, NotTrusted
from email_me.model.bridge import Service
from email_me.model.letter import LetterKind
from email_me.model.thread import ThreadKind
from email_me.sessions import waiting as waits
from email_me.store import Store, bells
from lab import maillab, quirks
from lab.machine import eventually, outcome, text_of, words_in
from lab.maillab import MailLab
from mail.test_intake import rig  # noqa: F401
from mail.test_proofs import waiting

GMAIL_LIMIT = b"NO [ALERT] Account exceeded command or bandwidth limits. (Failure)"
QQ_BUSY = "535 Login fail. Account is abnormal, password is incorrect, or system is busy."


@pytest.fixture
def imap(lab):
    """A server whose logins get `answer`, from `fail` until `answer` is None again."""

    class Server(quirks.Quirk):
        answer, refused = None, 0

        def command(self, tag, line):
            if Server.answer and re.match(rb"\S+ (LOGIN|AUTHENTICATE) ", line):
                Server.refused += 1
                return self.refuse(tag, Server.answer)
            return line

        @staticmethod
        def fail(answer):
            Server.answer, before = answer, Server.refused
            proxy.cut()
            eventually(lambda: Server.refused > before)

    with quirks.Front(lab, Server) as front:
        proxy = lab.proxy(int(front.url.rpartition(":")[2]))
        Server.url = f"imaps://{lab.host}:{proxy.port}"
        yield Server


@pytest.fixture
def hurried(rig, monkeypatch):  # noqa: F811
    monkeypatch.setattr(retries, "SLOW_SECONDS", (0.1,))
    return rig


@contextlib.contextmanager
def refusing_smtp(monkeypatch, answer):
    refused = []

    def refuse(*_):
        refused.append(answer)
        return AuthResult(success=False, handled=False, message=answer)

    with monkeypatch.context() as busy:
        busy.setattr(maillab._Submission, "authenticate", refuse)
        yield refused


@contextlib.contextmanager
def sending(settings):
    leaving = threading.Event()
    sender = threading.Thread(target=post.run, args=(settings, leaving), daemon=True)
    sender.start()
    try:
        yield
    finally:
        leaving.set()
        bells.ring(bells.POST)
        sender.join(20)


def test_a_refusal_is_retried_seldom_and_never_for_a_password_that_was_never_taken():
    def pauses(error, has_worked):
        schedule = retries.Retries(1, 60)
        return [schedule.after(error, has_worked=has_worked) for _ in range(7)]

    slow, quick = [30, 90, 300, 900, 3600, 3600, 3600], [1, 2, 4, 8, 16, 32, 60]
    assert pauses(LoginRefused(), True) == pauses(UserError("a failed command"), False) == slow
    assert pauses(NotTrusted(), True) == pauses(Unreachable(), False) == quick
    assert pauses(LoginRefused(), False)[0] == float("inf")


@pytest.mark.parametrize(
    "answer", [GMAIL_LIMIT, b"NO LOGIN failed.", b"NO User is authenticated but not connected."]
)
def test_a_refusal_of_settings_that_have_worked_is_waited_out(hurried, lab, imap, answer):
    with hurried.running(imap=imap.url):
        imap.fail(answer)
        eventually(hurried.store.health.failing)
        assert waits.mail_fault(hurried.store, hurried.thread.id) == ""
        lab.deliver(hurried.reply("carry on"))
        imap.answer = None
        assert (eventually(hurried.taken), hurried.notices()) == (["carry on"], [])


def test_a_restart_remembers_what_has_worked_but_other_settings_must_prove_themselves(hurried, imap):
    with hurried.running(imap=imap.url):
        imap.answer = GMAIL_LIMIT
    for username, has_worked in [("bot@lab.test", True), ("me@lab.test", False)]:
        with hurried.running(imap=imap.url, username=username):
            assert bool(waits.mail_fault(hurried.store, hurried.thread.id)) is not has_worked


def test_a_refused_token_is_fetched_afresh(hurried, lab, imap, tmp_path):
    with hurried.running(imap=imap.url, token_command=f"echo >> {tmp_path}/runs; echo {lab.password}"):
        imap.fail(b"NO AUTHENTICATE failed.")
        imap.answer = None
        lab.deliver(hurried.reply("carry on"))
        assert eventually(hurried.taken) == ["carry on"]
    assert len((tmp_path / "runs").read_text()) >= 2


def test_the_owner_is_told_once_that_replies_cannot_be_read_and_then_that_they_can(
    hurried, phone, imap, monkeypatch
):
    monkeypatch.setattr(outage, "TELL_AFTER_SECONDS", 0.3)
    with hurried.running(imap=imap.url), sending(hurried.settings(imap=imap.url)):
        for _ in range(2):  # the second outage comes too soon to be told
            imap.fail(b"NO [ALERT] Your account is not enabled for IMAP use. (Failure)")
            enough = imap.refused + 8
            eventually(lambda: imap.refused > enough and phone.texts())  # noqa: B023
            imap.answer = None
            eventually(lambda: not hurried.store.health.failing() and not hurried.notices())
    down, up = (" ".join(text.split()) for text in phone.texts())
    assert "cannot be read" in down and "not enabled for IMAP" in down and "being read again" in up


def test_with_the_whole_network_down_no_notice_comes_afterwards(hurried, lab, phone, imap, monkeypatch):
    monkeypatch.setattr(outage, "TELL_AFTER_SECONDS", 0)
    smtp = lab.proxy(lab.smtp_port)
    servers = {"imap": imap.url, "smtp": f"smtps://{lab.host}:{smtp.port}"}
    with hurried.running(**servers):
        smtp.refuse = True
        imap.fail(GMAIL_LIMIT)
        assert eventually(hurried.notices) == ["trouble.cannot_read"]
        with sending(hurried.settings(**servers)):
            eventually(lambda: not hurried.notices())
            imap.answer = None
            eventually(lambda: not hurried.store.health.of(Service.IMAP).error)
            smtp.refuse = False
            eventually(lambda: not hurried.store.health.failing())
    assert phone.texts() == []


def test_a_mail_goes_once_smtp_takes_the_same_password_again(hurried, lab, phone, monkeypatch):
    store, smtp = hurried.store, lab.proxy(lab.smtp_port)
    with store.transaction():
        store.bridge.ask_for_check()
    with sending(hurried.settings(smtp=f"smtps://{lab.host}:{smtp.port}")):
        eventually(lambda: store.health.of(Service.SMTP))
        with refusing_smtp(monkeypatch, QQ_BUSY) as refused:
            smtp.cut()
            with store.transaction():
                store.outbox.add(hurried.thread, LetterKind.NOTE, {"message": "All tests pass."})
            eventually(lambda: len(refused) > 1)
            assert waits.mail_fault(store, hurried.thread.id) == ""
        phone.receive("All tests pass.")


def test_a_captive_portal_gets_no_password_and_the_stop_goes_on_waiting(machine, lab, phone):
    proxy = lab.proxy(lab.imap_port)
    machine.configure({"imap": f"imaps://{lab.host}:{proxy.port}"})
    hook, report = waiting(machine, phone)
    with MailLab() as portal:  # its certificate is from another authority
        proxy._target_port = portal.imap_port
        proxy.cut()
        eventually(lambda: "not trusted" in machine.log())
        proxy._target_port = lab.imap_port
        assert "user=<bot" not in portal.log()
    phone.reply(report, "carry on")
    assert words_in(outcome(hook)) == "carry on"


def test_a_misspelt_owner_is_told_at_the_terminal_though_the_login_works(machine):
    machine.configure({"owner": "nobody@lab.test"})
    assert "Check `owner`" in outcome(machine.session().arm().stop())["systemMessage"]


def test_smtp_auth_that_an_admin_turned_off_is_not_blamed_on_the_token(lab, settings, monkeypatch):
    answer = "535 5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled for the Tenant."
    with (
        refusing_smtp(monkeypatch, answer),
        pytest.raises(LoginRefused, match="admin must turn on SMTP AUTH"),
    ):
        probe.smtp(settings(token_command="echo token").account)


def test_the_days_allowance_slows_reports_and_keeps_a_share_for_requests(settings, phone):
    now = [time.time()]
    with Store(lambda: now[0]) as store:
        sender = post.Post(store, settings()._replace(remote=Remote(mails_per_day=20)))
        with store.transaction():
            thread = store.threads.open(ThreadKind.MACHINE)

        def send(count, kind=ThreadKind.MACHINE):
            before = store.outbox.count_sent_within(10**6, 100)
            for _ in range(count):
                with store.transaction():
                    to = thread if kind is ThreadKind.MACHINE else store.threads.open(kind)
                    store.outbox.add(to, LetterKind.NOTE, {"message": f"note {store.outbox.count_unsent()}"})
                sender.round()
            return store.outbox.count_sent_within(10**6, 100) - before

        assert send(13) == 11
        phone.receive("Half of the 20 mails")
        for expected in (1, 1, 1, 1, 1, 0):
            now[0] += 3601
            assert send(2) == expected
        assert text_of(phone.receive("note 3")).count("note ") == 4
        assert send(5, ThreadKind.REQUEST) == 4
        now[0] += 86400
        sender.round()
        assert store.outbox.unsent() == []
        sender.sender.close()


@pytest.mark.slow
def test_in_real_time_a_stop_outlasts_a_refusal_and_the_owner_is_told(machine, lab, phone, imap):
    machine.configure({"imap": imap.url})
    hook, report = waiting(machine, phone)
    imap.fail(GMAIL_LIMIT)
    phone.receive("bandwidth limits", 150)
    assert (imap.refused, hook.poll()) == (3, None)
    imap.answer = None
    phone.reply(report, "carry on")
    assert machine.run("doctor").returncode == 1  # the bridge is in its five minutes' pause
    assert machine.run("bridge", "start").returncode == 0
    assert words_in(outcome(hook)) == "carry on"
    phone.receive("being read again")


@pytest.mark.slow
def test_in_real_time_a_stop_outlasts_qqs_busy_smtp(machine, lab, phone, monkeypatch):
    proxy = lab.proxy(lab.smtp_port)
    machine.configure({"smtp": f"smtps://{lab.host}:{proxy.port}"})
    session = machine.session().arm()
    with refusing_smtp(monkeypatch, QQ_BUSY) as refused:
        proxy.cut()
        hook = session.stop("All tests pass.")
        eventually(lambda: refused)
    phone.reply(phone.receive("All tests pass.", 90), "carry on")
    assert words_in(outcome(hook)) == "carry on"
