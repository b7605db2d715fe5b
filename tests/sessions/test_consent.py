"""What the owner's words say to a request."""

import random
import time

import pytest

from email_me.sessions.consent import Stance, opens_like_a_condition, stance
from sessions.consent_texts import CONSENTS, LOOK_ALIKES, REFUSALS

RESTRICTIONS = [
    *("but only on staging", "if the tests pass", "after the backup", "not on prod", "tomorrow", "wait"),
    *("is it safe", "no", "don't", "unless it costs", "always", "?", "👎"),
    *("但是先备份", "如果测试通过", "不要删除", "等一下", "吗", "不", "？"),
]


def other_than(expected, texts):
    return {text: found for text in texts if (found := stance(text)) not in expected}


@pytest.mark.parametrize("chinese", [False, True], ids=["English", "Chinese"])
def test_ordinary_consents_allow_and_the_rest_are_asked_about(chinese):
    texts = [text for text in CONSENTS if any("一" <= letter <= "鿿" for letter in text) == chinese]
    missed = other_than({Stance.CONSENT}, texts)
    assert len(missed) <= 0.05 * len(texts), missed
    assert other_than({Stance.UNSURE}, missed) == {}


def test_what_only_looks_like_consent_never_is():
    assert [text for text in LOOK_ALIKES if stance(text) is Stance.CONSENT] == []


@pytest.mark.parametrize("restriction", RESTRICTIONS)
def test_no_consent_survives_a_condition_a_question_or_a_negation(restriction):
    shapes = ["{} {}", "{}, {}", "{}\n\n{}", "{1}, {0}"]
    sample = random.Random(restriction).sample(CONSENTS, 80)
    texts = [shape.format(consent, restriction) for consent in sample for shape in shapes]
    assert [text for text in texts if stance(text) is Stance.CONSENT] == []


def test_a_refusal_is_one_with_or_without_more_words():
    assert other_than({Stance.REFUSAL}, [*REFUSALS, "No. " + "It is the wrong folder. " * 40]) == {}


def test_a_condition_a_question_or_an_instruction_is_for_the_agent_and_is_no_refusal():
    texts = ["yes, but only on staging", "is that ok", "ok?", "use the other branch", "always", "no idea"]
    texts += ["don't forget the backup", "don't touch prod, otherwise go ahead", "confirm it's safe"]
    texts += ["可以，但是先备份", "没问题就执行", "好是好", "不行的话就算了", "别忘了备份", "不行吗"]
    assert other_than({Stance.OTHER}, texts) == {}


def test_what_may_be_a_bare_consent_is_asked_about():
    texts = ["yse", "go ahaed", "ok...", "thanks", "no, that's fine", "yeah right", "yes, I have read it"]
    assert other_than({Stance.UNSURE}, [*texts, "应该可以吧", ""]) == {}


def test_case_width_emphasis_and_invisible_characters_make_no_difference():
    texts = ["ＯＫ", "**Yes**", "ye\u200bs", "\ufeffyes\r\n", "That’s fine", "O.K.", "👍🏿", "沒問題"]
    assert other_than({Stance.CONSENT}, texts) == {}


@pytest.mark.parametrize(
    "line",
    [
        *(
            "but not on prod",
            "Only once the backup has finished.",
            "Not before noon",
            "WAIT",
            "if CI is green",
        ),
        *("P.S. only on staging", "(but keep the logs)", "- please don't push", "But keep it confidential"),
        *("但是先备份", "只在测试环境", "请不要删除数据"),
    ],
)
def test_a_short_line_that_restricts_is_a_condition(line):
    assert opens_like_a_condition(line)


@pytest.mark.parametrize(
    "line",
    [
        *("Robin Okafor", "Butler & Sons", "Notary public", "After Sales Manager", "Sent from my iPhone", ""),
        *("If you are not the intended recipient, delete it.", "No. 12 Harbour Road", "先进制造事业部", "--"),
    ],
)
def test_a_line_of_a_signature_or_a_disclaimer_is_not(line):
    assert not opens_like_a_condition(line)


@pytest.mark.parametrize("piece", ["yes ", "好", "*", "y", "\n"])
def test_a_long_text_is_judged_at_once_and_never_consents(piece):
    text, began = f"yes {piece * 1_000_000} but not on prod", time.process_time()
    assert stance(text) is Stance.OTHER
    assert time.process_time() - began < 2
