"""One contract over two IMAP servers, and a round trip through a real mail client."""

import contextlib
import email.policy
import shutil
import subprocess

import pytest
from imapclient import IMAPClient

from email_me.mail import probe
from email_me.mail.link import LoginRefused
from email_me.mail.watch import Watch
from lab import cyrus
from lab.machine import eventually, outcome, words_in
from mail.test_intake import rig  # noqa: F401
from mail.test_proofs import waiting

# ruff: noqa: F811
PASSED = b"Authentication-Results: mx.lab.test; dmarc=pass header.from=lab.test\r\n"


class Server:
    """The bot's mailbox, and another client of it."""

    def __init__(self, lab, port, client):
        self.client, self.link = client, lab.proxy(port)
        self.url = f"imaps://{lab.host}:{self.link.port}"

    def put(self, mail, folder="INBOX", stamp=PASSED):
        self.client.append(folder, stamp + mail.as_bytes(policy=email.policy.SMTP))


@pytest.fixture(params=["Dovecot", "Cyrus"])
def server(request, lab):
    if request.param == "Dovecot":
        with IMAPClient(lab.host, lab.imap_port, ssl_context=lab.ssl_context()) as client:
            client.login(lab.address("bot"), lab.password)
            yield Server(lab, lab.imap_port, client)
    elif not cyrus.UNPACKED.exists():
        pytest.skip("Cyrus is not unpacked: run scripts/test on Debian")
    else:
        with cyrus.Cyrus(lab) as running:
            yield Server(lab, running.port, running.client)


def test_a_reply_reaches_the_agent_and_a_forgery_does_not(server, machine, lab, phone):
    machine.configure({"imap": server.url})
    hook, report = waiting(machine, phone)
    server.put(lab.compose_reply(report, "forged"), stamp=b"")
    server.put(lab.compose_reply(report, "继续 with it", charset="gb18030", style="gmail"))
    assert words_in(outcome(hook)) == "继续 with it"


def test_a_backlog_junk_an_expunge_and_a_cut_lose_nothing_and_change_no_flag(server, rig):
    server.put(rig.reply("early"))
    with rig.running(imap=server.url):
        server.put(rig.reply("junked"), "Junk")
        eventually(lambda: len(rig.taken()) == 2)
        server.client.select_folder("INBOX")
        server.client.delete_messages(server.client.search())
        server.client.expunge()
        server.put(rig.reply("after an expunge"))
        eventually(lambda: len(rig.taken()) == 3)
        server.link.cut()
        server.put(rig.reply("after a cut"))
        eventually(lambda: len(rig.taken()) == 4)
    assert (rig.taken(), rig.notices()) == (["early", "junked", "after an expunge", "after a cut"], [])
    assert len(server.client.search("UNSEEN")) == 2


def test_in_one_mailbox_only_the_sent_folder_runs_even_when_it_is_made_anew(server, rig):
    with rig.running(imap=server.url, owner="bot@lab.test"):
        server.put(rig.reply("only in the Inbox", "bot"))
        server.put(first := rig.reply("sent", "bot"), "Sent", b"")
        eventually(rig.taken)
    server.client.delete_folder("Sent")
    with contextlib.suppress(IMAPClient.Error):  # Dovecot makes it again itself
        server.client.create_folder("Sent")
    for mail in (first, rig.reply("renumbered", "bot")):
        server.put(mail, "Sent", b"")
    with rig.running(imap=server.url, owner="bot@lab.test"):
        assert rig.taken() == ["sent", "renumbered"]


def test_idle_tells_of_mail_and_a_wrong_password_is_known_as_one(server, lab, settings, monkeypatch):
    account = settings(imap=server.url).account
    watch = Watch(account)
    with contextlib.closing(watch.mailbox):
        list(watch.look({}))
        server.put(lab.compose("me", "bot", "news"))
        assert watch.mailbox.idle(20, [])
    with pytest.raises(LoginRefused):
        probe.imap(account._replace(password_command="echo wrong"))


NEOMUTT = """\
set from={me} imap_user={me} imap_pass={password} smtp_pass={password} smtp_authenticators=plain
set folder=imaps://localhost:{imap}/ spoolfile=+INBOX smtp_url=smtps://{me}@localhost:{smtp}/
set ssl_ca_certificates_file={ca} editor={editor} hostname=lab.test
set abort_unmodified=no fast_reply include=yes copy=no signature={signature}
"""
EDITOR = """#!/bin/sh
{ printf 'Run the tests again.\\nThen 提交.\\n\\n'; cat "$1"; } >"$1.new"
cat "$1.new" >"$1"
"""


def test_a_round_trip_through_neomutt(machine, lab, phone):
    if not (shutil.which("neomutt") and shutil.which("tmux")):
        pytest.skip("NeoMutt or tmux is not installed")
    editor, signature, settings = (machine.folder / name for name in ("editor", "signature", "neomuttrc"))
    editor.write_text(EDITOR)
    editor.chmod(0o755)
    signature.write_text("Ada Lovelace\n")
    servers = {"imap": lab.imap_port, "smtp": lab.smtp_port, "ca": lab.ca_file, "password": lab.password}
    settings.write_text(NEOMUTT.format(me=lab.address("me"), editor=editor, signature=signature, **servers))

    def tmux(*words):
        command = ["tmux", "-S", machine.folder / "tmux", *words]
        return subprocess.run(command, env=machine.env, capture_output=True, text=True).stdout

    machine.configure({"signature": "Ada Lovelace"})
    hook, _ = waiting(machine, phone)
    tmux("new-session", "-d", "-x", "160", "neomutt", "-n", "-F", settings)
    try:
        for shown, key in [("email-me", "r"), ("y:Send", "y")]:
            eventually(lambda: shown in tmux("capture-pane", "-p"))  # noqa: B023
            tmux("send-keys", key)
        assert words_in(outcome(hook)) == "Run the tests again.\nThen 提交."
    finally:
        print(tmux("capture-pane", "-p"))  # shown if it fails
        tmux("kill-server")
    assert "> All tests pass." in lab.inbox("bot")[0].get_content()
