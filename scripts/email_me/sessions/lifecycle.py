"""A session's life, as four tables: state and event give the next state and its effects.

Pure. `transitions.apply` stores the state and carries out the effects, and nothing else changes a state.
docs/architecture.md prints these tables, and a test compares the two.
"""

from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from email_me.model.session import IN_A_TURN, Activity, Brake, Holder, Mode, State


class Happened(StrEnum):
    # The owner
    ARMED = auto()
    ARMED_ONCE = auto()
    ALL_ARMED = auto()
    TURNED_OFF = auto()
    STOP_ORDERED = auto()  # `stop` or `/stop`
    DISMISSED = auto()  # `stop` alone
    OWNER_TYPED = auto()
    REPLY_TAKEN = auto()
    # The agent
    HOST_PROMPTED = auto()  # a job's notice, a loop's tick, a prompt that was typed ahead
    TOOL_CALLED = auto()
    SUBAGENT_ACTED = auto()
    REQUEST_FAILED = auto()
    REQUEST_RETRIED = auto()
    STOP_FIRED = auto()
    TURN_ENDED = auto()
    TURN_FAILED = auto()
    LIMIT_HIT = auto()
    LIMIT_RESET = auto()
    TURN_HALTED = auto()
    INTERRUPTED = auto()
    # Our own hooks and the bridge
    REPORTED = auto()
    WAIT_BEGAN = auto()
    WAIT_ENDED = auto()
    WAIT_TIMED_OUT = auto()
    ROUNDS_RAN_OUT = auto()
    STOP_LANDED = auto()
    # The process
    FOUND = auto()
    RESUMED = auto()  # in another process, or after it was gone
    CLEAR_BEGAN = auto()
    CLEARED = auto()
    SIGHTED = auto()  # in the host's own files, with no hook
    LOST = auto()
    WENT_QUIET = auto()  # lost, and the owner need not hear of it
    REVIVAL_BEGAN = auto()
    REVIVED = auto()
    REVIVAL_FAILED = auto()
    COPY_FAILED = auto()
    EXITED = auto()
    EXPIRED = auto()
    LISTENER_ENDED = auto()


class Effect(Enum):
    """In the order in which they are carried out."""

    REFUSE = auto()  # and nothing else changes
    REPORT = auto()
    CONFIRM_STOP = auto()
    TELL_END = auto()
    TELL_RESUMED = auto()
    CLOSE_REQUESTS = auto()
    RETURN_QUEUE = auto()
    CLOSE_KEYS = auto()
    FORGET_PROCESS = auto()
    START_AFRESH = auto()  # changes are counted from here, and old news may be told again


class Row(NamedTuple):
    before: tuple[Any, ...]
    events: tuple[Happened, ...]
    after: Any  # None: it stays
    effects: tuple[Effect, ...] = ()


class Step(NamedTuple):
    state: State
    effects: tuple[Effect, ...]
    restarts_clock: bool  # a turn or a wait began or ended


H, E = Happened, Effect
ANY = ()
_CLOSE = (E.CLOSE_REQUESTS, E.RETURN_QUEUE, E.CLOSE_KEYS)
_OPEN = (Holder.UNSEEN, Holder.PRESENT, Holder.CLEARING)
_PROMPTS = (H.OWNER_TYPED, H.REPLY_TAKEN)
_PROCESS_ENDS = (H.RESUMED, H.CLEARED, H.LOST, H.WENT_QUIET, H.EXITED)

