"""bootstrap.py REQUIREMENTS FOLDER [alone]: build the launcher's environment once, however many ask at once.

Standard library only. The user's own package index is used. A failure is one line on stdout.
With `alone` it gives up if another is building, so that tries in the background do not pile up.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).absolute().parent
WARM_UP = "import sys; sys.path.insert(0, sys.argv[1]); import email_me.hook, email_me.bridge.loop"


class StepFailed(Exception):
    pass


def build(requirements: Path, folder: Path, *, alone: bool) -> None:
    os.umask(0o077)  # whoever can write here can run code as this user
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.parent.chmod(0o700)
    python, log = folder / "bin" / "python", folder.with_suffix(".log")
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB * alone)
        if (folder / "ready").exists() and python.exists():
            return
        if sys.stderr.isatty():
            print("email-me: installing its dependencies, once…", file=sys.stderr)
        log.write_text("")
        wanted = ("--require-hashes", "--requirement", requirements)
        uv, base = shutil.which("uv"), versioned_python()
        (folder / "ready").unlink(missing_ok=True)
        # uv does not read pip's settings, so where only pip knows the user's mirror, pip gets its turn.
        if not (
            uv
            and run(log, uv, "venv", "--clear", "--no-project", "--python", base, folder)
            and run(log, uv, "pip", "install", "--python", python, *wanted)
        ):
            if not run(log, base, "-I", "-m", "venv", "--clear", folder):
                raise StepFailed(f"Install uv, or Python's venv module (Debian: python3-venv). See {log}")
            if not run(log, python, "-I", "-m", "pip", "install", "--no-input", "--no-compile", *wanted):
                raise StepFailed(f"Check the network, your package index and the disk. See {log}")
        run(log, python, "-I", "-X", f"pycache_prefix={folder}/bytecode", "-c", WARM_UP, SCRIPTS)
        (folder / "ready").touch()


def versioned_python() -> Path:
    """A path that keeps this version. `python3` moves on, and Homebrew's real path goes with each patch."""
    own = Path(getattr(sys, "_base_executable", sys.executable))
    named = own.with_name(f"python3.{sys.version_info.minor}")
    return named if named.exists() and named.samefile(own) else own.resolve()


def run(log: Path, *command: str | Path) -> bool:
    # Not in the user's repository, whose settings could name another index.
    environment = {name: value for name, value in os.environ.items() if name != "EMAIL_PW"}
    with open(log, "a") as output:
        done = subprocess.run(command, cwd=log.parent, env=environment, stdout=output, stderr=output)
    return done.returncode == 0


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), alone=len(sys.argv) > 3)
    except BlockingIOError:
        sys.exit(1)
    except (StepFailed, OSError) as error:
        print(f"email-me could not install its dependencies. {error}")
        sys.exit(os.EX_TEMPFAIL)
