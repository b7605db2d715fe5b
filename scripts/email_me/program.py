"""How to run this copy of email-me again, from code and from a shell."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).absolute().parent
# Absent when email-me was installed as an ordinary package.
LAUNCHER = PACKAGE.parent / "email-me"


def lacks_dependencies() -> bool:
    """The launcher runs a hook on bare Python while the environment cannot be built."""
    return bool(sys.flags.no_site)


def argv() -> list[str]:
    # An upgrade of Python can take ours away. The launcher then builds anew.
    if lacks_dependencies() or (not os.path.exists(sys.executable) and LAUNCHER.is_file()):
        return [str(LAUNCHER)]
    bytecode = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    return [sys.executable, "-I", *bytecode, str(PACKAGE / "__main__.py")]


def shell_command() -> str:
    """What the user types to run email-me."""
    import shlex

    on_path = any(os.access(os.path.join(folder, "email-me"), os.X_OK) for folder in os.get_exec_path())
    if on_path:
        return "email-me"
    return shlex.quote(str(LAUNCHER if LAUNCHER.is_file() else Path(sys.executable).with_name("email-me")))
