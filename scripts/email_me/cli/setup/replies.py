"""Mail the owner, and judge each reply by the rules that any later one will meet."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from email_me import keys, letters
from email_me.cli import terminal
from email_me.cli.terminal import Dialog
from email_me.config import Account, Config
from email_me.errors import Unreachable
from email_me.mail import admission, admit, read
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
# The settings under which a mail might get in, strongest first.
Candidates = Callable[[Headers], Iterable[Account]]


class Answer(NamedTuple):
    account: Account  # as it must be for this reply to get in
    reply: Reply
    folder: str


class Replies:
    def __init__(self, settings: Config) -> None:
        """Sends the mail."""
        self._account, sent_at = settings.account, clock.system()
        self._ours = _send(settings)
        self._watch, self._places = Watch(self._account, lambda: sent_at), dict[str, Place]()

    def close(self) -> None:
        self._watch.mailbox.close()

    def awaited(
        self, dialog: Dialog, what: str, seconds: float, candidates: Candidates
    ) -> Iterator[list[Answer]]:
        """For each reply, every way in which it gets in. What is wrong with any other is shown."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with dialog.progress(f"Waiting for {what} (look in Junk too; Ctrl-C skips this)"):
                outcomes = self._next(deadline, candidates)
            for outcome in outcomes:
                if isinstance(outcome, str):
                    terminal.note(outcome)
                else:
                    yield outcome

    def _next(self, deadline: float, candidates: Candidates) -> list[list[Answer] | str]:
        while time.monotonic() < deadline:
            moved = dict(self._places)
            try:
                arrivals = self._watch.look(moved)
                found = [outcome for each in arrivals if (outcome := self._judge(each, candidates))]
                self._places |= moved
                if found:
                    return found
                self._watch.wait([], expecting=True, at_most=max(deadline - time.monotonic(), 0))
            except Unreachable as error:
                time.sleep(RETRY_SECONDS)
                return [str(error)]
        return []

    def _judge(self, arrival: Arrival, candidates: Candidates) -> list[Answer] | str | None:
        mail = Headers(arrival.mail.header)
        if mail.is_ours or self._ours.key not in mail.keys_in(*KEY_CARRIERS):
            return None
        body = functools.cache(lambda: self._watch.mailbox.body(arrival.mail.uid))
        answers, refusal = list[Answer](), None
        for candidate in candidates(mail):
            # Once it is proved, only the way to fall back on is still of interest.
            if answers and candidate.proof in admit.PROVING:
                continue
            outcome = admission.judge(self._ours, candidate, arrival, mail, body, clock.system()).outcome
            if isinstance(outcome, Reply):
                answers.append(Answer(candidate, outcome, arrival.folder))
            else:
                refusal = outcome
        if answers or refusal is None:
            return answers
        if refusal == Refusal.NOT_IN_SENT:
            return (
                f"A reply from {', '.join(mail.senders)} is in the Inbox. Your mail app must send it from "
                f"{self._account.address}, and save it in the server's Sent folder."
            )
        if refusal == Refusal.SENT_TO_OTHERS:
            others = ", ".join(sorted(mail.recipients))
            return f"A reply went to {others}. Reply to {self._account.address} alone."
        return f"A reply was refused: {admit.in_short(refusal)}. Reply again."


def _send(settings: Config) -> admission.OneMail:
    account, remote = settings.account, settings.remote
    key, mark = keys.new_key(), keys.new_mark()
    topic = letters.say("setup_topic", remote.language)
    subject = letters.subject(key=key, language=remote.language, machine=remote.machine, topic=topic)
    envelope = letters.Envelope(
        account.address, account.owner, remote.language, remote.machine, subject, key, mark
    )
    composed = letters.compose(LetterKind.NOTICE, {"reason": News.SETUP.code, "word": ASKED_FOR}, envelope)
    with contextlib.closing(Sender(account)) as sender:
        sender.send(composed.raw)
    return admission.OneMail(key, mark, read.quotable(composed.message))
