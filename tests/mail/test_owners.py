"""The owner's real mail: Gmail's spellings, and companies that Google or Microsoft signs for."""

import pytest

from email_me.errors import UserError
from email_me.model.refusals import Refusal
from lab import signing
from lab.machine import Machine, outcome, words_in
from lab.maillab import MailLab
from mail.test_admit import KEY, account, judged, mail
from mail.test_proofs import waiting
from mail.test_unsigned_to import OUTLOOK, either_proof

GOOGLE, MICROSOFT = "example-org.20230601.gappssmtp.com", "example.onmicrosoft.com"


def test_gmails_spellings_of_the_owner_are_the_owner(folder):
    with MailLab(("bot", "ada.lovelace"), domain="gmail.com") as lab, Machine(folder / "m", lab) as machine:
        machine.configure({"owner": "ada.lovelace@gmail.com"})
        hook = machine.session().arm().stop()
        report = lab.wait_for("ada.lovelace", timeout=20)
        for stranger in ("adalovelace@example.org", "ada-lovelace@gmail.com"):
            lab.reply(report, "from a stranger", sender=stranger)
        reply = lab.compose_reply(report, "carry on", sender="AdaLovelace@googlemail.com")
        reply.replace_header("To", "B.o.t@googlemail.com")
        lab.deliver(reply, lab.address("bot"))
        assert words_in(outcome(hook)) == "carry on"


def test_dots_count_at_any_other_domain_and_the_domain_in_from_is_the_one_proved():
    workspace = account(proof="key", imap="imaps://imap.gmail.com")
    assert judged(mail(From="m.e@example.org"), workspace) == Refusal.NOT_THE_OWNER
    raw, owner = mail(From="m.e@googlemail.com"), account(proof="dkim", owner="me@gmail.com")
    assert judged(signing.signed(raw, "googlemail.com"), owner) is None
    assert judged(signing.signed(raw, "gmail.com"), owner) == Refusal.BAD_SIGNATURE


def test_a_refusal_names_the_address_that_was_used(machine, phone):
    _, report = waiting(machine, phone)
    phone.reply(report, "yes", sender="ada@example.org")
    phone.receive("From: ada@example.org")


def company(proof, by, stored, key=KEY, dmarc="bestguesspass", signed=None, **changed):
    stamp = f"mx.lab.test; dkim=pass header.i=@{by}; spf=pass smtp.mailfrom=example.org; dmarc={dmarc}"
    raw = signing.signed(mail(Authentication_Results=stamp, **changed), by, **signed or {})
    settings = account(proof=proof, authserv_id="mx.lab.test", signer=stored, aliases=["me@example.net"])
    return judged(raw, settings, key=key)


@either_proof
def test_the_stored_signer_proves_a_reply_whatever_googles_date(proof):
    assert company(proof, GOOGLE, "example-org.20150623.gappssmtp.com") is None
    assert company(proof, MICROSOFT, MICROSOFT, signed={"headers": OUTLOOK}) is None


@either_proof
@pytest.mark.parametrize(
    ("by", "stored", "more"),
    [
        pytest.param(GOOGLE, "", {}, id="a signer worked out from the domain"),
        pytest.param("other-org.20230601.gappssmtp.com", GOOGLE, {}, id="another company"),
        pytest.param(f"x.{MICROSOFT}", MICROSOFT, {}, id="a name under it"),
        pytest.param(f"{MICROSOFT}.example.net", MICROSOFT, {}, id="a longer name"),
        pytest.param(GOOGLE, GOOGLE, {"key": "", "Subject": "hi", "In_Reply_To": None}, id="no key"),
        pytest.param(GOOGLE, GOOGLE, {"From": "me@example.net"}, id="an alias at another domain"),
        pytest.param(GOOGLE, GOOGLE, {"signed": {"length": True}}, id="part of the body"),
        pytest.param(
            MICROSOFT,
            MICROSOFT,
            {"signed": {"headers": OUTLOOK}, "Subject": f"FW: app [{KEY}]"},
            id="a forward",
        ),
    ],
)
def test_no_other_signature_does(proof, by, stored, more):
    assert company(proof, by, stored, **more) in (Refusal.NO_VERDICT, Refusal.BAD_SIGNATURE)


def test_a_signer_does_not_outweigh_a_failed_dmarc():
    assert company("provider", GOOGLE, GOOGLE, dmarc="fail") == Refusal.NO_VERDICT


@pytest.mark.parametrize("shared", ["gappssmtp.com", "*.onmicrosoft.com", "sendgrid.net", "gmail.com"])
def test_a_signer_that_others_share_cannot_be_set(shared):
    with pytest.raises(UserError, match="`signer`"):
        account(signer=shared)
