"""What the owner's words mean: a control, or a yes or no. Pure."""

import re
import unicodedata
from typing import Literal, NamedTuple

from email_me.model.request import AS_SHOWN
from email_me.model.thread import Chore, Reply
from email_me.sessions import blocks, looks
from email_me.sessions.blocks import IsLearnt
from email_me.sessions.consent import Stance, stance

Control = Literal["stop", "/stop", "/status", "/diff", "/help", "/get", "/tail"]
STOPS = ("stop", "/stop")

_CONTROLS: dict[str, Control] = {
    "stop": "stop",
    "结束": "stop",
    "停止": "stop",
    "/stop": "/stop",
    "/status": "/status",
    "/diff": "/diff",
    "/help": "/help",
}
_GOING_ON = ("continue", "go on", "carry on", "keep going", "next", "proceed", "retry", "继续", "下一步")
_NO = ("no", "n", "nope", "no thanks", "deny", "否", "不", "不行", "拒绝", "不同意")
_LONGEST_WORD = 40
# Not "as always", which is courtesy.
_ALWAYS = re.compile(r"(?<!as )\balways\b|总是|始终|一直", re.IGNORECASE)
# Only beside a yes: alone it may be a no.
_NO_MORE_ASKING = re.compile(
    r"(and )?(don.?t|do not|no need to) ask( me)? (again|any ?more)|(and )?stop asking( me)?"
    r"|(不用|不要|别)再问[我了]*",
    re.IGNORECASE,
)
_RETRY = re.compile(r"/retry(?: ([a-z2-7]{10}))?")
_BANNER_LINES = 12
_BANNER = re.compile(
    r"^\W*(\[?extern|caution|warning|attention|achtung|警告|注意)|(e-?mail|message|sender).{0,60}(outside|external)"
    r"|external (e-?mail|message|sender)|don.t often get e-?mail|外部(邮件|发件人)|来自.{0,10}外部",
    re.IGNORECASE | re.MULTILINE,
)


class Order(NamedTuple):
    control: Control
    rest: str  # the words around it, which are not passed on


class Consent(NamedTuple):
    stance: Stance
    unknown: list[str]  # blocks beside a consent that may be a signature, or may be meant
    always: bool = False


def order(reply: Reply, is_learnt: IsLearnt) -> Order | None:
    """A control counts on the first line, or alone under a gateway's banner, whatever follows."""
    lines, signature = blocks.above_signature(reply.own or reply.unplaced)
    at = next((at for at, line in enumerate(lines[:_BANNER_LINES]) if _control(line)), None)
    if at is None or (blocks.unknown_in(is_learnt, lines[:at]) and not _stands_alone(lines, at)):
        return None
    control, lines = _control(lines[at]), looks.unwrapped(lines, at)
    if not control or (reply.doubt and control not in STOPS):
        return None
    footer = reply.unplaced.split("\n") if reply.own else []
    rest = blocks.unknown_in(is_learnt, lines[:at], lines[at + 1 :], footer)
    rest += blocks.paragraphs(signature) if blocks.has_a_condition(signature[:_BANNER_LINES]) else []
    return Order(control, "\n\n".join(rest))


def path_in(reply: Reply) -> str:
    """What follows the `/get` or `/tail` that `order` found."""
    lines = blocks.above_signature(reply.own or reply.unplaced)[0]
    found = (looks.on(looks.unwrapped(lines, at)[at]) for at in range(len(lines)))
    return next(filter(None, found)).path


def retry(reply: Reply, is_learnt: IsLearnt) -> str | None:
    """The ref that the button added, or "" for a typed `/retry`, which must be the whole text."""
    found = (
        None
        if reply.doubt
        else blocks.find(reply, lambda line: bool(_RETRY.fullmatch(bare(line))), is_learnt)
    )
    match = found and _RETRY.fullmatch(bare(found.answer))
    return (match[1] or "") if match and found and (match[1] or not found.unknown) else None


def chore(reply: Reply, is_learnt: IsLearnt) -> tuple[Chore, str] | None:
    """With what stands under it and may be a signature, or may be meant."""
    found = None if reply.doubt else blocks.find(reply, lambda line: bare(line) in tuple(Chore), is_learnt)
    if not found or (found.unknown and bare(reply.own.strip().partition("\n")[0]) != bare(found.answer)):
        return None
    return Chore(bare(found.answer)), "\n\n".join(found.unknown)


def consent(reply: Reply, is_learnt: IsLearnt) -> Consent:
    found = blocks.find(reply, _says_yes, is_learnt)
    if found is None:
        lines, signature = blocks.above_signature(reply.own[: blocks.MAX_CHARACTERS])
        words = "\n\n".join(blocks.unknown_in(is_learnt, lines))
        said = stance(words) if words else Stance.OTHER
        # A consent that `find` did not take has a condition somewhere.
        unsure = said is Stance.UNSURE and not blocks.has_a_condition(signature)
        return Consent(said if unsure or said is Stance.REFUSAL else Stance.OTHER, [])
    # "yes" and then "thanks" on a line of its own is one consent.
    own = [block for block in found.unknown if stance(f"yes. {block}") is not Stance.CONSENT]
    if any(map(_objects, (line for block in own for line in block.split("\n")))):
        return Consent(Stance.OTHER, [])
    always = bool(_ALWAYS.search(found.answer) or _NO_MORE_ASKING.search(found.answer))
    return Consent(Stance.CONSENT, [] if bare(found.answer) == AS_SHOWN else own, always)


def is_bare_no(reply: Reply) -> bool:
    return bare("\n".join(blocks.above_signature(reply.own)[0])) in _NO


def is_terse(text: str) -> bool:
    """Whether it opens with a yes or no, a choice, or a word to go on."""
    first = text.strip().partition("\n")[0]
    word = bare(first)
    chooses = re.fullmatch(r"[\d\s,:]+|[a-z]", word)
    return bool(word and (chooses or word in _GOING_ON or stance(first) in (Stance.CONSENT, Stance.REFUSAL)))


def bare(text: str) -> str:
    """A short text without its letter case, width, invisible characters and full stop."""
    text = text.strip()
    if len(text) > _LONGEST_WORD:
        return ""
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return visible.casefold().strip().rstrip(".。!").strip()


def _control(line: str) -> Control | None:
    return look.control if (look := looks.on(line)) else _CONTROLS.get(bare(line))


def _says_yes(line: str) -> bool:
    return (
        bare(line) == AS_SHOWN
        or stance(_ALWAYS.sub(" yes ", _NO_MORE_ASKING.sub(" ", line))) is Stance.CONSENT
    )


def _objects(line: str) -> bool:
    """A short refusal or a question is the owner's. A disclaimer's "do not forward this" is longer."""
    short = len(line.strip()) <= _LONGEST_WORD // 2
    return line.rstrip().endswith(("?", "？")) or (short and stance(line) is Stance.REFUSAL)


def _stands_alone(lines: list[str], at: int) -> bool:
    """After words of the owner's, it is part of an instruction. A `/stop` is too urgent to doubt."""
    above = "\n".join(lines[:at]).rstrip()
    if above.endswith((":", "：")) or "```" in above or lines[at][:1].isspace():
        return False
    return bool(_BANNER.search(above)) or (bare(lines[at]) == "/stop" and not lines[at - 1].strip())
