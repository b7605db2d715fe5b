"""Why a mail is not let in, or cannot pass for now."""

from enum import auto

from email_me.model.reason import Reason


class Ignored(Reason):
    """Only logged: an answer could start a loop, or would have no thread to go in."""

    OURS = auto()
    AUTOMATIC = auto()
    SEEN = auto()
    NO_KEY = auto()


class Refusal(Reason):
    TWO_KEYS = auto()
    MALFORMED = auto()
    NOT_THE_OWNER = auto()
    SENT_TO_OTHERS = auto()
    NOT_IN_SENT = auto()
    FAILED_VERDICT = auto()
    NO_VERDICT = auto()
    BAD_SIGNATURE = auto()
    NO_DNS = auto()
    TOO_LARGE = auto()
    UNREADABLE = auto()


class Trouble(Reason):
    CANNOT_READ = auto()
    READING_AGAIN = auto()
    HALF_THE_DAY_USED = auto()


# Anyone who has seen a key can cause these.
MAY_BE_FORGED = (
    Refusal.MALFORMED,
    Refusal.NOT_THE_OWNER,
    Refusal.NOT_IN_SENT,
    Refusal.FAILED_VERDICT,
    Refusal.NO_VERDICT,
    Refusal.BAD_SIGNATURE,
)
