"""Why the reader would not pass a reply on."""

from enum import auto

from email_me.model.reason import Reason


class Doubt(Reason):
    EMPTY = auto()
    UNCLEAR_QUOTE = auto()
    CHARSET = auto()
    SMIME = auto()
    WINMAIL = auto()
    UNREADABLE = auto()
    TOO_COMPLEX = auto()
    TOO_LONG = auto()
    REACTION = auto()


class Unreadable(Exception):
    """Reading cannot go on."""

    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt
