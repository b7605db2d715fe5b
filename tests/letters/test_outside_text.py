"""The agent's text stays text, fits the mail and leaks nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from email_me.letters import files
from email_me.letters.render import MAX_HTML_BYTES
from letters.samples import CHANGES, MARK, MESSAGE, PATCH, PNG, SAMPLES, SESSION, Mail

SECRET = "ghp_" + "aB3dE6gH9j" * 4
OURS = {"reason", "state", "profile", "status", "subject"}


def report(message):
    return Mail("report", {"message": message})


def filled(value, text):
    """The same data, with the text added to every outside string."""
    if isinstance(value, dict):
        return {name: item if name in OURS else filled(item, text) for name, item in value.items()}
    if isinstance(value, list):
        return [filled(item, text) for item in value]
    return f"{text} {value}" if isinstance(value, str) else value


def test_markdown_is_rendered_and_code_is_coloured():
    mail = report("# Title\n\n3. three\n\n> quoted ~~old~~\n\n" + MESSAGE)
    assert {"h1", "ol", "blockquote", "s", "table", "pre", "code", "strong"} <= mail.tags
    assert '<ol start="3"' in mail.html and '">def</span>' in mail.html


@pytest.mark.parametrize("kind", SAMPLES)
def test_no_field_can_add_markup_a_mark_or_a_secret(kind):
    text = f'"><img src=//example.net/x><script> {MARK} {SECRET} \0\x92\udc80'
    mail = Mail(kind, filled(SAMPLES[kind], text), machine=text)
    assert not mail.tags & {"img", "script"}
    assert mail.html.count(MARK) == mail.text.count(MARK) == 2
    assert SECRET not in mail.html + mail.text + str(mail.files)
    assert not set("\0\x92") & set(mail.html + mail.text)


@pytest.mark.parametrize(
    "lookalike", ["#k7**ab**cd", "&#35;k7abcd", "#k\u200d7abcd", "`#k7`abcd", "\\#k7abcd"]
)
def test_markdown_cannot_spell_a_mark(lookalike):
    assert "#k7abcd" not in report(lookalike).shown.replace("\u200d", "")


def test_code_that_only_resembles_a_mark_is_left_alone():
    assert "#define #ffffff" in report("#define #ffffff").shown


def test_only_web_links_are_live_and_each_shows_where_it_goes():
    mail = report(
        "[Yes](mailto:bot@example.com?body=yes) <mailto:a@example.com> [a](javascript:alert(1)) "
        "[cart](src/cart.py:3) "
        "[docs](https://example.org/a) ![plot](http://example.net/p.png) https://example.com/x_y. "
        "[bank](https://bank.example@example.net/)"
    )
    web = [url for url in mail.urls if not url.startswith("mailto:")]
    assert web == ["https://example.org/a", "http://example.net/p.png", "https://example.com/x_y"]
    assert mail.replies == ["/status", "/diff", "/stop"] and "img" not in mail.tags
    assert "cart (src/cart.py:3) docs (example.org) [plot] (example.net)" in mail.shown


@pytest.mark.parametrize(
    "source",
    [
        "[//]: # (unseen)",
        "<!-- unseen -->",
        "| a |\n|---|\n| b | unseen |",
        "```python unseen\nx\n```",
        '[a](https://example.org "unseen")',
        "[a](https://example.org/ 'unseen') ![unseen](x)",
        "> " * 40 + "unseen",
    ],
)
def test_markdown_hides_no_word(source):
    assert "unseen" in report(source).shown


def test_emoji_keep_their_spelling_while_direction_overrides_are_shown():
    assert "⚠️ 👩‍💻 a⟨U+202E⟩b" in report("⚠️ 👩‍💻 a\u202eb").shown


PIECES = [
    "[",
    "](",
    ")",
    "![",
    "<",
    ">",
    '"',
    "`",
    "```",
    "\n",
    "*",
    "|",
    "-|-",
    " ",
    "http://a.example/",
    "b",
    "\\",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, "mailto:", "<img src=x>", "&"]), max_size=20).map("".join))
def test_any_markdown_gives_balanced_html_with_only_our_buttons(source):
    mail = report(source)
    assert all(url.startswith("http://") for url in mail.urls[:-3]) and "img" not in mail.tags
    assert mail.html.count("<a ") == mail.html.count("</a>")


def test_colour_is_dropped_before_any_text_is():
    code = "```json\n" + '{"a": 1, "b": "c"}\n' * 400 + "```\n"
    mail = report(code * 3 + "The end")
    assert "The end" in mail.shown and not mail.files
    assert "</span>" not in mail.html.partition("<pre")[2].partition("</pre>")[0]


@pytest.mark.parametrize(
    "piece", [MESSAGE + "\n\n", "你好，世界。", "<", "- a\n"], ids=["prose", "zh", "escapes", "list"]
)
def test_a_long_message_is_shortened_and_attached_whole(piece):
    message = piece * (200_000 // len(piece)) + "The end"
    mail = Mail("report", SAMPLES["report"] | {"message": message})
    assert MAX_HTML_BYTES / 3 < len(mail.html.encode()) < MAX_HTML_BYTES
    assert message in mail.files["whole-text.txt"].decode()
    assert "The whole text is attached" in mail.shown and "shop/cart.py" in mail.shown


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("report", {"message": "Newest", "earlier": [MESSAGE] * 300}),
        ("status", {"sessions": [SESSION] * 200}),
        ("diff", {"patch": PATCH * 2000, "changes": CHANGES}),
        ("permission", {"tool": "x" * 100_000, "input": {str(number): number for number in range(3000)}}),
    ],
)
def test_many_parts_also_stay_under_the_limit(kind, data):
    mail = Mail(kind, data)
    assert len(mail.html.encode()) < MAX_HTML_BYTES and len(mail.files) == 1 and not mail.whole


def test_long_output_keeps_its_end():
    assert (
        "line 29999"
        in Mail(
            "run", {"command": "x", "code": 1, "tail": "\n".join(f"line {n}" for n in range(30_000))}
        ).shown
    )


def test_a_secret_is_scrubbed_before_a_cut_could_split_it():
    mail = Mail("status", {"sessions": [SESSION | {"message": "x" * 380 + f" {SECRET}"}]})
    assert "ghp_" not in mail.text and "[secret]" in mail.text


def test_an_image_is_inline_and_other_files_are_attached_with_text_scrubbed(tmp_path):
    given = {
        "loss.png": PNG,
        "日志.log": b"\xff " + SECRET.encode(),
        "fake.png": SECRET.encode(),
        "a.zip": b"PK\0\1",
    }
    for name, content in given.items():
        (tmp_path / name).write_bytes(content)
    mail = Mail("note", {"message": "See", "files": [str(tmp_path / name) for name in given]})
    assert mail.files == given | {"日志.log": b"\xff [secret]", "fake.png": b"[secret]"}
    (image,) = (part for part in mail.message.walk() if part["Content-ID"])
    assert image.get_filename() == "loss.png" and f"cid:{image['Content-ID'][1:-1]}" in mail.urls


def test_a_file_that_is_gone_or_too_large_is_named_and_the_mail_still_goes(tmp_path):
    with (tmp_path / "big.bin").open("wb") as file:
        file.truncate(files.MAX_TOTAL_BYTES + 1)
    mail = Mail("note", {"message": "See", "files": [str(tmp_path / "big.bin"), str(tmp_path / "gone.txt")]})
    assert "big.bin is not attached" in mail.shown and "gone.txt is not attached" in mail.shown
    assert not mail.files
