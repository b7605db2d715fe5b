"""Arm or disarm from a shell: one session by its id, or the whole machine."""

from email_me import hosts
from email_me.errors import UserError
from email_me.model.reasons import Closure, News
from email_me.model.session import Mode
from email_me.sessions import arming, holders, listeners, requests
from email_me.sessions.lifecycle import Happened
from email_me.sessions.transitions import apply
from email_me.store import Store, gate


def switch(store: Store, mode: Mode, host_id: str | None, *, for_all: bool) -> str:
    """With no id, it is for the session whose shell this is. Returns what to tell the user."""
    around = [each for each in hosts.around_this_shell() if host_id in (None, each[1])]
    if not (host_id or for_all or around):
        raise UserError("Which session? Add --session ID, or --all.")
    with store.transaction():
        if for_all:
            disarm(store) if mode is Mode.OFF else _arm(store, mode)
            return f"email-me is {mode} for all sessions."
        # Its first hook event says which host it is.
        host, host_id = around[0] if around else (hosts.SHELL, host_id or "")
        session = holders.ensure(store, host, host_id)
        if mode is Mode.OFF:
            for each in [session] if around else store.sessions.named(host_id):
                arming.disarm(store, each)
        else:
            arming.arm(store, session, mode)
    return f"email-me is {mode} for session {host_id}."


def _arm(store: Store, mode: Mode) -> None:
    """Each interactive session is armed at its next event."""
    gate.set_all(mode)
    for session in store.sessions.declined():
        apply(store, session, Happened.ALL_ARMED)


def disarm(store: Store) -> int:
    """End every listener, session and request. Returns how many sessions there were."""
    gate.set_all(None)
    count = len(store.sessions.active())
    for listener in store.listeners.running():
        listeners.close(store, listener.thread_id, News.LISTENER_INTERRUPTED)
    for session in store.sessions.active():
        arming.disarm(store, session)
    for request in store.requests.open():
        requests.close(store, request, Closure.DISARMED)
    return count
