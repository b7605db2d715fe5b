"""The end of a command's output, as a terminal would have left it, at a cost that does not grow with it."""

import os
import re
from typing import BinaryIO

from email_me.scrub import scrub

TAIL_BYTES = 32_000
TAIL_LINES = 40
# What marks a line as secret can stand far above it, as the first line of a private key does.
SCRUBBED_LINES = 160
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])")
_MOVES = re.compile(r"(\r|\n|\x08+|\x1b\[\d{0,4}[AF]|\x1b\[[01]?G)")


def end_of(file: BinaryIO) -> bytes:
    file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
    return file.read(TAIL_BYTES)


def last_lines(tail: bytes, count: int = TAIL_LINES) -> str:
    """Scrubbed, with no colours, and with a progress bar's last state alone."""
    text = tail.decode(errors="replace")
    # A first line that was cut could hold half a secret, which the scrubber would not know.
    after_the_cut = re.split(r"[\r\n]", text, maxsplit=1)[1:] if len(tail) == TAIL_BYTES else [text]
    if not "".join(after_the_cut).strip():
        return scrub(as_on_a_terminal(text).rstrip())[len(text) // 2 :]
    # A log that was emptied under its writer begins with a hole.
    lines = _screen(after_the_cut[0].lstrip("\0")).rstrip().split("\n")
    return "\n".join(scrub("\n".join(lines[-SCRUBBED_LINES:])).split("\n")[-count:])


def as_on_a_terminal(output: str) -> str:
    """Without colour codes, and with only the last state of each progress bar."""
    lines = _TERMINAL_CODE.sub("", output).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)


def _screen(text: str) -> str:
    """Bars redraw a line after a return or backspaces, and several lines by moving up first."""
    lines, row, afresh = [""], 0, False
    for number, piece in enumerate(_MOVES.split(text)):
        if number % 2 == 0:
            if shown := as_on_a_terminal(piece):
                lines[row], afresh = shown if afresh else lines[row] + shown, False
        elif piece[0] == "\b":
            lines[row] = lines[row][: -len(piece)]
        else:
            row = max(0, row - int(piece[2:-1] or 1)) if piece[-1] in "AF" else row + (piece == "\n")
            lines += [""] * (row == len(lines))
            afresh = True
    return "\n".join(lines)
