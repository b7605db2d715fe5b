"""Mail the owner, and learn from the reply their exact address, their signature and the proof that works.

The reply passes the same rules as any later one. Only the person at the terminal can accept a new owner.
"""

import contextlib
import functools
import time
from collections.abc import Iterator
from typing import NamedTuple

from email_me import config, keys, letters, providers
from email_me.cli import terminal
from email_me.cli.setup.draft import Draft
from email_me.cli.terminal import Dialog
from email_me.config import Account, Config
from email_me.errors import Unreachable, UserError
from email_me.mail import admission, admit, read, verdict
from email_me.mail.headers import KEY_CARRIERS, Headers
from email_me.mail.smtp import Sender
from email_me.mail.watch import Arrival, Watch
from email_me.model import clock
from email_me.model.bridge import Place
from email_me.model.letter import LetterKind
from email_me.model.reasons import News
from email_me.model.refusals import Refusal
from email_me.model.thread import Reply

ASKED_FOR = "ok"
RETRY_SECONDS = 3
_PROOFS = {
    "sent": "Replies are proved by being in your Sent folder",
    "provider": "Replies are proved by your provider's verdict",
    "dkim": "Replies are proved by their DKIM signature",
    "confirm": "Each instruction will be mailed back to you, and runs once you answer yes",
    "key": "Replies are accepted on the thread's key alone",
}
_UNPROVED = {
    "confirm": "hold each instruction until you confirm it by mail",
    "key": "run it at once; anyone who sees one of our mails could then forge an instruction",
}


class _Sent(NamedTuple):
    mail: admission.OneMail
    at: float


class _Answer(NamedTuple):
    account: Account  # as it must be for this reply to get in
    reply: Reply
    folder: str


def prove(dialog: Dialog, draft: Draft, seconds: float, *, fixed: bool) -> bool:
    """False if no reply was accepted in time. `fixed`: the user has chosen the proof."""
    settings = draft.config()
    account = settings.account
    sent = _send(settings)
    terminal.say(f"\nA mail is on its way to {account.owner}. Reply to it from your phone, with one word: ok")
    watch, places, deadline = Watch(account, lambda: sent.at), dict[str, Place](), time.monotonic() + seconds
    with contextlib.closing(watch.mailbox), contextlib.suppress(KeyboardInterrupt):
        while time.monotonic() < deadline:
            with dialog.progress("Waiting for your reply (look in Junk too; Ctrl-C skips this)"):
                outcomes = _next(watch, places, account, sent, deadline, fixed)
            for outcome in outcomes:
                if isinstance(outcome, str):
                    terminal.note(outcome)
                elif _is_the_owner(dialog, outcome.account, account):
                    _learn(dialog, draft, outcome, fixed)
                    return True
    return False


def _send(settings: Config) -> _Sent:
    account, remote = settings.account, settings.remote
    key, mark, now = keys.new_key(), keys.new_mark(), clock.system()
    topic = letters.say("setup_topic", remote.language)
    subject = letters.subject(key=key, language=remote.language, machine=remote.machine, topic=topic)
    envelope = letters.Envelope(
        account.address, account.owner, remote.language, remote.machine, subject, key, mark
    )
    composed = letters.compose(
        LetterKind.NOTICE, {"reason": News.SETUP.code, "word": ASKED_FOR, "replies": False}, envelope
    )
    with contextlib.closing(Sender(account)) as sender:
        sender.send(composed.raw)
    return _Sent(admission.OneMail(key, mark, read.quotable(composed.message)), now)


def _next(
    watch: Watch, places: dict[str, Place], account: Account, sent: _Sent, deadline: float, fixed: bool
) -> list[_Answer | str]:
    """The next replies, or what is wrong with each."""
    while time.monotonic() < deadline:
        moved = dict(places)
        try:
            arrivals = watch.look(moved)
            found = [
                outcome for each in arrivals if (outcome := _judge(watch, each, account, sent.mail, fixed))
            ]
            places |= moved
            if found:
                return found
            watch.wait([], expecting=True, at_most=max(deadline - time.monotonic(), 0))
        except Unreachable as error:
            time.sleep(RETRY_SECONDS)
            return [str(error)]
    return []


