"""Every sentence the owner reads, in their language. A missing entry or field raises KeyError."""

import time
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path


def entries() -> Iterator[tuple[str, dict[str, str]]]:
    """A table with no sentence of its own is a family of reasons, with an entry for each."""
    for file in sorted(Path(__file__).with_name("words").glob("*.toml")):
        for name, table in tomllib.loads(file.read_text("utf-8")).items():
            if "en" in table:
                yield name, table
            else:
                yield from ((f"{name}.{member}", entry) for member, entry in table.items())


WORDS = dict(entries())


def say(word: str, language: str, **fields: object) -> str:
    return fill(word, language, fields)


def fill(word: str, language: str, fields: Mapping[str, object]) -> str:
    return WORDS[word][language].format_map(fields)


def moment(epoch: float, language: str) -> str:
    """Local time, with the date and zone: the owner may be anywhere, and read it tomorrow."""
    local = time.localtime(epoch)
    return say(
        "time_moment",
        language,
        month=say("time_months", language).split()[local.tm_mon - 1],
        day=local.tm_mday,
        clock=time.strftime("%H:%M", local),
        # Not the zone's letters: CST is both China and Chicago.
        zone="UTC" + time.strftime("%z", local).replace("+0000", "").removesuffix("00"),
    )


def duration(seconds: float, language: str) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    word = "time_hours" if hours else "time_minutes" if minutes else "time_seconds"
    return say(word, language, hours=hours, minutes=minutes, seconds=seconds)
