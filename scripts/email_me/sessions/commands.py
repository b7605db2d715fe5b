"""Our own commands, typed in a session and answered by the prompt hook with no model call."""

import re
from typing import Literal

from email_me import config, hosts, program, sleep
from email_me.errors import UserError
from email_me.model.event import Emit, Event, Hook, Outcome
from email_me.model.letter import LetterKind
from email_me.model.request import Decision
from email_me.model.session import Mode
from email_me.sessions import arming, deliver, halts, holders, notify, queue, status, turns, waiting
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store
from email_me.ways.block import Tick

_COMMAND = re.compile(r"\s*[/$]email-me:(remote|notify|watch|setup)(?:\s+(.*)|\Z)", re.DOTALL)
_SENT = "email-me has already mailed that text: do not send it again. The user's checked reply follows."


def named_by(event: Event) -> re.Match[str] | None:
    """The command's name and its arguments."""
    typed = event.kind is Hook.PROMPT and not event.subagent
    return _COMMAND.match(event.text) if typed else None


def run(store: Store, event: Event, name: str, arguments: str, emit: Emit) -> None:
    _COMMANDS[name](store, event, arguments, emit)


def _remote(store: Store, event: Event, arguments: str, emit: Emit) -> None:
    host = hosts.AGENTS[event.host]
    mode, task = [*arguments.split(maxsplit=1), "", ""][:2]
    mode = mode.lower() or "status"
    if mode not in ("on", "auto", "once", "off", "status") or (task and mode == "status"):
        raise UserError(f"Use {host.command_prefix}email-me:remote on|auto|once|off|status [task].")
    if mode == "status":
        return emit(Outcome("answer", _status(store, event)))
    if mode == "off":
        with store.transaction():
            session = arming.disarm(store, holders.ensure(store, host, event.host_id, event.folder))
            if task:
                turns.typed(store, session, task)
        return emit(Outcome("pass" if task else "answer", "email-me is off for this session."))
    settings = config.load()
    session = holders.claim(store, event, afresh=True)
    if fault := host.preferred_way(settings.remote.delivery, session.route).fault(session.route):
        raise UserError(f"Not armed: {fault}")
    with store.transaction():
        session = arming.arm(store, session, Mode(mode))
        if task:
            turns.typed(store, session, task)
        else:
            if event.mid_turn and not host.turn_is_over(session):
                session = apply(store, session, Happened.HOST_PROMPTED)
            greet_at = store.now() + settings.remote.quiet_seconds
            store.sessions.set_told(session, session.told._replace(greet_at=greet_at))
    faults = waiting.login_faults(store)
    scope = "One report goes" if mode == "once" else "Reports go"
    when = (
        f"after {settings.remote.quiet_seconds} s with no key pressed"
        if mode == "auto"
        else "from the next stop"
    )
    working = f"{scope} to {settings.account.owner}, {when}."
    news = f"But mail is not working: {faults[0]}" if faults else working + sleep.outlook(settings.remote)
    return emit(Outcome("pass" if task else "answer", f"email-me is armed. {news}"))


def _status(store: Store, event: Event) -> str:
    config.load()
    session = holders.find(store, hosts.AGENTS[event.host], event.host_id)
    if not session or not session.armed:
        return "email-me is off for this session."
    now = status.describe(store, session)
    counts = f"{len(now['queued'])} queued, {store.outbox.count_unsent()} unsent."
    line = f"email-me is armed ({now['mode']}), delivery by {now['way']}: {counts}"
    return " ".join([line, *waiting.faults(store)])


def _notify(store: Store, event: Event, arguments: str, emit: Emit) -> None:
    wait, text = re.findall(r"(--wait(?:\s+|\Z))?(.*)", arguments, re.DOTALL)[0]
    session = holders.claim(store, event)
    note = notify.note(session, text.rstrip())
    if not wait:
        return emit(Outcome("answer", f"email-me: {notify.send(store, session, LetterKind.NOTE, note)}"))
    for request in notify.ask(store, session, note, config.load().remote.wait_seconds, by_agent=False):
        if request.decision is Decision.WORDS:
            reply = queue.fitted(session, Tick(), _SENT, request.words, f"request-{request.id}")
            with store.transaction():
                session = apply(store, session, Happened.OWNER_TYPED)
                store.sessions.set_turn(session, session.turn._replace(instruction=request.words, began_at=0))
            emit(Outcome("context", reply))
        else:
            ending = "The reply was stop." if request.decision else "No reply came in time."
            emit(Outcome("answer", f"email-me: {waiting.mail_fault(store, request.thread_id) or ending}"))
    return None


def _watch(store: Store, event: Event, arguments: str, emit: Emit) -> None:
    session = holders.claim(store, event)
    if session.braked and not session.watched_at and event.text in session.background.loops:
        return emit(
            Outcome("erase", halts.HELD_BACK)
        )  # `stop` ended the watch, and its loop is still ticking
    # A host keeps an answered command in the model's context, where a night of ticks would pile up.
    ending: Literal["erase", "answer"] = "erase" if arming.watching(store, session) else "answer"
    with store.transaction():
        session = store.sessions.set_watched_at(session, store.now())
    if not deliver.deliver(store, session, Tick(lambda text: emit(Outcome("context", text)))):
        emit(Outcome(ending, " ".join(["email-me is watching: no mail.", *waiting.faults(store)])))
    return None


def _setup(store: Store, event: Event, arguments: str, emit: Emit) -> None:
    command = f"{program.shell_command()} setup"
    emit(
        Outcome("answer", f"So that your password never reaches the model, run this in a terminal: {command}")
    )


_COMMANDS = {"remote": _remote, "notify": _notify, "watch": _watch, "setup": _setup}