# In each table the first row that fits decides, and with none, that part stays as it is.
TABLES: dict[str, tuple[Row, ...]] = {
    "brake": (
        Row(ANY, (H.STOP_ORDERED,), Brake.ORDERED),
        Row(
            (Brake.ORDERED, Brake.HELD), (H.HOST_PROMPTED, H.TOOL_CALLED, H.SUBAGENT_ACTED), None, (E.REFUSE,)
        ),
        Row(
            (Brake.ORDERED,), (H.STOP_LANDED, H.RESUMED, H.LOST, H.WENT_QUIET), Brake.HELD, (E.CONFIRM_STOP,)
        ),
        Row((Brake.ORDERED,), (*_PROMPTS, H.EXITED), Brake.FREE, (E.CONFIRM_STOP,)),
        Row((Brake.HELD,), (*_PROMPTS, H.EXITED), Brake.FREE),
    ),
    "mode": (
        Row((Mode.OFF, Mode.DECLINED), (H.ARMED,), Mode.ON, (E.START_AFRESH,)),
        Row((Mode.OFF, Mode.DECLINED), (H.ARMED_ONCE,), Mode.ONCE, (E.START_AFRESH,)),
        Row(ANY, (H.ARMED,), Mode.ON),
        Row(ANY, (H.ARMED_ONCE,), Mode.ONCE),
        Row((Mode.DECLINED,), (H.ALL_ARMED,), Mode.OFF),
        Row((Mode.ONCE,), (H.REPORTED,), Mode.SPENT),
        Row((Mode.SPENT,), (H.REPLY_TAKEN, H.STOP_FIRED, H.TURN_FAILED, H.LIMIT_HIT), Mode.DECLINED, _CLOSE),
        Row(ANY, (H.TURNED_OFF, H.DISMISSED), Mode.DECLINED, _CLOSE),
        Row(ANY, (H.EXITED, H.EXPIRED, H.LISTENER_ENDED), Mode.OFF, _CLOSE),
    ),
    "activity": (
        Row((Activity.STOPPING,), (*_PROMPTS, H.HOST_PROMPTED), Activity.WORKING, (E.REPORT,)),
        Row((Activity.STOPPING,), (H.TURN_ENDED, *_PROCESS_ENDS), Activity.IDLE, (E.REPORT,)),
        Row((Activity.STOPPING,), (H.WAIT_BEGAN,), Activity.WAITING, (E.REPORT,)),
        Row((Activity.STOPPING,), (H.ROUNDS_RAN_OUT,), Activity.OUT_OF_ROUNDS, (E.REPORT,)),
        Row((Activity.STOPPING,), (H.TURN_HALTED,), Activity.HALTED, (E.REPORT,)),
        Row((Activity.STOPPING, Activity.STUMBLED), (H.TOOL_CALLED,), Activity.WORKING),
        Row((Activity.STUMBLED,), (H.REQUEST_RETRIED,), Activity.WORKING),
        Row((Activity.WORKING,), (H.HOST_PROMPTED,), None),
        Row(IN_A_TURN, (H.REQUEST_FAILED,), Activity.STUMBLED),
        Row(IN_A_TURN, (H.TURN_ENDED,), Activity.IDLE),
        Row((Activity.WAITING,), (H.WAIT_BEGAN,), Activity.WAITING),
        Row((Activity.WAITING,), (H.WAIT_ENDED,), Activity.IDLE),
        Row((Activity.WAITING,), (H.WAIT_TIMED_OUT,), Activity.TIMED_OUT),
        Row((Activity.OUTDATED,), (H.FOUND,), Activity.IDLE),
        Row((Activity.LIMITED,), (H.LIMIT_RESET,), Activity.IDLE),
        Row((Activity.LIMITED,), (H.RESUMED, H.LOST, H.WENT_QUIET, H.TURN_HALTED, H.INTERRUPTED), None),
        Row(ANY, (*_PROMPTS, H.HOST_PROMPTED), Activity.WORKING),
        Row(ANY, (H.STOP_FIRED,), Activity.STOPPING),
        Row(ANY, (H.TURN_FAILED,), Activity.FAILED, (E.REPORT,)),
        Row(ANY, (H.LIMIT_HIT,), Activity.LIMITED, (E.REPORT,)),
        Row(ANY, (H.TURN_HALTED,), Activity.HALTED),
        Row(ANY, (H.INTERRUPTED,), Activity.INTERRUPTED),
        Row(
            ANY,
            (*_PROCESS_ENDS, H.CLEAR_BEGAN, H.REVIVAL_BEGAN, H.REVIVED, H.EXPIRED, H.LISTENER_ENDED),
            Activity.IDLE,
        ),
    ),
    "holder": (
        Row((Holder.UNSEEN, Holder.ENDED), (H.FOUND, H.RESUMED), Holder.PRESENT),
        Row(
            (Holder.REVIVING,), (H.RESUMED, H.EXITED), None
        ),  # what we started must still be taken up, to be ended
        Row(ANY, (H.RESUMED,), Holder.PRESENT, (E.TELL_RESUMED, E.CLOSE_REQUESTS)),
        Row((Holder.UNSEEN, Holder.PRESENT), (H.CLEAR_BEGAN,), Holder.CLEARING),
        Row((*_OPEN, Holder.GONE), (H.CLEARED,), Holder.PRESENT, (E.CLOSE_REQUESTS,)),
        Row(_OPEN, (H.LOST,), Holder.GONE, (E.TELL_END, E.CLOSE_REQUESTS)),
        Row(_OPEN, (H.WENT_QUIET,), Holder.GONE, (E.CLOSE_REQUESTS,)),
        Row((Holder.UNSEEN, Holder.GONE), (H.SIGHTED,), Holder.PRESENT),
        Row((Holder.PRESENT, Holder.GONE), (H.REVIVAL_BEGAN,), Holder.REVIVING, (E.CLOSE_REQUESTS,)),
        Row((Holder.REVIVING,), (H.REVIVED, H.COPY_FAILED), Holder.PRESENT),
        Row((Holder.REVIVING,), (H.REVIVAL_FAILED,), Holder.GONE),
        Row(_OPEN, (H.EXITED,), Holder.ENDED, (E.TELL_END,)),
        Row(ANY, (H.EXITED, H.EXPIRED, H.LISTENER_ENDED), Holder.ENDED),
        Row((Holder.GONE, Holder.ENDED), (H.ARMED, H.ARMED_ONCE), Holder.UNSEEN, (E.FORGET_PROCESS,)),
    ),
}


def after(state: State, event: Happened) -> Step:
    rows = {
        part: row for part, table in TABLES.items() if (row := _fitting(table, getattr(state, part), event))
    }
    effects = {effect for row in rows.values() for effect in row.effects}
    if Effect.REFUSE in effects:
        return Step(state, (Effect.REFUSE,), False)
    moves = {part: row.after for part, row in rows.items() if row.after}
    new = state._replace(**moves)
    prompted = event in (*_PROMPTS, H.HOST_PROMPTED)
    same_turn = state.activity in IN_A_TURN and new.activity in IN_A_TURN and not prompted
    ordered = tuple(effect for effect in Effect if effect in effects)
    return Step(new, ordered, "activity" in moves and not same_turn)


def _fitting(table: tuple[Row, ...], value: object, event: Happened) -> Row | None:
    return next(
        (row for row in table if event in row.events and (not row.before or value in row.before)), None
    )
