"""The one registry of hosts. A new host is a folder here, and a line in `AGENTS`."""

import os

from email_me.hosts.base import Host
from email_me.hosts.claude.host import Claude
from email_me.hosts.codex.host import Codex
from email_me.model.session import Session
from email_me.ways.base import Way

AGENTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex())}
SHELL = Host()


def of(session: Session) -> Host:
    return AGENTS.get(session.host, SHELL)


def way_of(session: Session) -> Way:
    return of(session).way_of(session)


def present() -> list[Host]:
    """Those that this user has run."""
    return [host for host in AGENTS.values() if host.home().is_dir()]


def around_this_shell() -> list[tuple[Host, str]]:
    """The sessions whose shell tool is running this command: two when one host was started by the other."""
    named = ((host, os.environ.get(host.session_variable)) for host in reversed(AGENTS.values()))
    return [(host, host_id) for host, host_id in named if host_id]


def typed_by_an_agent(verb: str) -> bool:
    """Whether this command is itself an agent's tool call, and not a line of a script."""
    import psutil

    parent = psutil.Process().parent()
    if parent is None:
        return False
    # The host's shell has the command in its arguments, unless it has replaced itself with us.
    return parent.name().startswith(tuple(AGENTS)) or any(f" {verb} " in word for word in parent.cmdline())
