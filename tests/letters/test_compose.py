"""What every mail has in common, and what each kind says."""

import string
import subprocess
import sys
import textwrap
import time
from collections import Counter
from email.message import EmailMessage
from html import escape
from pathlib import Path

import pytest

from email_me import keys, letters
from email_me.letters import compose, say, subject, wording
from email_me.mail.read import quotable, read
from letters.samples import CHANGES, DEADLINE, KEY, MARK, OTHER_KEY, PATCH, SAMPLES, SESSION, Mail, envelope

PACKAGE = Path(letters.__file__).parent
every_mail = pytest.mark.parametrize(
    ("kind", "language"), [(k, each) for k in SAMPLES for each in ("en", "zh")]
)


def test_every_entry_is_defined_once_in_both_languages_with_the_same_fields():
    entries = list(wording.entries())
    assert [name for name, count in Counter(name for name, _ in entries).items() if count > 1] == []
    for name, entry in entries:
        assert set(entry) == {"en", "zh"} and all(entry.values()), name
        en, zh = (
            {field for _, field, _, _ in string.Formatter().parse(text) if field} for text in entry.values()
        )
        assert en == zh, name


def test_a_missing_entry_or_field_raises():
    with pytest.raises(KeyError):
        compose("notice", {"reason": "no_such_entry"}, envelope())
    with pytest.raises(KeyError):
        say("status_many", "en")


@every_mail
def test_the_mark_is_in_the_first_and_last_line_of_both_parts_and_nowhere_else(kind, language):
    mail = Mail(kind, language=language)
    for part in (mail.text, mail.shown):
        lines = part.strip().split("\n")
        assert [number for number, line in enumerate(lines) if MARK in line] == [0, len(lines) - 1]
    assert mail.raw.isascii() and b"\n" not in mail.raw.replace(b"\r\n", b"")


@every_mail
@pytest.mark.parametrize("form", ["plain", "html"])
def test_a_reply_that_quotes_it_is_read_as_the_owners_words_alone(kind, language, form):
    mail = Mail(kind, language=language, new_task_key=OTHER_KEY)
    wrote = "On 2 Jan, email-me <bot@example.com> wrote:"
    wrapped = [f"> {part}" for line in mail.text.split("\n") for part in textwrap.wrap(line, 60) or [""]]
    body = mail.html.partition("</head>")[2].replace("body", "div").replace("</html>", "")
    forms = {
        "plain": "\n".join(["Ship it", "", wrote, *wrapped]),
        "html": f"<div>Ship it</div><br><div>{escape(wrote)}</div><blockquote>{body}</blockquote>",
    }
    reply = EmailMessage()
    reply.set_content(forms[form], subtype=form)
    sent = {MARK: quotable(compose(kind, SAMPLES[kind], envelope(language, new_task_key=OTHER_KEY)).message)}
    reading = read(reply.as_bytes(), sent=sent.get, address="bot@example.com", owner="me@example.org")
    assert (reading.text, reading.doubt) == ("Ship it", None)


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_mail_links_to_a_new_task_when_there_is_a_listener(kind):
    mail = Mail(kind, new_task_key=OTHER_KEY)
    assert (f"New task: laptop [{OTHER_KEY}]", "") in mail.buttons
    assert "New task: <mailto:bot@example.com?subject=New%20task" in mail.text


def test_the_headers_thread_it_and_keep_responders_quiet():
    last = f"<{'x' * 120}@outlook.example>"
    mail = Mail("report", earlier=[last])
    assert {
        name: mail.message[name] for name in ("From", "To", "Auto-Submitted", "X-Auto-Response-Suppress")
    } == {
        "From": "email-me <bot@example.com>",
        "To": "me@example.org",
        "Auto-Submitted": "auto-generated",
        "X-Auto-Response-Suppress": "All",
    }
    assert mail.message[keys.MARKER_HEADER]
    assert (
        f"In-Reply-To: {last}\r\nReferences: <{KEY}.thread@example.com>\r\n {last}\r\n".encode() in mail.raw
    )


def test_the_message_id_is_short_bears_the_key_and_is_the_same_on_a_retry():
    address = f"bot@{'long.' * 20}example"
    first, retry, other = (
        Mail("help", address=address, mark=mark).message["Message-ID"] for mark in (MARK, MARK, "#k7aaaa")
    )
    assert first == retry != other
    assert len(first) < 78 and KEY in first


