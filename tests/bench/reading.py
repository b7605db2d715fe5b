"""Reading `yes` above a large quote, against the standard library's parse of the same mail."""

import email
import email.policy

from bench.measure import compare, timed
from email_me import keys
from email_me.mail import read

LINE = "The checkout test claims cart {} twice, so the second worker fails.\n"


def run(bench):
    lab, mark = bench.lab(), keys.new_mark()
    for size in (200_000, 2_000_000):
        lines = "".join(LINE.format(n) for n in range(size // len(LINE)))
        ours = lab.compose("bot", "me", "report", f"Done {mark}\n{lines}email-me {mark}")
        sent = {mark: read.quotable(ours)}
        for style in ("iphone", "html"):
            raw = lab.compose_reply(ours, "yes", style=style).as_bytes()

            def read_it(raw=raw, sent=sent):
                reading = read.read(raw, sent=sent.get, address=lab.address("bot"), owner=lab.address("me"))
                assert (reading.passed_on, reading.doubt) == ("yes", None)

            def parse_it(raw=raw):
                email.message_from_bytes(raw, policy=email.policy.default).get_content()

            pairs = [(timed(read_it), timed(parse_it)) for _ in range(5)]
            compare(f"yes above a {size // 1000} kB quote, {style}", *zip(*pairs, strict=True))
