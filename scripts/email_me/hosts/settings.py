"""Read a host's own settings file."""

import json
from collections.abc import Callable
from pathlib import Path

from email_me.errors import UserError
from email_me.model.letter import Json


def read_settings(file: Path, parse: Callable[[str], object] = json.loads) -> Json:
    try:
        text = file.read_text("utf-8-sig") if file.exists() else ""
        content = parse(text) if text.strip() else {}
    except ValueError as error:
        raise UserError(f"{file} cannot be read ({error}). Correct it.") from None
    if not isinstance(content, dict):
        raise UserError(f"{file} does not hold settings. Correct it.")
    return content
