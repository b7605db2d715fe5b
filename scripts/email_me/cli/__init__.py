"""The shell's verbs, a module each, and the one boundary that turns an error into a line and an exit code."""

import contextlib
import sys

import click

from email_me import __version__, paths
from email_me.errors import UserError, explain
from email_me.log import failure

# Each is a module here with a click command named `command`. Only the one that is run is imported.
VERBS = (
    "setup",
    "doctor",
    "demo",
    "remote",
    "notify",
    "run",
    "listen",
    "attach",
    "tidy",
    "status",
    "forget",
    "log",
    "bridge",
    "service",
)


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        command: click.Command = __import__(f"{__name__}.{cmd_name}", fromlist=["command"]).command
        return command


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="email-me %(version)s")
def verbs() -> None:
    """Step away from Claude Code or Codex, and steer it by email."""


def main() -> None:
    try:
        verbs(prog_name="email-me")
    except Exception as error:
        if not isinstance(error, UserError):
            with contextlib.suppress(OSError):
                paths.private(paths.machine())
            failure("email-me", error)
        click.echo(explain(error), err=True)
        sys.exit(1)
