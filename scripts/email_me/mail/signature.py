"""What a DKIM signature covers, and our own check of it for providers whose verdict cannot be trusted.

dkimpy alone passes a signature by any domain, over part of the body, or over too few headers.
"""

import re
from collections.abc import Callable

from email_me import providers
from email_me.errors import Unreachable
from email_me.mail.headers import KEY_CARRIERS, Headers
from email_me.mail.resolver import records

MAX_SIGNATURES = 5

# Not "VS", which is a reply in Finnish and a forward in Danish and Norwegian.
_RE = "re|aw|sv|antw|odp|r|rif|res|ynt|vá|atb|bls|απ|σχετ|отв|ответ|השב|رد|回复|答复|回覆|答覆|返信|회신|답장"
_FORWARD = "fwd?|wg|tr|rv|enc|i|doorst|vs|vb|vl|pd|[iİ]lt|πρθ|пересл|转发|轉寄|轉發|転送|전달"
_COLON = r" ?(?:\[\d+\])?[:：] ?"
# The link for a new task is the only one of ours that has no "Re:".
_ANSWER = rf"(?:{_RE}|new task|新任务){_COLON}|[^:：]*$"
_FORWARDED = rf"(?:\w{{1,12}}{_COLON}|\[[^\]]{{1,30}}\] ?){{0,20}}(?:{_FORWARD}){_COLON}"

Resolver = Callable[[str], bytes | None]


def look_up(name: str) -> bytes | None:
    """A TXT record, or None if there is certainly none. dkimpy's own takes an outage for a forgery."""
    try:
        return next((b"".join(record.strings) for record in records(name, "TXT")), None)
    except Unreachable:
        raise Unreachable(
            "DNS gave no answer, so the signature of a reply cannot be checked yet. Check the network."
        ) from None


def candidates(headers: Headers, domain: str, key: str, signer: str = "") -> list[int]:
    """The signatures that would prove this mail if they verify. No body is needed to tell."""
    found = []
    for index, tags in enumerate(headers.signatures()):
        covered = _covered(tags)
        if (
            (tags.get("d", "").lower() == domain or _is_by(tags, signer))
            and tags.get("a") == "rsa-sha256"
            and "l" not in tags
            and covered >= {"from", "subject"}
            and _shows_it_is_for_us(headers, covered, key)
            and (not key or key in headers.keys_in(*covered.intersection(KEY_CARRIERS)))
        ):
            found.append(index)
    return found[:MAX_SIGNATURES]


def may_be_readdressed(headers: Headers, domain: str, key: str, signer: str = "") -> bool:
    """Whether a provider's pass could rest on a signature that the owner's mail to someone else bore.

    Every signature counts: we do not know which one passed, and anyone can add one that looks better.
    """
    return not all(
        _shows_it_is_for_us(headers, _covered(tags), key) for tags in _aligned(headers, domain, signer)
    )


def may_be_lengthened(headers: Headers, domain: str, signer: str = "") -> bool:
    """Whether a provider's pass could rest on a signature that leaves room for added text."""
    return any("l" in tags for tags in _aligned(headers, domain, signer))


def tenants(headers: Headers) -> list[str]:
    """The companies at Google or Microsoft that it claims to be signed by."""
    claimed = (providers.tenant(tags.get("d", "")) for tags in headers.signatures())
    return list(dict.fromkeys(filter(None, claimed)))[:MAX_SIGNATURES]


def answers_thread(subject: str, key: str) -> bool:
    """Whether a subject is one of ours, with this key, and was answered and not forwarded."""
    subject = " ".join(subject.split())
    return bool(
        key
        and subject.lower().endswith(f"[{key}]")
        and re.match(_ANSWER, subject, re.IGNORECASE)
        and not re.match(_FORWARDED, subject, re.IGNORECASE)
    )


def _shows_it_is_for_us(headers: Headers, covered: set[str], key: str) -> bool:
    """Outlook does not sign To. Then only the subject tells whom the owner wrote to."""
    # With no To, our address is in a Cc that anyone could have added.
    if "to" in covered and headers.first("to"):
        return True
    return "subject" in covered and answers_thread(headers.subject, key)


def _aligned(headers: Headers, domain: str, signer: str) -> list[dict[str, str]]:
    """DMARC also takes a signature by a parent, child or sibling of the domain."""
    return [
        tags
        for tags in headers.signatures()
        if tags.get("d", "").lower().rstrip(".").split(".")[-2:] == domain.split(".")[-2:]
        or _is_by(tags, signer)
    ]


def _is_by(tags: dict[str, str], signer: str) -> bool:
    return bool(signer) and providers.tenant(tags.get("d", "")) == signer


def _covered(tags: dict[str, str]) -> set[str]:
    return set(tags.get("h", "").lower().split(":"))


def verifies(raw: bytes, indexes: list[int], resolver: Resolver) -> bool:
    import dkim

    def record(name: bytes, timeout: float) -> bytes | None:
        return resolver(name.decode("ascii"))

    for index in indexes:
        try:
            if dkim.DKIM(raw).verify(index, record):
                return True
        except (dkim.DKIMException, ValueError, IndexError):
            continue
    return False
