"""The user's files: where one really lies, and rewriting one so that it is as it was or complete."""

import os
import stat
from pathlib import Path


def is_inside(path: Path | str, folder: Path | str) -> bool:
    """By what the folders are, not how they are spelt: a Mac's disk ignores case, and `realpath` keeps it."""
    real = Path(os.path.realpath(path))
    return os.path.exists(folder) and any(
        os.path.exists(each) and os.path.samefile(each, folder) for each in (real, *real.parents)
    )


def replace_text(file: Path, text: str, *, mode: int = 0o600) -> Path:
    """An existing file keeps its mode, and a link stays a link: many people link their dotfiles."""
    import tempfile  # hooks import this module

    target = file.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        draft.write_text(text, "utf-8")
        draft.chmod(stat.S_IMODE(target.stat().st_mode) if target.exists() else mode)
        os.replace(draft, target)
    return file
