"""Words inside or under the quote are passed on, and labelled where they may not be the owner's."""

import pytest

from email_me.mail.read.instruction import END, FOOTER, QUOTED, UNSURE
from email_me.model.doubts import Doubt
from reading import clients
from reading.clients import CLIENTS, message, prefixed, reading, report, wrote

REPORT = report()
PLAIN = clients.plain_of(REPORT)
FIRST, SECOND = "Two tests still fail, since the fixture has no currency.", "Shall I drop the table?"


def quoting(quote, above="", below=""):
    return reading(message(REPORT, plain=f"{above}\n\n{wrote(REPORT)}\n{quote}\n{below}"), REPORT)


def test_each_answer_stands_under_the_whole_line_that_it_answers():
    quote = prefixed(clients.wrapped(PLAIN, 40))
    quote = quote.replace("currency.\n", "currency.\n\nAdd one:\n  x = {\n  }\n").replace("e?\n", "e?\nNo.\n")
    result = quoting(quote, "See below.")
    assert result.passed_on == (
        f"{QUOTED}\n\nSee below.\n\n> {FIRST}\nAdd one:\n  x = {{\n  }}\n\n> {SECOND}\nNo."
    )
    assert result.text == "See below.\n\nAdd one:\n  x = {\n  }\n\nNo."
    assert (result.doubt, result.unplaced, result.inline) == (None, "", True)


@pytest.mark.parametrize("client", [c for c in CLIENTS if c is not clients.no_quote])
@pytest.mark.parametrize("typed", ["No, rename it.", "no", "yes", "不要", "👎", "2", SECOND])
def test_words_typed_inside_the_quote_are_passed_on_from_every_client(client, typed):
    result = reading(client("See below.", report(body=f"{FIRST}\n{typed}\n{SECOND}")), REPORT)
    assert (result.doubt, result.inline) == (None, True)
    assert typed in result.text + result.unplaced
    assert typed in result.passed_on


@pytest.mark.parametrize("typed", ["stop", "2.", "?", "Shall I drop", "Yes"])
def test_words_on_a_line_with_no_prefix_are_the_owners_whatever_they_say(typed):
    for line in (FIRST, SECOND):
        assert quoting(prefixed(PLAIN).replace(f"{line}\n", f"{line}\n\n{typed}\n\n")).text == typed


def test_a_yes_with_the_quotes_prefix_is_never_certain():
    result = quoting(prefixed(PLAIN.replace(SECOND, f"{SECOND}\nyes")))
    assert (result.text, result.unplaced) == ("", "yes")
    assert result.passed_on == f"{QUOTED}\n\n> {SECOND}\n{UNSURE}\nyes\n{END}"


def test_words_typed_into_the_middle_of_a_line_are_parted_from_it():
    result = quoting(prefixed(PLAIN.replace("fail,", "fail, (which?)")))
    assert result.passed_on.endswith("> Two tests still fail,\n(which?)")


def test_a_line_that_the_owner_changed_is_passed_on():
    result = quoting(prefixed(PLAIN.replace("drop the table", "keep the index")), "Like this.")
    assert result.text == "Like this."
    assert "keep the index" in result.unplaced


@pytest.mark.parametrize("after", [" but keep a copy", "\n> but keep a copy", "\n>\n> but keep a copy"])
def test_words_typed_at_the_very_end_of_the_quote_are_labelled(after):
    result = quoting(prefixed(PLAIN).rstrip() + after, "Drop it")
    assert (result.text, result.unplaced) == ("Drop it", "but keep a copy")


def test_words_between_the_heading_and_the_quote_are_labelled():
    reply = message(REPORT, plain=f"Drop it\n\n{clients.fields(REPORT)}\nbut keep a copy\n\n{PLAIN}")
    assert reading(reply, REPORT).passed_on == f"Drop it\n\n{UNSURE}\nbut keep a copy\n{END}"


def test_words_under_a_cut_quote_with_no_prefix_are_labelled():
    result = quoting(PLAIN[: PLAIN.index("Shall")], "Go on", "but slowly")
    assert (result.text, result.unplaced) == ("Go on", "but slowly")


@pytest.mark.parametrize("added", ["Not yet", "No"])
def test_words_added_to_a_selection_are_labelled(added):
    result = quoting(f"> Two tests still fail {added}", "See below.")
    assert (result.text, result.unplaced) == ("See below.", added)


@pytest.mark.parametrize("heading", [wrote(REPORT), ""])
def test_answers_between_selections_stand_under_them_in_any_order(heading):
    reply = message(REPORT, plain=f"{heading}\n> {SECOND}\n\nNo.\n\n> Two tests still fail\n\nFix them.")
    result = reading(reply, REPORT)
    assert result.passed_on == f"{QUOTED}\n\n> {SECOND}\nNo.\n\n> Two tests still fail\nFix them."


def test_an_answer_under_one_selection_has_it_for_context_and_is_not_inline():
    result = quoting(f"> {SECOND}", below="Why?")
    assert (result.text, result.passed_on, result.inline) == ("Why?", f"{QUOTED}\n\n> {SECOND}\nWhy?", False)


@pytest.mark.parametrize("quote", [prefixed(PLAIN), f"> {SECOND}\n"])
def test_code_straight_under_the_quote_keeps_its_own_prefixes(quote):
    code = "make test \\\n> build.log"
    assert quoting(quote.rstrip(), below=code)[:2] == (code, None)


def test_a_footer_under_the_quote_is_labelled_and_is_no_instruction_by_itself():
    footer = f"{'_' * 32}\nThis mail was checked for viruses."
    result = quoting(prefixed(PLAIN), "Tidy up.", footer)
    assert (result.text, result.unplaced, result.doubt, result.inline) == ("Tidy up.", footer, None, False)
    assert result.passed_on == f"Tidy up.\n\n{FOOTER}\n{footer}\n{END}"
    assert quoting(prefixed(PLAIN), "", footer).doubt == Doubt.EMPTY


def test_what_follows_dashes_under_the_quote_is_kept_and_is_no_instruction_by_itself():
    below = "-- \nbut only on staging"
    assert quoting(prefixed(PLAIN), "yes", below).text == "yes\n\n--\nbut only on staging"
    assert quoting(prefixed(PLAIN), "", below).doubt == Doubt.EMPTY


def test_an_answer_above_a_clients_list_of_links_does_not_take_it_along():
    links = prefixed("\nLinks:\n------\n[1] https://example.org/locks")
    assert quoting(prefixed(PLAIN), below=f"yes\n{links}").passed_on == "yes"


@pytest.mark.parametrize("prefix", [prefixed, str])
def test_an_answer_keeps_its_own_symbols_and_takes_no_rule_of_ours(prefix):
    sent, edited = (report(body=f"{FIRST}\n{typed}\n────────\n{SECOND}") for typed in ("", "Use {\n}"))
    reply = message(sent, plain=f"{wrote(sent)}\n{prefix(clients.plain_of(edited))}")
    assert reading(reply, sent).text == "Use {\n}"
