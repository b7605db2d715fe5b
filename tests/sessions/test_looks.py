"""/get, /tail, and the images that a report names."""

import os
import subprocess
import time

import pytest

from email_me import config
from email_me.bridge import seeing
from email_me.model.letter import LetterKind
from email_me.model.thread import Reply
from email_me.output import TAIL_BYTES, last_lines
from email_me.sessions import answers
from email_me.store import Store
from lab.machine import eventually, text_of
from letters.samples import PNG, Mail

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def files_in(mail):
    return {part.get_filename(): part.get_payload(decode=True) for part in mail.walk() if part.get_filename()}


@pytest.fixture
def ask(session, phone):
    """Reply in the session's thread, and get the answer. The agent must hear none of it."""
    hook = session.stop()
    report = phone.receive("Done.")

    def ask(text):
        phone.reply(report, text)
        return phone.receive()

    yield ask
    assert hook.poll() is None


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


@pytest.fixture
def look(project):
    """What the bridge would put in the mail, with no mail server."""
    settings = config.Config._make([None] * len(config.Config._fields))._replace(listen=config.Listen())
    with Store() as store:

        def look(text, kind=LetterKind.GET, folder=project):
            session = store.sessions.add("claude", "id", str(folder))
            return seeing.additions(store, settings, kind, {"path": text, "message": text}, session)

        yield look


def test_get_shows_text_and_images_attaches_the_rest_and_scrubs(session, ask):
    long = f"{TOKEN}\n" + "row\n" * 10_000
    fill(
        session.folder, {"a.py": f"key = '{TOKEN}'\nx = 42\n", "p/loss.png": PNG, "l.csv": long, "z": b"\0\1"}
    )
    short = ask("/Get “A.py”.\n\nand tell me why")
    assert all(each in text_of(short) for each in ("x = 42", "[secret]", "and tell me why"))
    assert TOKEN not in text_of(short) and not files_in(short)
    image = ask("/get p/loss.png")
    assert files_in(image) == {"loss.png": PNG} and "cid:" in image.get_body(("html",)).get_content()
    assert files_in(ask("/get l.csv")) == {"l.csv": long.replace(TOKEN, "[secret]").encode()}
    assert files_in(ask("/get z")) == {"z": b"\0\1"}


def test_get_lists_suggests_and_refuses_and_a_pipe_holds_nothing_up(machine, session, ask):
    fill(session.folder, {"src/train.py": "", ".env": "A=hunter2", "../private": "mine"})
    os.mkfifo(session.folder / "pipe")
    assert "is a pipe" in text_of(ask("/tail pipe"))
    assert "src/" in text_of(ask("/get"))
    assert "%2Fget%20src%2Ftrain.py" in ask("/get trian.py").get_body(("html",)).get_content()
    assert "outside the project" in text_of(ask("/get ../private"))
    assert "place for secrets" in text_of(ask("/tail .env"))


def test_tail_shows_the_end_of_five_gigabytes(session, ask):
    with open(session.folder / "train.log", "wb") as log:
        log.seek(5 * 10**9)
        log.write(b"old\n" * 10_000 + f"using {TOKEN}\n 10%|#\r 90%|####\r".encode())
    text = text_of(ask("/tail train.log"))
    assert "90%" in text and "10%" not in text and "using [secret]" in text and "5.0 GB" in text
    assert "over 10 MB" in text_of(ask("/get train.log"))


def test_tail_alone_finds_the_sessions_own_jobs(machine, session, ask):
    fill(session.folder, {"old.log": ""})
    nothing = text_of(ask("/tail"))
    assert "No job is running" in nothing and "old.log" in nothing
    logs = {"out.txt": session.id, "other.txt": "another-session", "../outside.txt": session.id}
    jobs = []
    try:
        for name, owner in logs.items():
            env = machine.env | {"CLAUDE_CODE_SESSION_ID": owner, "MY_API_KEY": "q8Zr2LmX0vTb7NcY4sWd"}
            command = ["sh", "-c", f'echo "into {name} $MY_API_KEY"; exec sleep 60']
            with open(session.folder / name, "w") as log:
                jobs.append(subprocess.Popen(command, stdout=log, stderr=log, env=env))
            eventually((session.folder / name).read_text)
        text = text_of(ask("/tail"))
    finally:
        for job in jobs:
            job.kill()
            job.wait()
    assert "into out.txt [secret]" in text and "other.txt" not in text and "outside.txt" not in text


