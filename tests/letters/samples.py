"""One lifelike mail of each kind, and the means to read one back."""

from base64 import b64decode
from email import message_from_bytes, policy
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

from email_me.letters import Envelope, compose, subject

KEY, OTHER_KEY, MARK = "em-abcdefgh234567ab", "em-zyxwvuts765432zy", "#k7m2qx"
DEADLINE = 1_800_000_000
# 1000 by 1 pixels.
PNG = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAA+gAAAABAQAAAABle7meAAAADElEQVR42mNgGEgAAAB+AAESa/uhAAAAAElFTkSuQmCC"
)
MESSAGE = """The flaky checkout test is fixed. Two workers could claim the same cart, so `claim()` \
now locks the row.

```python
def claim(cart_id: int) -> Cart:
    # Waits for the other worker
    return carts.lock(cart_id, "5s")
```

| Suite | Before | After |
|---|--:|--:|
| checkout | 47 / 50 | **50 / 50** |
| payments | 112 / 112 | 112 / 112 |

Shall I open a pull request?"""
PATCH = """diff --git a/shop/cart.py b/shop/cart.py
index 3f1c2aa..9b0d7e1 100644
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -12,3 +12,4 @@ class Cart:
 def claim(cart_id: int) -> Cart:
-    return carts.get(cart_id)
+    # Waits for the other worker
+    return carts.lock(cart_id, "5s")
"""
CHANGES = {
    "count": 2,
    "added": 43,
    "removed": 6,
    "files": [
        {"path": "shop/cart.py", "status": "M", "added": 12, "removed": 6, "binary": False},
        {"path": "tests/test_race.py", "status": "A", "added": 31, "removed": 0, "binary": False},
    ],
}
SESSION = {
    "repository": "shop",
    "branch": "fix-checkout",
    "folder": "/home/me/shop",
    "host": "Claude Code",
    "state": "outcome_needs_you",
    "since": DEADLINE,
    "at": DEADLINE + 200,
    "commands": [{"text": "pytest -x tests/checkout", "began": DEADLINE + 8}],
    "todos": [
        {"text": "Lock the row", "status": "completed"},
        {"text": "Run the suite", "status": "in_progress"},
        {"text": "Commit", "status": "pending"},
    ],
    "tokens": 84200,
    "window": 200000,
    "dollars": 1.374,
    "message": "Running the whole suite once more before I commit.",
    "jobs": ["npm run dev"],
    "queued": ["Then open a pull request"],
    "subject": f"shop · fix-checkout · laptop [{OTHER_KEY}]",
}
QUESTION = {
    "question": "Where should carts be locked?",
    "header": "Locking",
    "multiSelect": False,
    "options": [
        {"label": "In Postgres", "description": "A row lock. Nothing new to run."},
        {"label": "In Redis", "description": "Faster, but one more service."},
    ],
}
RUN = {
    "command": "python train.py --epochs 40",
    "folder": "/home/me/shop",
    "since": DEADLINE,
    "seconds": 8040,
}
OUTPUT = "epoch 29 loss 0.431\nepoch 30 loss 0.412\n 75%|███████▌  | 30/40 [2:14:00<44:40]"
FILE = {"name": "shop/cart.py", "size": 1840, "changed_at": DEADLINE}
SAMPLES = {
    "report": {
        "message": MESSAGE,
        "changes": CHANGES,
        "seconds": 252,
        "instruction": "Find out why checkout is flaky",
        "deadline": DEADLINE,
    },
    "note": {
        "message": "Loss has been flat for 3 epochs.\nLower the rate?",
        "wait": True,
        "deadline": DEADLINE,
    },
    "run": {
        "command": "python train.py --epochs 40",
        "code": 1,
        "seconds": 8040,
        "tail": "epoch 30 loss 0.412\n 10%\r100%\n\x1b[31mRuntimeError\x1b[0m: CUDA out of memory\n",
    },
    "notice": {"reason": "diff_unknown", "quote": "Run the tests again", "command": "claude --resume 7c1e"},
    "permission": {
        "tool": "Bash",
        "input": {
            "command": "git push --force-with-lease origin fix-checkout",
            "description": "Push the fix",
        },
        "folder": "/home/me/shop",
        "deadline": DEADLINE,
    },
    "question": {"questions": [QUESTION, QUESTION | {"multiSelect": True}], "deadline": DEADLINE},
    "plan": {
        "plan": "# Lock carts\n\n1. Add `carts.lock`\n   - with a timeout\n2. Use it in **checkout**\n\n"
        "## Risks\n\n> Deadlocks: see [the manual](https://example.org/locks).",
        "deadline": DEADLINE,
    },
    "confirm": {"quote": "Open a pull request", "deadline": DEADLINE},
    "status": {"sessions": [SESSION, {"repository": "docs", "state": "outcome_done"}]},
    "diff": {"patch": PATCH, "changes": CHANGES},
    "get": FILE | {"content": b"def claim(cart_id: int) -> Cart:\n    return carts.lock(cart_id)\n"},
    "tail": FILE | {"name": "logs/train.log", "size": 5_200_000_000, "tail": OUTPUT},
    "running": {"runs": [RUN], "tail": OUTPUT},
    "help": {},
    "launcher": {
        "folder": "/home/me/shop",
        "host": "Codex",
        "profile": ["confirm_why"],
        "deadline": DEADLINE,
    },
}
# The listener's, beyond one of each kind.
RESUME = "cd /home/me/shop && email-me listen --keep --host codex"
LISTENERS = [
    (
        "launcher",
        {
            "folder": "/home/me/shop",
            "host": "Codex",
            "profile": ["profile_writes", "profile_unreadable", "profile_no_network", "profile_setup"],
            "unreadable": "~/finance",
            "setup": "npm ci",
            "lasting": True,
            "uncommitted": True,
            "listeners": [
                {"folder": folder, "subject": f"New task: shop · laptop [{OTHER_KEY}]"}
                for folder in ("/home/me/shop", "/home/me/docs", "/home/me/old/docs")
            ],
        },
    ),
    (
        "report",
        {
            "message": "The race is fixed.",
            "ending": "ending.done",
            "changes": CHANGES,
            "seconds": 252,
            "worktree": "/home/me/.email-me/tasks/k3v7q2xa/work/shop",
            "review": {"task": "k3v7q2xa", "branch": "email-me/k3v7q2xa/work", "checkout": "/home/me/shop"},
            "uncommitted": True,
            "notes": ["note.from_head"],
        },
    ),
    ("report", {"message": "Running the tests.", "ending": "ending.restarted", "outcome": "failed"}),
    ("notice", {"reason": "news.profile_changed", "outcome": "needs_you", "command": RESUME}),
    *(
        ("notice", {"reason": reason, "outcome": "failed", "quote": "Add a test"} | more)
        for reason, more in {
            "unrun.profile_changed": {"command": RESUME, "retry": "abcdefgh23"},
            "unrun.listener_unable": {"detail": "Codex is not installed.", "retry": "abcdefgh23"},
            "closure.task_paused": {"replies": False},
            "closure.task_removed": {"replies": False},
        }.items()
    ),
    ("notice", {"reason": "news.task_closed", "outcome": "done", "replies": False}),
]
# Other forms of those kinds.
LOOKS = [
    (
        "get",
        {
            "name": "shop",
            "entries": [{"name": "plots/", "size": None}, {"name": "cart.py", "size": 1840}],
            "count": 2000,
            "unread": True,
        },
    ),
    (
        "get",
        {"name": "crat.py", "reason": "unshown.missing", "nearest": ["shop/cart.py", "tests/test_cart.py"]},
    ),
    ("get", FILE | {"name": "train.log", "size": 52_000_000, "reason": "unshown.too_long", "limit": 2}),
    (
        "tail",
        {"outputs": [{"command": RUN["command"], "name": "train.log", "tail": OUTPUT}, RUN | {"tail": ""}]},
    ),
    ("running", {"runs": [RUN], "tail": OUTPUT, "lost": True}),
    ("status", {"sessions": [], "runs": [RUN | {"subject": SESSION["subject"]}]}),
    ("report", {"message": "See plots/all.png.", "images": [{"name": "plots/all.png"}]}),
]


