"""Find secrets whose label is lines away: in a table, a Kubernetes Secret, or a file that exists for them."""

import re
from collections.abc import Iterator

from email_me.scrub import logins, names, values
from email_me.scrub.values import Span
from email_me.scrub.words import reads_as_words
from email_me.secret_files import holds_secrets

_LINES = r"(?m)^[^\n]*"
_MAX_LABEL = 60
_CELL = r"(?:^|(?<=[|│]))[^|│]*"
_SPACED_CELL = r"(?:^|(?<=\|))(?:[^|]|(?<=[^\s|])(?<!^[+>-])\|(?!$))*"
_ACCOUNT = r"user|login|account|e-?mail|role|service|host|用户|账号|帐号"
_TITLE = r"""\"?[A-Za-z][\w-]{0,40}+(?: [A-Za-z]{1,20}+)?\"?"""
_PLAIN_HEAD = rf"(?m)^\+?{_TITLE}(?:(?:,|\t|  ++){_TITLE}){{1,30}} *+\r?\n"
_RULER = r"[ +=─-╿-]+"
# Each of these starts another resource.
_RESOURCE = r"(?m)^(?=[ +-]{0,8}(?:---\s*$|apiVersion:)|diff --git )"
_DATA = r"""(?m)(?P<margin>^[ +-]{0,40}+|^@@ [^@\n]+@@ )"?(?P<field>data|stringData)"?: ?\{?\r?$"""
_ENTRY = r"""[ +-]*+(?:"?[\w.-]+"?:(?: +|\r?$))?(?P<quote>["']?)(?P<value>.*?)(?P=quote),?\r?$"""
_INLINE_DATA = r"""\b(?:data|stringData)"?: ?\{([^{}\n]*+)\}"""
_INLINE_ENTRY = r""": ?["']?((?<=")[^"]*+|(?<=')[^']*+|[^\s,]++)"""
_PATCHED_FILE = r"(?m)^(?:--- (?P<old>[^\n\t]{1,500})[^\n]*\n)?\+\+\+ (?P<new>[^\n\t]{1,500})[^\n]*\n"
_PATCH_LINE = r"(?!--- .*\n\+\+\+ )(?:(?:@@ [^@\n]*@@ ?|[+ -])(?P<text>.*)|@@.*|\\ .*|(?=\n[+@-]\S))(?:\n|$)"
# The part of a line that says which secret follows.
_LABEL = r"""[ \t#-]*+(?:export )?["']?(?P<name>[A-Za-z_][\w.-]*+)["']?[ \t]*(?:=(?!=)|:(?= |$))[ \t]*"""
_VARIABLE = r"[A-Z]{2,10}|[A-Z][A-Z0-9]*_[A-Z0-9_]+"


def in_tables(text: str) -> Iterator[Span]:
    """A cell is labelled by the head of its column, or by a cell to its left."""
    heads: list[names.Name | None] = []
    titles: list[str] = []
    of_accounts = False
    for line in re.finditer(_LINES, text):
        if not (("|" in line[0] or "│" in line[0]) and re.search(r"^[ +>-]*+[|│]| [|│] ", line[0])):
            heads = heads if heads and re.fullmatch(_RULER, line[0]) else []
            continue
        # Where the bars between cells have spaces, one without them is part of a cell.
        cells = list(re.finditer(_SPACED_CELL if " | " in line[0] else _CELL, line[0]))
        contents = [cell[0].strip().strip("`*:") for cell in cells]
        labels = [_label(content) for content in contents]
        in_body = bool(heads)
        if not in_body:
            heads, titles = labels, [content.lower() for content in contents]
            of_accounts = any(re.search(_ACCOUNT, title) for title in titles)
        left, left_title = None, ""
        for column, (cell, content) in enumerate(zip(cells, contents, strict=True)):
            head, title = (heads[column], titles[column]) if column < len(heads) else (None, "")
            if ("/" in content or ":" in content) and re.search(
                logins.LABEL, f"{title[:_MAX_LABEL]} {left_title}"
            ):
                pairs = list(logins.in_cell(text, line.start() + cell.start(), line.start() + cell.end()))
                yield from pairs
                if pairs:
                    continue
            name = left or head
            # Beside a column of accounts, even one word is a password.
            word = in_body and of_accounts and head and head.password and values.is_plain_password(content)
            if name and (word or _is_secret_cell(content, cell[0].strip(), name)):
                shown = cell[0].strip()
                value = content if re.fullmatch(r"(`|\*\*).+\1", shown) else shown
                start = line.start() + cell.start() + cell[0].index(value)
                yield start, start + len(value)
            left, left_title = left or labels[column], content[:_MAX_LABEL].lower()


