"""What is known about each mail provider, from `providers.toml`.

Hooks import this: the table is read only when a setting was left out, or a server is spoken to.
"""

import functools
import re
import tomllib
from collections.abc import Sequence
from typing import NamedTuple

from email_me import program
from email_me.errors import UserError


class Provider(NamedTuple):
    name: str = ""
    domains: Sequence[str] = ()
    mx: Sequence[str] = ()  # how the mail exchanges of the domains that it hosts end
    imap: str = ""
    smtp: str = ""
    username: str = "{address}"
    login: str = "Check the address and the password."
    own_password: bool = False  # chosen by the user, so its spaces may be meant
    token_only: bool = False
    authserv_ids: Sequence[str] = ()  # whose Authentication-Results can be trusted
    verdict_is_split: bool = False  # over one header per check
    no_verdict_inside: bool = False  # on mail between its own users
    idle_is_mute: bool = False
    loose_spelling: bool = False  # dots in a name, and which of its domains follows, make no difference
    twin_domains: bool = False  # a user may have one name at several of its domains


UNKNOWN = Provider(own_password=True)


@functools.cache
def known() -> list[Provider]:
    table = tomllib.loads((program.PACKAGE / "providers.toml").read_text("utf-8"))
    return [
        Provider(name, **fields, **region)
        for name, fields in table.items()
        for region in fields.pop("regions", [{}])
    ]


def find(address: str, imap: str = "") -> Provider:
    """By its server first, since that is who holds the mail of a custom domain."""
    domain, host = domain_of(address), _host(imap)
    by_domain = [provider for provider in known() if domain in provider.domains]
    by_server = [
        provider
        for provider in by_domain + known()
        # Anything may listen on loopback.
        if host != "127.0.0.1" and host == _host(provider.imap.format(domain=domain))
        if "{domain}" not in provider.imap or provider in by_domain
    ]
    return next(iter(by_server + by_domain), UNKNOWN)


def domain_of(address: str) -> str:
    return address.rpartition("@")[2]


def folded(address: str) -> str:
    """One spelling for all that are certainly one address. At Google's custom domains, dots do count."""
    local, _, domain = address.rpartition("@")
    loose = next((each for each in known() if each.loose_spelling and domain in each.domains), None)
    return f"{local.replace('.', '')}@{loose.domains[0]}" if loose else address


def tenant(signing_domain: str) -> str:
    """The name that Google or Microsoft signs with for one company, less Google's date. Else empty."""
    name = signing_domain.lower().rstrip(".")
    if google := re.fullmatch(r"([a-z0-9-]+)(\.\d{8})?\.gappssmtp\.com", name, re.ASCII):
        return f"{google[1]}.gappssmtp.com"
    return name if re.fullmatch(r"[a-z0-9-]+\.onmicrosoft\.com", name) else ""


def same_mailbox(one: str, other: str) -> bool:
    """Whether two addresses reach one mailbox, a +tag aside."""
    return _mailbox(one) == _mailbox(other)


def defaults(account: dict[str, str]) -> dict[str, str]:
    """Values for the account settings that were left out."""
    address = account["address"]
    if account["imap"] and account["smtp"] and account["proof"]:
        return {"username": account["username"] or address}
    provider = find(address, account["imap"])
    if provider is UNKNOWN and not (account["imap"] and account["smtp"]):
        raise UserError(
            f"the servers of {address} are not known. Run `email-me setup`, or set `imap` and `smtp`."
        )
    local, _, domain = address.rpartition("@")
    found = {
        name: getattr(provider, name).format(address=address, local=local, domain=domain)
        for name in ("imap", "smtp", "username")
    }
    found["proof"] = _usual_proof(account, provider)
    return {name: account[name] or value for name, value in found.items()}


def _usual_proof(account: dict[str, str], provider: Provider) -> str:
    if folded(account["owner"]) == folded(account["address"]):
        return "sent"
    if account["authserv_id"]:
        return "provider"
    if provider.no_verdict_inside and domain_of(account["owner"]) in provider.domains:
        return "confirm"
    return "provider" if provider.authserv_ids else "dkim"


def _mailbox(address: str) -> str:
    return folded(re.sub(r"\+[^@]*", "", address))


def _host(url: str) -> str:
    return url.partition("://")[2].partition(":")[0].rstrip("/").lower()
