"""Find the secrets in a list or a map that has a telling name, in YAML, JSON, TOML, Markdown and code."""

import re
from collections.abc import Iterator

from email_me.scrub import names, values
from email_me.scrub.names import Name
from email_me.scrub.values import Span

_OPENS = (
    r"""(?P<section>(?:\.[\w-]{1,40})?\]\]?\r?\n)"""
    r"""|\\?["'`*]{0,2}(?:: ?[\w\[\], ]{1,40}(?==))? ?(?:[:：]|=>?)\**[ \t]{0,40}"""
    r"""(?:(?:(?:new )?\w{1,12}\()?(?P<bracket>[\[{(])|(?:[&#][^\n]{0,200}+)?(?:\r?\n)?\r?\n)"""
)
_LINE = r"(?P<margin>[+-]?[ \t]*+)(?P<content>[^\n]*+)\n?"
_ITEM = (
    r"""\\?(?P<quote>["'`])(?P<quoted>(?:(?!\\?(?P=quote))[^\n]){0,2000})\\?(?P=quote)"""
    r"""|(?P<bracket>[\[\]{}()])|(?P<bare>[^\s,"'`\[\]{}():=][^\s,"'`\[\]{}()]*+)"""
)
_AFTER_AN_ITEM = r"[,;]|[ \t\r]{0,40}(?:[\n#\]})(]|- |$)"
_SIGN = r"[ \t]{0,40}[:=]"
# Beside a secret, these fields say whose or which it is.
_OTHER_FIELD = r"(?i)(?:user|login|account|email|owner|project|tenant|bucket|sha\d*|hash|digest|commit)"


def under(text: str, position: int, name: Name, before: str) -> tuple[list[Span], int]:
    """The secrets in the group whose name ends at `position`, and its end. `before` is the name's line."""
    opens = re.compile(_OPENS).match(text, position)
    if not opens or (opens["section"] and not before.lstrip("+- ").startswith("[")):
        return [], position
    if opens["bracket"]:
        items = list(_in_brackets(text, opens.end()))
        end = items[-1].end() if items else position
    else:
        end = _block_end(text, opens.end(), before, section=bool(opens["section"]))
        items = list(re.compile(_ITEM).finditer(text, opens.end(), end))
    return list(_secrets(text, items, name)), end


def is_secret(field: str, value: str, name: Name) -> bool:
    """`field` is the value's own name in a map. A group holds names of secrets and settings as well."""
    if names.is_about(field) or re.fullmatch(_OTHER_FIELD, field):
        return False
    chosen = name.password and (values.is_chosen(value) or values.is_passphrase(value))
    return chosen or values.looks_drawn(value, name) or bool(re.fullmatch("(?=.*[a-f])[0-9a-f]{16,}", value))


def _in_brackets(text: str, start: int) -> Iterator[re.Match[str]]:
    depth = 1
    for item in re.compile(_ITEM).finditer(text, start):
        if item["bracket"]:
            depth += 1 if item["bracket"] in "[{(" else -1
        # A call or a tuple inside makes it code, such as a lexer's rules. A cut text may never close it.
        if not depth or item["bracket"] == "(" or text.find("\n\n", start, item.start()) >= 0:
            return
        start = item.end()
        yield item


def _block_end(text: str, start: int, before: str, *, section: bool) -> int:
    """A section ends at the next one, and a block at the first line that is neither indented nor listed."""
    depth = len(before) - len(before.lstrip("+- \t"))
    for line in re.compile(_LINE).finditer(text, start):
        content, indent = line["content"], len(line["margin"])
        if section:
            inside = bool(re.match(r"""[#;]|\r?$|["']?[\w.@-]+["']? *=""", content))
        else:
            listed = re.match(r"(?:[-*]|\d+\.) ", line[0][depth : depth + 4])
            inside = indent > depth or bool(listed and not line[0][:depth].strip("+- \t"))
        # In code, `if tokens:` opens a block too.
        if not inside or re.match(r"\s*[+-]?\s*(?:if|elif|for|while|with|class|def|except) ", before):
            return line.start()
    return len(text)


def _secrets(text: str, items: list[re.Match[str]], name: Name) -> Iterator[Span]:
    field = ""
    for item in items:
        if item["bracket"]:
            continue
        part = "quoted" if item["quote"] else "bare"
        value = item[part]
        if value.endswith(":") or re.compile(_SIGN).match(text, item.end()):
            field = value.rstrip(":*")
            continue
        if is_secret(field, value, name) and re.compile(_AFTER_AN_ITEM).match(text, item.end()):
            yield item.span(part)
        field = ""
