"""HTML as the lines its writer saw: indentation kept, nothing escaped, and ">" in front of a blockquote."""

import re
from collections import Counter
from dataclasses import dataclass
from html.parser import HTMLParser

from email_me.mail.read.lines import Line, cleaned
from email_me.model.doubts import Doubt, Unreadable

MAX_DEPTH = 400
MAX_TAGS = 300_000
MAX_INDENT = 10
LINK_PIECES = 10  # Gmail cuts a long address up with <wbr>
RULE = "_" * 32

_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figure|footer|form"
    "|h[1-6]|header|li|main|[ou]l|p|pre|section|summary|table|tr"
)
_UNSEEN = {"script", "style", "title", "xml"}
_VOID = {"area", "base", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
_END_TAG_OPTIONAL = {"dd", "dt", "li", "p", "td", "th", "tr"}
_STRUCK = {"del", "s", "strike"}
_SOURCE_LINE_BREAK = re.compile(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*")
_WHITE_SPACE = re.compile(r"white-space\s*:\s*([a-z-]+)")
_NO_MARGIN = re.compile(r"mso|margin(-bottom)?\s*:\s*0")
_ONLY_INDENTED = re.compile(r"40px; ?border: ?none")  # Gmail's and Apple's "indent more"
_SIGNATURE = re.compile(r"signature|mailautosig")


@dataclass(slots=True)
class _Element:
    tag: str
    white_space: str = "normal"
    quotes: int = 0
    lists: int = 0
    in_signature: bool = False
    unseen: bool = False
    spaced: bool = False  # a paragraph, with a blank line around it
    number: int = 1  # of a list's next item
    target: str = ""  # of a link


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.open = [_Element("")]
        self.open_tags: Counter[str] = Counter()
        self.pieces: list[str] = []  # of the line being written
        self.images: list[str] = []
        self.bullet = ""
        self.gap = ""  # written only if more follows on the line
        self.all_signature = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag in _VOID:
            self.void(tag, values)
            return
        if tag in _END_TAG_OPTIONAL and self.open[-1].tag == tag:
            self.handle_endtag(tag)
        if len(self.open) > MAX_DEPTH:
            raise Unreadable(Doubt.TOO_COMPLEX)
        parent = self.open[-1]
        looks = f"{values.get('class', '')} {values.get('id', '')} {values.get('style', '')}".lower()
        declared = _WHITE_SPACE.search(looks)
        element = _Element(
            tag,
            declared[1] if declared else "pre" if tag == "pre" else parent.white_space,
            parent.quotes + (tag == "blockquote" and not _ONLY_INDENTED.search(looks)),
            parent.lists + (tag in ("ol", "ul")),
            parent.in_signature or bool(_SIGNATURE.search(looks)),
            parent.unseen or tag in _UNSEEN,
        )
        if _BLOCK.fullmatch(tag):
            element.spaced = tag == "p" and not parent.lists and not _NO_MARGIN.search(looks)
            self.end_block(element)
        self.open.append(element)
        self.open_tags[tag] += 1
        if tag == "a":
            element.target = values.get("href", "")
        elif tag == "ol" and re.fullmatch(r"[0-9]{1,9}", values.get("start", "")):
            element.number = int(values["start"])
        elif tag == "li":
            indent = "  " * min(parent.lists - 1, MAX_INDENT)
            self.bullet = indent + (f"{parent.number}. " if parent.tag == "ol" else "- ")
            parent.number += 1
        elif tag in ("td", "th"):
            self.gap = " | "
        elif tag in _STRUCK:
            self.write("~~")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag not in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        while self.open_tags[tag]:
            element = self.open[-1]
            if _BLOCK.fullmatch(element.tag):
                self.end_block(element)
                if element.tag == "li":  # an empty one must not pass its bullet to the next words
                    self.bullet = ""
            elif element.tag in _STRUCK:
                self.write("~~")
            elif element.target:
                self.show_target(element.target)
            self.open_tags[self.open.pop().tag] -= 1
            if element.tag == tag:
                return

    def handle_data(self, data: str) -> None:
        element = self.open[-1]
        if element.unseen:
            return
        if element.white_space.startswith(("pre", "break-spaces")):
            for index, text in enumerate(data.replace("\r\n", "\n").split("\n")):
                if index:
                    self.end_line()
                self.write(text)
            return
        # A browser would shrink any run of spaces. One with no line break in it was typed, so it stays.
        text = _SOURCE_LINE_BREAK.sub(" ", data)
        if text.startswith(" ") and not text.startswith("  "):
            self.gap, text = self.gap or " ", text[1:]
        self.write(text.rstrip(" "))
        if text.endswith(" "):
            self.gap = self.gap or " "

    def void(self, tag: str, values: dict[str, str]) -> None:
        if tag == "br":
            self.end_line()
        elif tag == "hr":
            self.end_block(self.open[-1])
            self.write(RULE)
            self.end_line()
        elif tag == "img" and values.get("src", "").startswith("cid:"):
            self.images.append(values["src"].removeprefix("cid:"))
            self.all_signature &= self.open[-1].in_signature
        elif tag == "img" and not any(map(str.isalnum, values.get("alt", ""))):
            self.write(values.get("alt", ""))  # an emoji that the client drew as a picture

    def show_target(self, target: str) -> None:
        """A link that the owner put behind other words is part of what they wrote."""
        scheme, _, place = target.rstrip("/").partition("://")
        shown = "".join(self.pieces[-LINK_PIECES:])
        if scheme in ("http", "https") and shown and place.lower() not in shown.lower():
            self.write(f" <{target}>")

    def write(self, text: str) -> None:
        if text:
            self.pieces.append(self.gap + text if self.pieces else text)
            self.gap = ""
            self.all_signature &= self.open[-1].in_signature

    def end_line(self) -> None:
        element = self.open[-1]
        text = cleaned("".join(self.pieces)).replace("\n", " ")
        if text:
            text, self.bullet = self.bullet + text, ""
        in_signature = self.all_signature if self.pieces or self.images else element.in_signature
        self.lines.append(Line("> " * min(element.quotes, MAX_INDENT) + text, in_signature, (*self.images,)))
        self.pieces, self.images, self.all_signature = [], [], True

    def end_block(self, element: _Element) -> None:
        if self.pieces or self.images:
            self.end_line()
        if element.spaced and self.lines and self.lines[-1].bare:
            self.end_line()


def from_html(html: str) -> tuple[list[Line], Doubt | None]:
    """The lines, and a doubt if they stop short of the end."""
    page, doubt = _Page(), None
    if html.count("<") > MAX_TAGS:
        html, doubt = html[:MAX_TAGS], Doubt.TOO_COMPLEX
    try:
        # The last tag flushes the text before it. close() would too, but is quadratic on broken markup.
        page.feed(html + "<br>")
    except Unreadable as refusal:
        doubt = refusal.doubt
    except (AssertionError, ValueError):  # html.parser's answers to "<![x" and to an endless "&#111…"
        doubt = Doubt.UNREADABLE
    page.end_line()
    return page.lines, doubt or (Doubt.UNREADABLE if page.rawdata else None)
