#!/usr/bin/env python3
"""Fuzz one of our parsers with atheris. A crash, or an input that takes over five seconds, ends the run.

    fuzz.py TARGET [SECONDS]

atheris is not a dependency of the project: install it beside the base requirements in a venv of its own.
Inputs, failing ones too, are kept in $TMPDIR/email-me-fuzz-TARGET for the next run.

To add a target, write a function that imports its parser and returns a check and some seeds, and name it
in TARGETS.
"""

import sys
import tempfile
from email import message_from_bytes
from pathlib import Path

import atheris

ROOT = Path(__file__).parents[2]
sys.path[:0] = [str(ROOT / "scripts"), str(ROOT / "tests")]

HANG_SECONDS = 5
MAX_INPUT_BYTES = 8192


def reader():
    from email_me.mail.automatic import is_automatic
    from email_me.mail.read import quotable, read
    from reading import clients

    report = clients.report()
    stored = {clients.MARK: quotable(report)}

    def check(raw):
        is_automatic(message_from_bytes(raw.partition(b"\n\n")[0]))
        result = read(raw, sent=stored.get, address=clients.ADDRESS, owner=clients.OWNER, signature="Mei")
        assert result.passed_on or result.files or result.left_out or result.doubt
        result.text.encode()
        names = [file.name for file in result.files]
        assert len(set(names)) == len(names)
        assert all(
            name == Path(name).name and name[0] not in ".-" and len(name.encode()) < 255 for name in names
        )

    replies = [client("yes\n\nMei", report) for client in clients.CLIENTS]
    replies += [clients.gmail("no", earlier) for earlier in replies[:6]]
    replies[0].add_attachment(b"png", "image", "png", filename="截图.png", cid="<a>")
    replies[1].add_attachment(clients.report())
    for part in (part for reply in replies for part in reply.walk() if part.get_content_maintype() == "text"):
        # Mutating base64 gets nowhere.
        kind, params = part.get_content_subtype(), dict(part["Content-Type"].params, charset="utf-8")
        part.set_content(part.get_content(), kind, cte="8bit", params=params)
    return check, [reply.as_bytes() for reply in replies]


def verdict():
    from email_me.mail.verdict import shows_failure, vouches

    def check(raw):
        values = raw.decode(errors="replace").split("\0")
        shows_failure(values)
        for split in (False, True):
            if vouches(values, "example.org", ["mx.example.com"], split=split):
                assert "pass" in "".join(values).lower()

    return check, [
        b'mx.example.com; dkim=pass (a (b) "c") header.i=@example.org;\r\n dmarc=fail',
        b'a.mx.example.com 1; spf=none x="a;b"\0mx.example.com; dmarc=pass header.from=example.org',
    ]


def answers():
    from email_me.model.thread import Reply
    from email_me.sessions import choices
    from email_me.sessions.answers import consent, is_terse, order

    options = [{"label": label} for label in ("Postgres", "Redis", "10")]
    questions = [{"question": f"Q{n}", "options": options, "multiSelect": n == 1} for n in range(3)]

    def check(raw):
        text = raw.decode(errors="replace")
        is_terse(text)
        for parser in (order, consent):
            parser(Reply(None, text, 0, own=text), bool)
        for count in (1, 3):
            assert all((choices.read(text, questions[:count]) or {}).values())

    seeds = [
        "Stop。\nnow",
        "/status",
        "ｙｅｓ",
        "1, 2 and 3",
        "Q1: redis\n2) 1和3\n3. neither\nof them",
        "1\n2\n3",
    ]
    return check, [seed.encode() for seed in seeds]


TARGETS = {"reader": reader, "verdict": verdict, "answers": answers}


def main(name, seconds="60"):
    with atheris.instrument_imports(include=["email_me"]):
        check, seeds = TARGETS[name]()
    corpus = Path(tempfile.gettempdir(), f"email-me-fuzz-{name}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", f"-max_len={MAX_INPUT_BYTES}"]
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}/", *limits], check)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1] not in TARGETS:
        sys.exit(f"Usage: fuzz.py {'|'.join(TARGETS)} [SECONDS]")
    main(*sys.argv[1:])
