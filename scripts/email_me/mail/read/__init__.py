"""Read a reply: the owner's words as written and their files, or the reason to ask. Pure: no IMAP, no store.

No word is lost and no quoted history is added. Where that cannot be made sure of, there is a doubt.
"""

import re
from collections.abc import Callable
from email.errors import MessageError
from email.utils import parseaddr
from typing import NamedTuple

from email_me import keys
from email_me.mail.read.charsets import header_text
from email_me.mail.read.files import Attachment, owners_files
from email_me.mail.read.headings import Thread, unflattened
from email_me.mail.read.lines import Line, images_in
from email_me.mail.read.ours import Mail, answered_mark, find_mails, quotable
from email_me.mail.read.parts import Body, parse
from email_me.mail.read.quote import Words, new_words
from email_me.mail.read.signatures import guess_signature, unsigned
from email_me.model.doubts import Doubt, Unreadable

__all__ = ["Attachment", "Reading", "guess_signature", "quotable", "read"]

MAX_INSTRUCTION_BYTES = 100_000
MAX_SENDER_CHARACTERS = 200  # parseaddr recurses on each "("

_FOOTER_RULE = re.compile(r"_{2,}|[-=*]{10,}")
# What the standard library raises on malformed parameters, charsets and attached mails.
_PARSER_ERRORS = (MessageError, ValueError, LookupError, TypeError)


class Reading(NamedTuple):
    text: str  # with a doubt, only the best guess
    doubt: Doubt | None
    files: list[Attachment]
    left_out: list[str]  # the names of files over a limit


def read(
    raw: bytes,
    *,
    sent: Callable[[str], str | None],
    address: str,
    owner: str,
    signature: str = "",
    name: str = keys.SENDER_NAME,
) -> Reading:
    """`sent(mark)` gives the `quotable` of our mail that bore the mark, or None. No bytes make this raise."""
    body = Body()
    try:
        message = parse(raw)
        body.add(message)
    except Unreadable as refusal:
        return Reading("", refusal.doubt, [], [])
    except _PARSER_ERRORS:
        return Reading("", Doubt.UNREADABLE, [], [])

    mark = answered_mark(message.get("In-Reply-To", ""))
    thread = Thread(
        name=name,
        address=address,
        owner_name=header_text(parseaddr(message.get("From", "")[:MAX_SENDER_CHARACTERS])[0]),
        owner=owner,
        subject=header_text(message.get("Subject", "")),
        answers_us=mark is not None,
    )
    lines = list(unflattened(body.lines, address))
    mails = find_mails(lines, sent)
    words = new_words(lines, mails, thread, sent(mark) if mark and not mails else None)
    above, below, logos = unsigned(words.above, words.below, signature, owner)
    try:
        files, left_out = owners_files(
            body.files,
            quoted=_quoted_images(lines, words, mails),
            logos=logos,
            ours={digest for mail in mails for digest in mail.files},
        )
    except _PARSER_ERRORS:
        files, left_out, body.doubt = [], [], Doubt.UNREADABLE

    paragraphs = ("\n".join(line.text.rstrip() for line in part) for part in (above, below) if part)
    written = "\n\n".join(paragraphs).encode(errors="replace")
    doubt = body.doubt or words.doubt
    if below and words.follows_own_reply and not mails[-1].depth:
        doubt = doubt or Doubt.UNCLEAR_QUOTE  # it may be the end of that earlier reply
    elif above and below and _FOOTER_RULE.fullmatch(below[0].bare):
        doubt = doubt or Doubt.FOOTER
    elif len(written) > MAX_INSTRUCTION_BYTES:
        doubt = doubt or Doubt.TOO_LONG
    elif not (written or files or left_out):
        doubt = doubt or Doubt.EMPTY
    return Reading(written[:MAX_INSTRUCTION_BYTES].decode(errors="ignore"), doubt, files, left_out)


def _quoted_images(lines: list[Line], words: Words, mails: list[Mail]) -> set[str]:
    """The images shown only in the history. One inside a mail of ours that had none is the owner's."""
    pasted = [line for mail in mails if not mail.files for line in lines[mail.start : mail.end]]
    last = mails[-1].end if mails else len(lines)
    under = [line for line in lines[last:] if not line.depth]
    return images_in(lines) - images_in(words.above + words.below + pasted + under)
