"""A reply to the owner's own reply runs, and the earlier one does not run again."""

import pytest

from email_me.model.doubts import Doubt
from reading import clients
from reading.clients import CLIENTS, OWNER, message, prefixed, reading, report, wrote

REPORT = report()
PLAIN = clients.plain_of(REPORT)
OLD, NEW = "Rename the module.", "And update its imports."
ALIAS = "lin@work.example"


def inline(text, mail):
    return message(mail, plain=f"{wrote(mail)}\n" + prefixed(PLAIN).replace("table?\n", f"table?\n{text}\n"))


def under_a_bare_quote(text, mail):
    return message(mail, plain=f"{prefixed(PLAIN)}\n{text}")


def under_a_selection(text, mail):
    return message(mail, plain=f"{wrote(mail)}\n> Shall I drop the table?\n{text}")


FIRSTS = [
    *(clients.apple, clients.gmail, clients.outlook, clients.qq, clients.mutt, clients.mutt_below),
    *(clients.no_quote, inline, under_a_bare_quote, under_a_selection),
]


@pytest.mark.parametrize("first", FIRSTS)
@pytest.mark.parametrize("client", [c for c in CLIENTS if c is not clients.yahoo_plain])
def test_only_the_new_words_are_passed_on(first, client):
    result = reading(client(NEW, first(OLD, REPORT)), REPORT)
    if (client, first) == (clients.yahoo, under_a_bare_quote):  # it looks like new words under a quote
        assert result.doubt == Doubt.UNCLEAR_QUOTE
    else:
        assert (result.passed_on, result.doubt) == (NEW, None)


@pytest.mark.parametrize("first", FIRSTS)
@pytest.mark.parametrize(
    "shape",
    [
        "{new}On Mon, 2027-01-04 at 17:57 +0000, Mei Lin wrote:\n{quote}",
        f"On Mon, 04 Jan 2027 17:57:51 +0000\nMei Lin <{OWNER}> wrote:\n\n{{quote}}\n{{new}}",
        "On Monday, 4 January 2027 17:57:51 UTC you wrote:\n{quote}{new}",
        "On 1/4/27 17:57, Mei Lin wrote:\n{quote}{new}",
    ],
    ids=["evolution", "claws", "kmail", "thunderbird"],
)
def test_only_the_new_words_are_passed_on_from_a_desktop_client(first, shape):
    earlier = first(OLD, REPORT)
    reply = message(earlier, plain=shape.format(new=NEW, quote=prefixed(clients.plain_of(earlier))))
    result = reading(reply, REPORT)
    assert (result.passed_on, result.doubt) == (NEW, None)


@pytest.mark.parametrize("client", [clients.gmail, clients.outlook, clients.yahoo])
def test_an_earlier_reply_from_an_alias_is_known(client):
    earlier = clients.no_quote(OLD, REPORT)
    earlier.replace_header("From", ALIAS)
    result = reading(client(NEW, earlier), REPORT, aliases=[ALIAS])
    assert (result.passed_on, result.doubt) == (NEW, None)


def test_a_new_answer_inside_the_quote_is_told_from_an_earlier_one():
    earlier = inline(OLD, REPORT)
    quote = prefixed(clients.plain_of(earlier)).replace("currency.\n", f"currency.\n{NEW}\n")
    result = reading(message(earlier, plain=f"{wrote(earlier)}\n{quote}"), REPORT)
    assert (result.text, result.doubt) == (NEW, None)
    assert OLD not in result.passed_on


def test_a_line_that_may_be_torn_off_the_earlier_reply_is_asked_about():
    earlier = clients.mutt(OLD, REPORT)
    quote = prefixed(clients.plain_of(earlier)).replace("Rename the ", "Rename\nthe ")
    assert reading(message(earlier, plain=f"{NEW}\n\n{wrote(earlier)}\n{quote}"), REPORT).doubt == (
        Doubt.UNCLEAR_QUOTE
    )
