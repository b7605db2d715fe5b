"""The rules that a mail's header and signature must pass. Pure: no IMAP, no store."""

from email_me import keys, providers
from email_me.config import Account
from email_me.errors import UserError
from email_me.mail import signature, verdict
from email_me.mail.automatic import is_automatic
from email_me.mail.headers import Headers
from email_me.model.reason import Reason
from email_me.model.refusals import Ignored, Refusal

MAX_MAIL_BYTES = 25_000_000
PROVING = ("sent", "provider", "dkim")


_IN_SHORT: dict[Reason, str] = {
    Ignored.OURS: "email-me itself sent it",
    Ignored.AUTOMATIC: "it is automatic",
    Ignored.SEEN: "it is a copy of a mail seen before",
    Ignored.NO_KEY: "it bears no key",
    Refusal.TWO_KEYS: "it bears the keys of two threads",
    Refusal.MALFORMED: "its header is malformed",
    Refusal.NOT_THE_OWNER: "its sender is not the owner or an alias",
    Refusal.SENT_TO_OTHERS: "it is addressed to someone besides our mailbox and the owner",
    Refusal.NOT_IN_SENT: "it is not in the Sent folder",
    Refusal.FAILED_VERDICT: "it shows a failed sender check",
    Refusal.NO_VERDICT: "the provider's verdict does not vouch for its sender",
    Refusal.BAD_SIGNATURE: "it has no valid DKIM signature of the owner's domain over the whole mail",
    Refusal.NO_DNS: "DNS gave no answer, so its signature could not be checked",
    Refusal.TOO_LARGE: "it is over 25 MB",
    Refusal.UNREADABLE: "it could not be fetched or read",
}


def refusal(mail: Headers, account: Account, *, key: str, sent: bool) -> Refusal | Ignored | None:
    """All that the header can tell. `key` is empty for a fresh mail; `sent`: by the mailbox itself."""
    if mail.is_ours:
        return Ignored.OURS
    if is_automatic(mail.message):
        return Ignored.AUTOMATIC
    if mail.malformed:
        return Refusal.MALFORMED
    if len(mail.senders) != 1 or not is_owner(mail.senders[0], account):
        return Refusal.NOT_THE_OWNER
    mailbox, recipients = providers.folded(account.address), _folded(mail.recipients)
    # The owner's own forward of a report has the right sender, key and signature.
    if mailbox not in recipients or recipients - {mailbox, *_folded(account.owners_addresses)}:
        return Refusal.SENT_TO_OTHERS
    # Cc is often unsigned, so whoever got a blind copy of a mail to the owner could add us there.
    if mailbox not in _folded(mail.addresses_in("to")) and not signature.answers_thread(mail.subject, key):
        return Refusal.SENT_TO_OTHERS
    if not key and (mail.is_reply or account.proof not in PROVING):
        return Ignored.NO_KEY
    return _unproved(mail, account, key, sent)


def body_refusal(
    raw: bytes, mail: Headers, account: Account, *, key: str, resolver: signature.Resolver | None = None
) -> Refusal | None:
    """What is left to check once the header has passed. Raises `Unreachable` if DNS does not answer."""
    if account.proof != "dkim":
        return None
    candidates = signature.candidates(
        mail, providers.domain_of(mail.senders[0]), key, _signer(mail, account) if key else ""
    )
    return (
        None if signature.verifies(raw, candidates, resolver or signature.look_up) else Refusal.BAD_SIGNATURE
    )


def is_owner(address: str, account: Account) -> bool:
    return providers.folded(address) in _folded(account.owners_addresses)


def is_meant_for_us(mail: Headers, account: Account) -> bool:
    """Whether a mail with no key is any of our business. In the owner's own mailbox, most is not."""
    if not any(is_owner(sender, account) for sender in mail.senders):
        return False
    shared = account.proof == "sent" or providers.folded(account.owner) == providers.folded(account.address)
    return not shared or mail.subject.strip().lower().startswith(keys.SENDER_NAME)


def in_short(reason: Reason) -> str:
    """For the log and the terminal. Any reason but a refusal is why a thread was closed."""
    return _IN_SHORT.get(reason, f"its thread is closed ({reason.name.lower()})")


def trusted_servers(account: Account) -> list[str]:
    if account.authserv_id:
        return [account.authserv_id.lower()]
    return list(providers.find(account.address, account.imap).authserv_ids)


def check_settings(account: Account) -> None:
    if account.proof == "provider" and not trusted_servers(account):
        raise UserError(
            f'`proof` is "provider", but no verdict is known to be trustworthy for {account.address}. '
            "Set `authserv_id`, or run `email-me setup`."
        )


def _folded(addresses: set[str]) -> set[str]:
    return set(map(providers.folded, addresses))


def _signer(mail: Headers, account: Account) -> str:
    """Who may sign in place of the owner's own domain, and of no other."""
    same = providers.domain_of(mail.senders[0]) == providers.domain_of(account.owner)
    return account.signer if same else ""


def _unproved(mail: Headers, account: Account, key: str, sent: bool) -> Refusal | None:
    stamps, domain = mail.all("authentication-results"), providers.domain_of(mail.senders[0])
    if account.proof == "sent":
        if verdict.shows_failure(stamps):
            return Refusal.FAILED_VERDICT
        return None if sent else Refusal.NOT_IN_SENT
    signer = _signer(mail, account)
    if account.proof == "provider":
        servers = trusted_servers(account)
        split = providers.find(account.address, account.imap).verdict_is_split
        if not verdict.vouches(stamps, domain, servers, split=split, signer=signer):
            return Refusal.NO_VERDICT
        # A signer other than the domain itself proves only mail that bears a key.
        if not key and not verdict.vouches(stamps, domain, servers, split=split):
            return Refusal.BAD_SIGNATURE
        if signature.may_be_lengthened(mail, domain, signer) or signature.may_be_readdressed(
            mail, domain, key, signer
        ):
            return Refusal.BAD_SIGNATURE
    if account.proof == "dkim" and not signature.candidates(mail, domain, key, signer if key else ""):
        return Refusal.BAD_SIGNATURE
    return None
