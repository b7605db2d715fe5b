"""What a mail says, as a list of blocks that both templates lay out. All it holds has been scrubbed."""

from typing import Any, Literal, NamedTuple

from email_me.letters import wording
from email_me.letters.characters import MARK_SIGN
from email_me.letters.envelope import Envelope
from email_me.output import as_on_a_terminal
from email_me.scrub import scrub_content

# Each is laid out in blocks.html and blocks.txt.
Shape = Literal[
    "markdown", "plain", "code", "output", "quote", "aside", "hint", "title",
    "fact", "file", "item", "choice", "image", "link",
]  # fmt: skip
_TIMES = ("deadline", "since", "resets_at")


class Link(NamedTuple):
    label: str
    url: str
    # What it sends in this thread, which the text part tells the owner to type.
    reply: str = ""
    primary: bool = False


class Block(NamedTuple):
    shape: Shape
    text: str
    label: str = ""
    # A code block's language, a file's counts, a choice's description or an image's Content-ID.
    extra: str = ""
    link: Link | None = None


class Attachment(NamedTuple):
    name: str
    type: str
    content: bytes
    # Set for an image that is shown in the body.
    cid: str = ""


class Page:
    def __init__(self, data: dict[str, Any], envelope: Envelope) -> None:
        # Colour codes go first, since one in the middle of a secret would hide it from the scrubber.
        data = _without_terminal_codes(data)
        self.data = scrub_content(data)
        # Only for what is ours and must not be scrubbed: paths to read, and other threads' subjects.
        self.unscrubbed = data
        self.scrubbed = bool(self.data["scrubbed"])
        self.envelope = envelope
        self.replies: bool = data.get("replies", True)
        self.outcome = ""
        self.headline = ""
        self.blocks: list[Block] = []
        self.attachments: list[Attachment] = []
        # Show every hidden character, even those that emoji are spelled with.
        self.exact = False
        # The button that approves. It is left out unless the mail is whole.
        self.approval: Link | None = None
        self.always: Link | None = None
        self.buttons: list[Link] = []
        self.invitation = ""
        # The whole of what may be cut is attached already.
        self.attached_whole = False

    @property
    def altered(self) -> bool:
        hides_more = not self.data["only_literals"]
        return hides_more or any(MARK_SIGN.search(f"{b.label} {b.text} {b.extra}") for b in self.blocks)

    def say(self, word: str, /, **fields: object) -> str:
        return wording.fill(word, self.envelope.language, fields)

    def tell(self, word: str, data: dict[str, Any] | None = None) -> str:
        """An entry that the data names, filled from the data."""
        data = self.data if data is None else data
        times = {name: self.moment(data[name]) for name in _TIMES if isinstance(data.get(name), int | float)}
        return wording.fill(word, self.envelope.language, data | times)

    def moment(self, epoch: float | None) -> str:
        return wording.moment(epoch, self.envelope.language, self.envelope.utc_offset) if epoch else ""

    def duration(self, seconds: float | None) -> str:
        return "" if seconds is None else wording.duration(seconds, self.envelope.language)

    def open(self, default_outcome: str, headline: str = "") -> None:
        """Set the first line, which is the phone's preview."""
        self.outcome = self.data.get("outcome") or default_outcome
        self.headline = headline or self.say(f"outcome_{self.outcome}")

    def add(self, shape: Shape, text: str | None, label: str = "", extra: str = "") -> None:
        """Add a block, unless it has nothing to show. `label` names an entry in `words/`."""
        if text:
            self.blocks.append(Block(shape, text, label and self.say(label), extra))

    def link(self, label: str, reply: str) -> Link:
        return Link(label, self.envelope.mailto(f"Re: {self.envelope.subject}", reply), reply)

    def button(self, word: str, reply: str) -> Link:
        return self.link(self.say(word), reply)

    def invite(self, word: str, *controls: str) -> None:
        """Say what a reply does, and offer controls."""
        if self.replies:
            self.invitation = self.say(word)
        offered = [control for control in controls if self.replies or control != "/stop"]
        self.buttons += [self.button(f"button_{control.strip('/')}", control) for control in offered]


def _without_terminal_codes(data: dict[str, Any]) -> dict[str, Any]:
    if not data.get("tail") and not data.get("earlier"):
        return data
    earlier = [
        _without_terminal_codes(one) if isinstance(one, dict) else one for one in data.get("earlier") or []
    ]
    return data | {"tail": as_on_a_terminal(data.get("tail") or ""), "earlier": earlier}
