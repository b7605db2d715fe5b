"""Ask Codex which hooks it loads and trusts: only it can judge the hashes that it keeps."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path
from typing import Any

from email_me.errors import UserError
from email_me.hosts.codex.daemon import INITIALIZE, INITIALIZED

ANSWER_SECONDS = 15
_CALLS = ({"id": 1, **INITIALIZE}, INITIALIZED, {"id": 2, "method": "hooks/list", "params": {}})


def listed() -> list[dict[str, Any]]:
    if not (codex := shutil.which("codex")):
        raise UserError("`codex` is not on PATH, so its trust in the hooks cannot be checked. Add it.")
    server = subprocess.Popen(
        [codex, "app-server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=Path.home(),
        start_new_session=True,
    )
    # The whole group, since `codex` may be a wrapper around the real program.
    watchdog = threading.Timer(ANSWER_SECONDS, os.killpg, (server.pid, signal.SIGKILL))
    watchdog.start()
    try:
        with server, contextlib.suppress(OSError, ValueError, LookupError):
            assert server.stdin and server.stdout
            os.write(server.stdin.fileno(), "".join(f"{json.dumps(call)}\n" for call in _CALLS).encode())
            for answer in map(json.loads, server.stdout):
                if answer.get("id") == 2:
                    return [hook for folder in answer["result"]["data"] for hook in folder["hooks"]]
    finally:
        watchdog.cancel()
    raise UserError("Codex would not list its hooks. Check that they are trusted, with /hooks in codex.")
