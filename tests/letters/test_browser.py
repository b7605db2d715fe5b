"""Each kind of mail in a real browser."""

import base64
import shutil

import pytest
from playwright.sync_api import sync_playwright

from letters.samples import CHANGES, LISTENERS, LOOKS, MARK, OTHER_KEY, PNG, QUESTION, SAMPLES, SESSION, Mail

LONG = "W" * 300
WIDE = f"""# {LONG}

`{LONG}` https://example.org/{LONG}

```python
print("{LONG}")
```

|{" column |" * 30}
|{"---|" * 30}
|{f" {LONG[:30]} |" * 30}

![plot](https://example.net/plot.png) <img src="https://example.net/a.png">
<link rel="stylesheet" href="https://example.net/a.css">

{"> " * 18}deep

{"- " * 9}deep
"""
AWKWARD = [
    ("report", {"message": WIDE, "instruction": LONG, "jobs": [LONG], "worktree": LONG}),
    ("report", {"changes": CHANGES | {"files": [CHANGES["files"][0] | {"path": LONG}]}}),
    ("permission", {"tool": LONG, "input": {LONG: LONG + " " * 300 + "x"}, "folder": LONG}),
    (
        "question",
        {"questions": [QUESTION | {"header": LONG, "options": [{"label": LONG, "description": LONG}]}]},
    ),
    ("status", {"sessions": [SESSION | {"branch": LONG, "folder": LONG, "message": LONG}]}),
    ("get", {"name": LONG, "reason": "unshown.missing", "nearest": [LONG]}),
    ("diff", {"patch": f"+{LONG}\n"}),
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize(
    ("width", "scheme", "language"), [(375, "light", "en"), (375, "dark", "zh"), (1200, "dark", "en")]
)
def test_no_mail_scrolls_sideways_or_loads_anything(browser, width, scheme, language):
    page = browser.new_page(viewport={"width": width, "height": 700}, color_scheme=scheme, offline=True)
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for kind, data in [*SAMPLES.items(), *LISTENERS, *LOOKS, *AWKWARD]:
        page.set_content(Mail(kind, data, language=language, new_task_key=OTHER_KEY).html)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, kind
        lines = page.inner_text("body").strip().split("\n")
        assert MARK in lines[0] and MARK in lines[-1], kind
    assert requested == []


def test_a_wide_image_fits_a_phone(browser, tmp_path):
    (tmp_path / "loss.png").write_bytes(PNG)
    mail = Mail("note", {"message": "See", "files": [str(tmp_path / "loss.png")]})
    page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
    page.set_content(
        mail.html.replace(mail.urls[0], f"data:image/png;base64,{base64.b64encode(PNG).decode()}")
    )
    assert page.evaluate("[document.images[0].naturalWidth, document.documentElement.scrollWidth]") == [
        1000,
        375,
    ]
