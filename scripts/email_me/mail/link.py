"""What IMAP and SMTP share: verified TLS, a time limit, and failures worded with their fix."""

import functools
import socket
import ssl

from email_me import config, platforms, providers
from email_me.config import Account
from email_me.errors import Unreachable, UserError
from email_me.mail import password
from email_me.mail.headers import digest
from email_me.scrub import scrub

TIMEOUT_SECONDS = 20
MAX_QUOTED = 200


class LoginRefused(UserError):
    """The server did not take the password or token."""


class NotTrusted(UserError):
    """The server's certificate could not be verified."""


class NoAnswer(Unreachable):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} Check the network, or run `email-me doctor`.")
        self.what = what


class Link:
    """One of the account's two servers."""

    def __init__(self, account: Account, protocol: str) -> None:
        self._account = account
        self._protocol = protocol
        self.host, self.port, self.starttls = config.server(getattr(account, protocol), protocol)
        self.name = f"{self.host}:{self.port}"

    @property
    def login(self) -> str:
        """Names the settings that a login here depends on. A command may hold a secret, so it is a digest."""
        account = self._account
        return digest(self.name, account.username, account.password_command, account.token_command)

    def tls(self) -> ssl.SSLContext:
        try:
            if platforms.MAC and not self._account.ca_file:
                return _verifying_by_the_system()
            return _verifying(self._account.ca_file)
        except OSError:
            raise NotTrusted(
                f"`ca_file` {self._account.ca_file} is missing or is not a PEM certificate. Correct it."
            ) from None

    def failure(self, error: Exception) -> UserError:
        if isinstance(error, ssl.SSLCertVerificationError):
            return NotTrusted(
                f"The certificate of {self.name} is not trusted ({error.verify_message.rstrip('.')}). "
                f"Sign in to the network if it asks you to. Otherwise check the name in `{self._protocol}`; "
                "for a private server, set `ca_file`."
            )
        if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
            return UserError(
                f"{self.name} does not start with TLS. For STARTTLS, write {self._protocol}://{self.name}."
            )
        if isinstance(error, socket.gaierror):
            return Unreachable(f"Cannot find {self.host}. Check the network, and `{self._protocol}`.")
        cause = quoted(getattr(error, "strerror", None) or str(error) or type(error).__name__)
        return NoAnswer(f"No answer from {self.name} ({cause}).")

    def no_starttls(self) -> UserError:
        return UserError(
            f"{self.name} does not offer STARTTLS, so the password was not sent. "
            f"Set `{self._protocol}` to its TLS port, as {self._protocol}s://host:port."
        )

    def refused_login(self, answer: str | bytes) -> LoginRefused:
        password.forget(self._account)
        advice = providers.find(self._account.address, self._account.imap).login
        if self._account.token_command:
            advice = "Check that `token_command` prints a fresh access token for IMAP and SMTP."
        if "smtpclientauthentication is disabled" in quoted(answer).lower():
            advice = (
                "An admin must turn on SMTP AUTH for this mailbox. Otherwise use a bot mailbox elsewhere."
            )
        return LoginRefused(
            f"{self.name} refused the login of {self._account.username} ({quoted(answer)}). "
            f"{advice} Then run `email-me setup`."
        )

    def busy(self, answer: str | bytes) -> Unreachable:
        return Unreachable(f"{self.name} cannot serve us now ({quoted(answer)}). Try again later.")


def quoted(answer: str | bytes) -> str:
    """A server's words, fit for one line of ours."""
    text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
    printable = "".join(c if c.isprintable() else " " for c in scrub(text))
    return " ".join(printable.split())[:MAX_QUOTED].rstrip(".")


def _verifying_by_the_system() -> ssl.SSLContext:
    """Never shared between threads: it turns OpenSSL's own check off for the length of a handshake."""
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@functools.cache
def _verifying(ca_file: str) -> ssl.SSLContext:
    """Shared, since loading the system's certificates takes longer than a login."""
    context = ssl.create_default_context()
    # Some Pythons on a Mac trust no one. The system's own check would refuse most private certificates.
    if platforms.MAC and platforms.MAC_AUTHORITIES.exists():
        context.load_verify_locations(platforms.MAC_AUTHORITIES)
    if ca_file:
        context.load_verify_locations(ca_file)
        # Python 3.13's strictness refuses the self-signed certificates that `ca_file` exists for.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
