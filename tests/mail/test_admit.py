"""The rules of admission, each failing alone, on literal mails."""

import base64
import email.policy
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from email_me import config, letters
from email_me.errors import Unreachable
from email_me.mail import admit, signature, verdict
from email_me.mail.headers import Headers
from email_me.model.refusals import Ignored, Refusal
from lab import signing

KEY = "em-abcdefghijklmnop"
PASS = "mx.lab.test; dkim=pass header.d=example.org; dmarc=pass header.from=example.org"
FAIL = "mx.lab.test; dkim=none; dmarc=fail header.from=example.org"


def account(**settings):
    usual = {"address": "bot@lab.test", "owner": "me@example.org", "imap": "imaps://h", "smtp": "smtps://h"}
    return config.parse({"account": usual | settings}, "a test").account


def mail(*on_top, **changed):
    fields = {
        "Authentication-Results": PASS,
        "From": "Me <me@example.org>",
        "To": "email-me <bot@lab.test>",
        "Subject": f"Re: app [{KEY}]",
        "Date": "Sat, 2 Jan 2027 10:00:00 +0000",
        "Message-ID": "<1@example.org>",
        "In-Reply-To": f"<x.{KEY}@lab.test>",
    } | {name.replace("_", "-"): value for name, value in changed.items()}
    lines = [*on_top, *(f"{name}: {value}" for name, value in fields.items() if value is not None)]
    return "\r\n".join([*lines, "", "deploy it", ""]).encode()


def judged(raw, settings, sent=False, key=KEY):
    headers = Headers(raw)
    return admit.refusal(headers, settings, key=key, sent=sent) or admit.body_refusal(
        raw, headers, settings, key=key, resolver=signing.record
    )


def stamped(value):
    return mail(Authentication_Results=value)


