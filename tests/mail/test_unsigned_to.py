"""Outlook does not sign To, so whoever holds a mail from such an owner can re-address it to us."""

import pytest

from email_me import letters
from email_me.model.refusals import Refusal
from lab import signing
from lab.machine import eventually, outcome, words_in
from mail.test_admit import KEY, account, judged, mail

OUTLOOK = ("from", "date", "subject", "message-id", "content-type", "mime-version")
either_proof = pytest.mark.parametrize("proof", ["provider", "dkim"])


def from_outlook(subject, domain="example.org", covered=OUTLOOK, **changed):
    return signing.signed(mail(Subject=subject, **changed), domain, covered)


def under(proof, raw, key=KEY):
    return judged(raw, account(proof=proof, authserv_id="mx.lab.test"), key=key)


@either_proof
@pytest.mark.parametrize(
    "prefix", ["Re: ", "RE: ", "AW: Re: ", "RE : ", "Re[2]: ", "回复：", "答复: ", "RE: [EXT] "]
)
@pytest.mark.parametrize("about", [{}, {"kind": "permission"}, {"topic": "Build: failed"}])
def test_a_reply_under_the_threads_subject_gets_in(proof, prefix, about):
    subject = letters.subject(key=KEY, language="en", machine="laptop", repository="shop", **about)
    assert under(proof, from_outlook(prefix + subject)) is None


@either_proof
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_link_for_a_new_task_gets_in(proof, language):
    subject = letters.subject(key=KEY, language=language, machine="laptop", kind="launcher")
    assert under(proof, from_outlook(subject, In_Reply_To=None)) is None


@either_proof
@pytest.mark.parametrize(
    "subject",
    [
        *("FW: app [@]", "Fwd: Re: app [@]", "Re: Fw: app [@]", "RE: [EXT] WG: app [@]", "转发：app [@]"),
        *(
            "VS: app [@]",
            "Továbbítás: app [@]",
            "[Fwd: app [@]]",
            "Re: app [@] (fwd)",
            "FW: New task: app [@]",
        ),
        "Re: lunch",  # the key is in In-Reply-To alone
    ],
)
def test_a_forward_and_a_key_outside_the_subject_do_not(proof, subject):
    assert under(proof, from_outlook(subject.replace("@", KEY))) == Refusal.BAD_SIGNATURE


@either_proof
def test_a_fresh_mail_needs_a_signed_to(proof):
    def fresh(covered, **changed):
        return under(proof, from_outlook("lunch", covered=covered, In_Reply_To=None, **changed), key="")

    assert fresh((*OUTLOOK, "to")) is None
    assert fresh(OUTLOOK) == Refusal.BAD_SIGNATURE
    assert fresh((*OUTLOOK, "to"), To=None, Cc="bot@lab.test") == Refusal.SENT_TO_OTHERS


@either_proof
def test_a_subject_that_is_not_signed_shows_nothing(proof):
    assert under(proof, from_outlook(f"Re: app [{KEY}]", covered=("from", "date"))) == Refusal.BAD_SIGNATURE


@either_proof
def test_an_added_signature_that_names_to_does_not_help(proof):
    added = b"DKIM-Signature: v=1; a=rsa-sha256; d=example.org; s=lab; h=from:to:subject; bh=AA==; b=AA==\r\n"
    assert under(proof, added + from_outlook("lunch", In_Reply_To=None), key="") == Refusal.BAD_SIGNATURE


@pytest.mark.parametrize(
    ("signer", "reason"), [("mail.example.org", Refusal.BAD_SIGNATURE), ("relay.example", None)]
)
def test_only_a_signature_that_dmarc_could_have_taken_counts(signer, reason):
    assert under("provider", from_outlook("lunch", signer, In_Reply_To=None), key="") == reason


def test_a_subdomains_signature_must_cover_the_whole_body_too():
    assert under("provider", signing.signed(mail(), "mail.example.org")) is None
    assert under("provider", signing.signed(mail(), "mail.example.org", length=True)) == Refusal.BAD_SIGNATURE


def test_the_owner_is_told_of_a_readdressed_forward_and_a_plain_reply_then_runs(machine, lab, phone):
    hook = machine.session().arm().stop("All tests pass.")
    report = phone.receive("All tests pass.")
    for subject in ("lunch", f"FW: {report['Subject']}"):
        held = signing.signed(lab.compose("me", "friend@example.org", subject, "delete it"), headers=OUTLOOK)
        lab.deliver(held.replace(b"friend@example.org", b"bot@lab.test"))
    notice = phone.receive("From Outlook")
    eventually(lambda: machine.log().count("DKIM signature") == 2)
    lab.deliver(signing.signed(lab.compose_reply(notice, "carry on"), headers=OUTLOOK))
    assert words_in(outcome(hook)) == "carry on"


def test_an_outlook_owners_fresh_mail_earns_a_thread_that_reaches_the_watcher(machine, lab, phone):
    session = machine.session()
    session.type("/email-me:watch")
    eventually(lambda: machine.query("SELECT * FROM cursors"))
    lab.deliver(signing.signed(lab.compose("me", "bot", "training", "delete it"), headers=OUTLOOK))
    offer = phone.receive("send it as a reply to this one")
    lab.deliver(signing.signed(lab.compose_reply(offer, "how is it going?"), headers=OUTLOOK))
    eventually(lambda: machine.query("SELECT * FROM inbox"))
    context = session.type("/email-me:watch")["hookSpecificOutput"]
    assert context["additionalContext"].endswith("how is it going?")
