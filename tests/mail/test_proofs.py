"""Each proof and each forgery from end to end: the real launcher, hook, bridge and servers."""

import os
import shlex
import socket
import subprocess

import pytest

from lab import quirks, signing
from lab.machine import LAUNCHER, eventually, outcome, words_in


def waiting(machine, phone):
    """A blocked Stop, and the report that it sent."""
    hook = machine.session().arm().stop("All tests pass.")
    return hook, phone.receive("All tests pass.")


def test_no_forgery_reaches_the_agent_and_only_the_owner_is_told(machine, lab, phone):
    hook, report = waiting(machine, phone)
    true = lab.compose_reply(report, "the real thing")

    def altered(**headers):
        mail = lab.compose_reply(report, "forged")
        for name, value in {"Message_ID": true["Message-ID"], **headers}.items():
            del mail[name.replace("_", "-")]
            mail[name.replace("_", "-")] = value
        return mail

    lab.deliver_outside(altered())
    lab.deliver_outside(altered(Authentication_Results="mx.lab.test; dmarc=pass header.from=lab.test"))
    lab.deliver(altered(), verdict=None)
    lab.deliver(altered(From='"me@lab.test" <x@example.org>'))
    lab.deliver(altered().as_bytes().replace(b"\nTo:", b"\nFrom: x@example.org\nTo:", 1))
    lab.deliver(altered(Cc="colleague@example.org"))
    lab.deliver(altered(Auto_Submitted="auto-replied"))
    lab.deliver(lab.compose("x@example.org", "bot", "a private matter"))
    lab.deliver(lab.compose("me", "bot", "Re: another machine [em-aaaaaaaaaaaaaaaa]", "not for us"))
    lab.deliver(true)
    assert words_in(outcome(hook)) == "the real thing"
    for reason in ("did not confirm", "did not come from me@lab.test", "went to someone besides"):
        phone.receive(reason)
    lab.deliver(true)
    eventually(lambda: "seen before" in machine.log())
    assert machine.query("SELECT text FROM inbox") == [("the real thing",)]
    assert len(lab.inbox("me")) == 4
    assert machine.log().count(" ignored a mail") == 8
    assert "private" not in machine.log()


def test_in_one_mailbox_the_sent_copy_runs_and_our_own_mail_does_not(machine, lab, phone):
    machine.configure({"address": "me@lab.test", "owner": None, "proof": None})
    hook, report = waiting(machine, phone)
    lab.file("me", "Sent", report)
    lab.file("me", "Sent", lab.compose("me", "friend@example.org", "a private matter"))
    lab.deliver_outside(lab.compose_reply(report, "forged"))
    phone.receive("failed your provider's sender check")
    reply = lab.compose_reply(report, "carry on")
    lab.deliver(reply, verdict=None)
    lab.file("me", "Sent", reply)
    assert words_in(outcome(hook)) == "carry on"
    assert machine.query("SELECT text FROM inbox") == [("carry on",)]
    assert "private" not in machine.log()


def test_at_163_an_unproved_instruction_runs_only_once_confirmed(machine, lab, phone):
    with quirks.Front(lab, quirks.NetEase) as front:
        machine.configure({"imap": front.url, "proof": "confirm", "authserv_id": None})
        hook, report = waiting(machine, phone)
        lab.deliver(lab.compose_reply(report, "deploy it"), verdict=None)
        request = phone.receive("deploy it")
        assert hook.poll() is None
        lab.deliver(lab.compose_reply(request, "yes"), verdict=None)
        assert words_in(outcome(hook)) == "deploy it"


@pytest.mark.parametrize("kept", ["Subject", "References"])
def test_one_carrier_of_the_key_is_enough_when_the_message_id_is_rewritten(machine, lab, phone, kept):
    machine.configure({"proof": "key", "authserv_id": None})
    hook, report = waiting(machine, phone)
    report.replace_header("Message-ID", "<tencent_0A1B@qq.com>")
    reply = lab.compose_reply(report, "继续", charset="gb18030")
    del reply[({"Subject", "References"} - {kept}).pop()]
    lab.deliver(reply, verdict=None)
    assert words_in(outcome(hook)) == "继续"


def test_a_responder_cannot_keep_a_loop_going(machine, lab, phone):
    session = machine.session().arm()
    for _ in range(3):
        hook = session.stop("Done.")
        lab.reply(phone.receive("Done."), "Thank you for your message.")
        if len(lab.inbox("bot")) < 3:
            outcome(hook)
    lab.reply(phone.receive(), "Thank you for your message.")
    eventually(lambda: machine.log().count("responder's") == 2)
    assert hook.poll() is None
    assert machine.query("SELECT count(*) FROM outbox") == [(4,)]


def test_dkim_is_checked_through_the_systems_resolver(machine, lab, phone):
    if os.geteuid() or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("standing in for the system's resolver needs root, in the tests' own network namespace")
    machine.configure({"proof": None, "authserv_id": None})
    (machine.folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    start = f"mount --bind resolv.conf /etc/resolv.conf && {shlex.quote(str(LAUNCHER))} bridge start"
    with signing.Resolver(53):
        subprocess.run(
            ["unshare", "--mount", "sh", "-c", start], cwd=machine.folder, env=machine.env, check=True
        )
        hook, report = waiting(machine, phone)
        lab.deliver(signing.signed(lab.compose_reply(report, "partly signed"), length=True))
        lab.deliver(signing.signed(lab.compose_reply(report, "by another"), "example.org"))
        lab.deliver(signing.signed(lab.compose_reply(report, "changed")).replace(b"changed", b"chanced"))
        lab.deliver(signing.signed(lab.compose_reply(report, "signed")), verdict=None)
        assert words_in(outcome(hook)) == "signed"
    phone.receive("DKIM")
