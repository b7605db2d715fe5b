"""What a host must do so that a reply can continue a conversation whose process is gone."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from email_me.hosts import environment
from email_me.hosts.base import Host
from email_me.model.session import Route, Session
from email_me.ways.base import Refused

COMMAND_SECONDS = 30
MAX_DETAIL = 600


class Revived(NamedTuple):
    asking: bool  # what it was allowed could not be established, so it runs in the host's asking mode
    # Where it is now. Without these, its first hook tells.
    host_id: str = ""
    route: Route | None = None


class Conversation(NamedTuple):
    """One that a host's own files show, open or recent, armed or not."""

    host_id: str
    folder: str
    route: Route  # with no process, if it is not open
    active_at: float


class Reviver:
    def __init__(self, host: Host) -> None:
        self.host = host

    def needs_a_prompt(self, session: Session) -> bool:
        """Whether no way could reach the revived session, so that it must start with its instruction."""
        return False

    def start(self, session: Session, prompt: str, *, copy: bool) -> Revived:
        """Never looser than it was. Raises `Refused`, with words for the owner."""
        raise NotImplementedError

    def end(self, session: Session) -> None:
        """End all that `start` began."""
        raise NotImplementedError

    def conversations(self, home: Path, since: float) -> list[Conversation]:
        raise NotImplementedError

    def run(self, session: Session, *arguments: str, stdin: str = "") -> str:
        """Run the host's own program as that session would, and return what it printed."""
        route = session.route
        variables = environment.restored(route.launch)
        # Its installer may have removed the version that was running.
        known = route.program if os.access(route.program, os.X_OK) else None
        program = known or shutil.which(self.host.name, path=variables.get("PATH"))
        if not program:
            raise Refused(f"There is no `{self.host.name}` on the PATH.")
        if route.home and route.home != str(Path(variables.get("HOME", ""), f".{self.host.name}")):
            variables[self.host.home_variable] = route.home
        try:
            done = subprocess.run(
                [program, *arguments],
                input=stdin.encode(),
                env=variables,
                cwd=session.folder if os.path.isdir(session.folder) else "/",
                capture_output=True,
                timeout=COMMAND_SECONDS,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Refused(f"{self.host.title} did not start ({type(error).__name__}).") from None
        if done.returncode:
            raise Refused((done.stderr or done.stdout).decode(errors="replace").strip()[:MAX_DETAIL])
        return done.stdout.decode(errors="replace")


def newest(files: list[Path], since: float, count: int) -> list[tuple[Path, float]]:
    dated = [(file, file.stat().st_mtime) for file in files if file.exists()]
    return sorted((each for each in dated if each[1] >= since), key=lambda each: -each[1])[:count]