ENCODED_PASS = base64.b64encode(b"; dmarc=pass header.from=example.org").decode()
REFUSED = {
    "a stranger": (mail(From="you@example.org"), Refusal.NOT_THE_OWNER),
    "the owner as a quoted name": (mail(From='"me@example.org" <x@example.org>'), Refusal.NOT_THE_OWNER),
    "the owner as a bare name": (mail(From="me@example.org <x@example.org>"), Refusal.NOT_THE_OWNER),
    "a stranger as a bare name": (mail(From="x@example.org <me@example.org>"), Refusal.NOT_THE_OWNER),
    "the owner in a comment": (mail(From="x@example.org (<me@example.org>)"), Refusal.NOT_THE_OWNER),
    "the owner in an encoded word": (mail(From="=?utf-8?q?me?=@example.org"), Refusal.NOT_THE_OWNER),
    "a longer domain": (mail(From="me@example.org.example.net"), Refusal.NOT_THE_OWNER),
    "two addresses in From": (mail(From="me@example.org, x@example.org"), Refusal.NOT_THE_OWNER),
    "two Froms": (mail("From: x@example.org"), Refusal.NOT_THE_OWNER),
    "the owner's From twice": (mail("From: me@example.org"), Refusal.NOT_THE_OWNER),
    "an empty second From": (mail("From:"), Refusal.NOT_THE_OWNER),
    "no From": (mail(From=None), Refusal.NOT_THE_OWNER),
    "an open quote": (mail(From='"Me <me@example.org>'), Refusal.NOT_THE_OWNER),
    "a From behind a bare CR": (mail(From=None, X_Note="a\rFrom: me@example.org"), Refusal.MALFORMED),
    "a line that is no header": (mail(X_Note="a\r\nFrom : x@example.org"), Refusal.MALFORMED),
    "two Subjects": (mail("Subject: other"), Refusal.MALFORMED),
    "an endless header": (mail(X_Note="a" * 300_000), Refusal.MALFORMED),
    "a forward": (mail(To="colleague@example.org"), Refusal.SENT_TO_OTHERS),
    "a reply to all": (mail(Cc="colleague@example.org"), Refusal.SENT_TO_OTHERS),
    "a blind copy to us": (mail(To="undisclosed-recipients:;"), Refusal.SENT_TO_OTHERS),
    "a blind copy to another": (mail(Bcc="colleague@example.org"), Refusal.SENT_TO_OTHERS),
    "a vacation reply": (mail(Auto_Submitted="auto-replied"), Ignored.AUTOMATIC),
    "a bounce": (mail(Return_Path="<>"), Ignored.AUTOMATIC),
    "a read receipt": (mail(Content_Type="multipart/report; boundary=b"), Ignored.AUTOMATIC),
    "a reaction": (mail(Content_Disposition="reaction"), Ignored.AUTOMATIC),
    "our own": (mail(X_Email_Me="1"), Ignored.OURS),
    "no verdict": (stamped(None), Refusal.NO_VERDICT),
    "a failed verdict": (stamped(FAIL), Refusal.NO_VERDICT),
    "a pass in a comment": (
        stamped("mx.lab.test; spf=none (a (b) \\); dmarc=pass header.from=example.org )"),
        Refusal.NO_VERDICT,
    ),
    "a pass in quotes": (
        stamped('mx.lab.test; spf=none smtp.mailfrom="a; dmarc=pass header.from=example.org "@x'),
        Refusal.NO_VERDICT,
    ),
    "a pass in an encoded word": (
        stamped(f"mx.lab.test; spf=none smtp.helo= =?utf-8?b?{ENCODED_PASS}?="),
        Refusal.NO_VERDICT,
    ),
    "a pass in a lower header": (mail("Authentication-Results: mx.lab.test; none"), Refusal.NO_VERDICT),
    "a pass beside a failure": (stamped(f"{PASS}; dmarc=fail header.from=example.org"), Refusal.NO_VERDICT),
    "a pass for another domain": (stamped(PASS.replace("example.org", "example.net")), Refusal.NO_VERDICT),
    "a pass for no domain": (stamped("mx.lab.test; dmarc=pass"), Refusal.NO_VERDICT),
    "a pass by another server": (stamped(f"not{PASS}"), Refusal.NO_VERDICT),
    "a pass by no server": (stamped(PASS.partition("; ")[2]), Refusal.NO_VERDICT),
    "a pass in ARC": (mail(Authentication_Results=None, ARC_Authentication_Results=PASS), Refusal.NO_VERDICT),
    "SPF alone": (stamped("mx.lab.test; spf=pass smtp.mailfrom=me@example.org"), Refusal.NO_VERDICT),
    "a passed signature with l=": (mail(DKIM_Signature="v=1; d=example.org; l=4"), Refusal.BAD_SIGNATURE),
}


@pytest.mark.parametrize("case", REFUSED)
def test_each_rule_refuses_alone(case):
    raw, reason = REFUSED[case]
    assert judged(raw, account(authserv_id="mx.lab.test")) == reason


@pytest.mark.parametrize(
    "sender",
    [
        "me@example.org",
        "<ME@Example.Org>",
        '"Doe, John (work)" <me@example.org>',
        "John Q. Public <me@example.org>",
        "me@example.org (Me)",
        "me@example.org <me@example.org>",
        '"me@example.org"<me@example.org>',
        '"=?GBK?B?1cXI/Q==?=" <me@example.org>',
        "张三\r\n <me@example.org>",
    ],
)
def test_the_owner_gets_in_however_their_app_writes_from(sender):
    assert judged(mail(From=sender), account(authserv_id="mx.lab.test")) is None


