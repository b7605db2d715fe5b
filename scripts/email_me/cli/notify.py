"""email-me notify"""

import re
import sys
from pathlib import Path

import click

from email_me import config, hosts
from email_me.errors import UserError
from email_me.model.letter import LetterKind
from email_me.model.request import Decision
from email_me.sessions import notify, waiting
from email_me.store import Store

EXIT_STOP = 3
EXIT_TIMEOUT = 4


class Notify(click.Command):
    """Text may begin with a dash, as a list or `-5` does. A word like an option must follow `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        literal = len(args) - args.index("--") - 1 if "--" in args else 0
        rest = super().parse_args(ctx, args)
        words = ctx.params["words"]
        for word in words[: len(words) - literal]:
            if option := re.fullmatch(r"(?s)(--?[A-Za-z][\w-]*)(=.*)?", word):
                raise click.UsageError(
                    f"No such option: {option[1]}. To send it as text, put `--` first.", ctx
                )
        return rest


@click.command(
    "notify", cls=Notify, context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--wait", is_flag=True, help="Wait for the reply, and print it.")
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="[default: request_seconds]")
@click.option("--attach", multiple=True, type=Path, metavar="FILE", help="Images are shown inline.")
@click.option("--subject", default="", metavar="TEXT", help="Mail it in a thread of this name.")
def command(
    words: tuple[str, ...], wait: bool, timeout: float | None, attach: tuple[Path, ...], subject: str
) -> None:
    """Mail TEXT, or else standard input, to the owner.

    Exit codes: 0 sent, queued or answered; 1 failed; 3 the reply was stop; 4 no reply in time.
    """
    settings = config.load().remote
    if timeout is not None and not wait:
        raise click.UsageError("--timeout goes with --wait.")
    text = " ".join(words)
    if words == ("-",) or not (words or attach or sys.stdin.isatty()):
        text = sys.stdin.buffer.read(notify.MAX_TEXT_BYTES + 1).decode("utf-8-sig", "replace")
    with Store() as store:
        session = notify.calling_session(store)
        note = notify.note(session, text, attach)
        if not wait:
            return click.echo(notify.send(store, session, LetterKind.NOTE, note, subject))
        seconds = settings.request_seconds if timeout is None else timeout
        by_agent = hosts.typed_by_an_agent("notify")
        for request in notify.ask(store, session, note, seconds, by_agent=by_agent, title=subject):
            if request.decision is Decision.WORDS:
                click.echo(request.words, color=True)
        if request.decision is Decision.WORDS:
            return None
        if request.decision:
            click.echo("The reply was stop.", err=True)
            sys.exit(EXIT_STOP)
        if fault := waiting.mail_fault(store, request.thread_id):
            raise UserError(fault)
        click.echo("No reply yet.", err=True)
        sys.exit(EXIT_TIMEOUT)
