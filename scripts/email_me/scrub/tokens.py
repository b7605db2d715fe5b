"""Find the keys and tokens that their own prefix gives away."""

import re
from collections.abc import Iterator

from email_me.scrub.values import Span

# No pattern may start again inside a run of these, which is what keeps it linear.
# A minus sign may start a line of a patch, and an escaped newline may end the line before.
_START = r"(?:(?<![\w-])|(?<=\\n)|(?<=\s-)|(?<=^-))"
# Each prefix, and what follows it.
_FORMATS = {
    "sk-": r"(?=[\w-]{0,80}[0-9])(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,}|(?:ant|proj)-[\w-]{32,}",
    **dict.fromkeys(("sk_live_", "rk_live_", "sk_test_", "rk_test_"), r"\w{16,}"),
    "whsec_": r"[\w+/=]{24,}",
    **{f"gh{kind}_": r"[A-Za-z0-9]{30}[\w-]*" for kind in "pousr"},
    "github_pat_": r"\w{30,}",
    "glpat-": r"[\w-]{20,}(?:\.[\w-]+)*",
    "xox": r"[a-z]-[0-9][\w-]{10,}",
    "xapp-": r"[0-9][\w-]{10,}",
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}\b"),
    "LTAI": r"[A-Za-z0-9]{12,20}\b",
    "AKID": r"[A-Za-z0-9]{32}\b",
    "AIza": r"[\w-]{35,}",
    "ya29.": r"[\w.-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    **dict.fromkeys(("hf_", "npm_", "gsk_", "r8_", "xai-", "pplx-"), r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(("dop_v1_", "shpat_", "sbp_", "lin_api_", "ntn_"), r"[A-Za-z0-9]{30,}"),
    "pypi-AgE": r"[\w-]{40,}",
    "hvs.": r"[\w-]{24,}",
    "SG.": r"[\w-]{22}\.[\w-]{40,}",
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{50,}",
    "eyJ": r"[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*",
}


def find(text: str) -> Iterator[Span]:
    for prefix, rest in _FORMATS.items():
        if prefix in text:
            # A pattern that starts with plain text is searched for far faster.
            pattern = f"{re.escape(prefix)}(?<={_START}{re.escape(prefix)})(?:{rest})"
            yield from (found.span() for found in re.finditer(pattern, text, re.ASCII))
