"""Run a program that may wait for a person, and give up on it in time."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path


def at_a_terminal() -> bool:
    return os.isatty(0)


def run(argv: list[str], seconds: float, text: str = "", *, with_errors: bool = False) -> tuple[int, str]:
    """Its status and output. Raises `subprocess.TimeoutExpired`."""
    pipe, errors = subprocess.PIPE, subprocess.STDOUT if with_errors else subprocess.DEVNULL
    # At a terminal it may prompt there. Elsewhere a group of its own lets us end all that it started.
    alone = not at_a_terminal()
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=errors, cwd=Path.home(), start_new_session=alone
    ) as child:
        try:
            output = child.communicate(text.encode(), seconds)[0]
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                (os.killpg if alone else os.kill)(child.pid, signal.SIGKILL)
            raise
    return child.returncode, output.decode(errors="replace")