SHAPES = {
    "gmail.com": [
        "mx.google.com;\r\n dkim={0} header.i=@example.org header.b=aB+/;\r\n spf={0} (google.com: "
        "domain of me@example.org designates 192.0.2.1 as permitted sender) smtp.mailfrom=me@example.org;\r\n"
        " dmarc={0} (p=NONE sp=QUARANTINE dis=NONE) header.from=example.org"
    ],
    "outlook.com": [
        "spf={0} (sender IP is 192.0.2.1)\r\n smtp.mailfrom=example.org; dkim={0} (signature was verified)"
        "\r\n header.d=example.org;dmarc={0} action=none header.from=example.org;compauth={0} reason=100"
    ],
    "hotmail.com": [
        "mx.microsoft.com 1; spf={0} smtp.mailfrom=example.org; dmarc={0} header.from=example.org"
    ],
    "icloud.com": [
        'bimi.icloud.com; bimi=skipped reason="insufficient dmarc"',
        "dmarc.icloud.com; dmarc={0} header.from=example.org",
        "dkim-verifier.icloud.com;\r\n\tdkim={0} (2048-bit key) header.d=example.org header.i=@example.org",
    ],
    "fastmail.com": [
        "phl-mx-03.messagingengine.com;\r\n x-csa=none;\r\n x-me-sender=none",
        "phl-mx-03.messagingengine.com;\r\n bimi=skipped (DMARC Policy is not at enforcement)",
        "phl-mx-03.messagingengine.com;\r\n arc=none (no signatures found)",
        "phl-mx-03.messagingengine.com;\r\n dmarc={0} policy.published-domain-policy=none\r\n (p=none,d=none)"
        " policy.policy-from=p header.from=example.org",
    ],
    "yahoo.com": ["atlas1.free.mail.gq1.yahoo.com;\r\n dmarc={0}(p=NONE,sp=NONE) header.from=example.org;"],
    "gmx.net": ["gmx.net; dkim={0} header.i=@example.org"],
    "web.de": ["web.de; dkim={0} header.i=@example.org"],
    "proton.me": [
        "mail.protonmail.ch; dmarc={0} (p=none dis=none) header.from=example.org",
        'mail.protonmail.ch; dkim={0} (2048-bit key) header.d=example.org header.b="Ab/c"',
    ],
}


@pytest.mark.parametrize("domain", SHAPES)
def test_each_providers_verdict_is_read_and_a_copy_below_it_is_not(domain):
    settings = account(address=f"bot@{domain}", imap="", smtp="")

    def with_verdicts(*outcomes):
        stamps = [
            f"Authentication-Results: {line.format(each)}" for each in outcomes for line in SHAPES[domain]
        ]
        return judged(mail(*stamps, Authentication_Results=None, To=settings.address), settings)

    assert settings.proof == "provider"
    assert with_verdicts("pass") is None
    assert with_verdicts("fail", "pass") == with_verdicts("none", "pass") == Refusal.NO_VERDICT


@pytest.mark.parametrize(
    ("domain", "server"), [("163.com", "gzga-mx"), ("qq.com", "mx.qq.com"), ("zoho.eu", "mx.zohomail.eu")]
)
def test_a_verdict_that_a_sender_could_have_written_counts_for_nothing(domain, server):
    settings = account(address=f"bot@{domain}", imap="", smtp="")
    raw = mail(Authentication_Results=PASS.replace("mx.lab.test", server), To=settings.address)
    assert judged(raw, settings) == Refusal.BAD_SIGNATURE
    assert judged(signed(raw), settings) is None


def signed(raw=None, domain="example.org", **options):
    return signing.signed(raw or mail(), domain, **options)


NOT_SIGNED = {
    "no signature": mail,
    "by another domain": lambda: signed(domain="example.net"),
    "with l=": lambda: signed(length=True),
    "with SHA-1": lambda: signed(signature_algorithm=b"rsa-sha1"),
    "a forward's To is not covered": lambda: signed(
        mail(Subject=f"FW: [{KEY}]"), headers=("from", "subject")
    ),
    "a changed body": lambda: signed().replace(b"deploy", b"delete"),
    "a changed subject": lambda: signed().replace(b"Re: app", b"Re: api"),
    "a key that is not covered": lambda: signed(mail(Subject="hello"), headers=("from", "to", "subject")),
    "a broken signature": lambda: mail(DKIM_Signature="a=rsa-sha256; d=example.org; h=from:to:subject; b=!"),
    "ours broken, another's good": lambda: signed(signed().replace(b"deploy", b"delete"), "example.net"),
}


