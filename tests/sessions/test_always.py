"""`always`, a watching session's dialogs, and a first line that is true."""

import pytest

from email_me.sessions import tone
from lab.machine import outcome, text_of
from lab.stories import buttons, decision

EDITS = {"type": "setMode", "mode": "acceptEdits", "destination": "session"}


def rule(content):
    rules = [{"toolName": "Bash", "ruleContent": content}]
    return {"type": "addRules", "rules": rules, "behavior": "allow", "destination": "localSettings"}


def ask(session, suggestions, tool="Bash", **given):
    return session.begin(
        "PermissionRequest", tool_name=tool, tool_input=given, permission_suggestions=suggestions
    )


def test_the_rule_is_shown_whole_kept_to_the_session_and_closes_what_it_covers(session, phone):
    both = ask(session, [rule("git push *"), rule("make deploy *")], command="git push && make deploy")
    covered, other = (
        ask(session, [rule(f"{each} *")], command=f"{each} now") for each in ("make deploy", "rm")
    )
    request, _, _ = (phone.receive(words) for words in ("git push &&", "make deploy now", "rm now"))
    assert "Bash(git push *)" in text_of(request) and "Bash(make deploy *)" in text_of(request)
    phone.reply(request, "Always")
    assert {each["destination"] for each in decision(both)["updatedPermissions"]} == {"session"}
    assert decision(covered) == {"behavior": "allow"} and other.poll() is None


def test_accepting_edits_does_not_cover_a_settings_file(session, phone):
    paths = [str(session.folder / name) for name in ("a.py", "b.py", ".claude/settings.json")]
    hooks = [ask(session, [EDITS], "Write", file_path=path, content="x", replace_all=False) for path in paths]
    requests = [phone.receive(path) for path in paths]
    phone.reply(requests[0], "always")
    assert [decision(hook)["behavior"] for hook in hooks[:2]] == ["allow"] * 2 and hooks[2].poll() is None
    assert "replace_all" not in text_of(requests[0])


@pytest.mark.parametrize("suggestions", [[], [{"type": "setMode", "mode": "bypassPermissions"}]])
def test_with_no_rule_there_is_no_button_and_the_word_allows_once(session, phone, suggestions):
    hook = ask(session, suggestions, command="eval $(make env)")
    request = phone.receive()
    assert [label for label, *_ in buttons(request)] == ["Yes, allow", "No, deny"]
    phone.reply(request, "always")
    assert decision(hook) == {"behavior": "allow"}
    session.stop()
    phone.receive("Allowed only once")


def test_a_watching_sessions_dialog_is_mailed(machine, phone):
    session = machine.session()
    session.type("/email-me:watch")
    hook = ask(session, [], command="tail train.log")
    phone.reply(phone.receive("tail train.log"), "yes")
    assert outcome(hook)["hookSpecificOutput"]["decision"] == {"behavior": "allow"}


@pytest.mark.parametrize(
    ("message", "claimed"),
    [
        ("All 50 tests pass, with no errors.", "done"),
        ("Added `x ? a : b`. See https://example.org/?q=1", "done"),
        ("Which do you want?\n\n1. Postgres\n2. Redis", "needs_you"),
        ("Ready to push. Let me know.", "needs_you"),
        ("The migration is written. It needs your database password.", "needs_you"),
        ("I couldn't get the build to work.", "ended"),
        ("3 tests still fail.", "ended"),
        ("部署失败，已回滚。", "ended"),
        ("```\nTraceback: ERROR in cart.py\n```\nThat is the output.", "ended"),
        ("", "ended"),
    ],
)
def test_done_is_claimed_only_where_nothing_says_otherwise(message, claimed):
    assert tone.of(message) == claimed


def test_a_turn_that_ends_on_a_denied_call_is_not_called_done(session, phone):
    hook = ask(session, [], command="make deploy")
    phone.reply(phone.receive("make deploy"), "no")
    outcome(hook)
    session.stop("Understood.")
    assert "Done" not in text_of(phone.receive("Understood."))
