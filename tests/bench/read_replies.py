#!/usr/bin/env python3
"""Read .eml files with the product's reader, and print one JSON line each for a scorer.

    read_replies.py FILE.eml...

What we had sent is in FILE.sent.txt, or else in sent_report.txt beside it. Our name and address are taken
from To, and the owner's from From. "text" is null where the reader would ask the owner.
"""

import json
import sys
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))

from email_me import keys
from email_me.mail.automatic import is_automatic
from email_me.mail.read import read
from email_me.mail.read.charsets import header_text
from email_me.model.doubts import Doubt


def answer(path):
    raw = path.read_bytes()
    headers = BytesHeaderParser().parsebytes(raw)
    sources = (path.with_suffix(".sent.txt"), path.with_name("sent_report.txt"))
    report = next((source.read_text(encoding="utf-8") for source in sources if source.exists()), "")
    name, address = parseaddr(str(headers["To"]))
    reading = read(
        raw,
        sent=lambda mark: report if mark in report else None,
        address=address,
        owner=parseaddr(str(headers["From"]))[1],
        name=header_text(name) or keys.SENDER_NAME,
    )
    return {
        "file": str(path),
        "text": reading.text if reading.doubt in (None, Doubt.EMPTY) else None,
        "passed_on": reading.passed_on,
        "automatic": is_automatic(headers) or reading.doubt == Doubt.REACTION,
        "doubt": reading.doubt.code if reading.doubt else "",
    }


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(json.dumps(answer(Path(argument))))
