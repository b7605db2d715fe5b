"""Find the servers of a custom domain from its DNS, which can be forged.

So MX only chooses a row of our own table, and what SRV names is for the user to confirm.
"""

import re
from typing import NamedTuple

from email_me import providers
from email_me.errors import Unreachable
from email_me.mail import resolver

# From RFC 6186 and 8314, the better first.
_SERVICES = {
    "imap": (("_imaps", "imaps"), ("_imap", "imap")),
    "smtp": (("_submissions", "smtps"), ("_submission", "smtp")),
}
_RESERVED = ("test", "invalid", "localhost")  # no public DNS knows these


class Servers(NamedTuple):
    imap: str
    smtp: str
    provider: str = ""  # its name, if they are from our table


def servers_of(domain: str) -> Servers | None:
    if domain.rpartition(".")[2] in _RESERVED:
        return None
    try:
        if provider := _by_exchange(domain):
            return Servers(provider.imap, provider.smtp, provider.name)
        imap, smtp = _by_service(domain, "imap"), _by_service(domain, "smtp")
    except Unreachable:
        return None
    return Servers(imap, smtp) if imap and smtp else None


def _by_exchange(domain: str) -> providers.Provider | None:
    """A backup exchange may be anyone's, so only the first counts."""
    first = min(resolver.records(domain, "MX"), key=lambda record: record.preference, default=None)
    host = f".{first.exchange}".lower().rstrip(".") if first else ""
    return next((each for each in providers.known() if host.endswith(tuple(f".{x}" for x in each.mx))), None)


def _by_service(domain: str, protocol: str) -> str:
    for service, scheme in _SERVICES[protocol]:
        records = resolver.records(f"{service}._tcp.{domain}", "SRV")
        for record in sorted(records, key=lambda each: (each.priority, -each.weight)):
            host = str(record.target).lower().rstrip(".")  # a lone dot means "not offered"
            if record.port and re.fullmatch(r"[a-z0-9.-]+", host):
                return f"{scheme}://{host}:{record.port}"
    return ""