def _judge(
    watch: Watch, arrival: Arrival, account: Account, ours: admission.OneMail, fixed: bool
) -> _Answer | str | None:
    mail = Headers(arrival.mail.header)
    if mail.is_ours or ours.key not in mail.keys_in(*KEY_CARRIERS):
        return None
    body = functools.cache(lambda: watch.mailbox.body(arrival.mail.uid))
    # With no signature set, so that the reply shows it.
    for candidate in _candidates(mail, account._replace(signature=""), fixed):
        refusal = admission.judge(ours, candidate, arrival, mail, body, clock.system()).outcome
        if isinstance(refusal, Reply):
            return _Answer(candidate, refusal, arrival.folder)
    assert not isinstance(refusal, Reply)
    if refusal == Refusal.NOT_IN_SENT:
        return "A reply is in the Inbox. Your mail app must also save it in the server's Sent folder."
    if refusal == Refusal.SENT_TO_OTHERS:
        return f"A reply went to {', '.join(sorted(mail.recipients))}. Reply to {account.address} alone."
    return f"A reply was refused: {admit.in_short(refusal)}. Reply again."


def _candidates(mail: Headers, account: Account, fixed: bool) -> Iterator[Account]:
    """The settings under which this mail might get in, strongest first."""
    with contextlib.suppress(UserError, IndexError):
        account = account._replace(owner=config.address(mail.senders[0], "owner"))
    if fixed or account.proof == "sent":
        yield account
        return
    if admit.trusted_servers(account):
        yield account._replace(proof="provider")
    yield account._replace(proof="dkim")
    # A forgery must not talk setup into a weaker proof.
    if not verdict.shows_failure(mail.all("authentication-results")):
        yield account._replace(proof="confirm")


def _is_the_owner(dialog: Dialog, replied: Account, typed: Account) -> bool:
    if replied.owner == typed.owner:
        return True
    if dialog.attended:
        question = f"The reply came from {replied.owner}, not {typed.owner}. Is that you?"
        return dialog.agree(question, default=providers.same_mailbox(replied.owner, typed.owner))
    if replied.proof == "sent" or (
        replied.proof in admit.PROVING and providers.same_mailbox(replied.owner, typed.owner)
    ):
        return True
    terminal.note(f"A reply came from {replied.owner}. If that is you, run setup with that as --owner.")
    return False


def _learn(dialog: Dialog, draft: Draft, answer: _Answer, fixed: bool) -> None:
    account, proof = answer.account, answer.account.proof
    terminal.good(f"Your reply arrived from {account.owner}, in {answer.folder}")
    if proof == "confirm" and not fixed and dialog.attended:
        proof = dialog.choose("Nothing proves who sent it. What should happen to an instruction?", _UNPROVED)
    terminal.good(_PROOFS[proof])
    draft.account.update(owner=account.owner, proof=proof)
    text = f"{answer.reply.own}\n{answer.reply.unplaced}"
    if signature := read.guess_signature(text, ASKED_FOR):
        terminal.say("Under your word stood:")
        terminal.quote(signature)
        if not dialog.attended or dialog.agree("Is that your signature, to be left out?", default=True):
            draft.account["signature"] = signature
            terminal.good("Your signature will be left out of instructions")
    if dialog.attended and not dialog.agree("Did your phone ring or buzz for that mail?", default=True):
        terminal.note(
            "Mail apps often keep quiet about mail from yourself. Make a spare mailbox for email-me (a bot "
            "mailbox), and run setup again with its address."
            if proof == "sent"
            else f"Add {account.address} to your contacts, and turn on notifications for it in your mail app."
        )