@pytest.mark.parametrize("kind", ["", "permission", "question", "plan", "confirm", "notify", "launcher"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_subject_names_the_place_ends_with_the_key_and_survives_the_wire(kind, language):
    line = subject(
        key=KEY, language=language, machine="laptop", repository="商店 " * 9, branch="a/b", kind=kind
    )
    assert line.endswith(f"商店 · a/b · laptop [{KEY}]")
    assert Mail("help", subject=line).message["Subject"] == line


def test_names_cannot_add_a_header_or_a_second_key():
    names = {
        "branch": "x\r\nBcc: a@example.net",
        "repository": "=?utf-8?q?=0ABcc:_b?=",
        "topic": f"[{OTHER_KEY}]\u2028",
    }
    line = subject(key=KEY, language="en", machine="laptop", **names)
    message = Mail("help", subject=line, earlier=["<a@b>\r\nBcc: c@example.net"]).message
    assert (message["Subject"], message["Bcc"], message["In-Reply-To"]) == (line, None, None)
    assert keys.KEY.findall(line) == [KEY]


@pytest.mark.parametrize(
    ("outcome", "line"), [(None, "✓ Done"), ("needs_you", "● Needs you"), ("failed", "✕ Failed")]
)
def test_a_reports_first_line_is_its_outcome(outcome, line):
    assert Mail("report", {"message": "Hello", "outcome": outcome}).text.startswith(
        f"{line} {MARK}\n\nHello\n"
    )


def test_a_report_holds_everything_in_both_parts():
    more = {"jobs": ["npm run dev"], "earlier": ["An older one"], "worktree": "/w/1", "ending": "diff_empty"}
    mail = Mail("report", SAMPLES["report"] | more | {"changes": CHANGES | {"count": 9}})
    facts = [
        "flaky checkout",
        "9 files changed, +43 −6",
        "shop/cart.py",
        "and 7 more",
        "npm run dev",
        "4 min 12 s",
    ]
    facts += ["Find out why", "Reply by", "An older one", "/w/1", "Nothing has changed"]
    assert [fact for fact in facts if fact not in mail.text or fact not in mail.shown] == []
    assert mail.buttons == [
        (f"Re: {envelope().subject}", control) for control in ("/status", "/diff", "/stop", "/tail")
    ]


def test_a_time_is_local_and_names_its_zone(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "IST-5:30")
        time.tzset()
        text = Mail("report", {"deadline": DEADLINE}).text
    time.tzset()
    assert "Reply by 13:30 on 15 Jan (UTC+0530)." in text


def test_where_no_reply_can_run_the_mail_says_why_and_invites_none():
    mail = Mail("report", SAMPLES["report"] | {"replies": False, "caveat": "status_many", "count": 3})
    assert "Status: 3 sessions" in mail.shown
    assert "Reply" not in mail.shown and "/stop" not in mail.replies


def test_a_notice_opens_with_its_sentence():
    mail = Mail(
        "notice", {"reason": "status_many", "count": 2, "detail": "why", "names": ["a.png"], "quote": "go"}
    )
    assert mail.text.startswith(
        f"Status: 2 sessions {MARK}\n\nwhy\n\n[Files]\n- a.png\n\n[You wrote]\n    go\n"
    )


def test_a_note_arrives_as_typed():
    typed = '# "$HOME"; *not bold*\n  <b>&amp;</b>'
    mail = Mail("note", {"message": typed})
    assert typed in mail.text and typed.replace("  ", "\xa0\xa0") in mail.shown
    assert "*not bold*<br>&nbsp;&nbsp;" in mail.html  # for classic Outlook, which ignores `white-space`


def test_a_run_shows_its_ending_and_its_output_as_a_terminal_would():
    earlier = {"command": "make", "code": 0, "tail": "\x1b[1mbuilt\x1b[0m"}
    text = Mail("run", SAMPLES["run"] | {"code": -9, "earlier": [earlier]}).text
    assert text.startswith("✕ Failed: ended by signal SIGKILL")
    assert "    100%\n    RuntimeError: CUDA" in text and "    built\n" in text


def test_a_status_links_to_each_sessions_own_thread():
    mail = Mail("status")
    assert (f"Re: {SESSION['subject']}", "") in mail.buttons
    assert "Then open a pull request" in mail.shown and "secret" not in mail.shown
    assert Mail("status", {"sessions": []}).text.startswith("No session is armed")


def test_a_diff_is_coloured_and_attached():
    mail = Mail("diff")
    assert mail.files == {"changes.patch": PATCH.encode()}
    assert 'rgba(248,81,73,.2)">-    return carts.get(cart_id)' in mail.html
    assert Mail("diff", {"patch": ""}).text.startswith("Nothing has changed")
    assert Mail("diff", {"patch": None}).text.startswith("No diff")


def test_mail_is_still_written_after_the_plugins_folder_is_deleted(tmp_path):
    code = f"""
        import shutil, sys
        shutil.copytree({str(PACKAGE.parent)!r}, "email_me")
        sys.path[:0] = [{str(tmp_path)!r}, {str(Path(__file__).parents[1])!r}]
        from letters.samples import SAMPLES, Mail
        assert sys.modules["email_me"].__file__.startswith(sys.path[0])
        shutil.rmtree("email_me")
        print(sum(bool(Mail(kind).raw) for kind in SAMPLES))
    """
    output = subprocess.check_output([sys.executable, "-IB", "-c", textwrap.dedent(code)], cwd=tmp_path)
    assert int(output) == len(SAMPLES)
