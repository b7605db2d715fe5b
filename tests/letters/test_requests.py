"""A request shows exactly what is asked, or cannot be approved."""

import pytest

from letters.samples import QUESTION, SAMPLES, Mail


def permission(tool, **given):
    return Mail("permission", {"tool": tool, "input": given, "folder": "/home/me/shop"})


@pytest.mark.parametrize("kind", ["permission", "plan", "confirm"])
def test_a_whole_request_has_yes_and_no_buttons(kind):
    mail = Mail(kind)
    assert mail.whole and mail.replies == ["yes", "no"]


def test_a_command_is_shown_exactly_with_its_folder_and_reason():
    command = "\n  cat <<'EOF' > \"$HOME/a&b\"\n\t`x` *y* # z\nEOF\n"
    mail = permission("Bash", command=command, description="Write a file", dangerouslyDisableSandbox=True)
    assert mail.whole and command in mail.shown
    for part in (mail.text, mail.shown):
        assert all(
            text in part for text in ("/home/me/shop", "Write a file", "dangerouslyDisableSandbox", "true")
        )


@pytest.mark.parametrize("hidden", "\u202e\u2066\u200b\u200d\ufe0f\xa0\r\x1b\u3164\U000e0041\u2028")
def test_a_hidden_character_is_made_visible(hidden):
    mail = permission("Bash", command=f"ls{hidden}\nx", **{f"a{hidden}": 1})
    for part in (mail.text, mail.shown):
        assert f"ls⟨U+{ord(hidden):04X}⟩" in part and hidden not in part


def test_an_edit_shows_every_line_with_its_sign():
    mail = permission("Edit", file_path="a.py", old_string="top\nold\nend", new_string="top\nnew\nend")
    assert " top\n-old\n+new\n end" in mail.shown and "a.py" in mail.shown


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"file_path": "v1.py", "content": "v2", "mode": "v3"}),
        ("MultiEdit", {"file_path": "v1", "edits": [{"old_string": "v2", "new_string": "", "odd": "v3"}]}),
        ("Edit", {"file_path": ["v1"], "old_string": "v2", "new_string": {"v3": None}}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: v1\n+v2\n+v3\n*** End Patch"}),
        ("mcp__db__query", {"command": "v1", "v2": {"deep": ["v3"]}}),
    ],
)
def test_every_field_of_any_tool_is_shown(tool, given):
    mail = permission(tool, **given)
    assert mail.whole
    assert all(text in part for text in ("v1", "v2", "v3", tool) for part in (mail.text, mail.shown))


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("permission", {"input": {"command": "echo " + "x" * 90_000}}),
        (
            "permission",
            {
                "input": {"command": "make", "description": "DB_PASSWORD=swordfish"},
                "folder": "/DB_PASSWORD=swordfish",
            },
        ),
        ("permission", {"input": {"command": "echo #k7abcd"}}),
        ("permission", {"scrubbed": True}),
        ("plan", {"plan": "A step.\n\n" * 20_000}),
        ("confirm", {"quote": "Use postgres://me:swordfish@db"}),
    ],
)
def test_what_is_cut_or_scrubbed_says_so_and_has_no_yes_button(kind, change):
    mail = Mail(kind, SAMPLES[kind] | change)
    assert not mail.whole and mail.replies == ["no"]
    assert "cannot be approved by mail" in mail.shown and "cannot be approved by mail" in mail.text


def test_one_questions_buttons_send_a_number():
    mail = Mail("question", {"questions": [QUESTION | {"multiSelect": True}]})
    assert mail.whole and mail.replies == ["1", "2"]
    assert "2. In Redis\n   Faster" in mail.text and "1, 2" in mail.shown


def test_the_buttons_of_several_questions_send_a_line_each():
    assert Mail("question").replies == ["1: 1", "1: 2", "2: 1", "2: 2"]
