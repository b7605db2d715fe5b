"""Settle the addresses and the two servers, asking only for what neither our table nor DNS knows."""

import functools
import os

from email_me import config, providers
from email_me.cli import terminal
from email_me.cli.setup.draft import Draft
from email_me.cli.terminal import Dialog
from email_me.errors import UserError
from email_me.mail import admit, discover

_STARTTLS_PORTS = ("143", "1143", "25", "587", "1025", "2525")
_ALSO_CALLED = {"google": "gmail", "apple": "icloud", "outlook": "microsoft", "office": "microsoft"}
_OF_THE_OWNER = ("owner", "signature", "aliases", "signer")


def settle(dialog: Dialog, draft: Draft, given: dict[str, str], provider: str | None) -> None:
    saved = {name: "".join(str(value).split()).lower() for name, value in draft.account.items()}
    if dialog.attended and "address" not in given:
        terminal.say("email-me logs in to one mailbox: your own, or (safer) a spare one kept for it.")
    known = saved.get("address") or os.environ.get("EMAIL_BOT", "")
    address = _address(dialog, given, "address", "Mailbox address", known)
    if address != saved.get("address"):
        draft.drop(*(name for name in config.Account._fields if name not in _OF_THE_OWNER))
    # An owner that was only the old mailbox's own address does not carry over.
    known = saved.get("owner", "") if saved.get("owner") != saved.get("address") else ""
    known = known or os.environ.get("EMAIL_PEER") or address
    owner = _address(dialog, given, "owner", "The address you read on your phone", known)
    if owner != saved.get("owner", saved.get("address")):
        draft.drop("proof", *_OF_THE_OWNER)
    if given.keys() & {"imap", "authserv_id"}:
        draft.drop("proof")
    draft.account.update(given | {"address": address, "owner": owner})
    for protocol in given.keys() & {"imap", "smtp"}:
        draft.account[protocol] = _url(protocol, given[protocol])
    if provider:
        _use(draft, _provider(provider))
    elif providers.find(address, draft.account.get("imap", "")) is providers.UNKNOWN:
        missing = [name for name in ("imap", "smtp") if name not in draft.account]
        if len(missing) < 2 or not _discovered(dialog, draft):
            ask_servers(dialog, draft, *missing)
    if (
        "proof" not in given
        and not admit.trusted_servers(draft.config().account)
        and saved.get("proof") == "provider"
    ):
        draft.drop("proof")
    account = draft.config().account
    admit.check_settings(account)
    terminal.say(f"{account.address} logs in to {account.imap} and {account.smtp}.")


def move_to_a_bot(dialog: Dialog, draft: Draft) -> None:
    """For a mailbox that will not let us in. The owner stays who they are."""
    owner = draft.config().account.owner
    terminal.say("Make a spare mailbox where passwords work, such as at Gmail, iCloud or Fastmail.")
    terminal.say("If you have none yet, leave with Ctrl-C, and run setup again when you do.")
    address = _address(dialog, {}, "address", "The bot mailbox's address", "")
    settle(dialog, draft, {"address": address, "owner": owner}, None)


def offer_aliases(dialog: Dialog, draft: Draft) -> None:
    account = draft.config().account
    provider, name = providers.find(account.owner), account.owner.rpartition("@")[0]
    if provider.twin_domains and dialog.attended and "aliases" not in draft.account:
        twins = [twin for domain in provider.domains if (twin := f"{name}@{domain}") != account.owner]
        draft.account["aliases"] = [
            twin for twin in twins if dialog.agree(f"Do you also write from {twin}?", default=False)
        ]


def ask_servers(dialog: Dialog, draft: Draft, *protocols: str) -> None:
    domain = providers.domain_of(draft.account["address"])
    if providers.find(draft.account["address"], draft.account.get("imap", "")).name:
        terminal.say("Press Enter to try again, name another server, or leave with Ctrl-C.")
    elif "imap" in protocols and dialog.attended:
        terminal.say(f"Name the IMAP server of {domain}, or its provider: {', '.join(_hosting())}.")
    for protocol in protocols:
        guess = draft.account.get(protocol, f"{protocol}.{domain}") if dialog.attended else ""
        clean = functools.partial(_server_or_provider, protocol)
        answer = dialog.ask(f"{protocol.upper()} server", f"--{protocol} (or --provider)", clean, guess)
        if isinstance(answer, providers.Provider):
            return _use(draft, answer)
        draft.account[protocol] = answer


def _discovered(dialog: Dialog, draft: Draft) -> bool:
    domain = providers.domain_of(draft.account["address"])
    if not (found := discover.servers_of(domain)):
        return False
    where = f"{found.provider} " * bool(found.provider) + f"at {found.imap} and {found.smtp}"
    terminal.say(f"DNS says that the mail of {domain} is kept {'by ' * bool(found.provider)}{where}.")
    if dialog.attended:
        if not dialog.agree("email-me will log in there. Is that right?", default=bool(found.provider)):
            return False
    elif not found.provider:
        raise UserError(f"DNS can be forged. If that is right, add: --imap {found.imap} --smtp {found.smtp}")
    draft.account.update(imap=found.imap, smtp=found.smtp)
    return True


def _address(dialog: Dialog, given: dict[str, str], name: str, question: str, default: str) -> str:
    clean = functools.partial(config.address, setting=name)
    return clean(given[name]) if name in given else dialog.ask(question, f"--{name}", clean, default)


def _hosting() -> dict[str, providers.Provider]:
    """Those whose servers do not depend on the address, each with its first set of servers."""
    hosting: dict[str, providers.Provider] = {}
    for provider in providers.known():
        if "{" not in provider.imap:
            hosting.setdefault(provider.name.split()[0].lower(), provider)
    return hosting


def _provider(name: str) -> providers.Provider:
    word = "".join(name.lower().split()[:1])
    if (word := _ALSO_CALLED.get(word, word)) not in _hosting():
        raise UserError(f"No provider is called {name!r}. Use one of: {', '.join(_hosting())}.")
    return _hosting()[word]


def _use(draft: Draft, provider: providers.Provider) -> None:
    draft.account.update(imap=provider.imap, smtp=provider.smtp)


def _server_or_provider(protocol: str, text: str) -> str | providers.Provider:
    is_a_name = text.replace(" ", "").isalnum() and text != "localhost"
    return _provider(text) if is_a_name else _url(protocol, text)


def _url(protocol: str, text: str) -> str:
    url = text.strip()
    if "://" not in url:
        starttls = url.rpartition(":")[2] in _STARTTLS_PORTS
        url = f"{protocol}{'' if starttls else 's'}://{url}"
    config.server(url, protocol)
    return url
