"""Whether the owner's words consent to a request. Pure: word lists and a small grammar.

A text consents only if all of it is known phrases and one of them says yes. So a condition, a question or a
negation need not be recognised to be safe: any word that is not on the lists keeps it from consenting.
"""

import itertools
import re
import unicodedata
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from email_me.sessions import consent_words as words

MAX_CONSENT = 200
MAX_CONDITION = 120
MAX_PHRASE_WORDS = 8
MAX_INTERJECTION = 6

Words = tuple[str, ...]

# Variation selectors, skin tones, and fillers that Unicode does not class as formatting.
_INVISIBLE = r"[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff\u034f\u2800\u1160\ufffc]"
_SMILEY = r"[:;=]-?\)+|:d\b|\^_*\^|<3"
_CLAUSE_END = r"[.,;!。、~〜\n—–]+|-+(?!\d)"
_WORD = r"[a-z]+|[+-]?\d+|\S"


class Stance(Enum):
    CONSENT = auto()
    REFUSAL = auto()
    UNSURE = auto()  # perhaps meant as a bare consent: the owner is asked again
    OTHER = auto()  # a condition, a question or an instruction: for the agent, and no approval


class _Kind(Enum):
    YES = auto()
    COURTESY = auto()
    DOUBT = auto()
    REFUSAL = auto()
    UNKNOWN = auto()


class _Phrase(NamedTuple):
    kind: _Kind
    words: Words


def stance(text: str) -> Stance:
    """`text` is the owner's own, without quote and signature."""
    text = text.strip()
    plain = _plain(text[:MAX_CONSENT])
    clauses = [_parsed(clause) for clause in re.split(_CLAUSE_END, plain)]
    said = [phrase for clause in clauses for phrase in clause if phrase.kind is not _Kind.COURTESY]
    kinds = {phrase.kind for phrase in said}
    if "?" not in plain and _forbids(clauses):
        return Stance.REFUSAL
    if _opens_with_a_refusal(clauses):
        # "No, that's fine" can mean either.
        return Stance.UNSURE if kinds == {_Kind.REFUSAL, _Kind.YES} else Stance.REFUSAL
    if len(text) > MAX_CONSENT or "?" in plain or any(map(_qualifies_itself, clauses)):
        return Stance.OTHER
    if kinds == {_Kind.YES}:
        # "ok..." hesitates, and "!ok" and "~~ok~~" negate.
        return Stance.UNSURE if ".." in plain or "。。" in plain or plain[0] in "!~" else Stance.CONSENT
    if _is_a_typo(clauses) or _is_chatter(clauses):
        return Stance.UNSURE
    unknown = [phrase.words[0] for phrase in said if phrase.kind is _Kind.UNKNOWN]
    if _Kind.REFUSAL in kinds or len(unknown) > 1 or not all(map(_is_an_interjection, unknown)):
        return Stance.OTHER
    # A word alone may be an instruction.
    return Stance.OTHER if unknown and unknown[0].isalpha() and _Kind.YES not in kinds else Stance.UNSURE


def opens_like_a_condition(line: str) -> bool:
    """Whether a short line restricts a consent, and so must never pass for a signature."""
    line = line.strip()
    if len(line) > MAX_CONDITION:
        return False
    spoken = re.findall(r"[a-z]+|\d+|\w", _plain(line).replace("p.s", "ps").replace("n.b", "nb"))
    opening = tuple(
        itertools.dropwhile(words.BEFORE_A_CONDITION.split().__contains__, map(_unstretched, spoken))
    )
    title = len(opening) > 1 and line.istitle() and re.search("[A-Za-z]{4}", line)
    if not (
        _opening(opening, words.CONDITION)
        or (_opening(opening, words.CONDITION_UNLESS_A_TITLE) and not title)
    ):
        return False
    joined = re.sub(r" ?([^ -~]) ?", r"\1", " ".join(spoken))
    # An owner's "but" is a condition whatever it is about.
    return (opening[0] in ("but", "wait", "但") and "not limited to" not in joined) or not re.search(
        words.BOILERPLATE, joined
    )


