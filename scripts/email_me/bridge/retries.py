"""When to try a server again.

Providers word a bad hour as they word a wrong password, so the words cannot decide. Settings that have
logged in before are always tried again, though so seldom that it cannot lock the account.
"""

from email_me.errors import Unreachable, UserError
from email_me.mail.keyrings import Shut
from email_me.mail.link import LoginRefused, NotTrusted

SLOW_SECONDS: tuple[float, ...] = (30, 90, 300, 900, 3600)


class Retries:
    def __init__(self, first_seconds: float, last_seconds: float) -> None:
        self._first, self._last = first_seconds, last_seconds
        self._quick = self._slow = 0

    @property
    def failing(self) -> bool:
        return bool(self._quick or self._slow)

    def reset(self) -> None:
        self._quick = self._slow = 0

    def after(self, error: UserError, *, has_worked: bool) -> float:
        """The seconds until the next try. Infinite for a password that has never been taken."""
        # None of these had a password refused, or a person prompted.
        if isinstance(error, Unreachable | NotTrusted | Shut):
            self._quick += 1
            return float(min(self._first * 2 ** min(self._quick - 1, 12), self._last))
        self._slow += 1
        if isinstance(error, LoginRefused) and not has_worked:
            return float("inf")
        return SLOW_SECONDS[min(self._slow, len(SLOW_SECONDS)) - 1]
