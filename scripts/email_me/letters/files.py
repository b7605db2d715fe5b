"""Put the agent's files in a mail. Text is scrubbed, and a file that is left out is named."""

import codecs
import contextlib
import mimetypes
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
# What every mail client can show. SVG is not among them, and can load from the network.
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def attach(page: Page, paths: list[str]) -> None:
    room = MAX_TOTAL_BYTES
    for number, path in enumerate(map(Path, paths)):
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
        kind = "image/webp" if path.suffix.lower() == ".webp" else mimetypes.guess_type(path.name)[0] or ""
        if (scrubbed := _scrubbed(path, content)) is not None:
            content = scrubbed
            kind = kind if kind == "application/pdf" else "text/plain"
        elif not kind.startswith(("image/", "application/", "audio/", "video/")):
            kind = "application/octet-stream"
        cid = f"{number}.{page.envelope.mark[1:]}@email-me" if kind in _IMAGES else ""
        page.attachments.append(Attachment(name, kind, content, cid))
        if cid:
            page.add("image", name, extra=cid)
        else:
            page.add("item", name, "label_attached")


def _scrubbed(path: Path, content: bytes) -> bytes | None:
    """None for a binary file, which goes as it is."""
    # A link may have any name.
    name = str(path if holds_secrets(str(path)) else path.resolve())
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell writes text
        with contextlib.suppress(UnicodeError):
            text = content.decode("utf-16")
            if "\0" not in text:
                return scrub_file(name, text).encode()
    # Git's test for text, whatever the name says.
    if b"\0" not in content[:8000]:
        return scrub_file(name, content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return HIDDEN.encode() if holds_secrets(name) else None