def test_a_report_shows_the_images_that_it_names(machine, session, phone):
    fill(session.folder, {"plots/loss.png": PNG, "unnamed.png": PNG, "../private.png": PNG})
    session.stop("Saved ![it](plots/loss.png), and ../private.png.")
    assert files_in(phone.receive("Saved")) == {"loss.png": PNG}


@pytest.mark.parametrize(
    ("text", "control", "path"),
    [
        ("/get a b.txt\nthanks", "/get", "a b.txt"),
        ("／ＴＡＩＬ　日志（1）.log", "/tail", "日志（1）.log"),
        ("/get日志.txt", "/get", "日志.txt"),
        ("/Tail.", "/tail", ""),
        ("/get: a", "/get", "a"),
        (f"/get\n{'long/' * 20}a", "/get", f"{'long/' * 20}a"),
        ("/tail\nSam", "/tail", ""),
        ("/getter is broken", None, None),
        ("/get/users returns 500", None, None),
        ("/tailwind", None, None),
        ("fix this route:\n/get users", None, None),
    ],
)
def test_what_counts_as_a_look(text, control, path):
    reply = Reply(None, text, 0, own=text)
    order = answers.order(reply, lambda _: False)
    assert (order and order.control, order and answers.path_in(reply)) == (control, path)


@pytest.mark.parametrize(
    "typed",
    [
        "docs/my notes.md", '"docs/my notes.md"', "“docs/my notes.md.”", "`docs/my notes.md`.",
        "./docs/my notes.md", "Docs/My Notes.md", "docs/my\\ notes.md", "docs/my\xa0notes.md",
        "docs／my notes。md。", "/docs/my notes.md", "~/shop/docs/my notes.md", "{top}/docs/my notes.md",
        "file://{top}/docs/my notes.md", "link", "docs/my notes.md:12", "docs/my notes.md <http://notes.md>",
    ],
)  # fmt: skip
def test_a_path_as_a_phone_types_it(project, look, typed):
    fill(project, {"docs/my notes.md": "found"})
    (project / "link").symlink_to("docs/my notes.md")
    assert look(typed.format(top=project))["content"] == b"found"


def test_a_name_that_exists_as_typed_wins(project, look):
    fill(project, {"a.": "dot", "a": "plain", "'b'": "quoted", "b": "plain"})
    assert [look(name)["content"] for name in ("a.", "'b'")] == [b"dot", b"quoted"]


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        *((name, "outside") for name in ("../private", "../absent", "~/private", "out", "up/private", "..")),
        *(
            (name, "git")
            for name in (".git", ".git/config", ".GIT/config", "gitlink", "bare/config", "sub/.git")
        ),
        *(
            (name, "secret")
            for name in (".env", ".Env.", "innocent", "id_rsa", ".ssh", ".ssh/config", "a/.env")
        ),
        *((name, "special") for name in ("pipe", "loop")),
        *((name, "missing") for name in ("absent", "x" * 900, "plain/below", "~nobody-at-all/x")),
    ],
    ids=lambda each: each[:20],
)
@pytest.mark.parametrize("kind", [LetterKind.GET, LetterKind.TAIL])
def test_what_is_not_shown(project, look, typed, why, kind):
    names = "../private .git/config bare/config bare/HEAD bare/objects/a bare/refs/a"
    names += " sub/.git .env .ssh/config plain"
    fill(project, dict.fromkeys(names.split(), "hunter2"))
    links = {"out": "../private", "up": "..", "gitlink": ".git/config", "innocent": ".env", "id_rsa": "plain"}
    for name, target in (links | {"loop": "loop"}).items():
        (project / name).symlink_to(target)
    os.mkfifo(project / "pipe")
    found = look(typed, kind)
    assert found["reason"] == f"unshown.{why}" and "hunter2" not in str(found)
    assert all(Mail(kind, found, language=language).text for language in ("en", "zh"))


