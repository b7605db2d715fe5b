"""The bridge's life: threads that read mail, send it and hold off sleep, and the upkeep between them."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable

from email_me import __version__, config, log, paths
from email_me.bridge import awake, intake, post
from email_me.bridge.tending import Tending
from email_me.config import Config
from email_me.errors import UserError
from email_me.model.bridge import Run, Service
from email_me.sessions import upkeep, waiting
from email_me.store import Store, bells

LINGER_SECONDS = 3600
LAST_MAIL_SECONDS = 5
DISMISSED, DELETED, NO_SETTINGS = "asked to", "its state was deleted", "its settings cannot be read"

Part = Callable[[Config, threading.Event], None]


def serve(*, stay: bool = False) -> str:
    """Run until there is a reason to leave, and return it. With `stay`, having nothing to do is none."""
    with Store() as store:
        stamp = waiting.config_stamp()
        try:
            settings = config.load()
        except UserError as error:
            with store.transaction():
                store.health.record(Service.BRIDGE, error)
            return NO_SETTINGS
        with store.transaction():
            store.bridge.begin(Run(os.getpid(), store.now(), stamp, config.as_json(settings.account)))
            store.health.forget_lasting()
        leaving, keeper = threading.Event(), awake.Keeper()
        with bells.Bell(bells.UPKEEP) as bell:
            log.write(f"bridge {__version__} started{' as the service' * stay}")
            *_, sender = (_start(part, settings, leaving) for part in (keeper.run, intake.run, post.run))
            for name in (bells.WAITERS, bells.HEALTH, bells.SENT):
                bells.ring(name)
            try:
                reason = _keep_up(store, bell, Tending(store, settings.remote), keeper, leaving, stay=stay)
            finally:
                leaving.set()
                bells.ring(bells.BRIDGE)
                sender.join(LAST_MAIL_SECONDS)
            log.write(f"bridge left: {reason}")
    return reason


def _start(part: Part, settings: Config, leaving: threading.Event) -> threading.Thread:
    def guarded() -> None:
        try:
            part(settings, leaving)
        except Exception as error:
            log.failure(part.__module__, error)
            leaving.wait(1)  # so that a fault that recurs cannot spin
        leaving.set()
        bells.ring(bells.BRIDGE)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread


def _keep_up(
    store: Store,
    bell: bells.Bell,
    tending: Tending,
    keeper: awake.Keeper,
    leaving: threading.Event,
    *,
    stay: bool,
) -> str:
    needed_at = time.monotonic()
    while not (reason := _reason_to_leave(store, leaving)):
        try:
            pause = tending.round()
        except (OSError, sqlite3.OperationalError) as error:  # a full disk passes
            log.failure("upkeep", error)
            pause = 2
        keeper.look_again()
        if stay or upkeep.needed(store):
            needed_at = time.monotonic()
        elif time.monotonic() - needed_at > LINGER_SECONDS:
            return "nothing to do"
        bell.wait(pause)
    return reason


def _reason_to_leave(store: Store, leaving: threading.Event) -> str:
    if not paths.store().exists():
        return DELETED
    run, newest = store.bridge.last_run(), store.bridge.newest_program()
    if run and run.dismissed:
        return DISMISSED
    if run is None or leaving.is_set() or store.replaced():
        return "a fault"
    if newest and waiting.is_newer(newest.version, __version__):
        return "a newer version is installed"
    if waiting.config_stamp() != run.settings_stamp:
        # Half-edited settings must not take a working bridge down.
        with contextlib.suppress(UserError):
            config.load()
            return "the settings changed"
    return ""
