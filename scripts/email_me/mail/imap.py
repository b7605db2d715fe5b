"""One read-only IMAP connection. It changes no flag, and asks only what every provider answers.

Every failure leaves as a `UserError`, and closes the connection unless it is still of use.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from email_me import __version__, log
from email_me.config import Account
from email_me.mail import password
from email_me.mail.link import TIMEOUT_SECONDS, Link
from email_me.mail.wire import Waitable, Wire
from email_me.model import clock

HEADERS_AT_ONCE = 100
FETCH_TRIES = 4  # then the mail is taken to be damaged, so that it cannot block the next
_NOT_NOW = re.compile(
    r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)]|too many|temporar|try again later", re.IGNORECASE
)


class Listed(NamedTuple):
    name: str
    flags: set[str]  # in lower case
    leaf: str  # its name without its parents', in lower case


class Opened(NamedTuple):
    folder: str
    validity: int
    mails: int


class Found(NamedTuple):
    """A mail, less its body."""

    uid: int
    header: bytes
    size: int
    arrived_at: float
    labels: set[str]  # its flags and, at Gmail, its labels; in lower case


class Mailbox:
    def __init__(self, account: Account) -> None:
        self.link = Link(account, "imap")
        self.connected = False
        self.opened: Opened | None = None
        self.has_labels = False
        self._account = account
        self._declined: Counter[tuple[Opened | None, int, str]] = Counter()

    @property
    def can_idle(self) -> bool:
        return self._wire.can_idle

    def connect(self) -> None:
        link, secret, tls = self.link, password.get(self._account), self.link.tls()
        with self._closing_on_failure():
            client = IMAPClient(
                link.host, link.port, ssl=not link.starttls, ssl_context=tls, timeout=TIMEOUT_SECONDS
            )
            self._client, self.connected = client, True
            if link.starttls:
                if not client.has_capability("STARTTLS"):
                    raise link.no_starttls()
                client.starttls(tls)
            self._log_in(secret)
            self._wire = Wire(client)
            self.has_labels = client.has_capability("X-GM-EXT-1")
            # 163 opens no folder until it has this, and iCloud refuses it before the login.
            with contextlib.suppress(IMAPClientError):
                client.id_({"name": "email-me", "version": __version__})

    def close(self) -> None:
        if self.connected:
            self.connected, self.opened = False, None
            with contextlib.suppress(OSError):
                self._client.shutdown()

    def folders(self) -> list[Listed]:
        with self._closing_on_failure():
            return [
                Listed(name, _words(flags), name.split((separator or b"/").decode())[-1].lower())
                for flags, separator, name in self._client.list_folders()
            ]

    def state(self, folder: str) -> dict[bytes, int] | None:
        """Figures that change when a folder does, without opening it. None if it is gone."""
        with self._closing_on_failure():
            try:
                return dict(self._client.folder_status(folder, ["MESSAGES", "UIDNEXT", "UIDVALIDITY"]))
            except IMAPClientAbortError:
                raise
            except IMAPClientError:
                return None

    def open(self, folder: str) -> Opened:
        with self._closing_on_failure():
            said = self._client.select_folder(folder, readonly=True)
            self.opened = Opened(folder, said.get(b"UIDVALIDITY", 0), said.get(b"EXISTS", 0))
            return self.opened

    def refresh(self) -> None:
        """Some servers search an old view of the open folder until they are given a turn to speak."""
        with self._closing_on_failure():
            self._wire.noop()

    def uids_after(self, uid: int) -> list[int]:
        with self._closing_on_failure():
            self._wire.has_news()  # this search covers what was announced so far
            # `n:*` always matches the last mail, however old.
            return sorted(found for found in self._client.search(["UID", f"{uid + 1}:*"]) if found > uid)

    def last_uid(self) -> int:
        """Of the folder just opened. Not every server gives UIDNEXT."""
        return max(self._last(1, "FLAGS"), default=0)

    def newest(self, count: int) -> dict[int, float]:
        """When each of the last mails of the folder just opened arrived, by UID."""
        return {uid: _arrival(fields) for uid, fields in self._last(count, "INTERNALDATE").items()}

    def headers(self, uids: list[int]) -> Iterator[Found]:
        """Those that another client has deleted meanwhile are left out."""
        items = f"FLAGS INTERNALDATE RFC822.SIZE {'X-GM-LABELS ' * self.has_labels}BODY.PEEK[HEADER]"
        for start in range(0, len(uids), HEADERS_AT_ONCE):
            for uid, fields in self._fetch(uids[start : start + HEADERS_AT_ONCE], items):
                if header := fields.get(b"BODY[HEADER]"):
                    labels = _words([*fields.get(b"FLAGS", ()), *(fields.get(b"X-GM-LABELS") or ())])
                    yield Found(uid, header, fields.get(b"RFC822.SIZE", 0), _arrival(fields), labels)

    def body(self, uid: int) -> bytes:
        """The whole mail; empty if it is gone."""
        return next((fields.get(b"BODY[]") or b"" for _, fields in self._fetch([uid], "BODY.PEEK[]")), b"")

    def has_news(self) -> bool:
        return self._wire.has_news()

    def idle(self, seconds: float, others: list[Waitable]) -> bool:
        with self._closing_on_failure():
            return self._wire.idle(seconds, others)

    def _log_in(self, secret: str) -> None:
        client, user = self._client, self._account.username
        try:
            if self._account.token_command:
                client.oauth2_login(user, secret)
            elif (user + secret).isascii() and not client.has_capability("LOGINDISABLED"):
                client.login(user, secret)
            else:
                client.plain_login(user, secret)
        except LoginError as error:
            answer = re.sub(r"^b(['\"])(.*)\1$", r"\2", str(error))
            if isinstance(error.__context__, IMAPClientAbortError) or _NOT_NOW.search(answer):
                raise self.link.busy(answer) from None
            raise self.link.refused_login(answer) from None

    def _last(self, count: int, items: str) -> dict[int, dict[bytes, Any]]:
        assert self.opened
        if not (last := self.opened.mails):
            return {}
        with self._closing_on_failure():
            found = self._wire.fetch(f"{max(last - count + 1, 1)}:{last}", items, by_uid=False)
            if found is None:
                raise self.link.busy("it would not list the newest mail")
            return found

    def _fetch(self, uids: list[int], items: str) -> list[tuple[int, dict[bytes, Any]]]:
        with self._closing_on_failure():
            found = self._wire.fetch(",".join(map(str, uids)), items)
        if found is not None:
            return [(uid, found[uid]) for uid in uids if uid in found]
        if len(uids) > 1:
            return [one for uid in uids for one in self._fetch([uid], items)]
        assert self.opened
        attempt = self.opened._replace(mails=0), uids[0], items
        self._declined[attempt] += 1
        if self._declined[attempt] < FETCH_TRIES:
            raise self.link.busy("it would not hand over a mail")
        log.write(f"{self.link.name} will not hand over mail {uids[0]} of {self.opened.folder}; skipped")
        return []

    @contextlib.contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, OSError | IMAPClientAbortError):
                raise self.link.failure(error) from None
            if isinstance(error, IMAPClientError):
                raise self.link.busy(str(error)) from None
            raise


def _words(atoms: Any) -> set[str]:
    return {atom.decode(errors="replace").lower() for atom in atoms if isinstance(atom, bytes)}


def _arrival(fields: dict[bytes, Any]) -> float:
    date = fields.get(b"INTERNALDATE")
    return float(date.timestamp()) if date else clock.system()