def envelope(language="en", **fields):
    line = subject(key=KEY, language=language, machine="laptop", repository="shop", branch="fix-checkout")
    return Envelope("bot@example.com", "me@example.org", language, "laptop", line, KEY, MARK)._replace(
        **fields
    )


class Mail(HTMLParser):
    """A composed mail as it arrives: parsed again from its bytes."""

    def __init__(self, kind, data=None, **fields):
        super().__init__()
        composed = compose(kind, SAMPLES[kind] if data is None else data, envelope(**fields))
        self.raw, self.whole = composed.raw, composed.whole
        self.message = message_from_bytes(self.raw, policy=policy.default)
        self.text = self.message.get_body(["plain"]).get_content().replace("\r\n", "\n")
        self.html = self.message.get_body(["html"]).get_content()
        self.files = {
            p.get_filename(): p.get_payload(decode=True) for p in self.message.walk() if p.get_filename()
        }
        self.shown, self.tags, self.urls = "", set(), []
        self.feed(self.html.replace("\r\n", "\n"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.shown += "\n" * (tag == "br")
        self.urls += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.shown += data

    @property
    def buttons(self):
        """The subject and body that each mailto link would send."""
        queries = [parse_qs(urlsplit(url).query) for url in self.urls if url.startswith("mailto:")]
        return [(query["subject"][0], query.get("body", [""])[0]) for query in queries]

    @property
    def replies(self):
        return [body for _, body in self.buttons]
