"""The system's DNS. Its answers can be forged, so each caller says how far it trusts them."""

from typing import Any

from email_me.errors import Unreachable

SECONDS = 5


def records(name: str, kind: str) -> list[Any]:
    """Empty if there are certainly none. Raises `Unreachable` if there is no telling."""
    import dns.exception
    import dns.name
    import dns.resolver

    try:
        # A new one each time, since it reads the system's settings once, and a laptop changes networks.
        return list(dns.resolver.Resolver().resolve(name, kind, lifetime=SECONDS))
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer, dns.exception.SyntaxError, dns.name.NameTooLong):
        return []
    except (dns.exception.DNSException, OSError):
        raise Unreachable("DNS gave no answer. Check the network.") from None
