"""Real DKIM signatures from a throwaway key, and a resolver on loopback that publishes it."""

import base64
import contextlib
import email.policy
import functools
import socket
import threading

import dkim
import dns.message
import dns.rcode
import dns.resolver
import dns.rrset
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

USUAL = ("from", "to", "subject", "date", "message-id", "in-reply-to", "references")


@functools.cache
def _key():
    return rsa.generate_private_key(65537, 1024)


def record(name=None):
    """What every domain publishes."""
    public = _key().public_key()
    der = public.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return b"v=DKIM1; k=rsa; p=" + base64.b64encode(der)


def signed(mail, domain="lab.test", headers=USUAL, **options):
    raw = mail if isinstance(mail, bytes) else mail.as_bytes(policy=email.policy.SMTP)
    pem = _key().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return dkim.sign(raw, b"lab", domain.encode(), pem, include_headers=list(headers), **options) + raw


class Resolver:
    """Set `failing` to answer SERVFAIL. `zone` has the records of each "NAME TYPE"."""

    def __init__(self, port=0, host="127.0.0.1"):
        self.failing, self.questions, self.zone, self.host = False, 0, {}, host
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((host, port))
        self.port = self._socket.getsockname()[1]
        threading.Thread(target=self._serve, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def stand_in(self, monkeypatch):
        """For the system's resolver, in this process."""

        def read(resolver, _file):
            resolver.nameservers, resolver.port = [self.host], self.port

        monkeypatch.setattr(dns.resolver.Resolver, "read_resolv_conf", read)

    def _serve(self):
        with contextlib.suppress(OSError):
            while (packet := self._socket.recvfrom(4096))[0]:
                answer = dns.message.make_response(dns.message.from_wire(packet[0]))
                name, kind = answer.question[0].name, answer.question[0].rdtype.name
                if self.failing:
                    answer.set_rcode(dns.rcode.SERVFAIL)
                elif records := self.zone.get(f"{name.to_text(True)} {kind}"):
                    answer.answer.append(dns.rrset.from_text(name, 0, "IN", kind, *records))
                elif name.labels[0] == b"lab":
                    answer.answer.append(dns.rrset.from_text(name, 0, "IN", "TXT", f'"{record().decode()}"'))
                else:
                    answer.set_rcode(dns.rcode.NXDOMAIN)
                self.questions += 1
                self._socket.sendto(answer.to_wire(), packet[1])
