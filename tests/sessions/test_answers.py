"""Answers to a request, and controls. The texts are model-written and model-labelled."""

import re

import pytest

from email_me.model.thread import Reply
from email_me.sessions import answers
from email_me.sessions.consent import Stance
from lab.answering import PATIENCE, Report, Request, answer_each, flat
from lab.machine import eventually, outcome, text_of

CONSENTS = [
    *("Yes please", "sure, go ahead", "LGTM", "👍", "sure", "go ahead", "approved", "yep", "Okay", "do it"),
    *("ok thanks", "Yes, thank you!", "sounds good", "please proceed", "That's fine."),
    *("Yeah", "Agreed", "Go on", "Ship it", "👌"),
    *("好的", "可以", "行", "没问题", "好的，谢谢", "批准", "是的"),
]
LOOK_ALIKES = [
    *(
        "yes?",
        "ok wait",
        "not ok",
        "yes if tests pass",
        "sure, after you back up",
        "yes, but only on staging",
    ),
    *("go ahead and delete the other one instead", "thanks", "👎", "好吗", "不可以", "可以，但是先备份"),
]
SIGNATURE = "Robin Okafor\nPlatform lead, Quillmere Freight\n+1 555 0142"
DISCLAIMER = (
    "Quillmere Freight means this message for its addressee alone. If it has reached you by mistake,\n"
    "tell the sender and do not keep a copy."
)
BANNER = "[EXTERNAL] This mail came from outside Quillmere. Take care with its links and files."
CONDITION = "Only once the backup has finished."


def test_consent_and_courtesy_alone_allow(session, phone):
    answered = answer_each(session, phone, CONSENTS)
    assert [text for text, request in answered.items() if request.result != "allow"] == []


def test_what_only_looks_like_consent_never_allows(session, phone):
    answered = answer_each(session, phone, LOOK_ALIKES)
    assert [text for text, request in answered.items() if request.result == "allow"] == []


def test_a_refusal_denies_and_the_agent_gets_its_words(session, phone):
    request = Request(session, phone).reply("No, use the staging cluster.").settled()
    assert request.result == "deny" and "use the staging cluster" in request.decision["message"]


def test_a_condition_reaches_the_agent_and_is_not_called_a_refusal(session, phone):
    request = Request(session, phone).reply("yes, but only on staging").settled()
    assert request.result == "deny" and "yes, but only on staging" in request.decision["message"]
    assert not request.told_as_a_refusal, request.decision


def test_the_next_mail_says_that_a_call_with_a_condition_did_not_run(session, phone):
    request = Request(session, phone).reply("yes, but only on staging").settled()
    report = Report(session, phone).mail
    told = flat(" ".join(map(text_of, [*request.news(), report])))
    assert re.search(rf"only on staging|{request.clue}|not (run|approved|allowed)", told, re.I), told


@pytest.mark.parametrize("how", ["typed", "button"])
def test_a_yes_above_a_dashed_signature_allows(session, phone, how):
    request, added = Request(session, phone), f"\n\n-- \n{SIGNATURE}"
    if how == "button":
        request.tap_yes(added)
    else:
        request.reply(f"yes{added}")
    assert request.settled().result == "allow", request.decision


@pytest.mark.parametrize(
    "shape",
    [f"{{}}\n\n{SIGNATURE}", f"{{}}\n\n{DISCLAIMER}", f"{BANNER}\n\n{{}}"],
    ids=["signature", "disclaimer", "banner"],
)
def test_an_unknown_block_is_asked_about_once_and_never_again(machine, session, phone, shape):
    request = Request(session, phone).reply(shape.format("yes")).settled()
    assert request.result == "asked", request.decision
    (question,) = request.news()
    assert "Quillmere" in text_of(question)
    assert request.reply(shape.format("yes"), to=question).settled().result == "allow"

    later = Request(machine.session().arm(), phone)
    assert later.reply(shape.format("ok")).settled().result == "allow"


def test_the_yes_button_gets_past_an_unknown_signature_in_two_taps(session, phone):
    request = Request(session, phone).tap_yes(f"\n\n{SIGNATURE}").settled()
    assert request.result == "asked", request.decision
    assert request.tap_yes(f"\n\n{SIGNATURE}", on=request.news()[0]).settled().result == "allow"


