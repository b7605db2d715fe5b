"""Find the keys and tokens that their own prefix gives away."""

import re
from collections.abc import Iterator

from email_me.scrub.values import Span

# No pattern may start again inside a run of these, which is what keeps it linear.
# A minus sign may start a line of a patch, and an escaped newline may end the line before.
_START = r"(?:(?<![\w-])|(?<=\\n)|(?<=\s-)|(?<=^-))"
_FORMATS = {
    "sk-": r"sk-(?=[\w-]{0,80}[0-9])(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,}|sk-(?:ant|proj)-[\w-]{32,}",
    "k_live_": r"[sr]k_live_\w{16,}",
    "k_test_": r"[sr]k_test_\w{16,}",
    "whsec_": r"whsec_[\w+/=]{24,}",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{30}}[\w-]*" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{30,}",
    "glpat-": r"glpat-[\w-]{20,}(?:\.[\w-]+)*",
    "xox": r"xox[a-z]-[0-9][\w-]{10,}",
    "xapp-": r"xapp-[0-9][\w-]{10,}",
    "akia": r"AKIA[A-Z0-9]{16}\b",
    "asia": r"ASIA[A-Z0-9]{16}\b",
    "ltai": r"LTAI[A-Za-z0-9]{12,20}\b",
    "akid": r"AKID[A-Za-z0-9]{32}\b",
    "aiza": r"AIza[\w-]{35,}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    "gocspx-": r"GOCSPX-[\w-]{20,}",
    **{start: rf"{start}[A-Za-z0-9]{{30,}}" for start in ("hf_", "npm_", "gsk_", "r8_", "xai-", "pplx-")},
    **{start: rf"{start}[A-Za-z0-9]{{30,}}" for start in ("dop_v1_", "shpat_", "sbp_", "lin_api_", "ntn_")},
    "pypi-": r"pypi-AgE[\w-]{40,}",
    "hvs.": r"hvs\.[\w-]{24,}",
    "sg.": r"SG\.[\w-]{22}\.[\w-]{40,}",
    "age-secret-key-": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "eyj": r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}


def find(text: str) -> Iterator[Span]:
    lower = text.lower()
    for clue, pattern in _FORMATS.items():
        if clue in lower:
            yield from (found.span() for found in re.finditer(f"{_START}(?:{pattern})", text, re.ASCII))
