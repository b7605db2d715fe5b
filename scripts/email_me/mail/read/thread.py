"""Who takes part in a thread, by the names that a client would write over a quote."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from email_me.mail.read import phrases

_YOU = re.compile(rf"(?:{phrases.YOU_WROTE}) ?:$", re.IGNORECASE)


class Sender(Enum):
    """Whose mail a heading stands over."""

    US = auto()
    OWNER = auto()
    EITHER = auto()
    OTHER = auto()


def _any_of(*names: str) -> re.Pattern[str]:
    choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in names if name.strip()) or "(?!)"
    return re.compile(rf"(?<![a-z.-])(?:{choices})(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Thread:
    """What a heading of this thread would hold."""

    name: str
    address: str
    owner_name: str
    owner_addresses: tuple[str, ...]
    subject: str
    answers_us: bool  # the mail that this one replies to is ours

    @cached_property
    def names(self) -> re.Pattern[str]:
        ours_and_owners = _any_of(self.address, *self.owner_addresses, self.name, self.owner_name)
        return re.compile(f"{ours_and_owners.pattern}|{_YOU.pattern}", re.IGNORECASE)

    def sender_in(self, text: str) -> Sender:
        if _any_of(self.name).search(_any_of(*self.owner_addresses).sub("", text)):
            return Sender.US
        # With one mailbox, our own mail comes from the owner's address too.
        own_addresses = (address for address in self.owner_addresses if address != self.address)
        if _any_of(*own_addresses, self.owner_name).search(text):
            return Sender.OWNER
        if _any_of(self.address).search(text) and self.address not in self.owner_addresses:
            return Sender.US
        if _YOU.search(text) or _any_of(self.address).search(text):
            return Sender.US if self.answers_us else Sender.EITHER
        return Sender.OTHER
