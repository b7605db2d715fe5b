"""Lay a page out as HTML and as text.

The HTML stays under the size at which Gmail clips: first colour goes, then text is cut and attached whole.
The mark is in the first and the last line of each part, and nowhere else.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from email_me.letters import highlight, markdown, style
from email_me.letters.characters import one_line, visible, without_marks
from email_me.letters.envelope import MAX_NAME, subject
from email_me.letters.page import Attachment, Block, Link, Page
from email_me.scrub import HIDDEN, scrub

MAX_HTML_BYTES = 80_000
MAX_ATTACHED_CHARACTERS = 4_000_000
MAX_HEADLINE = 1000
# As the room for each block's text shrinks, so does the number of blocks.
ROOM_PER_BLOCK = 25
WHOLE_TEXT = "whole-text.txt"
# Stands for the mark while lookalikes are removed. Outside text has no NUL by then.
_MARK = "\0"
_SIGNS = {"done": "✓ ", "needs_you": "● ", "failed": "✕ ", "paused": "… ", "ended": "", "": ""}
_ACCENTS = {
    "done": style.GREEN,
    "needs_you": style.AMBER,
    "failed": style.RED,
    "paused": style.BLUE,
    "ended": style.BLUE,
    "": style.BLUE,
}


class Body(NamedTuple):
    text: str
    html: str
    attachments: list[Attachment]
    whole: bool


def _sentence(text: str) -> Markup:
    """Our own words, where backticks mean code."""
    return Markup(re.sub(r"`([^`\n]+)`", rf'<code style="{style.CODE}">\1</code>', str(escape(text))))


_JINJA = jinja2.Environment(
    loader=jinja2.DictLoader(
        {file.name: file.read_text("utf-8") for file in Path(__file__).with_name("templates").iterdir()}
    ),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.globals |= {"style": style, "prose": markdown.html, "highlight": highlight.block}
_JINJA.filters["sentence"] = _sentence
_TEMPLATES = {name: _JINJA.get_template(name) for name in _JINJA.list_templates()}


def body(page: Page) -> Body:
    blocks = [_visible(block, page.exact) for block in page.blocks]
    shown, html = _fit(page, blocks)
    cut = shown != blocks
    attachments = list(page.attachments)
    if cut and not page.attached_whole:
        everything = _TEMPLATES["blocks.txt"].render(groups=_groups(blocks))
        content = without_marks(_cut(everything, MAX_ATTACHED_CHARACTERS)).encode()
        attachments.append(Attachment(WHOLE_TEXT, "text/plain", content))
    text = _render("layout.txt", page, shown, cut=cut, colour=False)
    return Body(text, html, attachments, whole=not cut and not page.altered)


def _fit(page: Page, blocks: list[Block]) -> tuple[list[Block], str]:
    room = MAX_HTML_BYTES
    while room:
        shown = [_shortened(block, room) for block in blocks[: room // ROOM_PER_BLOCK]]
        cut = shown != blocks
        # The text alone may show that rendering it would be wasted.
        size = sum(len(f"{block.label}{block.text}{block.extra}".encode()) for block in shown)
        for colour in _colour_choices(page, cut) if size < MAX_HTML_BYTES else ():
            html = _render("layout.html", page, shown, cut=cut, colour=colour)
            # On the wire, each line ends in two bytes.
            if (size := len(html.encode()) + html.count("\n")) < MAX_HTML_BYTES:
                return shown, html
        longest = max((len(text) for block in shown for text in block[1:4]), default=0)
        room = min(room, max(longest, len(shown) * ROOM_PER_BLOCK))
        room = int(room * max(0.1, 0.85 * MAX_HTML_BYTES / size))
    raise ValueError("The layout alone is too large for a mail.")


def _colour_choices(page: Page, cut: bool) -> tuple[bool, ...]:
    # A patch is attached anyway, and is hard to read with no colour: it is cut instead.
    return (True,) if page.attached_whole else (False,) if cut else (True, False)


def _visible(block: Block, exact: bool) -> Block:
    text, label, extra = (visible(text, exact=exact) for text in (block.text, block.label, block.extra))
    return block._replace(text=text, label=label, extra=extra)


def _shortened(block: Block, room: int) -> Block:
    # It is the end of a command's output that tells what happened.
    text = _cut(block.text[::-1], room)[::-1] if block.shape == "output" else _cut(block.text, room)
    return block._replace(text=text, label=_cut(block.label, room), extra=_cut(block.extra, room))


def _cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    line_end = text.rfind("\n", room // 2, room)
    return text[: line_end if line_end > 0 else room] + "\n…"


def _groups(blocks: list[Block]) -> Iterator[tuple[str, str, list[Block]]]:
    """Neighbours that make one table or list, with the label above them."""

    def family(numbered: tuple[int, Block]) -> tuple[str, str, int]:
        number, block = numbered
        listed = block.shape in ("fact", "file", "item", "choice")
        return block.shape, "" if block.shape == "fact" else block.label, -1 if listed else number

    for (shape, label, _), group in groupby(enumerate(blocks), family):
        yield shape, label, [block for _, block in group]


def _render(template: str, page: Page, blocks: list[Block], *, cut: bool, colour: bool) -> str:
    envelope = page.envelope
    headline = _SIGNS[page.outcome] + one_line(page.headline, MAX_HEADLINE)
    approvable = not cut and not page.altered
    scrubbed = page.scrubbed and any(HIDDEN in block.text for block in blocks)
    asides = [page.say("layout_cut")] * cut
    asides += [page.say("layout_literal" if page.approval and approvable else "layout_scrubbed")] * scrubbed
    if page.approval and not approvable:
        asides.append(page.say("layout_not_whole"))
    if page.data.get("caveat"):
        asides.append(one_line(page.tell(page.data["caveat"]), MAX_HEADLINE))
    invitation = page.say("invite_refuse") if page.approval and not approvable else page.invitation
    deadline = page.moment(page.data.get("deadline")) if page.replies else ""
    rendered = _TEMPLATES[template].render(
        language=envelope.language,
        mark=_MARK,
        headline=headline,
        accent=_ACCENTS[page.outcome],
        groups=_groups(blocks),
        colour=colour,
        exact=page.exact,
        asides=asides,
        invitation=invitation,
        deadline=deadline and page.say("layout_deadline", deadline=deadline),
        buttons=[
            *filter(None, [approvable and page.approval, approvable and page.always]),
            *page.buttons,
            *_new_task(page),
        ],
        or_reply=page.say("layout_or_reply"),
        signature=page.say("layout_signature", machine=one_line(scrub(envelope.machine), MAX_NAME)),
    )
    return without_marks(rendered).replace(_MARK, envelope.mark) + "\n"


def _new_task(page: Page) -> list[Link]:
    envelope = page.envelope
    if not envelope.new_task_key:
        return []
    line = subject(
        key=envelope.new_task_key, language=envelope.language, machine=envelope.machine, kind="launcher"
    )
    return [Link(page.say("button_new_task"), envelope.mailto(line))]
