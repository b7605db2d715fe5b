"""The agent's Markdown as HTML with inline styles.

No word is lost. Raw HTML is text, nothing is loaded, only http and https links are live, and a link
always shows where it goes, so none can pass for a button of ours.
"""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from email_me.letters import highlight, style
from email_me.letters.characters import visible

_HEADING = "line-height:1.3;margin:20px 0 8px;font-size:"
_CELL = f"padding:6px 10px;border:{style.LINE};vertical-align:top"
_STYLES = {
    "p": "margin:0 0 14px",
    "h1": f"{_HEADING}19px",
    "h2": f"{_HEADING}17px",
    **dict.fromkeys(("h3", "h4", "h5", "h6"), f"{_HEADING}16px"),
    **dict.fromkeys(("ul", "ol"), "margin:0 0 14px;padding-left:26px"),
    "blockquote": style.QUOTE,
    "table": "border-collapse:collapse;font-size:14px;word-break:normal",
    "th": f"{_CELL};{style.FILL};text-align:left",
    "td": _CELL,
}
_WEB = re.compile(r"https?://([a-z0-9.-]+(?::\d+)?)(?:[/?#]|$)", re.IGNORECASE)
_BARE_URL = re.compile(r"(https?://[!#-&*-;=?-Z_a-z~]*[\w/=])", re.ASCII)
_WORD = re.compile(r"[^\W_]+")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Every link is parsed, and `_inline` decides which are live."""
        return True


# A reference definition would not be shown, and an entity could spell a hidden character.
_PARSER = (
    _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(["reference", "entity"])
)


def html(text: str, *, colour: bool) -> Markup:
    tokens = _PARSER.parse(text)
    # Markdown drops a table row's extra cells, and whatever is nested very deep.
    kept = " ".join(f"{token.info} {token.content}" for token in tokens)
    if Counter(_WORD.findall(text)) - Counter(_WORD.findall(kept)):
        lines = Markup("<br>").join(text.split("\n"))  # classic Outlook ignores `white-space`
        return Markup('<div style="margin:0 0 14px;white-space:pre-wrap">{}</div>').format(lines)
    return Markup("".join(_block(token, colour) for token in tokens))


def _block(token: Token, colour: bool) -> str:
    if token.type == "inline":
        return "".join(_inline(token.children or []))
    if token.type in ("fence", "code_block"):
        info = token.info.strip()
        known = info.lower() in highlight.LANGUAGES or info in ("", "text", "console")
        caption = "" if known else f'<div style="{style.QUIET}">{escape(info)}</div>'
        return caption + str(highlight.block(token.content.removesuffix("\n"), info.lower(), colour=colour))
    if token.type == "hr":
        return f'<hr style="border:0;border-top:{style.LINE};margin:18px 0">'
    if token.hidden:
        return ""
    if token.nesting < 0:
        return "</table></div>\n" if token.tag == "table" else f"</{token.tag}>\n"
    css = _STYLES.get(token.tag, "")
    if token.level and token.tag in ("ul", "ol"):
        css += ";margin:0"
    if align := token.attrs.get("style"):
        css += f";{align}"
    start = f' start="{token.attrs["start"]}"' if "start" in token.attrs else ""
    tag = f'<{token.tag}{start} style="{css}">' if css else f"<{token.tag}>"
    # A wide table scrolls in its own box.
    return f'<div style="overflow-x:auto;margin:0 0 14px">{tag}' if token.tag == "table" else tag


def _inline(tokens: list[Token]) -> Iterator[str]:
    link: Token | None = None
    for token in tokens:
        if token.type == "link_open":
            link = token
            yield _anchor(str(token.attrs["href"]))
        elif token.type == "link_close" and link:
            yield _destination(link, str(link.attrs["href"]))
            link = None
        elif token.type == "image":
            source = str(token.attrs["src"])
            yield _anchor(source) + escape(f"[{token.content or '…'}]") + _destination(token, source)
        elif token.type == "code_inline":
            yield f'<code style="{style.CODE}">{escape(token.content, quote=False)}</code>'
        elif token.type in ("softbreak", "hardbreak"):
            yield "<br>\n"
        elif token.nesting:
            yield f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>"
        else:
            yield escape(token.content, quote=False) if link else _with_links(token.content)


def _anchor(url: str) -> str:
    return f'<a href="{escape(url)}" style="color:{style.BLUE}">' if _WEB.match(url) else ""


def _destination(link: Token, url: str) -> str:
    """Close a link, and say where it goes: the site if it is live, or else all of it."""
    web = _WEB.match(url)
    close = "</a>" if web else ""
    if link.markup == "autolink":
        return close
    where = f"{web[1] if web else _PARSER.normalizeLinkText(url)} {link.attrs.get('title', '')}".strip()
    return f'{close} <span style="{style.QUIET}">({escape(visible(where))})</span>'


def _with_links(text: str) -> str:
    parts = _BARE_URL.split(text)
    anchors = [_anchor(part) if number % 2 else "" for number, part in enumerate(parts)]
    return "".join(
        a + escape(part, quote=False) + "</a>" * bool(a) for a, part in zip(anchors, parts, strict=True)
    )
