"""Know an agent's process again, although pids are used again and the machine may have restarted."""

from email_me import machine
from email_me.model.session import Process


def identify(pid: int) -> Process:
    return Process(pid, _started(pid) or 0, machine.boot())


def alive(process: Process) -> bool:
    started = _started(process.pid)
    same_boot = process.boot in ("", machine.boot())
    return same_boot and started is not None and abs(started - process.started) < 0.005


def _started(pid: int) -> float | None:
    import psutil  # most hooks never need it

    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # psutil's own mark of a process. `create_time()` moves when the clock is set, on Linux and macOS.
        started: float | None = process._ident[1]  # type: ignore[attr-defined]
        return started
    except psutil.Error:
        return None
