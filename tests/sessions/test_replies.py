"""Replies that are the owner's and can be read must run. The mails are model-written and model-labelled."""

import html
import re
import struct
from email.message import EmailMessage

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs7

from lab.answering import Report, flat
from lab.machine import eventually, text_of

ALIAS = "robin@quillmere.test"
QUESTIONS = {"Shall I keep the old index?": "Drop it on Friday.", "Which port should it use?": "Take 8443."}


def quoted(mail):
    lines = "".join(f"> {line}\n" for line in text_of(mail).splitlines())
    return f"On Monday, 4 January 2027, {mail['From']} wrote:\n{lines}"


@pytest.mark.parametrize("part", ["plain", "html"])
def test_answers_inside_the_quote_are_passed_on_each_under_its_line(session, phone, lab, part):
    report = Report(session, phone, "\n\n".join(QUESTIONS))
    body, answered = quoted(report.mail), "{}\n\n{}\n"
    if part == "html":
        wrote, quote = html.escape(body.partition("\n")[0]), html.escape(text_of(report.mail))
        body = f'<div>{wrote}</div><blockquote type="cite">{quote}</blockquote>'.replace("\n", "<br>")
        answered = '{}</blockquote><div>{}</div><blockquote type="cite">'
    for question, answer in QUESTIONS.items():
        body = body.replace(question, answered.format(question, answer))
    reply = lab.compose_reply(report.mail, "", style="bare")
    reply.set_content(body, part)
    words = report.send(reply).settled().words
    in_order = ".*".join(re.escape(line) for pair in QUESTIONS.items() for line in pair)
    assert re.search(in_order, words, re.S), words or report.notices


def test_an_instruction_with_a_footer_below_the_quote_runs(session, phone, lab):
    report = Report(session, phone)
    reply = lab.compose_reply(report.mail, "Tidy the imports.", style="iphone")
    reply.set_content(
        f"{text_of(reply)}\n{'_' * 32}\nQuillmere Freight checks all outgoing mail for viruses.\n"
    )
    assert "Tidy the imports." in report.send(reply).settled().words, report.notices


def test_a_reply_with_the_owner_in_cc_runs(session, phone, lab):
    report = Report(session, phone).reply("Tidy the imports.", headers={"Cc": lab.address("me")})
    assert "Tidy the imports." in report.settled().words, report.notices


def test_a_reply_with_a_colleague_in_cc_does_not_run(session, phone, lab):
    report = Report(session, phone)
    report.reply("Sam, should we drop the table?", headers={"Cc": f"{lab.address('me')}, sam@lab.test"})
    assert report.settled().waiting and report.news()
    words = report.reply("Tidy the imports.").settled().words
    assert "Tidy the imports." in words and "drop the table" not in words


def test_an_alias_is_obeyed_under_the_same_proof_and_never_written_to(machine, phone, lab):
    machine.configure(account={"aliases": [ALIAS]})
    report = Report(machine.session().arm(), phone)
    report.send(lab.compose_reply(report.mail, "Drop the table.", sender=ALIAS), verdict="fail")
    assert report.settled().waiting
    words = report.reply("Tidy the imports.", sender=ALIAS).settled().words
    assert "Tidy the imports." in words and "Drop the table." not in words, report.notices
    assert not any(ALIAS in f"{mail['To']} {mail['Cc']}" for mail in lab.inbox("me"))


@pytest.mark.parametrize("shape", ["first had no quote", "first was under its quote", "reply to all"])
def test_a_reply_to_the_owners_own_reply_runs_and_the_first_is_not_run_again(session, phone, lab, shape):
    report, owner, bot = Report(session, phone), f"Robin Okafor <{lab.address('me')}>", lab.address("bot")
    first = quoted(report.mail) * (shape != "first had no quote") + "\nRename the module.\n"
    own = lab.compose_reply(report.mail, first.lstrip(), style="bare", sender=owner)
    assert "Rename the module." in report.send(own).settled().words

    heading = f"From: {owner}\nSent: Monday, January 4, 2027 6:02 PM\nTo: {bot}\nSubject: {own['Subject']}"
    history = quoted(own) if shape == "reply to all" else f"{'_' * 32}\n{heading}\n\n{text_of(own)}"
    second = lab.compose_reply(own, f"And update its imports.\n\n{history}", style="bare", sender=owner)
    if shape == "reply to all":
        second["Cc"] = bot
    else:
        second.replace_header("To", bot)
    report = Report(session, phone).send(second).settled()
    assert "And update its imports." in report.words, report.notices
    # Left out, or set apart by a label.
    assert "And update its imports. Rename the module." not in flat(report.words)


def opaque_signed(reply, text):
    inner = EmailMessage()
    inner.set_content(text)
    issued = trustme.CA().issue_cert(str(reply["From"]))
    certificate = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    builder = pkcs7.PKCS7SignatureBuilder().set_data(inner.as_bytes())
    signed = builder.add_signer(certificate, key, hashes.SHA256()).sign(serialization.Encoding.DER, [])
    kind = {"smime-type": "signed-data", "name": "smime.p7m"}
    reply.set_content(signed, "application", "pkcs7-mime", filename="smime.p7m", params=kind)


def winmail_only(reply, text):
    attributes = {
        0x00089006: struct.pack("<I", 0x10000),  # version
        0x00069007: struct.pack("<II", 1252, 0),  # code page
        0x00078008: b"IPM.Microsoft Mail.Note\0",  # class
        0x0002800C: text.encode("cp1252") + b"\0",  # body
    }
    packed = struct.pack("<IH", 0x223E9F78, 1) + b"".join(
        struct.pack("<BII", 1, name, len(value)) + value + struct.pack("<H", sum(value) & 0xFFFF)
        for name, value in attributes.items()
    )
    reply.set_content(packed, "application", "ms-tnef", filename="winmail.dat")


def mislabelled(reply, text):
    reply.set_content(text.encode(), "text", "plain", params={"charset": "iso-8859-1"})


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (opaque_signed, r"S/MIME|\bsign(ed|ing)\b|digital signature"),
        (winmail_only, r"winmail|TNEF|rich text"),
        (mislabelled, r"charset|character set|encoding|UTF-8"),
    ],
    ids=["smime", "winmail", "charset"],
)
def test_an_awkward_mail_runs_as_written_or_the_notice_names_the_cause(session, phone, lab, write, cause):
    report, text = Report(session, phone), "Rename the café page to Menü für Gäste."
    reply = lab.compose_reply(report.mail, "", style="bare")
    write(reply, text)
    if report.send(reply).settled().waiting:
        assert re.search(cause, report.notices, re.I), report.notices
    else:
        assert text in report.words


def test_we_are_not_obeyed_from_the_cc_of_a_mail_with_no_key(session, phone, lab, machine):
    mail = lab.compose("me", "me", "notes to self", "/status")
    mail["Cc"] = lab.address("bot")
    lab.deliver(mail, lab.address("bot"))
    eventually(lambda: "addressed to someone besides" in machine.log())
    assert not phone.texts()


def test_each_mail_refers_to_the_threads_earlier_mails(session, phone, lab):
    ids = []
    for number in range(3):
        report = Report(session, phone)
        assert report.mail["References"].split()[1:] == ids
        reply = lab.compose_reply(report.mail, f"Step {number}.")
        assert report.send(reply).settled().words
        ids += [report.mail["Message-ID"], reply["Message-ID"]]