def _plain(text: str) -> str:
    """Without letter case, width, invisible characters, apostrophes and emphasis."""
    text = unicodedata.normalize("NFKC", text.replace("´", "'")).casefold()
    text = "".join(c for c in re.sub(_INVISIBLE, "", text) if unicodedata.category(c) != "Cf").strip()
    text = text.translate(str.maketrans(words.TRADITIONAL, words.SIMPLIFIED))
    text = re.sub(r"(?<=[a-z])['’‘ʼ`](?=[a-z])", "", text)
    text = re.sub(r"(\*{1,2})([^*\n]+)\1", r"\2", text)
    return re.sub(_SMILEY, "🙂", re.sub(r"\bo\.k\b", "ok", re.sub("[❓❔¿]", "?", text)))


def _parsed(clause: str) -> list[_Phrase]:
    """Read with the fewest unknown words, and then in the fewest phrases: "no problem" is not "no"."""
    spoken = tuple(map(_unstretched, re.findall(_WORD, clause)))
    best: dict[int, list[_Phrase]] = {len(spoken): []}
    for start in reversed(range(len(spoken))):
        readings = [[_Phrase(_Kind.UNKNOWN, spoken[start : start + 1]), *best[start + 1]]]
        for end in range(start + 1, min(start + MAX_PHRASE_WORDS, len(spoken)) + 1):
            if kind := _lexicon().get(spoken[start:end]):
                readings.append([_Phrase(kind, spoken[start:end]), *best[end]])
        # Of two that tie, the one that opens with the longer phrase.
        best[start] = min(reversed(readings), key=lambda each: (_count_unknown(each), len(each)))
    phrases = best[0]
    return [phrase for at, phrase in enumerate(phrases) if not _joins_two_yeses(phrases, at)]


def _count_unknown(phrases: list[_Phrase]) -> int:
    return sum(phrase.kind is _Kind.UNKNOWN for phrase in phrases)


def _joins_two_yeses(phrases: list[_Phrase], at: int) -> bool:
    """As in "go ahead and run it". In "yes and confirm" or "ok and send it", the second is a new task."""
    if phrases[at].words not in (("and",), ("&",)) or not 0 < at < len(phrases) - 1:
        return False
    before, after = phrases[at - 1], phrases[at + 1]
    return before.kind is _Kind.YES and (before.words[-1] == "ahead" or after.kind is _Kind.COURTESY)


def _opens_with_a_refusal(clauses: list[list[_Phrase]]) -> bool:
    for clause in clauses:
        if said := [phrase for phrase in clause if phrase.kind is not _Kind.COURTESY]:
            first, *rest = said
            unknown = [phrase.words[0] for phrase in rest if phrase.kind is _Kind.UNKNOWN]
            bare_no = first.words in (("no",), ("nope",), ("nah",))
            ends = not unknown or (bare_no and rest[0].words[0] in words.AFTER_NO.split())
            return first.kind is _Kind.REFUSAL and ends
    return False


def _forbids(clauses: list[list[_Phrase]]) -> bool:
    """As in "don't touch the database". With a yes in a later clause, that is a condition."""
    said = [[phrase for phrase in clause if phrase.kind is not _Kind.COURTESY] for clause in clauses]
    first, *later = [clause for clause in said if clause] or [[]]
    spoken = tuple(word for phrase in first for word in phrase.words)
    opener = _opening(spoken, words.FORBIDS)
    if not opener or _opening(spoken[len(opener) :], words.FORBIDS_NOTHING) or spoken[-1] in "吗么":
        return False
    return not any(phrase.kind is _Kind.YES for clause in later for phrase in clause)


def _opening(spoken: Words, listed: str) -> Words:
    """The longest phrase of the list that it opens with, if any."""
    starts = {spoken[:length] for length in range(1, MAX_PHRASE_WORDS + 1)}
    return max(starts & _phrases(listed), key=len, default=())


