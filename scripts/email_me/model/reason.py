"""Something that the owner is told. Each family is an enum, and `letters/words/` has its sentences."""

import enum


class Reason(enum.Enum):
    @property
    def code(self) -> str:
        """Its name in the store and the log, such as `unrun.stale_old`."""
        return f"{type(self).__name__}.{self.name}".lower()
