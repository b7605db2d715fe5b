"""A session: one conversation, in one process of its host."""

from enum import StrEnum, auto
from typing import Any, NamedTuple


class Mode(StrEnum):
    """Whether it is armed."""

    OFF = auto()
    DECLINED = auto()  # turned off on purpose, so `--all` leaves it alone
    ON = auto()
    AUTO = auto()  # mails only while the owner is away
    ONCE = auto()
    SPENT = auto()  # `once` has sent its report, and takes one reply


class Activity(StrEnum):
    """What the agent is doing. From IDLE on, no turn runs, and the name says how the last one ended."""

    WORKING = auto()
    STUMBLED = auto()  # a model request failed, and the host may try again
    STOPPING = auto()  # Stop has fired, and another hook may still keep the turn going
    WAITING = auto()  # our Stop hook waits for a reply
    IDLE = auto()
    INTERRUPTED = auto()
    HALTED = auto()
    FAILED = auto()
    TIMED_OUT = auto()
    OUT_OF_ROUNDS = auto()
    LIMITED = auto()  # by a usage limit, until `resets_at`
    OUTDATED = auto()  # its hooks are of a version that cannot open the store


class Brake(StrEnum):
    """Whether the owner has said stop. Only the owner's next words free it."""

    FREE = auto()
    ORDERED = auto()  # the host is being told to end what runs
    HELD = auto()


class Holder(StrEnum):
    """The process that has the conversation open."""

    UNSEEN = auto()
    PRESENT = auto()
    CLEARING = auto()  # between the two events of a /clear
    GONE = auto()  # by accident, so a reply revives it
    REVIVING = auto()
    ENDED = auto()


class Sight(StrEnum):
    """What a host itself shows that it is doing."""

    IDLE = auto()
    BUSY = auto()
    DIALOG = auto()


REPORTING = (Mode.ON, Mode.AUTO, Mode.ONCE)
ARMED = (Mode.ON, Mode.AUTO, Mode.ONCE, Mode.SPENT)
IN_A_TURN = (Activity.WORKING, Activity.STUMBLED, Activity.STOPPING)


class State(NamedTuple):
    mode: Mode = Mode.OFF
    activity: Activity = Activity.IDLE
    brake: Brake = Brake.FREE
    holder: Holder = Holder.UNSEEN


class Process(NamedTuple):
    """A pid alone would not do, since pids are used again."""

    pid: int
    started: float
    boot: str


class Pane(NamedTuple):
    socket: str
    server: str
    pane: str


class Route(NamedTuple):
    """How to reach the agent."""

    process: Process | None = None
    interactive: bool = False
    shared: bool = False  # the process serves other terminals too
    tmux: Pane | None = None
    home: str = ""  # the host's own folder
    program: str = ""  # and its executable
    background: bool = False  # it has no terminal of its own
    clears_unseen: bool = False  # no event says that it left a conversation by /clear
    followed: bool = False  # our mod runs in it
    ours: bool = False  # we revived it, and nobody has typed in it since
    granted: tuple[tuple[str, str], ...] = ()  # by `always`, for as long as this process lives
    mode: str = ""  # the host's permission mode
    launch: dict[str, Any] = {}  # noqa: RUF012  # whatever else its host needs to revive it as it was
    transcript: str = ""
    listener: int = 0  # for a task, its listener's thread
    gitdir: str = ""  # and its worktree's own git folder


class Turn(NamedTuple):
    id: str = ""  # the host's, from the last prompt
    instruction: str = ""  # the reply that it works on
    reply_thread: int | None = None  # the thread that it owes an answer, armed or not
    typed_ahead: bool = False  # the last prompt was typed while it ran, so the host holds that prompt
    plan_approved: bool = False  # by mail, while the terminal still shows its menu
    rounds: int = 0  # replies passed on by Stop in a row, with no tool call between them
    mailed_at: float = 0  # when a reply began it, until the owner has been told that it still runs


class Job(NamedTuple):
    id: str
    text: str
    is_agent: bool = False


class Background(NamedTuple):
    """What can start a turn with no word from the owner."""

    jobs: tuple[Job, ...] = ()
    loops: tuple[str, ...] = ()  # prompts that the host submits on a timer


class Told(NamedTuple):
    """What the owner knows already."""

    at: float = 0  # when a mail last said that the session needs them
    incident: str = ""  # the failure that was reported
    notes: tuple[str, ...] = ()  # the codes of what its next mail must add
    greet_at: float = 0  # when to mail its last answer, if it is still idle and has had no mail


class Snapshots(NamedTuple):
    """What the work tree held. Empty where git could not say."""

    armed: str
    reported: str


class Session(NamedTuple):
    id: int
    host: str
    host_id: str  # the host's own id for the conversation
    folder: str
    state: State
    since: float  # when its activity last changed
    way: str
    route: Route
    turn: Turn
    task: str  # a prompt that says what it is about
    message: str  # the start of the agent's last
    background: Background
    told: Told
    typed_at: float
    watched_at: float
    resets_at: float  # of a usage limit; kept until the host's own going on has been seen
    snapshots: Snapshots | None  # None until the bridge has taken the first

    @property
    def armed(self) -> bool:
        return self.state.mode in ARMED

    @property
    def braked(self) -> bool:
        return self.state.brake is not Brake.FREE

    @property
    def in_a_turn(self) -> bool:
        return self.state.activity in IN_A_TURN

    @property
    def open(self) -> bool:
        return self.state.holder not in (Holder.GONE, Holder.ENDED)

    @property
    def pid(self) -> int:
        return self.route.process.pid if self.route.process else 0

    @property
    def bell(self) -> str:
        return bell_of(self.id)


class Parting(NamedTuple):
    """How a turn seems to have ended, kept until that is certain."""

    text: str  # the agent's last message, or the host's error
    seconds: float | None  # that the turn took
    at: float
    place: int  # the transcript's length then
    plan: str = ""  # that the turn ended with


def bell_of(session_id: int) -> str:
    return f"session/{session_id}/"
