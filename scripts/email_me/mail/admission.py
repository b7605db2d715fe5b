"""The one pipeline that every mail passes: whose it is, whether it gets in, and what it says.

The bridge, setup and doctor differ only in their `Ledger`. Nothing is written, and a body is fetched only
for a mail whose header has passed every rule.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from email_me.config import Account
from email_me.errors import Unreachable
from email_me.mail import admit, read
from email_me.mail.headers import KEY_CARRIERS, Headers, digest
from email_me.mail.watch import Arrival
from email_me.model.reason import Reason
from email_me.model.reasons import Closure
from email_me.model.refusals import Ignored, Refusal
from email_me.model.thread import Reply, Thread, ThreadKind
from email_me.store import Store

FRESH_SECONDS = 86400  # an older mail with no key is history
DNS_PATIENCE_SECONDS = 3600


class Ledger(Protocol):
    """What is known of earlier mail."""

    def thread(self, key: str) -> Thread | None: ...

    def has_seen(self, fingerprints: Iterable[str]) -> bool: ...

    def quotable(self, mark: str) -> str | None: ...


class StoreLedger:
    def __init__(self, store: Store) -> None:
        self._store = store

    def thread(self, key: str) -> Thread | None:
        return self._store.threads.find(key)

    def has_seen(self, fingerprints: Iterable[str]) -> bool:
        return self._store.seen.any_of(fingerprints)

    def quotable(self, mark: str) -> str | None:
        return self._store.outbox.quotable(mark)


class OneMail(NamedTuple):
    """A ledger that knows of one mail of ours, and no more."""

    key: str
    mark: str = ""
    words: str = ""

    def thread(self, key: str) -> Thread | None:
        return Thread(0, key, ThreadKind.MACHINE, None, "", "", None, [], 0, 0) if key == self.key else None

    def has_seen(self, fingerprints: Iterable[str]) -> bool:
        return False

    def quotable(self, mark: str) -> str | None:
        return self.words if mark == self.mark else None


class Judgement(NamedTuple):
    headers: Headers
    thread: Thread | None  # None: it bears no key
    outcome: Reply | Reason
    # Of an admitted mail alone, so that a forgery cannot shut out the original.
    fingerprints: Sequence[str] = ()


def concerns_us(ledger: Ledger, account: Account, arrival: Arrival, mail: Headers, now: float) -> bool:
    """False for a stranger's mail, another machine's, or our own."""
    if borne := mail.keys_in(*KEY_CARRIERS):
        return not mail.is_ours and any(map(ledger.thread, borne))
    if mail.is_ours or not admit.is_meant_for_us(mail, account):
        return False
    # A mailbox that is moved to a new server can give old mail a new time of arrival.
    if arrival.known_until and (mail.written_at or now) < arrival.known_until:
        return False
    return arrival.mail.arrived_at >= max(arrival.known_until, now - FRESH_SECONDS)


def judge(
    ledger: Ledger, account: Account, arrival: Arrival, mail: Headers, body: Callable[[], bytes], now: float
) -> Judgement:
    threads = [thread for key in mail.keys_in(*KEY_CARRIERS) if (thread := ledger.thread(key))]
    thread = next(iter(threads), None)
    key = thread.key if thread else ""
    refusal: Reason | None = admit.refusal(mail, account, key=key, sent=arrival.sent)
    if refusal not in (Ignored.OURS, Ignored.AUTOMATIC) and ledger.has_seen(mail.fingerprints()):
        refusal = Ignored.SEEN
    if not refusal and thread:
        closed = None if thread.closed is Closure.TASK_PAUSED else thread.closed  # a reply may reopen it
        refusal = Refusal.TWO_KEYS if _is_ambiguous(mail, threads) else closed
    if not refusal and arrival.mail.size > admit.MAX_MAIL_BYTES:
        refusal = Refusal.TOO_LARGE
    raw = b"" if refusal else body()
    if refusal := refusal or _body_refusal(raw, mail, account, key, now - arrival.mail.arrived_at):
        return Judgement(mail, thread, refusal)
    reading, fingerprints = reading_of(raw, ledger, account), mail.fingerprints()
    if account.proof not in admit.PROVING:
        # This may be the forgery, so it stands only for copies that say the same.
        fingerprints = [digest(fingerprint, reading.passed_on) for fingerprint in fingerprints]
        if ledger.has_seen(fingerprints):
            return Judgement(mail, thread, Ignored.SEEN)
    reply = Reply(
        thread=thread,
        text=reading.passed_on,
        arrived_at=arrival.mail.arrived_at,
        message_id=mail.message_id,
        subject=mail.subject,
        doubt=reading.doubt,
        files=reading.files,
        left_out=reading.left_out,
        proved=account.proof != "confirm",
        answers=mail.answered_mark,
        utc_offset=mail.utc_offset,
        own=reading.text,
        unplaced=reading.unplaced,
    )
    return Judgement(mail, thread, reply, fingerprints)


def reading_of(raw: bytes, ledger: Ledger, account: Account) -> read.Reading:
    spellings = [sender for sender in Headers(raw).senders if admit.is_owner(sender, account)]
    return read.read(
        raw,
        sent=ledger.quotable,
        address=account.address,
        owner=account.owner,
        aliases=(*account.aliases, *spellings),
        signature=account.signature,
    )


def _body_refusal(raw: bytes, mail: Headers, account: Account, key: str, age: float) -> Refusal | None:
    if not raw:
        return Refusal.UNREADABLE
    try:
        return admit.body_refusal(raw, mail, account, key=key)
    except Unreachable:
        if age < DNS_PATIENCE_SECONDS:
            raise
        return Refusal.NO_DNS


def _is_ambiguous(mail: Headers, threads: list[Thread]) -> bool:
    """A button's key is in the subject, and some apps add the references of the mail that it was in.

    The subject decides between threads, but never between sessions or machines.
    """
    in_subject = mail.keys_in("subject")
    if not in_subject:
        return len(mail.keys_in("in-reply-to", "references")) > 1
    sessions = {thread.session_id for thread in threads if thread.session_id}
    return in_subject != [threads[0].key] or len(sessions) > 1
