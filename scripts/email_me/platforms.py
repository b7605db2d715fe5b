"""How macOS and WSL differ from Linux. Other modules ask here, so a test can stand in for either."""

import os
import sys
from pathlib import Path

MAC = sys.platform == "darwin"
WSL = "microsoft" in os.uname().release.lower()
MAC_SECURITY = "/usr/bin/security"
MAC_AUTHORITIES = Path("/etc/ssl/cert.pem")
WINDOWS_DRIVES = Path("/mnt")


def windows_homes() -> list[Path]:
    return sorted(WINDOWS_DRIVES.glob("?/Users/*")) if WSL else []


def session_bus() -> str:
    """D-Bus's address. Cron, SSH and an old tmux lack the variable, or hold one from an earlier login."""
    named = os.environ.get("DBUS_SESSION_BUS_ADDRESS", "")
    gone = named.startswith("unix:path=") and not os.path.exists(named.split("=")[1].partition(",")[0])
    usual = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}", "bus")
    return f"unix:path={usual}" if (gone or not named) and os.path.exists(usual) else named
