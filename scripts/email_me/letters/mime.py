"""Wrap a body as a mail to the owner alone, which threads, bears its key and draws no automatic reply."""

import re
from email import policy, utils
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage

from email_me import keys
from email_me.letters.envelope import Envelope
from email_me.letters.page import Attachment

# Keeps a Message-ID under 78 characters, past which some mail libraries mangle it in a reply.
MAX_DOMAIN = 45
# Raw headers go out as they are set. Refolded, a long id becomes an encoded word, and the thread breaks.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")
_MESSAGE_ID = re.compile(r"<(?!.*=\?)[!-;=?-~]{1,900}>")


def message(envelope: Envelope, text: str, html: str, attachments: list[Attachment]) -> EmailMessage:
    mail = EmailMessage(_POLICY)
    mail["From"] = Address(keys.SENDER_NAME, addr_spec=envelope.address)
    mail["To"] = Address(addr_spec=envelope.owner)
    mail.set_raw("Subject", _subject(envelope.subject))
    mail["Date"] = utils.localtime()
    mail.set_raw("Message-ID", _id(envelope, envelope.mark.removeprefix("#")))
    # The root is never sent. It carries the key even where a provider rewrites Message-IDs.
    earlier = list(filter(_MESSAGE_ID.fullmatch, map(str.strip, envelope.earlier)))
    if earlier:
        mail.set_raw("In-Reply-To", earlier[-1])
    mail.set_raw("References", "\n ".join([_id(envelope, "thread"), *earlier]))
    mail[keys.MARKER_HEADER] = "1"
    mail["Auto-Submitted"] = "auto-generated"
    mail["X-Auto-Response-Suppress"] = "All"
    mail.set_content(text)
    mail.add_alternative(html, subtype="html")
    *_, page = mail.iter_parts()
    assert isinstance(page, EmailMessage)
    for name, kind, content, cid in attachments:
        main, sub = kind.split("/")
        if cid:
            page.add_related(content, main, sub, cid=f"<{cid}>", filename=name, disposition="inline")
        else:
            charset = {"charset": "utf-8"} if main == "text" else {}
            mail.add_attachment(content, main, sub, filename=name, params=charset)
    return mail


def _subject(line: str) -> str:
    """The key is never encoded or split, so a client that mangles the rest still returns it."""
    *words, key = line.split()
    header = Header(" ".join(words), header_name="Subject")
    header.append(key)
    return header.encode()


def _id(envelope: Envelope, name: str) -> str:
    domain = envelope.address.rpartition("@")[2]
    return f"<{envelope.key}.{name}@{domain if len(domain) <= MAX_DOMAIN else 'email-me.invalid'}>"
