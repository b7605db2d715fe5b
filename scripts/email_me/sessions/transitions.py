"""Move a session along the lifecycle's table, and carry out the effects. Call it inside a transaction."""

from typing import Unpack

from email_me import hosts, log
from email_me.model.letter import Content, LetterKind
from email_me.model.reasons import Closure, News, Settled
from email_me.model.session import Activity, Background, Route, Session, Told, Turn
from email_me.model.thread import Progress
from email_me.sessions import lifecycle, queue, reports, requests
from email_me.sessions.lifecycle import Effect, Happened
from email_me.store import Store, bells

_CLOSURES = {
    Happened.TURNED_OFF: Closure.DISARMED,
    Happened.DISMISSED: Closure.STOPPED,
    Happened.EXITED: Closure.ENDED,
    Happened.EXPIRED: Closure.ENDED,
    Happened.LISTENER_ENDED: Closure.LISTENER_ENDED,
}


def refuses(session: Session, event: Happened) -> bool:
    return Effect.REFUSE in lifecycle.after(session.state, event).effects


def apply(store: Store, session: Session, event: Happened, **content: Unpack[Content]) -> Session:
    """`content` is for the mail that the event itself causes: a report, or the news of an end."""
    before = store.sessions.get(session.id)
    step = lifecycle.after(before.state, event)
    session = before
    if step.state != before.state or step.restarts_clock:
        session = store.sessions.set_state(
            before, step.state, store.now() if step.restarts_clock else before.since
        )
    closure = _CLOSURES.get(event, Closure.ONCE_SPENT) if Effect.CLOSE_KEYS in step.effects else None
    reported = False
    for effect in step.effects:
        if effect is Effect.REPORT:
            # A report that was still to go has nothing to do with why the session ends.
            reported = reports.send(store, before, {} if Effect.TELL_END in step.effects else content)
        else:
            _carry_out(store, before, effect, closure, content)
    if step.state.activity not in (Activity.STOPPING, Activity.STUMBLED) and before.in_a_turn:
        store.sessions.set_parting(session, None)
    if session.armed != before.armed:
        log.write(f"session {session.host_id}: {'armed' if session.armed else f'disarmed ({event})'}")
    return apply(store, session, Happened.REPORTED) if reported else store.sessions.get(session.id)


def resumption(session: Session) -> Content:
    """For a notice: the command that resumes a session whose process has gone."""
    import shlex

    words = hosts.of(session).resume_words(session.host_id)
    return {"command": f"cd {shlex.quote(session.folder)} && {shlex.join(words)}"} if words else {}


def _carry_out(
    store: Store, before: Session, effect: Effect, closure: Closure | None, content: Content
) -> None:
    match effect:
        case Effect.CONFIRM_STOP:
            store.outbox.release(before)
        case Effect.TELL_END if before.armed or before.turn.reply_thread:
            news: Content = {"reason": News.EXITED, "outcome": "done", "replies": closure is None}
            store.outbox.add(store.threads.of(before), LetterKind.NOTICE, news | content | resumption(before))
        case Effect.TELL_RESUMED if before.armed:
            store.outbox.notice(store.threads.of(before), News.RESUMED)
        case Effect.CLOSE_REQUESTS:
            requests.close_all(store, before, closure or Settled.ABANDONED)
        case Effect.RETURN_QUEUE if closure:
            more = resumption(before) if closure is Closure.ENDED else {}
            for instruction in store.inbox.of(before, Progress.HELD, Progress.QUEUED):
                queue.give_back(store, instruction, closure, **more)
        case Effect.CLOSE_KEYS if closure:
            store.threads.close_all(before, closure)
            session = store.sessions.set_watched_at(before, 0)
            store.sessions.set_turn(session, session.turn._replace(reply_thread=None))
        case Effect.FORGET_PROCESS:
            store.sessions.set_route(before, Route(home=before.route.home), before.way)
            store.sessions.set_background(before, Background())
            store.sessions.set_turn(before, Turn())
        case Effect.START_AFRESH:
            store.sessions.set_snapshots(before, None)
            store.sessions.set_told(before, Told())
            store.ring(bells.POST)