def in_columns(text: str) -> Iterator[Span]:
    """A table with no bars: CSV, or a program's aligned output. Its rows have as many cells as its head."""
    position = 0
    while head := re.compile(_PLAIN_HEAD).search(text, position):
        position = head.end()
        cell = re.compile(r"(?:^|(?<=,))[^,\r]*" if "," in head[0] else r"\S+(?: \S+)*")
        labels = [_label(title.strip('+" ')) for title in cell.findall(head[0].rstrip())]
        while any(labels) and (row := re.compile(r"([^\n]+)\n?").match(text, position)):
            cells = list(cell.finditer(row[1]))
            if len(cells) != len(labels):
                break
            position = row.end()
            for name, found in zip(labels, cells, strict=True):
                value = found[0].strip('"')
                if name and _is_secret_cell(value, value, name):
                    start = row.start() + found.start() + found[0].index(value)
                    yield start, start + len(value)


def _label(cell: str) -> names.Name | None:
    label = cell.partition(" (")[0].strip("`*")
    if len(label) > _MAX_LABEL or not re.fullmatch(r"[\w.-]+(?: [\w.-]+){0,3}", label):
        return None
    name = names.telling(label)
    # "Password reset" heads a row about a feature, and `pass_stmt` one about code.
    return name if name and (name.sure or label.isupper() or label.isalpha()) else None


def _is_secret_cell(content: str, shown: str, name: names.Name) -> bool:
    unsure = name._replace(sure=False)
    first_word = shown.partition(" (")[0].strip("`")
    if name.password and values.is_passphrase(first_word):
        return True
    return any(values.looks_secret(each, unsure) for each in (content, first_word))


def in_kubernetes_secrets(text: str) -> Iterator[Span]:
    start = 0
    for resource in re.split(_RESOURCE, text):
        kind = re.search(r"""(?m)^[ +-]{0,40}+"?kind"?: "?(\w+)""", resource)
        is_secret = bool(re.search(r"""\bkind"?: ?["']?Secret\b""", resource))
        for braces in re.finditer(_INLINE_DATA, resource) if is_secret else ():
            for entry in re.compile(_INLINE_ENTRY).finditer(resource, *braces.span(1)):
                if values.is_literal(entry[1]):
                    yield start + entry.start(1), start + entry.end(1)
        end = 0
        for data in re.finditer(_DATA, resource):
            sure = is_secret or data["field"] == "stringData"
            if data.start() < end or (kind and not sure):
                continue
            for entry in _entries(resource, data):
                end, value = entry.end(), entry["value"]
                # A patch may not show the kind. Then only base64 counts.
                encoded = re.fullmatch(r"(?:[A-Za-z0-9+/]{4}){2,}(?:[A-Za-z0-9+/]{2}[\w+/=]=)?", value)
                if values.is_literal(value) if sure else encoded and not reads_as_words(value):
                    yield start + entry.start("value"), start + entry.end("value")
        start += len(resource)


def _entries(resource: str, data: re.Match[str]) -> Iterator[re.Match[str]]:
    """The lines that are indented under it."""
    depth = 1 if data["margin"].startswith("@@") else len(data["margin"])
    for line in re.compile(_LINES).finditer(resource, data.end()):
        content = line[0].lstrip(" +-")
        if not content.strip() or content.startswith("#"):
            continue
        if len(line[0]) - len(content) <= depth:
            return
        if entry := re.compile(_ENTRY).match(resource, line.start(), line.end()):
            yield entry


def in_patches(text: str) -> Iterator[Span]:
    position = 0
    while header := re.compile(_PATCHED_FILE).search(text, position):
        position = header.end()
        if any(holds_secrets(path.strip('"\r ')) for path in header.groups("")):
            while line := re.compile(_PATCH_LINE).match(text, position):
                position = line.end()
                if line["text"]:
                    yield from _all_but_the_label(text, *line.span("text"))


def in_a_secret_file(text: str) -> Iterator[Span]:
    for line in re.finditer(_LINES, text):
        yield from _all_but_the_label(text, *line.span())


def _all_but_the_label(text: str, start: int, end: int) -> Iterator[Span]:
    line = text[start:end].rstrip()
    label = re.match(_LABEL, line)
    # A password or a line of base64 can hold "=" too.
    named = label and (re.fullmatch(_VARIABLE, label["name"]) or reads_as_words(label["name"]))
    kept = label.end() if label and named else len(line) - len(line.lstrip())
    if line[kept:].strip("{}[],"):
        yield start + kept, start + len(line)
