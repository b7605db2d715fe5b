import pytest

from email_me.mail.read import files
from reading import clients
from reading.clients import MARK, message, reading, report

REPORT = report()


def with_files(mail, *names, content=b"data"):
    for name in names:
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    return mail


def with_images(mail, **images):
    for name, content in images.items():
        mail.get_body(("html",)).add_related(content, "image", "png", cid=f"<{name}>", filename=f"{name}.png")
    return mail


def names(result):
    return [file.name for file in result.files]


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("../../.ssh/config", "config"),
        ("C:\\logs\\build.log", "build.log"),
        ("截图 2027.png", "截图_2027.png"),
        (".bashrc", "bashrc"),
        ("-rf $(id).txt", "rf___id_.txt"),
        ("..", "attachment.bin"),
        ("长" * 200 + ".log", "长" * 40 + ".log"),
    ],
)
def test_a_file_gets_a_safe_name(given, safe):
    assert reading(with_files(clients.gmail("see", REPORT), given), REPORT).files == [(safe, b"data")]


@pytest.mark.parametrize(
    "parameter",
    [b'filename="=?gb2312?B?6UYudHh0?="', b"filename*=gb2312''%E9%46.txt", 'filename="镕.txt"'.encode()],
)
def test_a_chinese_name_is_read_in_each_form_that_clients_use(parameter):
    assert names(reading(b"Content-Disposition: attachment; " + parameter + b"\n\ndata")) == ["镕.txt"]


def test_names_that_would_collide_are_numbered():
    reply = with_files(message(REPORT, plain="see"), "a.png", "A.png", "x/a.png")
    assert names(reading(reply)) == ["a.png", "A-2.png", "a-3.png"]


def test_a_reply_of_files_alone_is_not_empty():
    assert reading(with_files(clients.apple("", REPORT), "a.log"), REPORT)[:4] == (
        "",
        None,
        [("a.log", b"data")],
        [],
    )


def test_attached_text_and_mail_are_files_and_not_words():
    reply = message(REPORT, plain="Read these.")
    reply.add_attachment("stop", filename="log.txt")
    reply.add_attachment(message(REPORT, plain="停止"))
    result = reading(reply)
    assert (result.text, names(result)) == ("Read these.", ["log.txt", "attachment.eml"])


def test_words_on_both_sides_of_a_picture_are_kept():
    reply = with_files(message(REPORT, plain="Match this"), "a.png")
    reply.add_attachment("but in blue.", disposition="inline")
    reply.add_attachment("And bigger.", filename="ATT00001.txt")
    assert reading(reply).text.split() == ["Match", "this", "but", "in", "blue.", "And", "bigger."]


def test_a_screenshot_is_kept_but_not_a_logo_or_our_own_plot():
    sent = report()
    rich = clients.rich_of(sent).replace("<div>Shall", "<img src='cid:plot'><div>Shall")
    sent.get_body(("html",)).set_content(rich, "html")
    with_images(sent, plot=b"ours")
    markup = clients.rich_of(clients.gmail("PLACE", sent))
    own = "See <img src='cid:shot'><div class='gmail_signature'><img src='cid:logo'></div>"
    reply = message(sent, rich=markup.replace("PLACE", own))
    with_images(reply, shot=b"shot", logo=b"logo", plot=b"ours, compressed again")
    assert names(reading(with_files(reply, "again.png", content=b"ours"), sent)) == ["shot.png"]


def test_a_logo_under_the_owners_own_signature_is_left_out():
    reply = with_images(message(REPORT, rich="yes<p>Mei</p><p><img src='cid:logo'></p>"), logo=b"logo")
    assert reading(reply, signature="Mei")[:4] == ("yes", None, [], [])


@pytest.mark.parametrize("after", ["Sent from my iPhone", MARK])
def test_a_screenshot_pasted_in_an_odd_place_is_kept(after):
    markup = clients.rich_of(clients.apple("see", REPORT)).replace(after, f"{after}<img src='cid:shot'>", 1)
    assert names(reading(with_images(message(REPORT, rich=markup), shot=b"shot"), REPORT)) == ["shot.png"]


def test_a_cryptographic_signature_is_not_a_file():
    reply = message(REPORT, plain="yes")
    reply.add_attachment(b"x", "application", "pkcs7-signature", filename="smime.p7s")
    assert reading(reply).files == []


def test_files_over_a_limit_are_named(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    reply = with_files(message(REPORT, plain="see"), "big.log", content=b"x" * 11)
    result = reading(with_files(reply, *(f"{n}.log" for n in range(files.MAX_FILES + 1))))
    assert (len(result.files), result.left_out) == (files.MAX_FILES, ["big.log", f"{files.MAX_FILES}.log"])
