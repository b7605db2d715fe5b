"""Send mail to the owner and to no one else, over verified TLS, in as few round trips as can be."""

import base64
import contextlib
import re
import smtplib
import socket
from collections.abc import Iterator

from email_me import scrub
from email_me.config import Account
from email_me.errors import UserError
from email_me.mail import password
from email_me.mail.link import TIMEOUT_SECONDS, Link, quoted
from email_me.model import clock

REUSE_SECONDS = 120  # after this a router may have dropped the connection without a word
REUSE_TIMEOUT_SECONDS = 4
ACCEPT_SECONDS = 60  # servers scan a mail before they accept it, and giving up early sends it twice
CHUNK_BYTES = 65536  # the time limit is per write, so a slow link can carry a large mail
# smtplib's default looks up this machine's name, which can stall, and tells it to the server.
_CLIENT_NAME = "[127.0.0.1]"
# Some providers word a used-up quota as a lasting refusal.
_QUOTA = re.compile(rb"5\.4\.5|quota|rate.?limit|sending limit|frequency|too many", re.IGNORECASE)


class Rejected(UserError):
    """The server refuses this one message for good."""


class AddressRefused(UserError):
    """It took the login, and will not take mail from our address or to the owner's."""


class Sender:
    """One connection, kept for reuse. For one thread."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._link = Link(account, "smtp")
        self._smtp: smtplib.SMTP | None = None
        self._used_at = 0.0

    def connect(self) -> None:
        """Log in, unless already connected."""
        self._connected()

    def send(self, raw: bytes) -> None:
        smtp = self._ready_for_data()
        lines = raw.splitlines()
        data = b"\r\n".join([*(b"." + line if line[:1] == b"." else line for line in lines), b".", b""])
        with self._closing_on_failure():
            _limit(smtp, ACCEPT_SECONDS)
            for start in range(0, len(data), CHUNK_BYTES):
                smtp.send(data[start : start + CHUNK_BYTES])
            self._expect(smtp.getreply(), Rejected, "this mail", "Check its size and the provider's rules.")
        self._used_at = clock.system()

    def close(self) -> None:
        smtp, self._smtp = self._smtp, None
        if smtp:
            with contextlib.suppress(OSError):
                _limit(smtp, 0)
                smtp.putcmd("QUIT")  # its answer is not worth a round trip
            smtp.close()

    def _ready_for_data(self) -> smtplib.SMTP:
        if self._is_recent():
            # Nothing of the mail has gone yet, so a second try cannot send it twice.
            with contextlib.suppress(UserError):
                return self._address(REUSE_TIMEOUT_SECONDS)
        return self._address(TIMEOUT_SECONDS)

    def _is_recent(self) -> bool:
        return self._smtp is not None and 0 <= clock.system() - self._used_at < REUSE_SECONDS

    def _address(self, seconds: float) -> smtplib.SMTP:
        smtp, account = self._connected(), self._account
        steps = [
            (
                f"MAIL FROM:<{account.address}>",
                AddressRefused,
                f"mail from {account.address}",
                "Check `address`.",
            ),
            (f"RCPT TO:<{account.owner}>", AddressRefused, f"mail to {account.owner}", "Check `owner`."),
            ("DATA", Rejected, "this mail", "Check the provider's rules."),
        ]
        with self._closing_on_failure():
            _limit(smtp, seconds)
            together = smtp.has_extn("pipelining")
            if together:
                smtp.send("".join(f"{command}\r\n" for command, *_ in steps))
            for command, refusal, what, fix in steps:
                self._expect(smtp.getreply() if together else smtp.docmd(command), refusal, what, fix)
        return smtp

    def _expect(self, reply: tuple[int, bytes], refusal: type[UserError], what: str, fix: str) -> None:
        code, answer = reply
        if code >= 500 and not _QUOTA.search(answer):
            raise refusal(f"{self._link.name} refused {what} ({code} {quoted(answer)}). {fix}")
        if not 200 <= code < 400:
            raise self._link.busy(answer)

    def _connected(self) -> smtplib.SMTP:
        if self._smtp and self._is_recent():
            return self._smtp
        self.close()
        link, secret, tls = self._link, password.get(self._account), self._link.tls()
        with self._closing_on_failure():
            if link.starttls:
                smtp = smtplib.SMTP(link.host, link.port, _CLIENT_NAME, TIMEOUT_SECONDS)
            else:
                smtp = smtplib.SMTP_SSL(
                    link.host, link.port, _CLIENT_NAME, timeout=TIMEOUT_SECONDS, context=tls
                )
            self._smtp = smtp
            assert smtp.sock
            smtp.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._greet(smtp)
            if link.starttls:
                if not smtp.has_extn("starttls"):
                    raise link.no_starttls()
                smtp.starttls(context=tls)
                self._greet(smtp)
            self._log_in(smtp, secret)
        self._used_at = clock.system()
        return smtp

    def _greet(self, smtp: smtplib.SMTP) -> None:
        self._expect(smtp.ehlo(), UserError, "our greeting", "Check `smtp`.")

    def _log_in(self, smtp: smtplib.SMTP, secret: str) -> None:
        """smtplib's own login tries a refused password twice, and fails on one that is not ASCII."""
        user, offered = self._account.username, smtp.esmtp_features.get("auth", "").upper().split()
        if self._account.token_command:
            # The empty line fetches the verdict on a refused token.
            lines = [f"AUTH XOAUTH2 {_encoded(f'user={user}', f'auth=Bearer {secret}', '', '', by=1)}", ""]
        elif "LOGIN" in offered and "PLAIN" not in offered:
            lines = ["AUTH LOGIN", base64.b64encode(user.encode()).decode(), _encoded(secret)]
        else:
            lines = [f"AUTH PLAIN {_encoded('', user, secret)}"]
        for line in lines:
            code, answer = smtp.docmd(line)
            if code != 334:
                break
        if code >= 500:
            raise self._link.refused_login(answer)
        if code != 235:
            raise self._link.busy(answer)

    @contextlib.contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            smtp, self._smtp = self._smtp, None
            if smtp:
                smtp.close()  # with no QUIT, which the server might take for a line of the mail
            if isinstance(error, OSError):
                raise self._link.failure(error) from None
            raise


def _limit(smtp: smtplib.SMTP, seconds: float) -> None:
    if smtp.sock:
        smtp.sock.settimeout(seconds)


def _encoded(*fields: str, by: int = 0) -> str:
    """Secret fields, joined by a control character. A server may quote them back in an error."""
    encoded = base64.b64encode(chr(by).join(fields).encode()).decode()
    scrub.hide(encoded)
    return encoded