def test_a_project_that_holds_the_users_logins_does_not_show_them(project, look, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project / "config"))
    fill(project, {"config/gh/hosts.yml": "hunter2"})
    assert look("config/gh/hosts.yml")["reason"] == "unshown.secret"
    for folder in (project.parent, "/", project / "gone", os.environ["EMAIL_ME_HOME"]):
        assert look("", folder=folder)["reason"] == "unshown.no_project"


def test_limits_and_odd_files(project, look):
    fill(
        project,
        {"big.txt": "a\n" * 1_000_001, "big.bin": bytes(10**7) + b"\1\0", "empty": "", "odd\udcff": "x"},
    )
    assert look("big.txt")["reason"] == "unshown.too_long"
    assert look("big.bin")["reason"] == "unshown.too_large"
    assert look("big.bin", LetterKind.TAIL)["reason"] == "unshown.not_text"
    assert all(
        "is empty" in Mail(kind, look("empty", kind)).text for kind in (LetterKind.GET, LetterKind.TAIL)
    )
    assert "odd" in Mail("get", look("")).text


def test_a_huge_folder_is_not_read_to_its_end(project, look):
    for number in range(6000):
        (project / f"step-{number}.pt").touch()
    began = time.process_time()
    listing, missing = look(""), look("step-1.tp")
    assert time.process_time() - began < 1
    mail = Mail("get", listing)
    assert (
        "2000+" in mail.text and "Only 50 are listed" in mail.text and not mail.files and missing["nearest"]
    )


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("See `plots/a b.png` and plots/a%20b.png.", ["plots/a b.png"]),
        ("图保存在plots/deep/c.JPG中", ["plots/deep/c.JPG"]),
        ("I wrote **c.JPG**, then [this]({top}/top.png)", ["plots/deep/c.JPG", "top.png"]),
        ("twice.png https://example.org/top.png top.png.bak fake.png pipe.png .git/a.png out.png", []),
    ],
)
def test_which_images_a_report_names(project, look, message, shown):
    names = (
        "plots/a b.png",
        "plots/deep/c.JPG",
        "top.png",
        "a/twice.png",
        "b/twice.png",
        ".git/a.png",
        "../o.png",
    )
    fill(project, dict.fromkeys(names, PNG) | {"fake.png": "text"})
    os.mkfifo(project / "pipe.png")
    (project / "out.png").symlink_to("../o.png")
    assert [each["name"] for each in look(message.format(top=project), LetterKind.REPORT)["images"]] == shown


def test_images_past_the_limits_are_a_tap_away(project, look):
    names = {"big.png": PNG + bytes(5_000_000)} | {f"{number}.png": PNG for number in range(7)}
    fill(project, names)
    mail = Mail("report", look(" ".join(names), LetterKind.REPORT))
    assert len(mail.files) == 6 and {"/get big.png", "/get 6.png"} <= set(mail.replies)


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        (b"a\r\n\x1b[32m 1%\r\x1b[K99%\x1b[0m\r", "a\n99%"),
        (b"1/3\b\b\b2/3\b\b\b3/3\n", "3/3"),
        (b"\repoch 1\n\rbatch 1\x1b[A\repoch 2\n\rbatch 9\x1b[A", "epoch 2\nbatch 9"),
        (b"a 1%\nb 1%\n\x1b[2Aa 5%\nb 7%\n", "a 5%\nb 7%"),
        ((b"step 1\r" * 9000 + b"step 2")[-TAIL_BYTES:], "step 2"),
        ((TOKEN.encode() + b"\n" * TAIL_BYTES)[9 : 9 + TAIL_BYTES - 3] + b"end", "\n" * 39 + "end"),
        (b"x " * (TAIL_BYTES // 2 - 2) + b"end\n", "x " * (TAIL_BYTES // 4 - 2) + "end"),
    ],
    ids=range(7),
)
def test_output_is_shown_as_a_terminal_left_it(output, shown):
    assert last_lines(output) == shown