@pytest.mark.parametrize("case", NOT_SIGNED)
def test_dkim_must_be_the_owners_and_cover_the_whole_mail(case):
    assert judged(NOT_SIGNED[case](), account(proof="dkim")) == Refusal.BAD_SIGNATURE


def test_the_owners_signature_counts_below_a_relays():
    assert judged(signed(signed(), "relay.example"), account(proof="dkim")) is None


def test_a_replay_is_known_by_its_signature_when_its_message_id_is_changed():
    original = signed(headers=("from", "to", "subject", "date"))
    replay = original.replace(b"<1@", b"<2@").replace(b"Re: app", b"Re:  app")
    assert judged(replay, account(proof="dkim")) is None
    assert set(Headers(original).fingerprints()) & set(Headers(replay).fingerprints())


def test_two_replies_with_the_same_words_are_not_copies():
    first, second = (Headers(signed(mail(Message_ID=f"<{n}@example.org>"))) for n in (1, 2))
    assert not set(first.fingerprints()) & set(second.fingerprints())


def test_a_failing_resolver_means_later_and_a_missing_record_means_no(monkeypatch):
    with signing.Resolver() as stub:
        stub.stand_in(monkeypatch)
        assert signature.verifies(signed(), [0], signature.look_up)
        assert not signature.verifies(signed().replace(b"s=lab", b"s=old"), [0], signature.look_up)
        stub.failing = True
        with pytest.raises(Unreachable):
            signature.verifies(signed(), [0], signature.look_up)


@pytest.mark.parametrize(
    ("sent", "stamp", "reason"),
    [(True, None, None), (False, PASS, Refusal.NOT_IN_SENT), (True, FAIL, Refusal.FAILED_VERDICT)],
)
def test_in_one_mailbox_only_the_sent_folder_proves(sent, stamp, reason):
    raw = mail(To="me@example.org", Authentication_Results=stamp)
    assert judged(raw, account(address="me@example.org"), sent=sent) == reason


@pytest.mark.parametrize(
    ("proof", "reason"), [("provider", None), ("confirm", Ignored.NO_KEY), ("key", Ignored.NO_KEY)]
)
def test_a_fresh_mail_needs_a_real_proof_and_must_not_be_a_reply(proof, reason):
    settings = account(proof=proof, authserv_id="mx.lab.test")
    assert judged(mail(Subject="hello", In_Reply_To=None), settings, key="") == reason
    assert judged(mail(Subject="回复：hello", In_Reply_To=None), settings, key="") == Ignored.NO_KEY


def test_a_key_is_found_in_an_encoded_and_folded_subject():
    message = EmailMessage(email.policy.SMTP)
    message["Subject"] = f"回复：{'项目' * 17}[{KEY.upper()}]"
    assert Headers(message.as_bytes()).keys_in("subject") == [KEY]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_refusal_that_is_answered_has_words(language):
    for reason in Refusal:
        assert letters.say(reason.code, language, owner="o", address="a")


PIECES = [
    '"',
    "(",
    ")",
    "\\",
    ";",
    "=",
    " ",
    "<",
    ">",
    ",",
    "@",
    "\r\n ",
    "=?x?b?",
    "?=",
    "dmarc",
    "pass",
    "é",
    "9",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_header_makes_admission_raise_or_pass(noise):
    raw = mail(From=noise, Subject=noise, Date=noise, DKIM_Signature=noise, Authentication_Results=noise)
    assert Headers(raw).fingerprints()
    assert Headers(raw).written_at is None
    assert judged(raw, account(proof="key")) == Refusal.NOT_THE_OWNER
    assert not verdict.vouches([f"mx.lab.test; {noise}"], "example.org", ["mx.lab.test"])
