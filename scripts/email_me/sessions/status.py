"""What a session is doing, as far as can be observed."""

from email_me import hosts, log
from email_me.model.glimpse import Glimpse
from email_me.model.letter import Summary
from email_me.model.reasons import Doing
from email_me.model.session import Activity, Holder, Mode, Session, Sight
from email_me.model.thread import UNRUN
from email_me.sessions import arming, reports
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, bells, gate
from email_me.ways.block import Block

# The host marks itself busy only a moment after the prompt hook has run.
SETTLING_SECONDS = 2


def refreshed(store: Store, session: Session) -> Session:
    """No hook fires for a prompt that was blocked, nor in Claude Code for Esc. So a turn may be over."""
    host, settled = hosts.of(session), store.now() - session.since > SETTLING_SECONDS
    if session.state.activity is Activity.WORKING and settled and host.turn_is_over(session):
        with store.transaction():
            if store.sessions.get(session.id) == session:
                return apply(
                    store, session, Happened.TURN_ENDED if host.reports_interrupts else Happened.INTERRUPTED
                )
    return session


def running(session: Session) -> bool:
    """A turn can begin with no prompt hook: before it was armed, or from the host's own queue."""
    called_a_tool = gate.last_tool(session)[1] > session.since and not session.braked
    # The host still shows the turn that we have just reported, until its last hook is through.
    sight = hosts.of(session).sight(session, since=session.told.at if session.told.at == session.since else 0)
    busy = session.state.activity is not Activity.WAITING and sight is Sight.BUSY
    return session.in_a_turn or (session.open and (called_a_tool or busy))


def describe(store: Store, session: Session) -> Summary:
    session = refreshed(store, session)
    doing, mode = _doing(store, session), session.state.mode
    tool, tool_at = gate.last_tool(session)
    return {
        "id": session.host_id,
        "host": hosts.of(session).title,
        "folder": session.folder,
        "mode": {Mode.SPENT: Mode.ONCE, Mode.DECLINED: Mode.OFF}.get(mode, mode),
        "watching": arming.watching(store, session),
        "way": hosts.way_of(session).name,
        "state": doing,
        "at": store.now(),
        "since": session.since,
        "resets_at": session.resets_at,
        "tool": tool if doing is Doing.WORKING and tool_at > session.since else "",
        "message": session.message,
        "jobs": [job.text for job in session.background.jobs if session.open],
        "granted": list(session.route.granted) if session.open else [],
        "requests": [request.id for request in store.requests.open_in(session)],
        "queued": [each.text for each in store.inbox.of(session, *UNRUN)],
    }


def describe_live(store: Store, session: Session) -> Summary:
    """With what the host's own records add, as far as it agrees with the state."""
    summary, glimpse = describe(store, session), _glimpse(session)
    working, ended = summary["state"] is Doing.WORKING, glimpse.pop("ended_jobs", [])
    summary["message"] = reports.excerpt(glimpse.pop("words", "")) or summary["message"]
    summary["jobs"] = [job.text for job in session.background.jobs if session.open and job.id not in ended]
    if "commands" in glimpse:
        commands = [each for each in glimpse["commands"] if working]
        glimpse["commands"] = [each | {"text": reports.excerpt(each["text"])} for each in commands]
        summary["tool"] = ""
    summary.update(glimpse)  # type: ignore[typeddict-item]
    return summary


def _glimpse(session: Session) -> Glimpse:
    try:
        return hosts.of(session).glimpse(session) if session.route.transcript else {}
    except (LookupError, ValueError, TypeError, AttributeError) as error:  # the format is the host's own
        log.failure("reading a transcript", error)
        return {}


def _doing(store: Store, session: Session) -> Doing:
    if session.state.activity is Activity.LIMITED:
        return Doing.LIMITED
    if not session.open:
        return Doing.CLOSED if session.state.holder is Holder.GONE else Doing.ENDED
    if store.requests.open_in(session) or hosts.of(session).sight(session) is Sight.DIALOG:
        return Doing.ASKING
    if running(session):
        return Doing.WORKING
    if session.state.activity is Activity.WAITING and bells.listening(Block.bell(session)):
        return Doing.WAITING
    return Doing.STOPPED if session.braked else Doing.IDLE
