"""Mail the owner, and learn from the reply their exact address, their signature and the proof that works.

The reply passes the same rules as any later one. Only the person at the terminal can accept a new owner.
"""

import contextlib
import functools
from collections.abc import Iterator

from email_me import config, letters, providers
from email_me.cli import terminal
from email_me.cli.setup.draft import Draft
from email_me.cli.setup.replies import ASKED_FOR, Answer, Replies
from email_me.cli.terminal import Dialog
from email_me.config import Account
from email_me.errors import UserError
from email_me.mail import admit, read, signature, verdict
from email_me.mail.headers import Headers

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


def prove(dialog: Dialog, draft: Draft, seconds: float, *, fixed: bool) -> bool:
    """False if no reply was accepted in time. `fixed`: the user has chosen the proof."""
    settings = draft.config()
    account, proved = settings.account, False
    # With no signature set, so that the reply shows it.
    candidates = functools.partial(_candidates, account._replace(signature=""), fixed)
    with contextlib.closing(Replies(settings)) as replies, contextlib.suppress(KeyboardInterrupt):
        terminal.say(
            f"\nA mail is on its way to {account.owner}. Reply to it from your phone, with one word: ok"
        )
        for answers in replies.awaited(dialog, "your reply", seconds, candidates):
            if not _is_the_owner(dialog, answers[0].account, account):
                continue
            if answer := next(
                (each for each in answers if _trusts_signer(dialog, each.account, account)), None
            ):
                _learn(dialog, draft, answer, fixed)
                proved = True
                _try_a_button(dialog, draft, replies, seconds)
                break
    return proved


def _candidates(account: Account, fixed: bool, mail: Headers) -> Iterator[Account]:
    """The settings under which this mail might get in, strongest first."""
    with contextlib.suppress(UserError, IndexError):
        account = account._replace(owner=config.address(mail.senders[0], "owner"))
    chosen = fixed or account.proof == "sent"
    proofs = [account.proof] if chosen else ["provider"] * bool(admit.trusted_servers(account)) + ["dkim"]
    for signer in dict.fromkeys([account.signer, *signature.tenants(mail)]):
        yield from (account._replace(proof=proof, signer=signer) for proof in proofs)
    # A forgery must not talk setup into a weaker proof.
    if not chosen and not verdict.shows_failure(mail.all("authentication-results")):
        yield account._replace(proof="confirm", signer="")


def _trusts_signer(dialog: Dialog, replied: Account, typed: Account) -> bool:
    """Anyone can have such a name, and it cannot be worked out from the domain. So the user must know it."""
    if replied.signer in ("", typed.signer):
        return True
    terminal.say(f"Your mail is signed as {replied.signer}, not as {providers.domain_of(replied.owner)}.")
    if not dialog.attended:
        terminal.note(f"If that is your company's name there, run setup with --signer {replied.signer}")
    return dialog.agree("Did you just send that reply, and is that name your company's?", default=True)


def _try_a_button(dialog: Dialog, draft: Draft, replies: Replies, seconds: float) -> None:
    """A button starts a new mail, which an iPhone sends from its default account."""
    account, remote = draft.config()[:2]
    label = letters.say("button_status", remote.language)
    if not dialog.agree(f"Try a button too? Tap {label} in that mail, and send it.", default=True):
        return

    def as_an_alias(mail: Headers) -> Iterator[Account]:
        with contextlib.suppress(UserError, IndexError):
            sender = config.address(mail.senders[0], "aliases")
            if not admit.is_owner(sender, account):
                yield account._replace(aliases=(*account.aliases, sender))
                return
        yield account

    for answer, *_ in replies.awaited(dialog, "the button's mail", seconds, as_an_alias):
        if (aliases := answer.account.aliases) != account.aliases:
            if not dialog.agree(f"It came from {aliases[-1]}. Is that you, to be obeyed too?", default=False):
                return terminal.note(f"Whenever you tap a button, set its sender to {account.owner}.")
            draft.account["aliases"] = list(aliases)
        return terminal.good("Buttons work")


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


def _learn(dialog: Dialog, draft: Draft, answer: Answer, fixed: bool) -> None:
    account, proof = answer.account, answer.account.proof
    terminal.good(f"Your reply arrived from {account.owner}, in {answer.folder}")
    if proof == "confirm" and not fixed:
        terminal.note(
            f"Nothing proves who sent it: {providers.domain_of(account.owner)} did not sign it, and no "
            "trusted server vouched for it. At a company, an admin can change that by turning on DKIM."
        )
        if dialog.attended:
            proof = dialog.choose("What should happen to an instruction?", _UNPROVED)
    terminal.good(_PROOFS[proof])
    draft.account.update(owner=account.owner, proof=proof)
    draft.drop("signer")
    if account.signer:
        draft.account["signer"] = account.signer
    text = f"{answer.reply.own}\n{answer.reply.unplaced}"
    if under := read.guess_signature(text, ASKED_FOR):
        terminal.say("Under your word stood:")
        terminal.quote(under)
        if not dialog.attended or dialog.agree("Is that your signature, to be left out?", default=True):
            draft.account["signature"] = under
            terminal.good("Your signature will be left out of instructions")
    if dialog.attended and not dialog.agree("Did your phone ring or buzz for that mail?", default=True):
        terminal.note(
            "Mail apps often keep quiet about mail from yourself. Make a spare mailbox for email-me (a bot "
            "mailbox), and run setup again with its address."
            if proof == "sent"
            else f"Add {account.address} to your contacts, and turn on notifications for it in your mail app."
        )
