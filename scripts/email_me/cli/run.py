"""email-me run"""

import contextlib
import os
import selectors
import shlex
import signal
import subprocess
import sys
import time

import click

from email_me import config, late
from email_me.errors import explain, is_full_disk
from email_me.model import clock
from email_me.model.letter import Content, LetterKind
from email_me.scrub import scrub
from email_me.sessions import notify
from email_me.store import Store

TAIL_BYTES = 32_000
TAIL_LINES = 40
_FORWARDED = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)


@click.command("run", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("words", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
def command(words: tuple[str, ...]) -> None:
    """Run a command as usual, then mail how it ended."""
    config.load()  # now, and not after nine hours
    began = clock.system()
    try:
        code, tail = _run(words)
    except OSError as error:
        code, tail = 127 if isinstance(error, FileNotFoundError) else 126, f"{words[0]}: {error.strerror}"
        click.echo(tail, err=True)
    seconds = clock.system() - began
    outcome: Content = {"command": shlex.join(words), "code": code, "seconds": seconds, "tail": tail}
    try:
        result = _mail(outcome)
    except Exception as error:  # the command's exit code matters more than our mail
        result = explain(error)
        if is_full_disk(error):
            late.when_there_is_room(lambda: _mail(outcome))
            result = f"{result} {late.KEPT}"
    with contextlib.suppress(OSError):  # the terminal may be gone
        click.echo(f"email-me: {result}", err=True)
    if code < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)


def _mail(outcome: Content) -> str:
    with Store() as store:
        return notify.send(store, notify.calling_session(store), LetterKind.RUN, outcome)


def _run(words: tuple[str, ...]) -> tuple[int, str]:
    child = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)

    def forward(number: int, _frame: object) -> None:
        if not (number in _FROM_THE_KEYBOARD and _in_the_foreground()):  # the terminal told the child too
            child.send_signal(number)

    for number in _FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, forward)
    tail = _relay(child)
    return child.wait(), _last_lines(tail)


def _relay(child: subprocess.Popen[bytes]) -> bytes:
    """Copy both streams through until they close, or the command has ended and left them to a daemon."""
    assert child.stdout and child.stderr
    tail = b""
    drain_until = float("inf")
    with selectors.DefaultSelector() as streams:
        streams.register(child.stdout, selectors.EVENT_READ, 1)
        streams.register(child.stderr, selectors.EVENT_READ, 2)
        while streams.get_map():
            last_pass = time.monotonic() > drain_until
            for stream, _ in streams.select(0.2):
                chunk = os.read(stream.fd, 1 << 20)
                tail = (tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
                if not chunk or not _passed_on(stream.data, chunk):
                    streams.unregister(stream.fileobj)
                    (child.stdout if stream.data == 1 else child.stderr).close()
            if last_pass:
                break
            if child.poll() is not None:
                drain_until = min(drain_until, time.monotonic() + 0.5)
    return tail


def _passed_on(descriptor: int, chunk: bytes) -> bool:
    try:
        while chunk:
            chunk = chunk[os.write(descriptor, chunk) :]
    except OSError:
        return False
    return True


def _in_the_foreground() -> bool:
    with contextlib.suppress(OSError), open("/dev/tty") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _last_lines(tail: bytes) -> str:
    """As a terminal would have left them: no colours, and a progress bar's last state alone."""
    lines = click.unstyle(tail.decode(errors="replace")).rstrip().split("\n")
    # A first line that was cut could hold half a secret, which the scrubber would not know.
    whole = lines[1:] if len(tail) == TAIL_BYTES and "\r" not in lines[0].rstrip("\r") else lines
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in whole)
    # Scrubbed first, since what marks a line as secret can stand above the cut.
    return "\n".join(scrub(shown).split("\n")[-TAIL_LINES:])
