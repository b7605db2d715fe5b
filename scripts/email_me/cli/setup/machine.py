"""Offer `email-me` on PATH, and each host's allow rule. Neither is done unasked."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from email_me import files, hosts, program
from email_me.cli import terminal
from email_me.cli.terminal import Dialog
from email_me.errors import UserError, explain
from email_me.hosts import install

_OURS = "# Written by `email-me setup`."
_SHORTCUT = """\
#!/bin/sh
{ours} An upgrade moves the plugin's folder, so this looks for the newest copy.
found={fixed}
if [ ! -x "$found" ]; then
  found=
  for copy in {copies}; do
    [ -x "$copy/scripts/email-me" ] && [ ! -e "$copy/.orphaned_at" ] || continue
    [ -n "$found" ] && [ ! "$copy/scripts/email-me" -nt "$found" ] || found=$copy/scripts/email-me
  done
fi
[ -n "$found" ] || {{ echo "email-me is not installed. Install the plugin, or delete $0." >&2; exit 1; }}
exec "$found" "$@"
"""


def offer_path(dialog: Dialog, given: bool | None) -> None:
    folder = Path.home() / ".local" / "bin"
    shortcut = folder / "email-me"
    is_ours = shortcut.is_file() and _OURS.encode() in shortcut.read_bytes()
    if given is None and (is_ours or shutil.which("email-me")):
        return
    if not dialog.agree(f"Put `email-me` on your PATH, in {folder}?", default=True, given=given):
        return
    if os.path.lexists(shortcut) and not is_ours:
        return terminal.note(f"{shortcut} is already there, and was left as it is.")
    files.replace_text(shortcut, _shortcut(), mode=0o755)
    terminal.good(f"Wrote {shortcut}")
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


def _shortcut() -> str:
    """A checkout or a package stays where it is. A host's copy does not."""
    launcher = program.LAUNCHER if program.LAUNCHER.is_file() else Path(sys.executable).with_name("email-me")
    own_cache = [folder for folder in launcher.parents if folder.parts[-2:] == ("plugins", "cache")]
    caches = dict.fromkeys([*own_cache, *(host.install().cache for host in hosts.AGENTS.values())])
    return _SHORTCUT.format(
        ours=_OURS,
        fixed=shlex.quote("" if own_cache else str(launcher)),
        copies=" ".join(f"{shlex.quote(str(cache))}/{install.PLUGIN}/{install.PLUGIN}/*" for cache in caches),
    )
