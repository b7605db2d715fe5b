"""email-me setup"""

import os
import sys

import click

from email_me import config, paths, program
from email_me.cli import terminal
from email_me.cli.setup import logins, machine, mailbox, round_trip
from email_me.cli.setup.draft import Draft
from email_me.cli.terminal import Dialog
from email_me.errors import UserError


@click.command("setup")
@click.option("--address", metavar="ADDRESS", help="The mailbox that email-me logs in to.")
@click.option("--owner", metavar="ADDRESS", help="You, if that is a separate bot mailbox.")
@click.option("--provider", metavar="NAME", help="Who hosts a custom domain, such as gmail.")
@click.option("--imap", metavar="SERVER", help="host, host:port or URL. Found for known providers.")
@click.option("--smtp", metavar="SERVER", help="Likewise.")
@click.option("--username", help="If the login is not the address.")
@click.option("--ca-file", type=click.Path(resolve_path=True), help="A private server's certificate.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
@click.option("--password-command", metavar="COMMAND", help="Prints the password.")
@click.option("--token-command", metavar="COMMAND", help="Prints an OAuth access token.")
@click.option(
    "--password-store", type=click.Choice(config.CHOICES["password_store"]), help="Where to keep it."
)
@click.option("--proof", type=click.Choice(config.CHOICES["proof"]), help="Found by the round trip.")
@click.option("--authserv-id", metavar="NAME", help="Trust this server's Authentication-Results.")
@click.option("--signer", metavar="NAME", help="Who signs for your company's domain, as setup names it.")
@click.option("--language", type=click.Choice(config.CHOICES["language"]), help="Of the mails.")
@click.option("--round-trip/--no-round-trip", "trip", default=True, help="Mail the owner and await a reply.")
@click.option("--timeout", type=click.FloatRange(0), default=600, metavar="SECONDS", help="For that reply.")
@click.option("--path/--no-path", default=None, help="Put email-me in ~/.local/bin.")
@click.option("--allow-notify/--no-allow-notify", default=None, help="Let agents run `email-me notify`.")
@click.option("--service/--no-service", default=None, help="Keep the bridge running, over restarts too.")
@click.option("--no-questions", "--yes", "-y", is_flag=True, help="Ask nothing, as with no terminal.")
def command(
    *,
    provider: str | None,
    password_stdin: bool,
    language: str | None,
    trip: bool,
    timeout: float,
    path: bool | None,
    allow_notify: bool | None,
    service: bool | None,
    no_questions: bool,
    **account: str | None,
) -> None:
    """Connect a mailbox, and prove it with a mail to your phone.

    EMAIL_BOT, EMAIL_PEER and EMAIL_PW stand in for the address, the owner and the password.
    """
    dialog = Dialog(attended=sys.stdin.isatty() and not (no_questions or password_stdin))
    given = {name: value for name, value in account.items() if value}
    draft = Draft()
    mailbox.settle(dialog, draft, given, provider)
    _choose_language(dialog, draft, language)
    logins.settle(dialog, draft, given, from_stdin=password_stdin)
    mailbox.offer_aliases(dialog, draft)
    draft.save()
    answered = trip and round_trip.prove(dialog, draft, timeout, fixed="proof" in given)
    if answered:
        draft.save()
    terminal.good(f"Saved {paths.config()}")
    machine.offer_path(dialog, path)
    machine.offer_allow_rules(dialog, allow_notify)
    machine.offer_service(dialog, service)
    if trip and not answered:
        raise UserError(f"No reply was accepted. To try again, run: {program.shell_command()} setup")
    terminal.say("\nReady. Before you step away, type this in a session:")
    terminal.say("  /email-me:remote on    in Claude Code\n  $email-me:remote on    in Codex")


def _choose_language(dialog: Dialog, draft: Draft, language: str | None) -> None:
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not language and dialog.attended and locale.startswith("zh") and "language" not in draft.remote:
        language = "zh" if dialog.agree("邮件使用中文吗？ Write mails in Chinese?", default=True) else "en"
    if language:
        draft.remote["language"] = language
