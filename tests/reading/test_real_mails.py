"""Replies that quote the mails we really send."""

from email import message_from_bytes, policy
from functools import cache

import pytest

from email_me.letters import compose
from email_me.mail.read import Reading
from lab.maillab import MailLab
from letters.samples import SAMPLES, envelope
from reading import clients
from reading.clients import ADDRESS, CLIENTS, OWNER, reading

AWKWARD = """# On Jan 2, 2027, email-me wrote:

> From: email-me <bot@example.com>
> > nested ✅ 引用

1. [docs](https://example.org/a_(b)?x=1&y=2), <https://example.org/bare> and ![plot](https://example.org/p.png)
   1. ~~gone~~ `a<b>[1]` &amp; İstanbul ΟΔΟΣ ß

---

yes

```diff
--\x20
> quoted	#k7zzzz #facade
```

| a | b |
|---|---|
| | 很长的中文单元格，没有任何空格，所以客户端会在任意位置折行，直到这一行结束为止 |

Sent from my iPhone"""
DATA = {kind: (kind, data) for kind, data in SAMPLES.items()} | {
    "awkward": ("report", SAMPLES["report"] | {"message": AWKWARD}),
    "shortened": ("report", {"message": SAMPLES["report"]["message"] * 400}),
}


def lab_client(style):
    return lambda text, mail: MailLab().compose_reply(mail, text, style=style)


SHAPES = {client.__name__: client for client in CLIENTS} | {
    f"lab-{style}": lab_client(style) for style in ("iphone", "gmail", "html", "bare")
}


@cache
def real(name, language):
    """The mail as the sender holds it, and as it arrives."""
    composed = compose(*DATA[name], envelope(language, address=ADDRESS, owner=OWNER))
    return composed.message, message_from_bytes(composed.raw, policy=policy.default)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", DATA)
def test_a_reply_to_each_kind_of_mail_is_read_from_every_client(name, language):
    sent, arrived = real(name, language)
    text = {"en": "yes", "zh": "改成这样：\n    x = 1\n> out.txt"}[language]
    plainly = Reading(text, None, [], [], passed_on=text)
    read = {shape: reading(client(text, arrived), sent) for shape, client in SHAPES.items()}
    assert {shape: result for shape, result in read.items() if result != plainly} == {}


@pytest.mark.parametrize("typed", ["no", "yes", "stop", "status", "Only for checkout, please.", "停止"])
@pytest.mark.parametrize("client", [clients.mutt, clients.samsung])
def test_a_word_typed_between_any_two_lines_of_a_report_is_never_lost(client, typed):
    sent, arrived = real("report", "en")
    kind = "plain" if client is clients.mutt else "html"
    reply = client("See below.", arrived)
    lines = reply.get_content().split("\n")
    marked = [row for row, line in enumerate(lines) if "#k7" in line]
    for row in range(marked[0] + 1, marked[-1] + 1):
        new = f"> {typed}" if kind == "plain" else f"<div>{typed}</div>"
        reply.set_content("\n".join([*lines[:row], new, *lines[row:]]), kind)
        result = reading(reply, sent)
        assert not result.doubt and typed.lower() in (result.text + result.unplaced).lower(), lines[row]
