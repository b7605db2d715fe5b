"""Notice new mail in every folder that matters, at a cost that does not grow with the mailbox.

IDLE is only a hint: every wait ends in a look, so a mute server delays a reply and never loses it.
"""

import select
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from email_me import providers
from email_me.config import Account
from email_me.mail import folders
from email_me.mail.folders import Folder
from email_me.mail.imap import Found, Mailbox, Opened
from email_me.mail.wire import Waitable
from email_me.model import clock
from email_me.model.bridge import Place

# With the link's time limit, this is how long a silent connection can go unnoticed.
SLOW_SECONDS = 30
# While a reply is expected: without a working IDLE, and for the folders that IDLE does not cover.
POLL_SECONDS = 1.5
IDLE_SECONDS = 10
SWEEP_SECONDS = 300  # for what the cheap signs miss
# Without a usable place, the newest mails are examined for replies.
LEAST_LOOK_BACK = 100
MOST_LOOK_BACK = 10_000
CLOCK_SKEW_SECONDS = 900
JUST_LOOKED_SECONDS = 60


class Arrival(NamedTuple):
    mail: Found
    folder: str
    sent: bool  # the mailbox itself sent it
    known_until: float  # found by looking back: mail older than this may have been dealt with, or is history


class Watch:
    def __init__(
        self, account: Account, first_sent_at: Callable[[], float] = float, now: clock.Clock = clock.system
    ) -> None:
        """No reply is older than our first mail. `first_sent_at` gives 0 while there has been none."""
        self._first_sent_at, self._now = first_sent_at, now
        self.mailbox = Mailbox(account)
        self.folders: list[Folder] = []
        self._one_mailbox = account.proof == "sent"
        self._idle_is_mute = providers.find(account.address, account.imap).idle_is_mute
        self._started_at = self._now()
        self._swept_at = self._looked_at = 0.0
        # Each folder's figures when it was last read, and the place that reading reached.
        self._states: dict[str, tuple[dict[bytes, int], Place]] = {}
        self._announced = self._unannounced = False  # by the last IDLE

    def connect(self) -> None:
        if not self.mailbox.connected:
            self.folders, self._states = [], {}
            self.mailbox.connect()
        if not self.folders:
            self._list_folders()

    def look(self, places: dict[str, Place]) -> Iterator[Arrival]:
        """The mail beyond `places`, which are moved past it. Fetch a body while its mail is yielded."""
        self.connect()
        began = self._now()
        sweeping = abs(self._now() - self._swept_at) > SWEEP_SECONDS
        if sweeping:
            self._list_folders()
            self.mailbox.opened = None  # some servers' view stays stale until the folder is opened again
        main, *others = self.folders
        for folder in others:
            state = self.mailbox.state(folder.name)
            if state is None:
                continue
            # Without UIDNEXT, one mail deleted and one arrived look like no change.
            unsure = sweeping and b"UIDNEXT" not in state
            if unsure or self._states.get(folder.name) != (state, places.get(folder.name)):
                yield from self._read(folder, places)
                self._states[folder.name] = state, places[folder.name]
        for arrival in self._read(main, places):
            self._idle_is_mute |= self._unannounced
            yield arrival
        self._announced = self._unannounced = False
        self._looked_at = began

    def wait(self, others: list[Waitable], *, expecting: bool, at_most: float = SLOW_SECONDS) -> None:
        """Until there may be new mail, or one of `others` is readable."""
        if self.mailbox.has_news():
            return
        pushed = self.mailbox.can_idle and not self._idle_is_mute
        seconds = min((IDLE_SECONDS if pushed else POLL_SECONDS) if expecting else SLOW_SECONDS, at_most)
        if self.mailbox.can_idle:
            announced = self.mailbox.idle(seconds, others)
            self._announced, self._unannounced = announced, not announced
            self._idle_is_mute &= not announced
        else:
            select.select(others, [], [], seconds)

    def _list_folders(self) -> None:
        self.folders = folders.watched(
            self.mailbox.folders(), one_mailbox=self._one_mailbox, has_labels=self.mailbox.has_labels
        )
        self._swept_at = self._now()

    def _read(self, folder: Folder, places: dict[str, Place]) -> Iterator[Arrival]:
        opened, place = self._open(folder, places), places.get(folder.name)
        now, known_until = self._now(), 0.0
        if place and place.validity == opened.validity:
            uids = self.mailbox.uids_after(place.uid)
            reached = Place(place.validity, uids[-1], now) if uids else place
        else:
            known_until = place.read_at if place else self._started_at
            uids, last = self._look_back(place)
            reached = Place(opened.validity, last, now)
        for mail in self.mailbox.headers(uids):
            # Gmail saves a half-typed reply every few seconds.
            if "\\draft" not in mail.labels:
                absent_at = max(self._looked_at, place.read_at) if place and not known_until else 0
                timed = mail._replace(arrived_at=_by_our_clock(mail, absent_at, now))
                yield Arrival(timed, folder.name, folder.shows_as_sent(mail), known_until)
        places[folder.name] = reached

    def _look_back(self, place: Place | None) -> tuple[list[int], int]:
        """In a folder that is new or was renumbered: the mails that may be replies, and the last UID."""
        since = place.read_at if place else self._first_sent_at()
        if not since:
            return [], self.mailbox.last_uid()
        # Renumbered mail can be in any order.
        newest = self.mailbox.newest(MOST_LOOK_BACK if place else LEAST_LOOK_BACK)
        if not place and len(newest) >= LEAST_LOOK_BACK and newest[min(newest)] >= int(since):
            newest = self.mailbox.newest(MOST_LOOK_BACK)
        recent = [uid for uid, arrived_at in newest.items() if arrived_at >= since - CLOCK_SKEW_SECONDS]
        return sorted(recent), max(newest, default=0)

    def _open(self, folder: Folder, places: Mapping[str, Place]) -> Opened:
        opened, place = self.mailbox.opened, places.get(folder.name)
        if not (opened and place and (opened.folder, opened.validity) == (folder.name, place.validity)):
            return self.mailbox.open(folder.name)
        if not self._announced:
            self.mailbox.refresh()
        return opened


def _by_our_clock(mail: Found, absent_at: float, now: float) -> float:
    """When it arrived. The server's clock may be wrong, but the mail was not there at `absent_at`."""
    # A mail app that files a copy gives it a date itself, and may have been offline for hours.
    delivered = b"\nreceived:" in b"\n" + mail.header.lower()
    if not delivered and mail.arrived_at < absent_at - CLOCK_SKEW_SECONDS:
        return mail.arrived_at
    if 0 <= now - absent_at < JUST_LOOKED_SECONDS:
        return now
    return min(max(mail.arrived_at, absent_at), now)
