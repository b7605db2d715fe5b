"""An IMAP and an SMTP server on loopback, over TLS, that keep everything in memory."""

import argparse
import asyncio
import email
import email.policy
import imaplib
import logging
import queue
import ssl
import threading
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

import trustme
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword
from proxyprotocol.sock import SocketInfoLocal
from pymap.backend.dict import DictBackend
from pymap.imap import IMAPServer

from email_me import keys

HOST = "127.0.0.1"
ADDRESS, OWNER, RECEIVER = "bot@demo.example", "you@demo.example", "mx.demo.example"
TIMEOUT_SECONDS = 30


class Mailbox:
    def __init__(self, folder: Path) -> None:
        self.password = keys.token(20)
        self._ca_file = folder / "ca.pem"
        self._for_the_owner: queue.Queue[bytes] = queue.Queue()
        self._connections: set[object] = set()  # asyncio itself holds its tasks only weakly
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self._ca_file)
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(HOST).configure_cert(self._tls)
        for noisy in ("mail.log", "asyncio", "pymap"):
            logging.getLogger(noisy).setLevel(logging.CRITICAL)
        loop = asyncio.new_event_loop()
        self._imap, self._smtp = loop.run_until_complete(self._listen())
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def account(self) -> dict[str, str]:
        return {
            "address": ADDRESS,
            "owner": OWNER,
            "imap": f"imaps://{HOST}:{_port(self._imap)}",
            "smtp": f"smtps://{HOST}:{_port(self._smtp)}",
            "ca_file": str(self._ca_file),
            "proof": "provider",
            "authserv_id": RECEIVER,
        }

    def receive(self, seconds: float = TIMEOUT_SECONDS) -> EmailMessage | None:
        try:
            return email.message_from_bytes(
                self._for_the_owner.get(timeout=seconds), policy=email.policy.default
            )
        except queue.Empty:
            return None

    def reply(self, to: EmailMessage, words: str) -> None:
        """As a phone would: with a signature and the quote, and the provider's verdict on top."""
        mail = EmailMessage(email.policy.SMTP)
        mail["Authentication-Results"] = f"{RECEIVER}; dmarc=pass header.from=demo.example"
        mail["From"], mail["To"], mail["Subject"] = OWNER, ADDRESS, f"Re: {to['Subject']}"
        mail["Message-ID"], mail["In-Reply-To"] = make_msgid(domain="demo.example"), to["Message-ID"]
        quote = "".join(f"> {line}\n" for line in part(to, "plain").splitlines())
        mail.set_content(
            f"{words}\n\nSent from my iPhone\n\nOn {formatdate()}, {to['From']} wrote:\n\n{quote}"
        )
        trust = ssl.create_default_context(cafile=self._ca_file)
        with imaplib.IMAP4_SSL(HOST, _port(self._imap), ssl_context=trust, timeout=TIMEOUT_SECONDS) as client:
            client.login(ADDRESS, self.password)
            client.append("INBOX", "", "", mail.as_bytes())

    async def handle_DATA(self, _server: SMTP, _session: object, envelope: Envelope) -> str:
        self._for_the_owner.put(envelope.original_content or b"")
        return "250 OK"

    async def _listen(self) -> tuple[asyncio.Server, asyncio.Server]:
        settings = argparse.Namespace(
            host=HOST, port=0, debug=False, cert=None, key=None, tls=False, proxy_protocol=None,
            passlib_cfg=None,
            demo_data=False, demo_user=ADDRESS, demo_password=self.password,
        )  # fmt: skip
        backend, config = await DictBackend.init(settings, reject_dnsbl=False)
        server = IMAPServer(backend.login, config)

        async def imap(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            self._connections.add(asyncio.current_task())
            await server(reader, writer, SocketInfoLocal(writer))

        def check(*arguments: object) -> AuthResult:
            return AuthResult(
                success=arguments[-1] == LoginPassword(ADDRESS.encode(), self.password.encode())
            )

        def smtp() -> SMTP:
            return SMTP(self, hostname=RECEIVER, authenticator=check, auth_require_tls=False)

        return (
            await asyncio.start_server(imap, HOST, 0, ssl=self._tls),
            await asyncio.get_running_loop().create_server(smtp, HOST, 0, ssl=self._tls),
        )


def part(mail: EmailMessage, subtype: str) -> str:
    body = mail.get_body((subtype,))
    return str(body.get_content()).replace("\r\n", "\n") if body else ""


def _port(server: asyncio.Server) -> int:
    return int(server.sockets[0].getsockname()[1])
