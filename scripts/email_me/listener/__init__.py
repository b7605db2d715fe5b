"""`email-me listen`: run the owner's mailed tasks, each in a sandboxed worktree of its own."""

from email_me import hosts
from email_me.hosts.sandbox import Sandbox

SANDBOXES: dict[str, Sandbox] = {name: host.sandbox() for name, host in hosts.AGENTS.items()}
