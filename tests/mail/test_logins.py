"""Sending, passwords and TLS, against the lab's real servers."""

import contextlib

import pytest

from email_me import config
from email_me.errors import Unreachable, UserError
from email_me.mail import password, probe, smtp
from email_me.mail.link import LoginRefused, NotTrusted
from email_me.scrub import scrub
from lab import quirks


def send(lab, sender, text="hello"):
    mail = lab.compose("bot", "me", "subject", text)
    mail["Cc"] = lab.address("bot")
    sender.send(mail.as_bytes())
    return lab.wait_for("me").get_content()


@pytest.mark.parametrize("offers", [str, lambda line: line.replace("PIPELINING", "X").replace(" PLAIN", "")])
def test_mail_goes_whole_to_the_owner_alone_over_one_login(lab, settings, offers):
    lab.smtp_offers = offers
    account = settings(smtp=f"smtp://{lab.host}:{lab.starttls_port}").account
    with contextlib.closing(smtp.Sender(account)) as sender:
        assert send(lab, sender, ".\n..x\n") == ".\n..x\n"
        assert send(lab, sender, "line\n" * 30_000) == "line\n" * 30_000
    assert (lab.logins("bot", "smtp"), lab.inbox("bot")) == (1, [])


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_stale_connection_is_replaced_unnoticed(lab, settings, monkeypatch, fault):
    monkeypatch.setattr(smtp, "REUSE_TIMEOUT_SECONDS", 0.1)
    proxy = lab.proxy(lab.smtp_port)
    with contextlib.closing(smtp.Sender(settings(smtp=f"smtps://{lab.host}:{proxy.port}").account)) as sender:
        sender.connect()
        getattr(proxy, fault)()
        assert send(lab, sender) == "hello\n"
    assert len(lab.inbox("me")) == 1


def test_a_refusal_says_whether_to_wait_drop_the_mail_or_fix_the_settings(lab, settings):
    lab.smtp_refusals += ["451 4.3.0 Later", "550 5.4.5 Daily user sending limit exceeded", "554 DT:SPM"]
    with contextlib.closing(smtp.Sender(settings().account)) as sender:
        for kind in (Unreachable, Unreachable, smtp.Rejected):
            with pytest.raises(kind):
                send(lab, sender)
        assert send(lab, sender) == "hello\n"
    with pytest.raises(smtp.AddressRefused, match="Check `owner`"):
        send(lab, smtp.Sender(settings(owner="nobody@lab.test").account))


@pytest.mark.parametrize("wrong", ["not-the-password", "pässwörd\u00a0密码"])
def test_a_wrong_password_is_tried_once_and_never_shown(lab, settings, monkeypatch, wrong):
    monkeypatch.setenv("EMAIL_PW", wrong)
    for attempt in (probe.imap, probe.smtp):
        with pytest.raises(LoginRefused, match="email-me setup") as raised:
            attempt(settings().account)
        assert wrong not in repr(raised.value)
    assert lab.smtp_attempts == 1


def test_a_certificate_is_always_verified(lab, settings):
    starttls = {"smtp": f"smtp://{lab.host}:{lab.starttls_port}"}
    with quirks.Front(lab, tls="starttls") as front:
        for servers in ({}, starttls | {"imap": front.url}):
            for attempt in (probe.imap, probe.smtp):
                assert "verified" in attempt(settings(**servers).account)
                with pytest.raises(NotTrusted, match="ca_file"):
                    attempt(settings(ca_file="", **servers).account)
    assert lab.logins("bot") == lab.logins("bot", "smtp") == 2


def test_without_starttls_no_password_is_sent(lab, settings):
    lab.smtp_offers = lambda line: line.replace("STARTTLS", "X")
    with quirks.Front(lab, tls="none") as front:
        account = settings(imap=front.url, smtp=f"smtp://{lab.host}:{lab.starttls_port}").account
        for attempt in (probe.imap, probe.smtp):
            with pytest.raises(UserError, match="does not offer STARTTLS") as raised:
                attempt(account)
            assert not isinstance(raised.value, Unreachable)
    assert lab.smtp_attempts == 0
    assert {line.split()[1] for line in front.commands} == {b"CAPABILITY"}


def test_tls_to_a_starttls_port_names_the_right_spelling(lab, settings):
    with pytest.raises(UserError, match=f"write smtp://{lab.host}:{lab.starttls_port}"):
        probe.smtp(settings(smtp=f"smtps://{lab.host}:{lab.starttls_port}").account)


def test_a_busy_server_is_not_a_wrong_password(lab, settings):
    class Busy(quirks.Quirk):
        def command(self, tag, line):
            return (
                self.refuse(tag, b"NO [ALERT] Too many simultaneous connections.")
                if b"LOGIN" in line
                else line
            )

    with quirks.Front(lab, Busy) as front, pytest.raises(Unreachable, match="Too many"):
        probe.imap(settings(imap=front.url).account)


def test_a_token_command_logs_in_to_both_servers_with_one_run(lab, settings, tmp_path):
    account = settings(token_command=f"echo run >> {tmp_path}/runs; echo {lab.password}").account
    probe.imap(account)
    probe.smtp(account)
    assert "method=XOAUTH2" in lab.log()
    assert (tmp_path / "runs").read_text() == "run\n"


def offline(address="bot@example.org", **settings):
    servers = {"address": address, "imap": "imaps://h", "smtp": "smtps://h"}
    return config.parse({"account": servers | settings}, "a test").account


@pytest.mark.parametrize(
    ("address", "pasted", "meant"),
    [
        ("bot@gmail.com", "\x1b[200~abcd efgh\u00a0ijkl mnop \x1b[201~\n", "abcdefghijklmnop"),
        ("bot@example.org", "abcd efgh ijkl mnop", "abcdefghijklmnop"),
        ("bot@example.org", " correct horse battery\r\n", "correct horse battery"),
    ],
)
def test_pasting_does_no_harm_and_the_password_is_hidden(monkeypatch, address, pasted, meant):
    monkeypatch.setenv("EMAIL_PW", pasted)
    assert password.get(offline(address)) == meant
    assert meant not in scrub(f"it said {meant}")


def test_a_password_command_gives_its_first_line_or_says_what_went_wrong(monkeypatch):
    monkeypatch.setattr(password, "COMMAND_SECONDS", 0.5)
    assert password.get(offline(password_command="printf 'first-line\\nlogin: me\\n'")) == "first-line"
    for command, named in [
        ("exit 3", "status 3"),
        ("true", "printed nothing"),
        ("sleep 60; true", "took over"),
    ]:
        with pytest.raises(UserError, match=named):
            password.get(offline(password_command=command))


def test_a_password_file_that_others_can_read_is_refused():
    password.save_in_file("from-a-file")
    password.file().chmod(0o644)
    with pytest.raises(UserError, match="chmod 600"):
        password.get(offline())
    password.save_in_file("from-a-file")
    assert password.get(offline()) == "from-a-file"
