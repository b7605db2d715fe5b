"""Read a reply: the owner's words as written and their files, or why it cannot run. Pure: no IMAP, no store.

No word is lost and no quoted history is added. Words that cannot be placed are passed on under a label.
"""

from collections.abc import Callable, Sequence
from email.errors import MessageError
from email.utils import parseaddr
from typing import NamedTuple

from email_me import keys
from email_me.mail.read.attribution import set_apart
from email_me.mail.read.charsets import header_text
from email_me.mail.read.files import Attachment, owners_files
from email_me.mail.read.inline import Answer
from email_me.mail.read.instruction import Instruction, is_footer, put_together
from email_me.mail.read.lines import Line, images_in
from email_me.mail.read.marks import Marked, answered_mark, first_quoted, look_up
from email_me.mail.read.parts import Body, is_winmail, parse
from email_me.mail.read.quote import Words, new_words
from email_me.mail.read.sent import quotable
from email_me.mail.read.signatures import guess_signature, unsigned
from email_me.mail.read.thread import Thread
from email_me.model.doubts import Doubt, Unreadable

__all__ = ["Attachment", "Reading", "guess_signature", "quotable", "read"]

MAX_INSTRUCTION_BYTES = 100_000
MAX_SENDER_CHARACTERS = 200  # parseaddr recurses on each "("

# What the standard library raises on malformed parameters, charsets and attached mails.
_PARSER_ERRORS = (MessageError, ValueError, LookupError, TypeError)


class Reading(NamedTuple):
    """With a doubt nothing may run, and the texts are only the best guess."""

    text: str  # what the owner wrote for certain
    doubt: Doubt | None
    files: list[Attachment]
    left_out: list[str]  # the names of files over a limit
    passed_on: str = ""  # for the agent: `text`, with the lines it answers and with `unplaced` under labels
    unplaced: str = ""  # what the owner may or may not have written
    inline: bool = False  # some of the words stood inside the quote


def read(
    raw: bytes,
    *,
    sent: Callable[[str], str | None],
    address: str,
    owner: str,
    aliases: Sequence[str] = (),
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
        owner_addresses=(owner, *aliases),
        subject=header_text(message.get("Subject", "")),
        answers_us=mark is not None,
    )
    lines = set_apart(body.lines, thread)
    known = look_up(keys.MARK.findall("\n".join([mark or "", *(line.text for line in lines)])), sent)
    marked = first_quoted(lines, known)
    words = new_words(lines, marked, known.get(mark or ""), thread)
    above, below, logos = unsigned(words.above, list(words.below), signature, thread.owner_addresses)
    try:
        files, left_out = owners_files(
            body.files,
            quoted=_quoted_images(lines, words, marked),
            logos=logos,
            ours={digest for mail in known.values() for digest in mail.files} if marked else (),
        )
    except _PARSER_ERRORS:
        files, left_out, body.doubt = [], [], Doubt.UNREADABLE

    instruction = _instruction(above, below, words)
    doubt = body.doubt or words.doubt
    if len((instruction.text + instruction.unplaced).encode()) > MAX_INSTRUCTION_BYTES:
        doubt = doubt or Doubt.TOO_LONG
    elif not instruction.passed_on and any(map(is_winmail, body.files)):
        doubt = Doubt.WINMAIL
    elif not (instruction.passed_on or files or left_out):
        doubt = doubt or Doubt.EMPTY
    text, passed_on, unplaced = map(_shortened, instruction) if doubt else instruction
    inline = any(answer.quoted for answer in words.inside)
    return Reading(text, doubt, files, left_out, passed_on, unplaced, inline)


def _instruction(above: list[Line], below: list[Line], words: Words) -> Instruction:
    answers = [Answer((), above), *words.inside]
    if is_footer(below, has_other_words=bool(above or words.inside)):
        return put_together(answers, footer=below)
    # Under words of the owner's and then a cut quote, there is most likely only a signature.
    quoted = words.cut_after if words.inside or not above else ()
    return put_together([*answers, Answer(quoted, below)], footer=[])


def _shortened(text: str) -> str:
    return text.encode()[:MAX_INSTRUCTION_BYTES].decode(errors="ignore")


def _quoted_images(lines: list[Line], words: Words, marked: Marked | None) -> set[str]:
    """The images shown only in the history. One inside a mail of ours that had none is the owner's."""
    ours = lines[words.quoted.start : words.quoted.stop]
    if marked and marked.sent.files:
        ours = [line for line in ours if marked.depth and not line.depth]
    inside = [line for answer in words.inside for line in answer.lines]
    return images_in(lines) - images_in([*words.above, *inside, *ours, *words.below])