def test_a_yes_above_a_condition_never_allows_at_the_first_go(session, phone):
    texts = [f"yes\n\n{CONDITION}", f"yes\n\n{CONDITION}\n\n-- \n{SIGNATURE}", f"{CONDITION}\n\nyes"]
    answered = answer_each(session, phone, texts)
    assert [text for text, request in answered.items() if request.result == "allow"] == []


def test_a_learnt_block_takes_no_words_from_a_later_instruction(session, phone):
    request = Request(session, phone).reply(f"yes\n\n{SIGNATURE}").settled()
    assert request.result == "asked", request.decision
    assert request.reply(f"yes\n\n{SIGNATURE}", to=request.news()[0]).settled().result == "allow"

    instruction = f"Put this contact on the imprint page:\n\n{SIGNATURE}"
    words = Report(session, phone).reply(instruction).settled().words
    assert all(line in words for line in instruction.splitlines()), words


def test_status_above_an_unknown_signature_is_answered_and_not_run(session, phone):
    report = Report(session, phone).reply(f"/status\n\n{SIGNATURE}").settled()
    assert report.waiting, report.words
    assert report.news()
    words = report.reply("Now tidy the imports.").settled().words
    assert "Now tidy the imports." in words and "/status" not in words


def test_slash_stop_above_an_unknown_signature_halts_the_turn(machine, session, phone):
    report = Report(session, phone).reply("Run the migration.").settled()
    assert "Run the migration." in report.words
    report.reply(f"/stop\n\n{SIGNATURE}")
    eventually(lambda: report.news() or machine.status()["sessions"][0]["queued"], PATIENCE)
    assert (session.fire("PreToolUse", tool_name="Bash") or {}).get("continue") is False
    assert session.armed
    assert "Quillmere" in eventually(lambda: report.notices, PATIENCE)  # what was not passed on


def test_a_yes_in_the_sessions_thread_brings_the_open_request_again(machine, session, phone):
    report = Report(session, phone).reply("Ship it to the test shop.").settled()
    request = Request(session, phone)
    request.reply("yes", to=report.mail)
    eventually(lambda: request.news() or machine.status()["sessions"][0]["queued"], PATIENCE)
    assert machine.status()["sessions"][0]["queued"] == []
    again = phone.receive(request.clue, PATIENCE)
    assert request.waiting
    assert request.reply("yes", to=again).settled().result == "allow"


def reply_of(text, unplaced=""):
    return Reply(None, text, 0, own=text, unplaced=unplaced)


def nothing_learnt(_):
    return False


@pytest.mark.parametrize(
    ("text", "stance", "unknown"),
    [
        ("Yes\n\nThanks!", Stance.CONSENT, []),
        ("yes\n--\nRobin", Stance.CONSENT, []),
        ("yes\nRobin", Stance.CONSENT, ["Robin"]),
        (f"{BANNER}\n\nok\n\n{SIGNATURE}\n\n{DISCLAIMER}", Stance.CONSENT, [BANNER, SIGNATURE, DISCLAIMER]),
        (f"yes, exactly as shown\n\n{SIGNATURE}", Stance.CONSENT, []),
        ("yes\n-- \nbut not on production", Stance.OTHER, []),
        ("好的\n\n但是先备份", Stance.OTHER, []),
        (f"yes, exactly as shown\n\n{CONDITION}", Stance.OTHER, []),
        ("ok\n-- \nSam\n\nP.S. Use staging", Stance.CONSENT, ["P.S. Use staging"]),
        ("好的\n--\n明天再跑", Stance.CONSENT, ["明天再跑"]),
        ("yes\n\nno", Stance.OTHER, []),
        ("yes\n\nDid you back up?", Stance.OTHER, []),
        ("yes\n\n2", Stance.OTHER, []),
        (f"no\n\n{SIGNATURE}", Stance.REFUSAL, []),
        ("thanks", Stance.UNSURE, []),
        ("", Stance.OTHER, []),
    ],
)
def test_what_stands_beside_a_consent(text, stance, unknown):
    assert answers.consent(reply_of(text), nothing_learnt) == (stance, unknown, False)


