"""Offer `email-me` on PATH, each host's allow rule and the service. None is done unasked."""

import os
import shutil
from pathlib import Path

from email_me import hosts
from email_me.cli import service, shortcut, terminal
from email_me.cli.terminal import Dialog
from email_me.errors import UserError, explain


def offer_path(dialog: Dialog, given: bool | None) -> None:
    folder = Path.home() / ".local" / "bin"
    file = folder / "email-me"
    is_ours = shortcut.is_ours(file)
    if given is None and (is_ours or shutil.which("email-me")):
        return
    if not dialog.agree(f"Put `email-me` on your PATH, in {folder}?", default=True, given=given):
        return
    if os.path.lexists(file) and not is_ours:
        return terminal.note(f"{file} is already there, and was left as it is.")
    shortcut.write(file)
    terminal.good(f"Wrote {file}")
    if str(folder) not in map(os.path.normpath, os.get_exec_path()):
        terminal.note('Add this line to your shell\'s profile: export PATH="$HOME/.local/bin:$PATH"')


def offer_allow_rules(dialog: Dialog, given: bool | None) -> None:
    if not dialog.attended and not given:
        return
    for host in (each.install() for each in hosts.present()):
        question = (
            f"Let {host.title} run `email-me notify`, and nothing else, unasked and outside its sandbox?"
        )
        try:
            if not host.allows_notify() and dialog.agree(question, default=True, given=given):
                terminal.good(f"Added the rule to {host.allow_notify()}")
        except (UserError, OSError) as error:
            terminal.note(f"{host.title} was left as it is. {explain(error)}")


def offer_service(dialog: Dialog, given: bool | None) -> None:
    if given is None and (not dialog.attended or service.installed() or not service.available()):
        return
    question = "Run email-me as a service, so that replies still get through after a restart?"
    if dialog.agree(question, default=True, given=given):
        try:
            service.install()
        except (UserError, OSError) as error:
            terminal.note(f"{explain(error)} Everything else works without the service.")
