"""The owner's words come back as written, or are asked about."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from email_me.model.doubts import Doubt
from reading import clients
from reading.clients import ADDRESS, CLIENTS, MARK, OWNER, message, prefixed, reading, report, wrote

REPORT = report()
PLAIN = clients.plain_of(REPORT)
OLDER = report("#k7wxyz", "The migration is written and has not been run.")
every_client = pytest.mark.parametrize("client", CLIENTS)
every_client_that_keeps_lines = pytest.mark.parametrize(
    "client", [c for c in CLIENTS if c is not clients.yahoo_plain]
)

TEXTS = [
    "yes",
    "停止",
    "Deploy it.\n\nThanks\n\nOn staging only.",
    "Shall I drop the table?\nNo.",
    "def f(x):\n    if x < 1 & y:\n\treturn  2\n>>> f(1)\n2",
    "make test \\\n> build.log",
    "Run:\n--\nDELETE FROM t\n---",
    "Parse this:\nFrom: ann@example.net\nTo: bob@example.net\nDate: 4 Jan 2027 09:00\nSubject: hi",
    "On 3 Jan 2027, Ann wrote:\n> use cents\n\nDo as she says.",
    f"Revert:\nAuthor: Mei Lin <{OWNER}>\nDate:   Sat Jan 2 10:00:00 2027\n\n    Add cents",
    f"From: Mei Lin <{OWNER}>\nDate: Sat, 2 Jan 2027\nSubject: [PATCH] Add cents\n\nApply it.",
    f"Use this header:\nCopyright 2027 Mei Lin <{OWNER}>\nin every file.",
    f"Send the alerts to\n\n{OWNER}",
    "email-me is slow: profile it.\nUse #facade for the border.",
    "Sent from my iPhone by mistake",
    "Get Android 14",
    "使用QQ发送",
    "Keep the\nOriginal",
    "Look.\n\nemail-me crashed at 10:30\nand this is what it wrote:\n> KeyError",
]


def sure(result):
    assert (result.doubt, result.unplaced) == (None, "")
    return result.text


def quoting(quote, above="", below=""):
    return message(REPORT, plain=f"{above}\n\n{wrote(REPORT)}\n{quote}\n{below}")


@every_client
def test_words_and_their_layout_come_back_from_every_client(client):
    assert [reading(client(text, REPORT), REPORT)[:2] for text in TEXTS] == [(text, None) for text in TEXTS]


TRAPS = [
    *(
        "",
        "--",
        "-- ",
        "> ",
        ">",
        "---",
        "yes",
        "Yes",
        "Needs you",
        "Thanks,",
        "Mei Lin",
        "email-me",
        "wrote:",
    ),
    *(
        "On Monday",
        "On 2 Jan 2027,",
        "at 10:30",
        "From: ",
        "To: ",
        "Subject: ",
        "Date: 2027-01-02",
        "发件人：",
    ),
    *(
        ADDRESS,
        f"<{OWNER}>",
        MARK,
        "#k7zzzz",
        "<b>",
        "&amp;",
        "Shall I drop the table?",
        "    ",
        ":",
        "写道：",
    ),
]
_characters = st.characters(categories=("L", "N", "P", "S"), exclude_characters="\ufffc")
_line = st.lists(st.sampled_from(TRAPS) | st.text(_characters, max_size=12), max_size=4).map(" ".join)
any_text = st.lists(_line, max_size=5).map(lambda lines: "\n".join(["Go", *lines]))


def lines_of(text):
    return [line.rstrip() for line in text.rstrip().split("\n")]


@settings(derandomize=True, database=None, deadline=None, max_examples=600)
@given(any_text, st.sampled_from(CLIENTS))
def test_any_text_comes_back_whole_or_is_asked_about(text, client):
    result = reading(client(text + "\nend", REPORT), REPORT)
    assert result.doubt or lines_of(result.text) == lines_of(text + "\nend")


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(any_text.filter(lambda text: "#k7" not in text), st.sampled_from(CLIENTS))
def test_whatever_the_agent_said_a_yes_is_a_yes(said, client):
    sent = report(body=said)
    assert sure(reading(client("yes", sent), sent)) == "yes"


def test_words_above_and_below_the_quote_are_both_kept():
    assert (
        sure(reading(quoting(prefixed(PLAIN), "Drop it.", "Back it up."), REPORT))
        == "Drop it.\n\nBack it up."
    )


@every_client_that_keeps_lines
@pytest.mark.parametrize("older", [clients.gmail, clients.outlook])
def test_older_mails_and_replies_under_the_quote_do_not_leak(client, older):
    earlier = older("Run the migration.", OLDER)
    history = older("", earlier)
    thread = message(
        REPORT,
        plain=f"{PLAIN}\n{wrote(earlier)}\n{prefixed(clients.plain_of(earlier))}",
        rich=clients.rich_of(REPORT)
        + clients.rich_of(history).replace("Get <a", "<a").replace("Outlook for iOS", "", 1),
    )
    for name in ("From", "To", "Subject"):
        thread.replace_header(name, REPORT[name])
    assert sure(reading(client("yes", thread), REPORT, OLDER)) == "yes"


@every_client
def test_a_mark_that_the_owner_mentions_never_costs_them_a_line(client):
    text = f"Explain\n{MARK}\nagain"
    assert sure(reading(client(text, REPORT), REPORT)) == text


def test_a_pasted_mail_of_the_owners_is_not_taken_for_history():
    text = f"On 1 Jan 2027 at 10:00, Mei Lin <{OWNER}> wrote:\nuse cents\n\nDo that now."
    assert reading(clients.gmail(f"See this.\n\n{text}", REPORT), REPORT).doubt


def test_a_selection_quoted_by_apple_mail_is_left_out():
    reply = message(REPORT, plain="No.\n\n" + prefixed(f"{wrote(REPORT)}\n\nShall I drop the table?"))
    assert sure(reading(reply, REPORT)) == "No."


@pytest.mark.parametrize("prefix", [prefixed, str])
def test_a_quote_that_was_clipped_is_left_out(prefix):
    clipped = PLAIN[: PLAIN.index("ency")] + "\n...\n\n[Message clipped]  View entire message"
    assert sure(reading(quoting(prefix(clipped), "yes"), REPORT)) == "yes"


def test_a_quote_that_the_owner_trimmed_is_left_out():
    for kept in (PLAIN[: PLAIN.index("Yes:")], PLAIN[PLAIN.index("Shall") :]):
        assert sure(reading(quoting(prefixed(kept), below="yes"), REPORT)) == "yes"


@pytest.mark.parametrize("mangled", ["#K7ABCD", "# k7abcd", "#k7zzzz"])
@pytest.mark.parametrize("prefix", [prefixed, str])
def test_a_quote_with_mangled_marks_is_asked_about(mangled, prefix):
    reply = quoting(prefix(PLAIN.replace(MARK, mangled)), "stop")
    del reply["In-Reply-To"]
    assert reading(reply, REPORT)[:2] == ("stop", Doubt.UNCLEAR_QUOTE)


def test_a_mail_we_no_longer_know_is_asked_about_even_with_no_heading():
    assert reading(message(REPORT, plain=f"stop\n{PLAIN}"))[:2] == ("stop", Doubt.UNCLEAR_QUOTE)


def test_a_quote_that_lost_characters_to_a_narrow_charset_is_still_ours():
    sent = report(body="✅ The café tests pass → 12 of them.")
    quote = prefixed(clients.plain_of(sent)).encode("ascii", "replace").decode()
    assert sure(reading(quoting(quote, "yes"), sent)) == "yes"


@pytest.mark.parametrize(
    "heading",
    [
        f"Am 02.01.2027 um 14:30 schrieb email-me <{ADDRESS}>:",
        f"2027. jan. 2., szo 14:30 email-me <\n{ADDRESS}> ezt írta:",
        f"في السبت، 2 يناير 2027 في 14:30 تمت كتابة ما يلي بواسطة \u202aemail-me\u202c <{ADDRESS}>:",
        "On 2 Jan 2027, at 14:30, My Robot wrote:",
        "---- email-me wrote ----",
        f"Saatja: email-me <{ADDRESS}>\nSaadetud: 2. jaanuar 2027\nAdressaat: Mei Lin\nTeema: shop",
        f"-------- 原始邮件 --------\n主题：shop\n发件人：email-me <{ADDRESS}>\n收件人：{OWNER}\n抄送：",
        "",
    ],
)
def test_a_heading_in_any_language_is_left_out(heading):
    reply = message(REPORT, plain=f"On Monday at 10:30\n{heading}\n{prefixed(PLAIN)}")
    assert sure(reading(reply, REPORT)) == "On Monday at 10:30"


def test_a_heading_we_cannot_make_out_is_asked_about():
    assert reading(message(REPORT, plain=f"yes\n\n* email-me said so\n{PLAIN}"), REPORT).doubt


def test_two_mails_that_drew_the_same_mark_are_both_known():
    twin = report(body="Quite another report.")
    assert {sure(reading(clients.gmail("yes", mail), REPORT, twin)) for mail in (REPORT, twin)} == {"yes"}


def test_with_one_mailbox_our_mail_is_not_taken_for_the_owners():
    sent = report()
    sent.replace_header("From", f"email-me <{OWNER}>")
    assert {sure(reading(client("yes", sent), sent, address=OWNER)) for client in CLIENTS} == {"yes"}


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n  - b\n4. c"),
        ("<pre>if x:\n    y()</pre>", "if x:\n    y()"),
        ('see <a href="https://ci.test/9">this run</a>', "see this run <https://ci.test/9>"),
        ('edit <a href="http://setup.py/">setup.py</a>', "edit setup.py"),
        ("<s>drop</s> keep it", "~~drop~~ keep it"),
        ('<img src="https://mail.test/e.png" alt="👍">', "👍"),
        ("<table><tr><td>a<td>1<tr><td>b<td>2</table>", "a | 1\nb | 2"),
        ("<p class=MsoNormal>a<o:p></o:p></p><p class=MsoNormal>b</p>", "a\nb"),
        ("<head><style>p{}</style></head><p>a<p>R&D", "a\n\nR&D"),
    ],
)
def test_html_is_read_as_the_owner_saw_it(markup, text):
    assert sure(reading(message(REPORT, rich=markup))) == text


@every_client
def test_a_reply_with_no_words_is_empty(client):
    assert reading(client("", REPORT), REPORT).doubt == Doubt.EMPTY
