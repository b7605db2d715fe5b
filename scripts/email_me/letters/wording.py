"""Every sentence the owner reads, in their language. A missing entry or field raises KeyError."""

import tomllib
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta, timezone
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


def moment(epoch: float, language: str, utc_offset: int = 0) -> str:
    """With the date and zone: the owner may have travelled, and may read it tomorrow."""
    zone = timezone(timedelta(seconds=utc_offset)) if utc_offset else None
    local = datetime.fromtimestamp(epoch).astimezone(zone)
    return say(
        "time_moment",
        language,
        month=say("time_months", language).split()[local.month - 1],
        day=local.day,
        clock=f"{local:%H:%M}",
        # Not the zone's letters: CST is both China and Chicago.
        zone=f"UTC{local:%z}".replace("+0000", "").removesuffix("00"),
    )


def duration(seconds: float, language: str) -> str:
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    word = "time_hours" if hours else "time_minutes" if minutes else "time_seconds"
    return say(word, language, hours=hours, minutes=minutes, seconds=seconds)
