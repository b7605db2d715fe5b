"""A script that starts email-me wherever an upgrade has moved it: for PATH, and for the service."""

import shlex
import sys
from pathlib import Path

from email_me import files, hosts, program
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


def write(file: Path) -> None:
    files.replace_text(file, _text(), mode=0o755)


def is_ours(file: Path) -> bool:
    return file.is_file() and _OURS.encode() in file.read_bytes()


def _text() -> str:
    """A checkout or a package stays where it is. A host's copy does not."""
    launcher = program.LAUNCHER if program.LAUNCHER.is_file() else Path(sys.executable).with_name("email-me")
    own_cache = [folder for folder in launcher.parents if folder.parts[-2:] == ("plugins", "cache")]
    caches = dict.fromkeys([*own_cache, *(host.install().cache for host in hosts.AGENTS.values())])
    return _SHORTCUT.format(
        ours=_OURS,
        fixed=shlex.quote("" if own_cache else str(launcher)),
        copies=" ".join(f"{shlex.quote(str(cache))}/{install.PLUGIN}/{install.PLUGIN}/*" for cache in caches),
    )
