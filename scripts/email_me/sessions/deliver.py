"""Hand an instruction to its session once, by any way, or tell the owner why not.

HANDED is committed before the side effect, so a crash can leave doubt but never a second run.
"""

from email_me import hosts, log
from email_me.config import Remote
from email_me.hosts import transcript
from email_me.model.reasons import Delay, Settled, Unrun
from email_me.model.session import Activity, Brake, Holder, Session
from email_me.model.thread import Instruction, Progress, ThreadKind, Urge
from email_me.sessions import arming, chores, plans, queue, revival
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply, resumption
from email_me.store import Store, gate
from email_me.ways.base import Obstacle, Refused, Way

RECEIPT_SECONDS = 60
NOTICE_SECONDS = 2
STARTING_SECONDS = 6  # a follower may be starting, after a resume or a crash
BUSY_NOTICE_SECONDS = 10 * 60
OTHER_HOOKS_SECONDS = 10 * 60  # the longest that a host lets a prompt hook run by default


def deliver(store: Store, session: Session, way: Way) -> bool:
    """Hand over the oldest queued instruction, if nothing is in the way. True if one went."""
    if not (first := _next(store, session)) or _obstacle(session, way, first):
        return False
    with store.transaction():
        instruction = _next(store, session)
        if not instruction or store.sessions.get(session.id) != session:
            return False  # that change woke the caller, which will try again
        text = queue.introduced(session, instruction, way)
        store.inbox.move(instruction, Progress.HANDED, place=transcript.length(session.route.transcript))
        if way.takes_tickets and not instruction.chore:
            gate.issue_ticket(session.host_id, instruction.ref)
    log.write(f"instruction {instruction.ref}: handed to {session.host_id} by {way.name}")
    try:
        if instruction.chore:
            way.perform(session, instruction.chore, instruction.ref)
        else:
            way.hand(session, text, instruction.ref)
    except Refused as refusal:
        refused(store, instruction.ref, str(refusal))
        return False
    if way.certain:
        with store.transaction():
            # A stop that came while the text was on its way must still halt the turn that it starts.
            stopped = store.inbox.get(instruction.id).state is Progress.WITHDRAWN
            received(store, session, instruction, way)
            if stopped:
                apply(store, session, Happened.STOP_ORDERED)
    return True


def named_in(store: Store, session: Session, prompt: str) -> Instruction | None:
    """The instruction that this prompt carries, unless it ran already and the user is repeating it."""
    match = queue.REF.search(prompt)
    instruction = store.inbox.find(match[1]) if match else None
    if instruction and instruction.session_id == session.id:
        return None if instruction.state in (Progress.TAKEN, Progress.DONE) else instruction
    return None


def collect(store: Store, session: Session, *, last_chance: bool = False) -> Session:
    """Record a receipt that the launcher took by itself. After the last chance, the prompt hook decides."""
    if last_chance:
        gate.revoke_ticket(session.host_id)
    handed = store.inbox.first_of(session, Progress.HANDED)
    if not (handed and gate.ticket_was_taken(session.host_id, handed.ref)):
        return session
    with store.transaction():
        if store.inbox.get(handed.id).state is Progress.HANDED:
            received(store, session, handed, hosts.way_of(session))
    return store.sessions.get(session.id)


def received(store: Store, session: Session, instruction: Instruction, way: Way) -> Session:
    place = 0 if way.certain or way.reports_blocks else instruction.place
    plans.superseded(store, session, Settled.ABANDONED)
    store.inbox.move(instruction, Progress.TAKEN if place else Progress.DONE, place=place)
    before = store.sessions.get(session.id)
    joins = before.state.activity is Activity.WORKING and before.turn.instruction
    session = apply(store, session, Happened.REPLY_TAKEN)
    thread = store.threads.get(instruction.thread_id)
    owed = thread.id if not thread.closed and (thread.kind is ThreadKind.FRESH or not before.armed) else None
    store.sessions.set_told(session, session.told._replace(incident=""))
    return store.sessions.set_turn(
        session,
        session.turn._replace(
            instruction=instruction.text * (instruction.urge is not Urge.OURS),
            reply_thread=owed,
            mailed_at=before.turn.mailed_at if joins else store.now(),
        ),
    )


def refused(store: Store, ref: str, detail: str) -> None:
    """The host turned it down, before or after our prompt hook saw it."""
    with store.transaction():
        instruction = store.inbox.find(ref)
        if instruction and instruction.state is Progress.HANDED and instruction.urge is Urge.RETRIED:
            store.inbox.move(store.inbox.set_urge(instruction, Urge.REFUSED), Progress.QUEUED)
        elif instruction and instruction.state in (Progress.HANDED, Progress.TAKEN, Progress.DONE):
            why = Unrun.HOST_REFUSED if instruction.state is Progress.HANDED else Unrun.BLOCKED
            queue.give_back(store, instruction, why, detail=detail)


def way_for(store: Store, session: Session) -> Way:
    """Its usual way. A chore takes the host's own, and so does a retry where a hook no longer waits."""
    way, first = hosts.way_of(session), store.inbox.first_of(session, Progress.QUEUED)
    if first is None:
        return way
    hook_has_left = way.holds_stop and isinstance(way.obstacle(session), Unrun)
    if (first.urge is not Urge.USUAL and hook_has_left) or (first.chore and not way.holds_stop):
        own = hosts.of(session).own_way(session.route)
        return own if own.available(session) else way
    return way


