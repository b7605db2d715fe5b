"""What the rules tell the owner."""

from enum import auto

from email_me.model.reason import Reason


class Unrun(Reason):
    """Why an instruction came back."""

    TIMED_OUT = auto()
    NOT_WAITING = auto()
    INTERRUPTED = auto()
    HALTED = auto()
    TURN_FAILED = auto()
    ROUND_LIMIT = auto()
    NOT_ARMED = auto()
    GONE = auto()
    NOT_REVIVED = auto()
    FOLDER_GONE = auto()
    BLOCKED = auto()
    STALE_OLD = auto()
    STALE_TYPED = auto()
    HOST_REFUSED = auto()
    UNCONFIRMED = auto()
    RESPONDER = auto()
    NOT_CONFIRMED = auto()
    NOT_CONFIRMABLE = auto()
    WHICH_SESSION = auto()
    NEEDS_A_THREAD = auto()
    TOO_MANY_SESSIONS = auto()
    TOO_MANY_QUEUED = auto()
    NO_CHORES = auto()
    NOT_ALONE = auto()
    ONLY_COMPACTS = auto()


class Delay(Reason):
    """Why an instruction is still queued."""

    BUSY = auto()
    DIALOG_OPEN = auto()
    BOX_NOT_EMPTY = auto()
    PANE_IN_USE = auto()
    PANE_GONE = auto()
    ATTACHED = auto()
    OUTDATED = auto()
    LIMIT = auto()


class Closure(Reason):
    """Why a thread's key no longer works."""

    DISARMED = auto()
    STOPPED = auto()
    ONCE_SPENT = auto()
    ENDED = auto()
    LISTENER_ENDED = auto()
    OFFER_LAPSED = auto()


class Settled(Reason):
    """Why a request takes no more answers, when its thread is still open."""

    ANSWERED = auto()
    AT_THE_KEYBOARD = auto()
    LEFT_TO_THE_KEYBOARD = auto()
    EXPIRED = auto()
    ABANDONED = auto()
    STOPPED = auto()


class Answer(Reason):
    """What became of an answer or a control."""

    UNCONFIRMED = auto()
    NOT_SHOWN_WHOLE = auto()
    PLAN_CHANGED = auto()
    DOES_NOT_FIT = auto()
    DO_NOT_FIT = auto()
    PARTIAL = auto()
    WRONG_THREAD = auto()
    NOTHING_TO_RETRY = auto()
    RETRIED_ALREADY = auto()
    COMPACTED = auto()
    CLEARED = auto()
    DISARMED = auto()
    DISARMED_UNRUN = auto()
    HALTED = auto()
    HALTED_UNRUN = auto()


class Again(Reason):
    """Why a request is mailed once more."""

    STILL_OPEN = auto()
    INSTRUCTION_KEPT = auto()
    UNSURE = auto()
    BLOCK = auto()
    BLOCK_DIFFERS = auto()
    BLOCK_BY_CHOICE = auto()


class Grant(Reason):
    """One entry of the rule behind `always`."""

    RULE = auto()
    EDITS = auto()
    FOLDER = auto()
    COMMAND = auto()
    FILE = auto()


class Result(Reason):
    """What an answer did, for the session's next mail."""

    ALLOWED = auto()
    ALWAYS = auto()
    ONLY_ONCE = auto()
    DENIED = auto()
    NOT_APPROVED = auto()
    CHOSEN = auto()


class News(Reason):
    NEEDS_YOU = auto()
    NEEDS_PERMISSION = auto()
    EXITED = auto()
    DIED = auto()
    CLOSED = auto()
    RESUMED = auto()
    FILES_LEFT_OUT = auto()
    MAIL_REJECTED = auto()
    STORE_DAMAGED = auto()
    SETUP = auto()
    TURN_BEGUN = auto()
    STILL_WORKING = auto()
    LISTENER_INTERRUPTED = auto()
    LISTENER_EXPIRED = auto()
    LISTENER_DIED = auto()
    LISTENER_STOPPED = auto()


class Caveat(Reason):
    """A second sentence, under a report or a notice."""

    NOTHING_RUNNING = auto()
    REQUEST_DENIED = auto()
    ENDING_TURN = auto()
    ENDING_SUBAGENTS = auto()
    HALTING = auto()
    REFUSING_TOOLS = auto()
    CANCELLING = auto()
    CANNOT_HALT = auto()
    ROUND_LIMIT = auto()
    CANNOT_WAIT = auto()
    HOOKS_STILL_RUN = auto()
    LATE = auto()
    REVIVABLE = auto()
    STOPPED = auto()
    ARMED_IDLE = auto()
    PLAN_NEEDS_KEYS = auto()
    LIMIT_GOES_ON = auto()
    LIMIT_HOLDS = auto()
    CANNOT_LOG_IN = auto()
    QUIET_FOR_MINUTES = auto()
    QUIET_FOR_AN_HOUR = auto()


class Note(Reason):
    """Added to a session's next mail, whichever that is."""

    REVIVED = auto()
    COPIED = auto()
    ASKING_MODE = auto()


class Ending(Reason):
    """How a listener's turn ended."""

    DONE = auto()
    CANCELLED = auto()
    LISTENER_ENDED = auto()
    TOOL_CALLS = auto()
    MODEL_REQUESTS = auto()
    TIME = auto()
    FAILED = auto()
    UNRECORDED = auto()
    NOT_STARTED = auto()


class Doing(Reason):
    """A session's state, as `status` shows it."""

    WORKING = auto()
    WAITING = auto()
    ASKING = auto()
    IDLE = auto()
    LIMITED = auto()
    STOPPED = auto()
    CLOSED = auto()  # and a reply revives it
    ENDED = auto()