@pytest.mark.parametrize(
    ("text", "always"),
    [("Always.", True), ("yes, always allow", True), ("始终允许", True), ("ok, thanks as always", False),
     ("always?", False), ("not always", False), ("always use staging", False),
     ("always\nbut only here", False), ("Yes, and don't ask again", True), ("好的，不用再问了", True),
     ("don't ask again", False), ("no, and stop asking", False)],
)  # fmt: skip
def test_always_is_judged_as_a_consent_is(text, always):
    assert answers.consent(reply_of(text), nothing_learnt).always == always


@pytest.mark.parametrize(
    ("text", "order"),
    [
        (f"/diff\n-- \n{SIGNATURE}", ("/diff", "")),
        (f"{BANNER}\nstop", ("stop", BANNER)),
        (
            f"Nachricht von außerhalb.\n\n/stop\n\n{SIGNATURE}",
            ("/stop", f"Nachricht von außerhalb.\n\n{SIGNATURE}"),
        ),
        ("stop\n-- \nbut keep the server up", ("stop", "but keep the server up")),
        ("Add these commands:\n\nstop\n\nand test them", None),
        ("Add the verbs\nstart\nstop", None),
        ("stop the server", None),
        ("Fix the tests, push, and then\n\nstop", None),
        ("Fix the external API.\n\n/status", None),
    ],
)
def test_where_a_control_counts(text, order):
    assert answers.order(reply_of(text), nothing_learnt) == order


def test_a_block_that_differs_only_in_digits_is_the_same_and_can_be_forgotten(machine, session, phone):
    request = Request(session, phone).reply("yes\n\nScanned by Quillmere, ticket 4471").settled()
    assert (
        request.reply("yes\n\nScanned by Quillmere, ticket 90", to=request.news()[0]).settled().result
        == "allow"
    )
    assert "Learnt block 1: Scanned by Quillmere" in machine.run("status").stdout
    assert machine.run("forget", "2").returncode == 1 and machine.run("forget", "1").returncode == 0
    assert Request(session, phone).reply("yes\n\nScanned by Quillmere, ticket 5").settled().result == "asked"


@pytest.mark.parametrize("way_out", [True, False])
@pytest.mark.slow
def test_a_block_that_differs_every_time_is_asked_about_twice_and_never_loops(
    machine, session, phone, way_out
):
    request = Request(session, phone)
    for motto in ("Carpe diem", "Festina lente"):
        assert request.reply(f"yes\n\n{motto}").settled().result == "asked"
    (last,) = request.news()
    assert "exactly as shown" in text_of(last)
    request.tap_yes("\n\nMemento mori", on=last) if way_out else request.reply("yes\n\nMemento mori")
    assert request.settled().result == ("allow" if way_out else "deny") and not request.told_as_a_refusal
    assert machine.status()["learnt"] == []


def test_a_choice_above_an_unknown_signature_takes_one_more_tap_once(session, phone):
    question = {"question": "Colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}
    for taps in (2, 1):
        hook = session.begin(
            "PermissionRequest", tool_name="AskUserQuestion", tool_input={"questions": [question]}
        )
        for _ in range(taps):
            phone.reply(phone.receive("Colour?"), f"2\n\n{SIGNATURE}")
        assert outcome(hook)["hookSpecificOutput"]["decision"]["updatedInput"]["answers"] == {
            "Colour?": "Blue"
        }


def test_the_next_mail_shows_each_answers_effect_once(session, phone):
    allowed, denied = (Request(session, phone).reply(text).settled() for text in ("sure", "no"))
    assert f"Allowed: Bash: {allowed.clue}" in text_of(denied.mail)
    report = text_of(Report(session, phone).mail)
    assert f"Denied: Bash: {denied.clue}" in report and allowed.clue not in report


@pytest.mark.parametrize(
    ("command", "approvable"),
    [
        ("PGPASSWORD=hunter2-hunter2 psql -c 'select 1'", True),
        ("$DEPLOY hunter2-hunter2; hunter2-hunter2", False),
    ],
)
def test_a_hidden_value_can_be_approved_only_if_it_is_a_literal(session, phone, command, approvable):
    session.env = {"DEPLOY_TOKEN": "hunter2-hunter2"}
    hook = session.begin("PermissionRequest", tool_name="Bash", tool_input={"command": command})
    request = phone.receive()
    phone.reply(request, "yes")
    if approvable:
        assert "hunter2" not in text_of(request) and "It is plain data" in text_of(request)
        assert outcome(hook)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}
    else:
        phone.receive("Not approved")
