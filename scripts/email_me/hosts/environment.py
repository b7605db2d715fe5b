"""The part of a host's environment that reviving needs. A secret is never kept, only a digest of it."""

import os
import re
from collections.abc import Mapping

from email_me.model.letter import Json
from email_me.scrub import scrub

_KEPT = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|SSH_AUTH_SOCK|SSL_CERT_\w+"
    r"|VIRTUAL_ENV|CONDA_\w+|PYTHONPATH|NODE_\w+|JAVA_HOME|GO(PATH|ROOT)|CUDA_\w+|LD_LIBRARY_PATH|AWS_\w+"
    r"|(?i:(https?|all|no)_proxy)|(ANTHROPIC|CLAUDE|OPENAI|CODEX|DISABLE)_\w+|EMAIL_ME_HOME"
)
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|HEADERS")
# What an outer session sets for its own children.
_OF_A_SESSION = re.compile(
    r"CLAUDE_(PID|JOB_DIR|ENV_FILE|PROJECT_DIR|PLUGIN_\w+|BG_\w+)|CODEX_(THREAD_ID|SANDBOX\w*)"
    r"|CLAUDE_CODE_(SESSION|CHILD|MESSAGING|ENTRYPOINT|STARTER)\w*"
)


def recorded(environ: Mapping[str, str]) -> Json:
    kept, digests = {}, {}
    for name, value in environ.items():
        if _OF_A_SESSION.fullmatch(name):
            continue
        if _SECRET.search(name) or (_KEPT.fullmatch(name) and "://" in value and scrub(value) != value):
            digests[name] = _digest(value)
        elif _KEPT.fullmatch(name):
            kept[name] = value
    return {"environment": kept, "secrets": digests}


def kept(launch: Json) -> dict[str, str]:
    """For a conversation that we never saw running, this process's own."""
    return dict((launch if "environment" in launch else recorded(os.environ))["environment"])


def restored(launch: Json) -> dict[str, str]:
    """With each secret that this process happens to have too, with the very same value."""
    secrets = launch.get("secrets", {}).items()
    same = {
        name: os.environ[name]
        for name, digest in secrets
        if name in os.environ and _digest(os.environ[name]) == digest
    }
    return kept(launch) | same


def _digest(value: str) -> str:
    import hashlib

    return hashlib.sha256(os.fsencode(value)).hexdigest()[:16]
