"""Permissions, questions and plans."""

import pytest

from email_me.sessions import choices
from lab.machine import eventually, outcome, text_of, words_in

COLOUR = {"question": "Colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}
SENT = "thread_id, kind, data, priority, mark, state, created_at, sent_at"
WORKERS = {"question": "Workers?", "options": [{"label": label} for label in ("2", "4", "8")]}
NODES = {"question": "Node?", "options": [{"label": "Node 20"}, {"label": "Node 2"}]}
SIZES = {"question": "Sizes?", "multiSelect": True, "options": [{"label": size} for size in "SML"]}


def ask(session, command="make deploy"):
    return session.begin("PermissionRequest", tool_name="Bash", tool_input={"command": command})


def decision(hook):
    return outcome(hook)["hookSpecificOutput"]["decision"]


@pytest.mark.parametrize(
    ("questions", "text", "expected"),
    [
        ([COLOUR], "2", {"Colour?": "Blue"}),
        ([COLOUR], "２。", {"Colour?": "Blue"}),
        ([COLOUR], "red", {"Colour?": "Red"}),
        ([COLOUR], "2 shades darker", {"Colour?": "2 shades darker"}),
        ([COLOUR], "3", None),
        ([WORKERS], "2", {"Workers?": "2"}),
        ([WORKERS], "B", {"Workers?": "4"}),
        ([WORKERS], "1", None),
        ([WORKERS], "d", None),
        ([NODES], "2", {"Node?": "Node 2"}),
        ([COLOUR, WORKERS], "1: 2\n2: 2", {"Colour?": "Blue", "Workers?": "2"}),
        ([COLOUR], "1, 2", None),
        ([SIZES], "1，3", {"Sizes?": "S, L"}),
        ([COLOUR, SIZES], "1: 2\n2: 1 and 3", {"Colour?": "Blue", "Sizes?": "S, L"}),
        ([COLOUR, SIZES], "2\n1 3", {"Colour?": "Blue", "Sizes?": "S, L"}),
        ([COLOUR, SIZES], "1) green,\nif it is cheap", {"Colour?": "green,\nif it is cheap"}),
        ([COLOUR, SIZES], "careful now\n1: 2", None),
        ([COLOUR, SIZES], "1: 2\n1: 1", None),
        ([COLOUR, SIZES], "3: 1", None),
        ([COLOUR, SIZES], "blue", None),
    ],
)
def test_choices(questions, text, expected):
    assert choices.read(text, questions) == expected


def test_a_yes_allows_one_request_once(session, phone):
    first, second = ask(session, "make one"), ask(session, "make two")
    one, two = phone.receive("make one"), phone.receive("make two")
    phone.reply(two, "yes")
    assert decision(second) == {"behavior": "allow"}
    phone.reply(two, "yes")
    phone.receive("already answered")
    assert first.poll() is None
    phone.write(f"Re: {one['Subject']}", "no")
    assert decision(first)["behavior"] == "deny"


def test_a_query_leaves_it_open_and_stop_denies_it(session, phone):
    hook = ask(session)
    request = phone.receive()
    phone.reply(request, "/status")
    phone.receive("waiting for a decision")
    phone.reply(request, "stop")
    assert decision(hook)["interrupt"] is True


@pytest.mark.parametrize(
    "command", ["curl -u me:$LONG " + "x" * 200_000, "hunter2-hunter2 --now"], ids=["long", "secret"]
)
def test_what_was_not_shown_whole_cannot_be_approved(session, phone, command):
    session.env = {"DEPLOY_TOKEN": "hunter2-hunter2"}
    hook = ask(session, command)
    request = phone.receive()
    assert "hunter2" not in text_of(request)
    phone.reply(request, "yes")
    phone.receive("Not approved")
    phone.reply(request, "no")
    assert decision(hook)["behavior"] == "deny"


def test_it_closes_when_its_own_tool_has_run(session, phone):
    hook = ask(session)
    request = phone.receive()
    session.fire("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert hook.poll() is None
    session.fire("PostToolUse", tool_name="Bash", tool_input={"command": "make deploy"})
    assert outcome(hook) is None
    phone.reply(request, "yes")
    phone.receive("settled at the keyboard")


def test_it_closes_when_its_hook_ends(session, phone):
    hook = ask(session)
    request = phone.receive()
    hook.kill()
    hook.wait()
    phone.reply(request, "yes")
    phone.receive("no longer waits")


def test_a_timeout_leaves_the_local_dialog(machine, phone):
    machine.configure(remote={"request_seconds": 2})
    hook = ask(machine.session().arm())
    request = phone.receive()
    assert outcome(hook) is None
    phone.reply(request, "yes")
    phone.receive("has expired")


def test_without_approvals_it_only_alerts(machine, phone):
    machine.configure(remote={"approvals": False})
    session = machine.session().arm()
    session.type("work")
    assert outcome(ask(session)) is None
    session.fire("Notification", notification_type="permission_prompt", message="needs permission")
    phone.receive("permission to use Bash")
    assert machine.query("SELECT count(*) FROM outbox") == [(1,)]


def test_answers_to_several_questions_add_up_and_a_misfit_is_asked_about(session, phone):
    hook = session.begin(
        "PermissionRequest", tool_name="AskUserQuestion", tool_input={"questions": [COLOUR, SIZES]}
    )
    request = phone.receive("Colour?")
    phone.reply(request, "1: 7")
    phone.receive("does not fit")
    phone.reply(request, "2: 1, 2")
    phone.receive("Still to answer: question 1")
    phone.reply(request, "1: teal")
    assert decision(hook)["updatedInput"]["answers"] == {"Colour?": "teal", "Sizes?": "S, M"}


def test_under_confirm_a_reply_runs_only_after_a_yes_with_a_fresh_key(machine, phone):
    machine.configure({"proof": "confirm"})
    hook = machine.session().arm().stop()
    report = phone.receive()
    phone.reply(report, "forged words")
    phone.reply(phone.receive("forged words"), "no")
    phone.receive("not confirmed")
    phone.reply(report, "true words")
    request = phone.receive("true words")
    eventually(lambda: machine.status()["requests"])
    assert request["Subject"] != report["Subject"] and hook.poll() is None
    phone.reply(request, "yes")
    assert words_in(outcome(hook)) == "true words"


def test_a_yes_to_one_edit_leaves_another_edit_of_the_same_file_open(session, phone):
    def edit(agent, text):
        change = {"file_path": str(session.folder / "app.py"), "old_string": "pass", "new_string": text}
        return {"tool_name": "Edit", "tool_input": change, "agent_id": agent}

    calls, hooks = [edit("a1", "first_change()"), edit("a2", "second_change()")], []
    for call in calls:
        session.fire("PreToolUse", tool_use_id=call["agent_id"], **call)
        hooks.append(session.begin("PermissionRequest", **call))
    mails = [phone.receive("first_change"), phone.receive("second_change")]
    for call, hook, mail in zip(calls, hooks, mails, strict=True):
        phone.reply(mail, "yes")
        assert decision(hook).get("behavior") == "allow", f"the yes for {call['agent_id']} was lost"
        session.fire("PostToolUse", tool_use_id=call["agent_id"], **call)


def test_requests_that_the_owner_answers_keep_coming_past_the_hourly_cap(machine, phone):
    machine.configure(remote={"mails_per_hour": 1})
    session = machine.session().arm()
    machine.run("notify", "The one routine mail.")
    for _ in range(119):
        machine.query(f"INSERT INTO outbox ({SENT}) SELECT {SENT} FROM outbox LIMIT 1")
    for n in range(3):
        call = {"tool_name": "Bash", "tool_input": {"command": f"make step-{n}-of-many"}}
        hook = session.begin("PermissionRequest", **call)
        phone.reply(phone.receive(f"step-{n}-of-many"), "yes")
        assert decision(hook).get("behavior") == "allow"


def test_a_yes_to_one_of_two_identical_calls_leaves_the_other_open(session, phone):
    hooks = [ask(session), ask(session)]
    mails = [phone.receive("make deploy") for _ in hooks]
    phone.reply(mails[0], "yes")
    eventually(lambda: any(hook.poll() is not None for hook in hooks))
    session.fire("PostToolUse", tool_name="Bash", tool_input={"command": "make deploy"})
    phone.reply(mails[1], "yes")
    assert [decision(hook)["behavior"] for hook in hooks] == ["allow"] * 2
