"""Say how a saved mail would be judged and read, by the bridge's own code. Nothing is run, sent or stored."""

import codecs
from pathlib import Path

from email_me import letters
from email_me.cli import terminal
from email_me.config import Account
from email_me.errors import UserError
from email_me.mail import admission, admit, read
from email_me.mail.headers import KEY_CARRIERS, Headers
from email_me.mail.imap import Found
from email_me.mail.watch import Arrival
from email_me.model.reason import Reason
from email_me.model.refusals import Ignored
from email_me.model.thread import Reply
from email_me.sessions import answers
from email_me.sessions.blocks import IsLearnt
from email_me.store import Store


def show(file: Path, account: Account) -> bool:
    """Whether its words would be passed on."""
    with file.open("rb") as stream:
        raw = stream.read(admit.MAX_MAIL_BYTES + 1).removeprefix(codecs.BOM_UTF8).lstrip()
    mail = Headers(raw)
    if not mail.all("from"):
        raise UserError(f"{file} is not a mail: it has no From. Save the original message as an .eml file.")
    terminal.say(f"From:    {', '.join(mail.senders)}\nTo:      {', '.join(sorted(mail.recipients))}")
    terminal.say(f"Subject: {mail.subject}\nProof:   {account.proof}\n")
    with Store() as store:
        admitted = _show_judgement(store, account, raw, mail)
        if len(raw) > admit.MAX_MAIL_BYTES:
            return False
        reading = admission.reading_of(raw, admission.StoreLedger(store), account)
        return _show_reading(reading, store.blocks.knows) and admitted


def _show_judgement(store: Store, account: Account, raw: bytes, mail: Headers) -> bool:
    if account.proof == "sent":
        terminal.note("A file does not show its folder. This assumes that it is in Sent.")
    ledger, now = admission.StoreLedger(store), store.now()
    arrival = Arrival(Found(0, raw, len(raw), now, set()), "", sent=True, known_until=0)
    if not admission.concerns_us(ledger, account, arrival, mail, now):
        # Judged as if its key were ours, to show what else would be wrong.
        its_own = admission.OneMail(next(iter(mail.keys_in(*KEY_CARRIERS)), ""))
        outcome = admission.judge(its_own, account, arrival, mail, lambda: raw, now).outcome
        reasons = ["it bears no key of this machine"] * (not mail.is_ours)
        reasons += (
            [admit.in_short(outcome)] if isinstance(outcome, Reason) and outcome is not Ignored.NO_KEY else []
        )
        rest = "" if isinstance(outcome, Reason) else " It passes the other rules."
        terminal.bad(f"Ignored: {', and '.join(reasons)}.{rest}")
        return False
    judgement = admission.judge(ledger, account, arrival, mail, lambda: raw, now)
    if isinstance(judgement.outcome, Reason):
        terminal.bad(f"Refused: {admit.in_short(judgement.outcome)}.")
        return False
    held = ", and an instruction would be held until you confirm it" * (account.proof == "confirm")
    terminal.good(f"Admitted{'' if judgement.thread else ' as a fresh mail'}{held}.")
    return True


def _show_reading(reading: read.Reading, is_learnt: IsLearnt) -> bool:
    reply = Reply(
        None, reading.passed_on, 0, doubt=reading.doubt, own=reading.text, unplaced=reading.unplaced
    )
    control, _ = answers.order(reply, is_learnt) or (None, "")
    sure = not reading.doubt or control is not None
    if reading.doubt and not sure:
        terminal.bad(f"You would be asked. {letters.say(reading.doubt.code, 'en')}")
    terminal.say(f"\nRead as the control `{control}`:" if control else "\nRead as:")
    terminal.quote(reading.passed_on)
    for name, content in reading.files:
        terminal.say(f"Attached: {name} ({len(content)} bytes)")
    for name in reading.left_out:
        terminal.say(f"Too large to pass on: {name}")
    return sure