def settle(store: Store, session: Session, remote: Remote) -> None:
    """The bridge's part: push what can be pushed, revive what must be, and let nothing wait in silence."""
    session = collect(store, session)
    way = way_for(store, session)
    _await_receipts(store, session, way)
    takes_mail = arming.takes_mail(store, session)
    first = store.inbox.first_of(session, Progress.QUEUED)
    if not first or (takes_mail and way.pushed and deliver(store, session, way)):
        return None
    obstacle = _obstacle(session, way, first) if takes_mail else Unrun.NOT_ARMED
    if isinstance(obstacle, Unrun) and session.open and way.holds_stop and arming.watching(store, session):
        obstacle = Delay.BUSY  # the next tick takes it
    waited = store.now() - max(first.changed_at, session.since)
    if obstacle is None or (obstacle is Unrun.NOT_WAITING and waited < STARTING_SECONDS):
        return None  # a process of the session's own takes it
    insists = obstacle is Unrun.GONE or first.urge in (Urge.RETRIED, Urge.REFUSED)
    insists = insists and obstacle not in (Unrun.NO_CHORES, Unrun.ONLY_COMPACTS)
    if isinstance(obstacle, Unrun) and insists and session.armed and _can_be_revived(session, remote):
        return revival.begin(store, session)
    with store.transaction():
        if store.sessions.get(session.id) == session:
            for instruction in store.inbox.of(session, Progress.QUEUED):
                _held_up(store, session, instruction, obstacle)
    return None


def _can_be_revived(session: Session, remote: Remote) -> bool:
    known = session.state.holder in (Holder.PRESENT, Holder.GONE) and bool(session.route.home)
    return known and remote.resume_hours > 0


def _obstacle(session: Session, way: Way, first: Instruction) -> Obstacle | None:
    activity = session.state.activity
    if activity is Activity.LIMITED:
        return Delay.LIMIT
    if not session.open:
        return Unrun.GONE
    if activity is Activity.OUTDATED:
        return Delay.OUTDATED
    # A reply frees the brake, so the stop must land first.
    if session.state.brake is Brake.ORDERED or session.state.holder is Holder.REVIVING:
        return Delay.BUSY
    if first.urge is Urge.REFUSED:
        return Unrun.HOST_REFUSED
    if activity is Activity.INTERRUPTED and way.yields_to_esc and first.urge is Urge.USUAL:
        return Unrun.INTERRUPTED
    return (first.chore and chores.obstacle(session, way, first.chore)) or way.obstacle(session)


def _held_up(store: Store, session: Session, instruction: Instruction, obstacle: Obstacle) -> None:
    if isinstance(obstacle, Unrun):
        return queue.give_back(store, instruction, obstacle, **({} if session.open else resumption(session)))
    busy = obstacle is Delay.BUSY
    # A screen that is being redrawn looks like an obstacle too.
    waited = store.now() - (instruction.changed_at if busy else max(instruction.changed_at, session.since))
    is_news = instruction.delay in (None, Delay.BUSY) and instruction.delay is not obstacle
    if is_news and waited > (BUSY_NOTICE_SECONDS if busy else NOTICE_SECONDS):
        queue.tell(store, store.inbox.set_delay(instruction, obstacle), obstacle, resets_at=session.resets_at)
    return None


def _await_receipts(store: Store, session: Session, way: Way) -> None:
    for instruction in store.inbox.of(session, Progress.HANDED, Progress.TAKEN):
        if instruction.state is Progress.TAKEN:
            _look_for_a_block(store, session, instruction)
            continue
        if instruction.chore:
            chores.await_end(store, session, instruction, hosts.of(session).own_way(session.route))
            continue
        held_by_the_host = (way.enters_turns and session.in_a_turn) or session.state.holder is Holder.REVIVING
        if (
            not held_by_the_host
            and store.now() - max(instruction.changed_at, session.since) > RECEIPT_SECONDS
        ):
            with store.transaction():
                collect(store, session, last_chance=True)
                if store.inbox.get(instruction.id).state is Progress.HANDED:
                    queue.give_back(store, instruction, Unrun.UNCONFIRMED, Progress.UNSURE)


def _look_for_a_block(store: Store, session: Session, instruction: Instruction) -> None:
    """Our prompt hook runs beside the user's own, and cannot see what they decide."""
    block = hosts.of(session).blocked_prompt(session, instruction.place, instruction.ref)
    moved_on = (
        session.state.activity is not Activity.WORKING or gate.last_tool(session)[1] > instruction.changed_at
    )
    if block is not None or moved_on or store.now() - instruction.changed_at > OTHER_HOOKS_SECONDS:
        with store.transaction():
            if block is None:
                store.inbox.move(instruction, Progress.DONE)
            else:
                refused(store, instruction.ref, block)
    if block is not None:
        hosts.way_of(session).tidy(session)


def _next(store: Store, session: Session) -> Instruction | None:
    busy = store.inbox.any_of(session, Progress.HANDED)
    return None if busy else store.inbox.first_of(session, Progress.QUEUED)
