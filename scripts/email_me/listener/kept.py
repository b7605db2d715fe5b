"""`listen --keep`: a listener that the bridge runs. No turn starts under a profile that was not confirmed."""

import os
import re
import shlex
from pathlib import Path

from email_me import __version__, config, keys, log, program
from email_me.config import Config, Listen
from email_me.errors import UserError
from email_me.hosts import environment
from email_me.hosts.sandbox import matching
from email_me.listener import SANDBOXES, hidden, loop, profile, tasks
from email_me.listener.tasks import Repository
from email_me.listener.turn import Listener
from email_me.model.bridge import Kept, Listening
from email_me.model.letter import Json, LetterKind
from email_me.model.reasons import News, Unrun
from email_me.sessions import listeners, queue, waiting
from email_me.store import Store, bells
from email_me.ways.headless import end_processes

START_SECONDS = 30
# A provider's settings, beyond those that are recorded for reviving a session.
_PROVIDER_SETTINGS = r"CLOUD_ML_REGION|VERTEX_REGION_\w+|GCLOUD_PROJECT|GOOGLE_CLOUD_PROJECT|API_TIMEOUT_MS"
_LOGINS = r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|AWS|AZURE)_\w+|(?i:\w+_proxy)"


def keep(store: Store, repository: Repository, settings: Config, host: str) -> None:
    """Record a confirmed profile, and wait until it listens. One that was kept before keeps its thread."""
    launch = environment.recorded(os.environ)
    launch["environment"] |= matching(_PROVIDER_SETTINGS, os.environ) | hidden.pointing_variables()
    kept = Kept(repository.trusted, _terms(settings, repository), launch)
    facts = loop.launcher_facts(repository, settings, host)
    with bells.Bell(bells.HEALTH) as bell:  # a listener that starts rings it
        with store.transaction():
            if known := store.listeners.kept_in(repository.checkout):
                launcher = store.threads.get(known.thread_id)
            else:
                launcher = loop.open_launcher(store, repository, settings, host, keys.token(16))
            store.listeners.keep(launcher.id, host, repository.git_folder, kept)
            store.outbox.add(launcher, LetterKind.LAUNCHER, facts | {"lasting": True})
        for _ in waiting.wakings(store, bell, store.now() + START_SECONDS):
            if bells.listening(bells.of_listener(launcher.id)):
                return
    raise UserError("The listener is kept, but has not started. The bridge keeps trying: see `email-me log`.")


def unsaved_logins() -> list[str]:
    """The variables of this shell that a host may log in with, and that are never written down."""
    secrets = environment.recorded(os.environ)["secrets"].keys() - hidden.pointing_variables().keys()
    return sorted(name for name in secrets if re.fullmatch(_LOGINS, name))


def serve(store: Store, launcher_id: int) -> None:
    """One process of a kept listener. However it leaves, the keys stay open."""
    tag = keys.token(16)
    with store.transaction():
        first = store.listeners.find(launcher_id)
        if not (first and first.kept) or listeners.is_alive(first):
            return
        bell = bells.Bell(bells.of_listener(launcher_id))
    turns, guard = loop.Turns(store, launcher_id), _Guard(store, tag)
    with loop.warden(tag), bell, loop.signals(bell) as received:
        _take_over(store, first, tag)
        try:
            for _ in waiting.wakings(store, bell):
                record = store.listeners.find(launcher_id)
                if received or not (record and record.kept):
                    break
                busy = turns.watch()
                if not busy and _is_outdated(store, first.kept, record.kept):
                    break
                if listener := guard.allowed(record, record.kept):
                    turns.start_queued(listener)
        finally:
            turns.end()
            with store.transaction():
                listeners.recover(store, first)
    bells.ring(bells.UPKEEP)


def _take_over(store: Store, record: Listening, tag: str) -> None:
    end_processes(record.tag)
    with store.transaction():
        store.listeners.set_tag(record.thread_id, tag)
        listeners.recover(store, record)
        for instruction in listeners.queued(store, record.thread_id):
            if store.now() - instruction.changed_at > queue.STALE_SECONDS:  # the machine was off
                queue.give_back(store, instruction, Unrun.STALE_OLD)
        store.ring(bells.HEALTH)
        store.ring(bells.UPKEEP)


def _is_outdated(store: Store, at_first: Kept, now: Kept) -> bool:
    """Whether a new process would have a newer email-me, or the environment of a later `--keep`."""
    newest = store.bridge.newest_program()
    return now.launch != at_first.launch or bool(newest and waiting.is_newer(newest.version, __version__))


def _terms(settings: Config, repository: Repository) -> Json:
    """What the user confirmed. Not its sentences, which an upgrade may reword."""
    entries, fields = profile.described(settings.listen, repository, "en")
    seconds = settings.listen.max_turn_seconds
    return {**fields, "time": seconds, "entries": entries, "owner": settings.account.owner}


class _Guard:
    """Says under what a turn may start now. Where none may, it gives the queued mails back."""

    def __init__(self, store: Store, tag: str) -> None:
        self._store, self._tag = store, tag
        self._checked: tuple[str, Repository, Listen] | None = None

    def allowed(self, record: Listening, kept: Kept) -> Listener | None:
        repository = Repository(record.checkout, record.git_folder, kept.trusted)
        queued = listeners.queued(self._store, record.thread_id)
        try:
            settings = config.load()
            if not self._is_confirmed(record, kept, _terms(settings, repository)) or not queued:
                return None
            self._check(record.host, repository, settings.listen)
        except UserError as error:
            if queued:
                log.write(f"listener {record.thread_id}: {error}")
                listeners.turn_back(self._store, record.thread_id, Unrun.LISTENER_UNABLE, detail=str(error))
            return None
        return Listener(repository, settings, self._tag, lambda _: None)

    def _is_confirmed(self, record: Listening, kept: Kept, terms: Json) -> bool:
        store, changed = self._store, terms != kept.terms
        if not (changed or kept.waits):
            return True
        options = f"--keep --host {record.host}{' --trust' * kept.trusted}"
        command = f"cd {shlex.quote(record.checkout)} && {program.shell_command()} listen {options}"
        with store.transaction():
            if store.listeners.find(record.thread_id) != record:
                return False  # it was confirmed or stopped just now, which rings us again
            if changed != kept.waits:
                store.listeners.keep(
                    record.thread_id, record.host, record.git_folder, kept._replace(waits=changed)
                )
            if changed and not kept.waits:
                launcher = store.threads.get(record.thread_id)
                store.outbox.notice(launcher, News.PROFILE_CHANGED, outcome="needs_you", command=command)
            if changed:
                listeners.turn_back(store, record.thread_id, Unrun.PROFILE_CHANGED, command=command)
        return not changed

    def _check(self, host: str, repository: Repository, settings: Listen) -> None:
        """As late as a task, since a disk may be mounted after the service starts."""
        if self._checked != (host, repository, settings):
            if tasks.repository_at(Path(repository.checkout), trusted=repository.trusted) != repository:
                raise UserError(
                    f"{repository.checkout} is no longer the repository that was kept. Keep it again."
                )
            profile.check(SANDBOXES[host], settings)
            self._checked = host, repository, settings
