"""Put the agent's files in a mail. Text is scrubbed, and a file that is left out is named."""

import codecs
import contextlib
import mimetypes
import re
from pathlib import Path

# The scrubber loads its rules on first use, and by then an update may have deleted the plugin's folder.
import email_me.scrub.assignments
import email_me.scrub.documents
import email_me.scrub.finders  # noqa: F401
from email_me.letters.characters import header_text
from email_me.letters.page import Attachment, Page
from email_me.scrub import HIDDEN, scrub, scrub_file
from email_me.secret_files import holds_secrets

MAX_TOTAL_BYTES = 15_000_000
MAX_NAME = 120
SNIFFED_BYTES = 8000
# What every mail client can show. SVG is not among them, and can load from the network.
_IMAGES = {
    "png": rb"\x89PNG\r\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF.{4}WEBP",
}
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def attach(page: Page, paths: list[str]) -> None:
    room = MAX_TOTAL_BYTES
    for path in map(Path, paths):
        name = header_text(scrub(path.name), MAX_NAME)
        try:
            with path.open("rb") as file:
                content = file.read(room + 1)
        except OSError:
            page.add("aside", page.say("file_unreadable", name=name))
            continue
        if len(content) > room:
            page.add("aside", page.say("file_too_large", name=name, megabytes=MAX_TOTAL_BYTES // 1_000_000))
            continue
        room -= len(content)
        # A link may have any name.
        real = path if holds_secrets(str(path)) else path.resolve()
        put(page, as_attachment(page, str(real), content)._replace(name=name))


def as_attachment(page: Page, path: str, content: bytes) -> Attachment:
    kind = mimetypes.guess_type(Path(path).name)[0] or ""
    if (scrubbed := _scrubbed(path, content)) is not None:
        page.scrubbed |= scrubbed.count(HIDDEN.encode()) > content.count(HIDDEN.encode())
        content, kind = scrubbed, kind if kind == "application/pdf" else "text/plain"
    elif not kind.startswith(("image/", "application/", "audio/", "video/")):
        kind = "application/octet-stream"
    shown = image_type(content) if scrubbed is None else ""
    cid = f"{len(page.attachments)}.{page.envelope.mark[1:]}@email-me" if shown else ""
    return Attachment(header_text(scrub(Path(path).name), MAX_NAME), shown or kind, content, cid)


def put(page: Page, file: Attachment, caption: str = "") -> None:
    page.attachments.append(file)
    if file.cid:
        page.add("image", caption or file.name, extra=file.cid)
    else:
        page.add("item", file.name, "label_attached")


def image_type(content: bytes) -> str:
    return next((f"image/{kind}" for kind, start in _IMAGES.items() if re.match(start, content)), "")


def is_text(content: bytes) -> bool:
    """Git's test, whatever the name says. PowerShell writes text as UTF-16."""
    return content.startswith(_UTF_16) or (b"\0" not in content[:SNIFFED_BYTES])


def _scrubbed(name: str, content: bytes) -> bytes | None:
    """None for a binary file, which goes as it is."""
    if content.startswith(_UTF_16):
        with contextlib.suppress(UnicodeError):
            text = content.decode("utf-16")
            if "\0" not in text:
                return scrub_file(name, text).encode()
    if b"\0" not in content[:SNIFFED_BYTES]:
        return scrub_file(name, content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return HIDDEN.encode() if holds_secrets(name) else None
