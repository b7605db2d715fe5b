"""Tell the owner of a mail that was refused, but never so often that it could flood them."""

from typing import Unpack

from email_me.model.letter import Content
from email_me.model.reason import Reason
from email_me.model.reasons import Caveat, Closure, Unrun
from email_me.model.refusals import MAY_BE_FORGED
from email_me.model.thread import Thread
from email_me.sessions.transitions import resumption
from email_me.store import Store

QUIET_SECONDS = 600
MOST_IN_AN_HOUR = 8
_FROM_ANYONE = {reason.code for reason in (*MAY_BE_FORGED, Unrun.RESPONDER)}


def refuse(store: Store, thread: Thread, why: Reason, /, **more: Unpack[Content]) -> None:
    now = store.now()
    content: Content = {"outcome": "failed", "replies": not thread.closed, "refusal": True}
    if why.code in _FROM_ANYONE:
        if any(
            each.data["reason"] == why.code for each in store.outbox.refusals_in(thread, now - QUIET_SECONDS)
        ):
            return
        if why in MAY_BE_FORGED:
            content["caveat"] = Caveat.QUIET_FOR_MINUTES
    else:
        earlier = store.outbox.refusals_in(thread, now - 3600)
        count = 1 + sum(each.data["reason"] not in _FROM_ANYONE for each in earlier)
        if count > MOST_IN_AN_HOUR:
            return
        if count == MOST_IN_AN_HOUR:
            content["caveat"] = Caveat.QUIET_FOR_AN_HOUR
    if why is Closure.ENDED and thread.session_id:
        content |= resumption(store.sessions.get(thread.session_id))
    store.outbox.notice(thread, why, **(content | more))
