"""Keep the bridge running, and wait on the store for what it brings."""

import os
import re
import time
from collections.abc import Iterator

from email_me import __version__, config, paths, program
from email_me.errors import DEPENDENCIES_MISSING, UserError
from email_me.model.bridge import Program, Service
from email_me.store import Store, bells

FIRST_RESTART_SECONDS = 3
RECHECK_SECONDS = 120
LOGIN_SECONDS = 25
LEAVE_SECONDS = 15
# How long a blocked hook puts up with a server that has never taken our mail, before it lets the agent go.
UNSENT_PATIENCE_SECONDS = 6
# An idle Codex session has no process of ours that could restart the bridge, so a shell does that.
_SUPERVISOR = f"""
store=$1 pause=1; shift
{{
  while began=$(date +%s); "$@"; code=$?; [ $code -gt 128 ] || [ $code = {os.EX_TEMPFAIL} ]; do
    [ $(($(date +%s) - began)) -lt 10 ] && pause=$((pause < 64 ? pause * 2 : pause)) || pause=1
    sleep $pause && [ -e "$store" ] || break
  done
}} </dev/null >/dev/null 2>&1 &
"""


def wakings(store: Store, bell: bells.Bell, deadline: float = float("inf")) -> Iterator[None]:
    """Yield now, whenever the store may have changed, and last at the deadline."""
    summon(store)
    summoned_at, pause = time.monotonic(), FIRST_RESTART_SECONDS
    while True:
        if store.replaced():
            raise UserError("email-me's store was replaced while it waited. Arm the session again.")
        yield
        if store.now() >= deadline:
            return
        if bells.listening(bells.UPKEEP):
            pause = FIRST_RESTART_SECONDS
            bell.wait(min(deadline - store.now(), RECHECK_SECONDS), or_death_of=bells.UPKEEP)
            continue
        # A bridge that starts wakes every waiter. One that cannot start is tried less and less often.
        if time.monotonic() >= summoned_at + pause:
            summon(store)
            summoned_at, pause = time.monotonic(), min(pause * 2, RECHECK_SECONDS)
        bell.wait(min(deadline - store.now(), summoned_at + pause - time.monotonic()))


def bridge_runs(store: Store) -> bool:
    """One that has not recorded itself is of an older format, and is leaving."""
    return bells.listening(bells.UPKEEP) and store.bridge.last_run() is not None


def newest_program(store: Store) -> Program:
    """The newest known copy of email-me, which may be this one. An older bridge leaves for it."""
    newest = store.bridge.newest_program()
    present = newest and all(os.path.exists(newest.argv[end]) for end in (0, -1))
    downgraded = newest and newest.argv == program.argv() and newest.version != __version__
    if not (newest and present) or downgraded or is_newer(__version__, newest.version):
        newest = Program(__version__, program.argv())
        with store.transaction():
            store.bridge.set_newest_program(newest)
    return newest


def summon(store: Store) -> None:
    """Start the newest known copy of the bridge, unless one runs."""
    newest = newest_program(store)
    if not bridge_runs(store):
        import subprocess

        # The shell leaves at once, so the bridge outlives the host.
        subprocess.run(
            ["/bin/sh", "-c", _SUPERVISOR, "sh", paths.store(), *newest.argv, "serve"],
            cwd=paths.home(),
            env=os.environ | {"EMAIL_ME_HOME": str(paths.home())},
            start_new_session=True,
        )


def dismiss(store: Store) -> bool:
    """Ask the running bridge to leave. True once it has."""
    with bells.Bell("caller") as bell:
        with store.transaction():
            store.bridge.dismiss()
            asked = store.bridge.last_run()
        if bells.listening(bells.UPKEEP):
            bell.wait(LEAVE_SECONDS, or_death_of=bells.UPKEEP)
    return not bells.listening(bells.UPKEEP) or store.bridge.last_run() != asked


def faults(store: Store) -> list[str]:
    cannot_start = program.lacks_dependencies() and not bridge_runs(store)
    return [DEPENDENCIES_MISSING] if cannot_start else [health.error for health in store.health.failing()]


def mail_fault(store: Store, thread_id: int) -> str:
    """Why there is no point in waiting for an answer in this thread, if there is none."""
    if program.lacks_dependencies() and not bridge_runs(store):
        return DEPENDENCIES_MISSING
    for health in store.health.failing():
        if health.has_worked:
            continue  # the bridge keeps trying, and the owner may be far away
        unsent = store.outbox.first_unsent_in(thread_id)
        stuck = unsent and store.now() - unsent.created_at >= UNSENT_PATIENCE_SECONDS
        if health.service is Service.SMTP and (stuck or (unsent and health.lasting)):
            return f"{health.error} The mail is kept, and goes when that is put right."
        if health.service is not Service.SMTP and health.lasting:
            return health.error
    return ""


def login_faults(store: Store) -> list[str]:
    """Have the bridge try both logins now, and say what is wrong."""
    run, account = store.bridge.last_run(), config.load().account
    outdated = run and (run.settings_stamp, run.account) != (config_stamp(), config.as_json(account))
    if outdated or any(health.lasting for health in store.health.failing()):
        dismiss(store)  # the fix may be in this process's environment
    with bells.Bell(bells.HEALTH) as bell:
        with store.transaction():
            asked_at = store.bridge.ask_for_check()
        for _ in wakings(store, bell, asked_at + LOGIN_SECONDS):
            verdicts = store.health.checked_since(asked_at)
            errors = list(dict.fromkeys(health.error for health in verdicts if health.error))
            if errors or {Service.IMAP, Service.SMTP} <= {health.service for health in verdicts}:
                return errors
    return [f"The mail servers gave no answer in {LOGIN_SECONDS} s. Run `email-me doctor`."]


def config_stamp() -> int | None:
    return paths.config().stat().st_mtime_ns if paths.config().exists() else None


def is_newer(version: str, other: str) -> bool:
    return _release(version) > _release(other)


def _release(version: str) -> tuple[list[int], bool, list[int]]:
    """Comparable: 0.2.0rc1 comes after 0.1.9 and before 0.2.0. Hooks cannot load `packaging`."""
    number, suffix = re.findall(r"([\d.]*)(.*)", version)[0]
    is_final = not suffix or suffix.startswith(("post", "+"))
    return (
        [int(n) for n in re.findall(r"\d+", number)],
        is_final,
        [int(n) for n in re.findall(r"\d+", suffix)],
    )
