"""Read everything new in the mailbox, then act on all of it in one transaction with the cursors.

So a crash, a full disk or a silent resolver loses nothing and repeats nothing, and a later `stop` wins.
"""

import contextlib
import errno
import functools
import re
import sqlite3

from email_me import log
from email_me.config import Config
from email_me.errors import UserError
from email_me.mail import admission, admit
from email_me.mail.admission import Judgement
from email_me.mail.headers import Headers, digest
from email_me.mail.watch import Arrival, Watch
from email_me.model.bridge import Place
from email_me.model.reason import Reason
from email_me.model.refusals import Ignored, Refusal
from email_me.model.thread import Reply, ThreadKind
from email_me.sessions import incoming, notices
from email_me.store import Store

# In one mailbox a reply shows in the Inbox as well, often before the app has filed it under Sent.
TWIN_SECONDS = 60


class _Undo(Exception):
    """Rolls back a rehearsal."""


class Backlog:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self.watch = Watch(config.account, store.outbox.first_created_at, store.now)
        self._mailbox = f"{config.account.address} {self.watch.mailbox.link.name}"

    def take(self) -> None:
        store = self._store
        before = store.cursors.of(self._mailbox)
        places = dict(before)
        arrivals = self.watch.look(places)
        judged = [(arrival, judgement) for arrival in arrivals if (judgement := self._judge(arrival))]
        if places == before and self.seconds_until_due() > 0:
            return
        judged.sort(key=lambda pair: pair[0].mail.arrived_at)
        try:
            self._commit(places, judged)
        except Exception as error:
            if _may_pass(error):
                raise
            self._commit(places, [(arrival, self._rehearsed(judgement)) for arrival, judgement in judged])

    def seconds_until_due(self) -> float:
        """When `take` has work to do even if no mail comes."""
        due_at = self._store.twins.next_due_at()
        return float("inf") if due_at is None else due_at - self._store.now()

    def _judge(self, arrival: Arrival) -> Judgement | None:
        ledger, account, now = admission.StoreLedger(self._store), self._config.account, self._store.now()
        mail = Headers(arrival.mail.header)
        if not admission.concerns_us(ledger, account, arrival, mail, now):
            return None
        # The second try, as if the body were gone, is to tell the owner.
        for body in (functools.partial(self.watch.mailbox.body, arrival.mail.uid), bytes):
            try:
                return admission.judge(ledger, account, arrival, mail, body, now)
            except Exception as error:
                if _may_pass(error):
                    raise
                log.failure(f"reading mail {arrival.mail.uid} of {arrival.folder}", error)
        return None

    def _commit(self, places: dict[str, Place], judged: list[tuple[Arrival, Judgement]]) -> None:
        store = self._store
        with store.transaction():
            store.cursors.save(self._mailbox, places)
            store.seen.add(_twin(judgement) for arrival, judgement in judged if arrival.sent)
            if replies := [reply for pair in judged if (reply := self._settle(*pair))]:
                incoming.accept(store, self._config, replies)
            self._refuse_lone_twins()

    def _rehearsed(self, judgement: Judgement) -> Judgement:
        """A reply that the rules fail on is refused, so that it cannot hold up the rest."""
        if isinstance(judgement.outcome, Reply):
            try:
                with contextlib.suppress(_Undo), self._store.transaction():
                    incoming.accept(self._store, self._config, [judgement.outcome])
                    raise _Undo
            except Exception as error:
                if _may_pass(error):
                    raise
                log.failure("taking a reply", error)
                return judgement._replace(outcome=Refusal.UNREADABLE)
        return judgement

    def _settle(self, arrival: Arrival, judgement: Judgement) -> Reply | None:
        """The reply, if it is to be passed on."""
        store, (_, thread, outcome, fingerprints) = self._store, judgement
        if isinstance(outcome, Reply):
            if not store.seen.any_of(fingerprints):
                store.seen.add(fingerprints)
                return outcome
            outcome = Ignored.SEEN
        twin = _twin(judgement)
        if not arrival.sent and store.seen.any_of([twin]):
            return None
        if outcome is Refusal.NOT_IN_SENT:
            store.twins.add(twin, thread.key if thread else "", store.now() + TWIN_SECONDS)
        else:
            self._refuse(arrival, judgement, outcome)
        return None

    def _refuse(self, arrival: Arrival, judgement: Judgement, reason: Reason) -> None:
        store, mail, thread, account = self._store, judgement.headers, judgement.thread, self._config.account
        sender = ", ".join(mail.senders)[:100] or "?"
        why = admit.in_short(reason)
        log.write(f"ignored a mail from {sender} in {arrival.folder} ({mail.subject[:100]}): {why}")
        told = [digest(reason.code, mail.fingerprints()[0])]
        if isinstance(reason, Ignored) or store.seen.any_of(told):
            return
        # Without a key, only a header that proves the owner earns an answer; DKIM needs the body.
        if thread is None and reason is Refusal.TOO_LARGE and account.proof != "dkim":
            thread = store.threads.open(ThreadKind.MACHINE)
        # The provider vouches for the sender, but not for whom it was written to.
        if thread is None and reason is Refusal.BAD_SIGNATURE and account.proof == "provider":
            lately = [digest(reason.code, str(store.now() // notices.QUIET_SECONDS))]
            if not store.seen.any_of(lately):
                store.seen.add(lately + told)
                incoming.offer_a_thread(store, self._config)
        if thread:
            store.seen.add(told)
            used = _from_line(mail) if reason is Refusal.NOT_THE_OWNER else ""
            notices.refuse(store, thread, reason, owner=account.owner, address=account.address, detail=used)

    def _refuse_lone_twins(self) -> None:
        for twin, key in self._store.twins.take_overdue():
            self._store.seen.add([twin])
            log.write(f"ignored a mail in the Inbox: {admit.in_short(Refusal.NOT_IN_SENT)}")
            if thread := self._store.threads.find(key):
                notices.refuse(self._store, thread, Refusal.NOT_IN_SENT)


def _from_line(mail: Headers) -> str:
    """A phone may send a button's mail from another account. A stranger gets no more than an address in."""
    sender = ", ".join(mail.senders)
    return f"From: {sender}" if re.fullmatch(r"[\w.+-]{1,40}@[\w.-]{1,60}", sender) else ""


def _twin(judgement: Judgement) -> str:
    """What a reply's two copies share. Not the Message-ID, which some providers rewrite."""
    return digest("twin", judgement.headers.subject, judgement.headers.first("date"))


def _may_pass(error: Exception) -> bool:
    """Whether the fault is the network's, the disk's or the store's, and not the mail's."""
    if isinstance(error, OSError):
        return error.errno not in (errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL, errno.EISDIR)
    return isinstance(error, UserError | sqlite3.Error | MemoryError)
