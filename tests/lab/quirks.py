"""The lab's Dovecot, made to behave as a given provider does. A quirk rewrites the lines that pass.

with Front(lab, NetEase) as server:
    machine.configure({"imap": server.url})
"""

import contextlib
import re
import select
import socket
import threading
import time

_LITERAL = re.compile(rb"\{(\d+)\}\r\n$")


class Quirk:
    """One connection's behaviour. This one changes nothing."""

    hides = ()  # capabilities

    def command(self, tag, line):
        """The line to pass on to Dovecot, or None after answering it with `self.tell`."""
        return line

    def response(self, line):
        """What to pass on to the client."""
        return line

    def refuse(self, tag, answer):
        self.tell(tag + b" " + answer + b"\r\n")


class Front:
    """`tls` is "implicit", "starttls", or "none" for a server that offers neither."""

    def __init__(self, lab, quirk=Quirk, tls="implicit"):
        self.commands, self.connections = [], []
        self._lab, self._quirk, self._tls = lab, quirk, tls
        self._listener = socket.create_server((lab.host, 0))
        self.url = f"imap{'s' * (tls == 'implicit')}://{lab.host}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client):
        lab = self._lab
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.enter_context(client).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls != "implicit":
                self._greet_in_the_clear(client)
            client = stack.enter_context(lab._server_context.wrap_socket(client, server_side=True))
            plain = socket.create_connection((lab.host, lab.imap_port))
            server = stack.enter_context(lab.ssl_context().wrap_socket(plain, server_hostname=lab.host))
            if self._tls == "starttls":
                while b" ready." not in server.recv(65536):  # the client has been greeted already
                    pass
            quirk = self._quirk()
            quirk.tell = client.sendall
            self.connections.append(quirk)
            self._relay(client, server, quirk)

    def _greet_in_the_clear(self, client):
        offered = b"IMAP4rev1 STARTTLS" if self._tls == "starttls" else b"IMAP4rev1"
        client.sendall(b"* OK ready\r\n")
        while line := client.recv(4096):
            self.commands.append(line)
            tag = line.split()[0]
            if b"STARTTLS" in line:
                return client.sendall(tag + b" OK begin\r\n")
            client.sendall(b"* CAPABILITY " + offered + b"\r\n" + tag + b" OK done\r\n")
        raise ConnectionResetError

    def _relay(self, client, server, quirk):
        held = {client: b"", server: b""}
        while True:
            for source in select.select([client, server], [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                lines, held[source] = _whole_lines(held[source] + data)
                for line in lines:
                    if source is client:
                        self.commands.append(line)
                        if passed := quirk.command(line.split(b" ")[0], line):
                            server.sendall(passed)
                    elif passed := quirk.response(_without(quirk.hides, line)):
                        client.sendall(passed)


def _whole_lines(data):
    """Each with its literals, and what is left over."""
    lines, start, end = [], 0, 0
    while (end := data.find(b"\n", end) + 1) > 0:
        if literal := _LITERAL.search(data[max(end - 20, start) : end]):
            end += int(literal[1])
        else:
            lines.append(data[start:end])
            start = end
    return lines, data[start:]


def _without(capabilities, line):
    for name in capabilities if b"CAPABILITY " in line[:40] else ():
        line = re.sub(rb" %s\b" % name, b"", line)
    return line


class NoHeaderSearch(Quirk):
    def command(self, tag, line):
        if b" SEARCH " in line and re.search(rb"HEADER|FROM|SUBJECT|SINCE|UNSEEN", line):
            return self.refuse(tag, b"BAD Parse command error")
        return line


class NetEase(NoHeaderSearch):
    """No folder opens until ID is sent. No IDLE and no UIDNEXT."""

    hides = (b"IDLE",)
    introduced = False

    def command(self, tag, line):
        self.introduced |= b" ID (" in line
        if re.match(rb"\S+ (SELECT|EXAMINE)", line) and not self.introduced:
            return self.refuse(tag, b"NO EXAMINE Unsafe Login. Please contact kefu@188.com for help")
        if b" IDLE" in line:
            return self.refuse(tag, b"BAD command not support")
        return super().command(tag, line)

    def response(self, line):
        return b"" if line.startswith(b"* OK [UIDNEXT") else re.sub(rb" UIDNEXT \d+", b"", line)


class ICloud(NoHeaderSearch):
    """ID is refused before the login, and IDLE is advertised only after it."""

    logged_in = False

    def command(self, tag, line):
        self.logged_in |= b" LOGIN " in line
        if b" ID " in line and not self.logged_in:
            self.refuse(tag, b"BAD Parse Error")
            raise ConnectionResetError
        return super().command(tag, line)

    def response(self, line):
        return line if self.logged_in else _without([b"IDLE"], line)


class MuteIdle(NoHeaderSearch):
    """IDLE is accepted, and never tells of mail."""

    def response(self, line):
        if line.startswith(b"+ idling"):
            self.idling = True
        elif not line.startswith(b"*"):
            self.idling = False
        return b"" if getattr(self, "idling", False) and line.startswith(b"*") else line


class StaleUntilNoop(MuteIdle):
    """After IDLE, the folder is searched as it was."""

    stale, renewed_by = False, b"NOOP|EXAMINE"

    def command(self, tag, line):
        if verb := re.match(rb"\S+ (IDLE|%s)\b" % self.renewed_by, line):
            self.stale = verb[1] == b"IDLE"
        return super().command(tag, line)

    def response(self, line):
        if self.stale and re.match(rb"\* \d+ (EXISTS|RECENT)", line):
            return b""
        return b"* SEARCH\r\n" if self.stale and line.startswith(b"* SEARCH") else super().response(line)


class StaleUntilOpened(StaleUntilNoop):
    renewed_by = b"EXAMINE"


class RefusedIdle(Quirk):
    def command(self, tag, line):
        return self.refuse(tag, b"NO not now") if b" IDLE" in line else line


class ChineseFolders(Quirk):
    """Sent and Junk have local names, and no special-use flag."""

    names = ((b"Sent", b"&XfJT0ZAB-"), (b"Junk", b"&V4NXPpCuTvY-"))

    def command(self, tag, line):
        for english, chinese in self.names:
            if b'"%s"' % english in line:
                return self.refuse(tag, b"NO no such folder")
            line = line.replace(chinese, english)
        return line

    def response(self, line):
        for english, chinese in self.names if line.startswith((b"* LIST", b"* STATUS")) else ():
            line = line.replace(b" \\" + english, b"").replace(english, b'"%s"' % chinese)
        return line


class Gmail(Quirk):
    """The Inbox stands for All Mail, and a keyword on a message for its label."""

    def command(self, tag, line):
        return line.replace(b"X-GM-LABELS ", b"").replace(b'"[Gmail]/All Mail"', b"INBOX")

    def response(self, line):
        if line.startswith(b"* LIST") and b"INBOX" in line:
            return line + b'* LIST (\\All) "/" "[Gmail]/All Mail"\r\n'
        if flags := re.match(rb"\* \d+ FETCH \(UID \d+ FLAGS \((.*?)\)", line):
            labels = b" ".join(b'"\\\\%s"' % name for name in (b"Sent", b"Draft") if name in flags[1].split())
            return flags[0] + b" X-GM-LABELS (%s)" % labels + line[flags.end() :]
        return line.replace(b"CAPABILITY IMAP4rev1", b"CAPABILITY IMAP4rev1 X-GM-EXT-1")


def on_idle(*packets, then_close=False):
    """Answers IDLE with these packets in place of `+ idling`."""

    class Scripted(Quirk):
        def response(self, line):
            if not line.startswith(b"+ idling"):
                return line
            for packet in packets:
                self.tell(packet)
                time.sleep(0.02)  # so that they are not read as one
            if then_close:
                raise ConnectionResetError
            return b""

    return Scripted