def _qualifies_itself(clause: list[_Phrase]) -> bool:
    """Whether phrases that each say yes say something else in a row."""
    said = ["".join(phrase.words) for phrase in clause if phrase.kind is not _Kind.COURTESY]
    for before, after in itertools.pairwise(said):
        # "没问题就执行" is "run it if it is fine".
        depends = after.startswith("就") and before not in ("好", "好的", "嗯")
        # "Confirm it's safe" and "确定可以" ask for a check.
        checks = before in ("confirm", "确认", "确定") and after not in (
            before,
            "执行",
            "继续",
            "同意",
            "通过",
        )
        # "好是好" leads up to a but.
        concedes = after == "是" and before != "是" and said[-1] != "是"
        if depends or checks or concedes:
            return True
    return False


def _is_chatter(clauses: list[list[_Phrase]]) -> bool:
    """Whether a yes comes with small talk alone: "yes, I have read it"."""
    phrases = [phrase for clause in clauses for phrase in clause]
    unknown = {phrase.words[0] for phrase in phrases if phrase.kind is _Kind.UNKNOWN}
    kinds = {phrase.kind for phrase in phrases}
    asks = any(
        clause[0].kind is _Kind.UNKNOWN and clause[0].words[0] in words.ASKS.split()
        for clause in filter(None, clauses)
    )
    return (
        _Kind.YES in kinds
        and _Kind.REFUSAL not in kinds
        and not asks
        and unknown <= set(words.CHATTER.split())
    )


def _is_an_interjection(word: str) -> bool:
    return len(word) <= MAX_INTERJECTION and not word[-1].isdigit() and word not in _meaningful()


def _is_a_typo(clauses: list[list[_Phrase]]) -> bool:
    """Whether one slip of the thumb parts it from a consent."""
    spoken = [word for clause in clauses for phrase in clause for word in phrase.words]
    strange = [word for word in spoken if word not in _vocabulary() and word not in _meaningful()]
    if len(strange) != 1 or len(spoken) > MAX_PHRASE_WORDS or not re.fullmatch("[a-z]{2,12}", strange[0]):
        return False
    for meant in _vocabulary():
        if _slips(meant) & _slips(strange[0]):
            kinds = {each.kind for each in _parsed(" ".join(meant if x == strange[0] else x for x in spoken))}
            if kinds - {_Kind.COURTESY} == {_Kind.YES}:
                return True
    return False


def _slips(word: str) -> set[str]:
    """Two words share one of these if a letter was dropped, added, changed or swapped."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))} - {""}


def _unstretched(word: str) -> str:
    """`yesss` is yes and `goood` is good, but `god` is not."""
    if word in _vocabulary() or word in _meaningful() or not re.search(r"([a-z])\1", word):
        return word
    shorter = "".join(f"{letter}{{1,{len(list(run))}}}" for letter, run in itertools.groupby(word))
    fits = (known for known in _vocabulary() if known[0] == word[0] and re.fullmatch(shorter, known))
    return max(sorted(fits), key=len, default=word)


@cache
def _phrases(listed: str) -> frozenset[Words]:
    found = set()
    for template in re.split(r"[,\n]", listed):
        choices = [part.split("|") for part in re.split(r"[{}]", template)]
        found |= {tuple(re.findall(_WORD, " ".join(chosen))) for chosen in itertools.product(*choices)}
    return frozenset(found - {()})


@cache
def _lexicon() -> dict[Words, _Kind]:
    lists = {
        _Kind.YES: words.YES,
        _Kind.COURTESY: words.COURTESY,
        _Kind.DOUBT: words.DOUBT,
        _Kind.REFUSAL: words.REFUSAL,
    }
    return {phrase: kind for kind, listed in lists.items() for phrase in _phrases(listed)}


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(word for phrase in (*_lexicon(), *_phrases(words.CONDITION)) for word in phrase)


@cache
def _meaningful() -> frozenset[str]:
    conditions = _phrases(words.CONDITION) | _phrases(words.CONDITION_UNLESS_A_TITLE)
    return frozenset([*words.MEANINGFUL.split(), *(phrase[0] for phrase in conditions)])
