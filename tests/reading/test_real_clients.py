"""Replies written in real mail clients, model-labelled, and those clients' habits with other words."""

import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from email_me.mail.read import read
from reading import clients
from reading.clients import ADDRESS, message, prefixed, reading, report

FOLDERS = sorted(cases.parent for cases in Path(__file__).parent.glob("replies/*/cases.json"))
CASES = {
    folder / case["id"]: case
    for folder in FOLDERS
    for case in json.loads((folder / "cases.json").read_text("utf-8"))
}
REPORT = report()
QUOTE = prefixed(clients.plain_of(REPORT))
STEPS = (FOLDERS[0] / "evolution-html-multi.sent.txt").read_text("utf-8")
EVOLUTION = [
    "On Mon, 2027-01-04 at 17:57 +0000, email-me wrote:",
    "Am Montag, dem 04.01.2027 um 17:57 +0100 schrieb email-me:",
    "Le lundi 04 janvier 2027 à 17:57 +0100, email-me a écrit :",
    "Il giorno lun, 04/01/2027 alle 17.57 +0100, email-me ha scritto:",
    "email-me schreef op ma 04-01-2027 om 17:57 [+0100]:",
    "在 2027-01-04星期一的 17:57 +0800，email-me写道：",
    "2027-01-04 (月) の 17:57 +0900 に email-me さんは書きました:",
]


def written_lines(text):
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def read_after(sent, raw, **options):
    return read(raw, sent=lambda mark: sent, address="bot@lab.test", owner="me@lab.test", **options)


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_a_real_reply_gives_the_owners_words_and_no_others(path):
    case, sent = CASES[path], path.with_suffix(".sent.txt").read_text("utf-8")
    result = read_after(sent, path.with_suffix(".eml").read_bytes())
    words = [line for line in written_lines(result.text) if line not in case.get("optional", ())]
    assert words == written_lines(case["expected"])
    assert (result.doubt, result.unplaced, result.inline) == (None, "", case["kind"] == "inline")


@pytest.mark.parametrize("path", [path for path in CASES if "optional" in CASES[path]], ids=lambda p: p.name)
def test_a_learnt_signature_is_left_out_wherever_the_client_puts_it(path):
    sent, raw = path.with_suffix(".sent.txt").read_text("utf-8"), path.with_suffix(".eml").read_bytes()
    result = read_after(sent, raw, signature="Sam Rivera\nPlatform team, Example Ltd")
    assert result.text == result.passed_on == CASES[path]["expected"]


@pytest.mark.parametrize("attribution", EVOLUTION)
@pytest.mark.parametrize("end", ["only.", "on Monday ", "at 10:30", "On", "7", "👍"])
def test_words_that_run_into_the_attribution_are_kept_wherever_it_wraps(attribution, end):
    for length in range(0, 75, 2):
        last = f"{'do it ' * 13:.{length}} {end}".lstrip()
        typed = "\n".join(textwrap.wrap(last + attribution, 71))
        result = reading(message(REPORT, plain=f"Run the backfill.\n{typed}\n{QUOTE}"), REPORT)
        assert (result.passed_on.split(), result.doubt) == (f"Run the backfill. {last}".split(), None), typed


def test_words_that_run_into_an_attribution_we_cannot_part_them_from_are_labelled():
    attribution = "mån 2027-01-04 klockan 17:57 +0100 skrev email-me:"
    apart, joined = (
        reading(message(REPORT, plain=f"Run it.\nStaging only.{gap}{attribution}\n{QUOTE}"), REPORT)
        for gap in ("\n", "")
    )
    assert apart.passed_on == "Run it.\nStaging only."
    assert (joined.text, joined.unplaced) == ("Run it.", "Staging only.mån")


def test_a_date_of_the_owners_above_the_attribution_stays_theirs():
    text = "On Tue, 5 Jan 2027 at 10:30 deploy it, and tell me how that went"
    reply = message(REPORT, plain=f"{text}\n{EVOLUTION[0]}\n{QUOTE}")
    assert reading(reply, REPORT).text == text


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from(STEPS.split("\f")[:2]),
    st.integers(0, 80),
    st.integers(1, 40),
    st.sampled_from(
        [
            "On Monday, 4 January 2027 17:57:51 UTC you wrote:",
            "On Mon, 04 Jan 2027 17:57:51 +0000\nemail-me <bot@lab.test> wrote:\n",
        ]
    ),
)
def test_any_selection_is_left_out(form, first, count, attribution):
    selected = " ".join(form.split(" ")[first : first + count])
    head = "In-Reply-To: <em-nbzbsib5mi25g4ut.k7pbpf@lab.test>\n\n"
    result = read_after(STEPS, f"{head}{attribution}\n{prefixed(clients.wrapped(selected, 60))}stop".encode())
    assert (result.text, result.unplaced, result.doubt) == ("stop", "", None)


@pytest.mark.parametrize("markers", [("1.", "1."), ("a.", "b."), ("iii.", "iv."), ("o", "o"), ("*", "*")])
def test_a_list_that_the_client_numbered_anew_is_still_ours(markers):
    sent = report(body="7. Go\n8. Tag the release")
    quote = clients.plain_of(sent).replace("7.", markers[0]).replace("8.", markers[1])
    reply = message(sent, plain=f"yes\n\nOn 1/4/27 17:57, email-me <{ADDRESS}> wrote:\n{prefixed(quote)}")
    assert reading(reply, sent).passed_on == "yes"
