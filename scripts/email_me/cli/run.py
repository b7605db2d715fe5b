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
from email_me.cli.watched import Watched
from email_me.errors import explain, is_full_disk
from email_me.model import clock
from email_me.model.letter import Content, Letter, LetterKind
from email_me.model.looks import Run
from email_me.output import last_lines
from email_me.sessions import notify, runs
from email_me.store import Store

_FORWARDED = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_THE_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option("--subject", default="", metavar="TEXT", help="The name of its thread.  [default: the command]")
def command(words: tuple[str, ...], subject: str) -> None:
    """Run a command as usual, then mail how it ended."""
    settings = config.load().remote  # now, and not after nine hours
    watched = Watched(shlex.join(words), subject)
    began = clock.system()
    try:
        code, tail = _run(words, watched, settings.progress_seconds)
    except OSError as error:
        code, tail = 127 if isinstance(error, FileNotFoundError) else 126, f"{words[0]}: {error.strerror}"
        click.echo(tail, err=True)
    seconds = clock.system() - began
    outcome: Content = {"command": shlex.join(words), "code": code, "seconds": seconds, "tail": tail}
    try:
        result = _mail(outcome, watched.run, subject)
    except Exception as error:  # the command's exit code matters more than our mail
        result = explain(error)
        if is_full_disk(error):
            late.when_there_is_room(lambda: _mail(outcome, watched.run, subject))
            result = f"{result} {late.KEPT}"
    with contextlib.suppress(OSError):  # the terminal may be gone
        click.echo(f"email-me: {result}", err=True)
    if code < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)


def _mail(outcome: Content, begun: Run | None, subject: str) -> str:
    def queued() -> Letter:
        # The store may have been replaced since, and the id given to another.
        run = store.runs.find(begun.id) if begun else None
        if not (run and begun and run.began_at == begun.began_at):
            session = notify.calling_session(store)
            return notify.add(
                store, session, notify.thread_for(store, session, subject), LetterKind.RUN, outcome
            )
        session = store.sessions.get(run.session_id)
        thread = runs.end(store, run, named=bool(subject)) or store.threads.of(session)
        return notify.add(
            store, session, thread, LetterKind.RUN, outcome | {"stopped": bool(run.stop_ordered)}
        )

    with Store() as store:
        return notify.see_off(store, queued)


def _run(words: tuple[str, ...], watched: Watched, tell_after: float) -> tuple[int, str]:
    # Into a pipe, Python would hold back its output, and lose it when it is stopped.
    environment = {"PYTHONUNBUFFERED": "1", **os.environ}
    child = subprocess.Popen(
        words, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    )

    def forward(number: int, _frame: object) -> None:
        if not (number in _FROM_THE_KEYBOARD and _in_the_foreground()):  # the terminal told the child too
            child.send_signal(number)

    for number in _FORWARDED:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, forward)
    watched.start(child, tell_after)
    try:
        _relay(child, watched)
        return child.wait(), last_lines(watched.tail)
    finally:
        watched.finish()


def _relay(child: subprocess.Popen[bytes], watched: Watched) -> None:
    """Copy both streams through until they close, or the command has ended and left them to a daemon."""
    assert child.stdout and child.stderr
    drain_until = float("inf")
    with selectors.DefaultSelector() as streams:
        streams.register(child.stdout, selectors.EVENT_READ, 1)
        streams.register(child.stderr, selectors.EVENT_READ, 2)
        while streams.get_map():
            last_pass = time.monotonic() > drain_until
            for stream, _ in streams.select(0.2):
                chunk = os.read(stream.fd, 1 << 20)
                watched.note(chunk)
                if not chunk or not _passed_on(stream.data, chunk):
                    streams.unregister(stream.fileobj)
                    (child.stdout if stream.data == 1 else child.stderr).close()
            if last_pass:
                break
            if child.poll() is not None:
                drain_until = min(drain_until, time.monotonic() + 0.5)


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
