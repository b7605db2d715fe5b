"""Something that the owner is told. Each family is an enum, and `letters/words/` has its sentences."""

import enum
from typing import Self


class Reason(enum.Enum):
    @property
    def code(self) -> str:
        """Its name in the store and the log, such as `unrun.stale_old`."""
        return f"{type(self).__name__}.{self.name}".lower()

    @classmethod
    def of(cls, code: str) -> Self | None:
        """The member with this code, if it is of this family."""
        family, _, name = code.partition(".")
        return cls[name.upper()] if family == cls.__name__.lower() else None
