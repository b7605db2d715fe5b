"""Charsets, damaged mail, and input past a limit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from email_me import keys
from email_me.mail.read import MAX_INSTRUCTION_BYTES, marks, read
from email_me.model.doubts import Doubt
from reading import clients
from reading.clients import ADDRESS, CLIENTS, OWNER, message, reading, report

REPORT = report()


def labelled(content, charset):
    return f"Content-Type: text/plain; charset={charset}\n\n".encode() + content


@pytest.mark.parametrize(
    ("text", "written", "declared"),
    [
        ("朱镕😀", "gb18030", "gb2312"),
        ("状态", "gbk", "GBK"),
        ("“€5”", "cp1252", "iso-8859-1"),
        ("é", "utf-8", ""),
    ],
)
def test_text_is_decoded_as_declared(text, written, declared):
    assert reading(labelled(text.encode(written), declared))[:2] == (text, None)


@pytest.mark.parametrize("declared", ["", "us-ascii", "utf-8", "no-such-charset"])
def test_text_that_does_not_fit_its_charset_is_asked_about_and_a_stop_still_shows(declared):
    result = reading(labelled("stop\n不要删除".encode("gbk"), declared))
    assert (result.text.split("\n")[0], result.doubt) == ("stop", Doubt.CHARSET)


@pytest.mark.parametrize(
    "raw",
    [
        b"Content-Type: multipart/mixed; boundary=b\n\nyes",
        b"Content-Type: multipart/encrypted; boundary=b\n\n--b\n\nx\n--b--",
        b"Content-Transfer-Encoding: base64\n\neWVzI",
        b"Content-Type: text/html\n\ndrop it <!-- but not today",
        b"Content-Type: text/html\n\ndrop it <style> but not today",
    ],
)
def test_damaged_or_encrypted_mail_is_asked_about(raw):
    assert reading(raw).doubt == Doubt.UNREADABLE


def test_utf8_under_a_western_label_is_asked_about():
    assert reading(labelled("Menü".encode(), "iso-8859-1")).doubt == Doubt.CHARSET


@pytest.mark.parametrize(
    ("kind", "doubt"),
    [("pkcs7-mime", Doubt.SMIME), ("x-pkcs7-mime", Doubt.SMIME), ("ms-tnef", Doubt.WINMAIL)],
)
def test_a_wrapping_that_we_cannot_open_is_named(kind, doubt):
    assert reading(f"Content-Type: application/{kind}\n\nMIIB".encode()).doubt == doubt


@pytest.mark.parametrize(("text", "doubt"), [("", Doubt.WINMAIL), ("Go on.", None)])
def test_winmail_matters_only_when_the_words_are_in_it(text, doubt):
    reply = message(REPORT, plain=text)
    reply.add_attachment(b"x", "application", "octet-stream", filename="winmail.dat")
    assert reading(reply)[:2] == (text, doubt)


def test_a_space_after_the_transfer_encoding_does_no_harm():
    assert reading(b"Content-Transfer-Encoding: base64 \n\neWVz")[:2] == ("yes", None)


def test_a_reaction_is_not_an_answer():
    reply = message(REPORT, plain="👍")
    reply.add_alternative('{"version":1,"emoji":"👍"}', "vnd.google.email-reaction+json")
    assert reading(reply).doubt == Doubt.REACTION


def test_an_instruction_may_reach_the_limit_but_not_pass_it():
    texts = ("x" * MAX_INSTRUCTION_BYTES, "字" * (MAX_INSTRUCTION_BYTES // 3 + 1))
    assert [reading(clients.mutt(text, REPORT), REPORT).doubt for text in texts] == [None, Doubt.TOO_LONG]


def test_a_yes_above_a_quote_of_two_megabytes_is_read():
    sent = report(body="".join(f"line {n} of a long log\n" for n in range(80_000)))
    assert reading(clients.mutt("yes", sent), sent)[:2] == ("yes", None)


@pytest.mark.parametrize(
    "raw",
    [
        b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(5000)),
        b"Content-Type: message/rfc822\n\n" * 5000,
        b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 5000,
        b"Content-Type: text/html\n\n" + b"<div>" * 100_000,
        b"\n" * 1_000_000,
    ],
    ids=["parts in parts", "mails in mails", "many parts", "elements in elements", "many lines"],
)
def test_deep_or_endless_structure_is_refused(raw):
    assert reading(raw).doubt == Doubt.TOO_COMPLEX


def test_the_store_is_asked_a_bounded_number_of_times():
    asked = []
    text = " ".join(keys.new_mark() for _ in range(1000))
    read(b"\n" + text.encode(), sent=asked.append, address=ADDRESS, owner=OWNER)
    assert len(asked) == marks.MAX_LOOKUPS


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.sampled_from(CLIENTS), st.integers(0, 600), st.integers(0, 40), st.binary(max_size=20))
def test_a_corrupted_mail_gives_words_files_or_a_doubt(client, at, length, noise):
    raw = client("yes", REPORT).as_bytes()
    result = reading(raw[:at] + noise + raw[at + length :], REPORT)
    assert result.passed_on or result.files or result.doubt
