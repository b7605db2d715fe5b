import pytest

from email_me.mail.read import guess_signature
from reading import clients
from reading.clients import CLIENTS, message, reading, report

REPORT = report()
SIGNATURE = "-- \nMei Lin\nStaff engineer, Shop Ltd"


@pytest.mark.parametrize(
    "stock",
    [
        "Sent from my iPad",
        "Sent from my Verizon, Samsung Galaxy smartphone",
        "Sent from Mail<https://go.microsoft.com/fwlink/?LinkId=1> for Windows 10",
        "Sent from Gmail Mobile",
        "-- \nSent from my Android device with K-9 Mail. Please excuse my\nbrevity.",
        "Gesendet von Outlook für Android",
        "Von meinem/meiner Galaxy gesendet",
        "Envoyé depuis mon appareil Galaxy",
        "Obtener Outlook para iOS",
        "Inviato da iPhone",
        "Verstuurd vanaf mijn iPhone",
        "Отправлено из мобильной Почты Mail.ru",
        "iPhone'umdan gönderildi",
        "从我的华为手机发送",
        "從我的iPhone傳送",
        "发自网易邮箱大师",
        "Outlook for iOS を取得",
        "내 Galaxy에서 보냄",
    ],
)
def test_a_stock_signature_is_left_out(stock):
    assert reading(message(REPORT, plain=f"yes\n\n{stock}\n"))[:2] == ("yes", None)


@pytest.mark.parametrize("client", CLIENTS)
def test_the_signature_learnt_at_setup_is_left_out_from_then_on(client):
    learnt = guess_signature(reading(client(f"OK.\n\n{SIGNATURE}", REPORT), REPORT).text, "ok")
    assert reading(client(f"/status\n\n{SIGNATURE}", REPORT), REPORT, signature=learnt)[:2] == (
        "/status",
        None,
    )


def test_a_signature_is_known_however_it_is_wrapped_or_linked():
    reply = message(REPORT, plain="f() {\n}\n\n*Mei Lin* Staff\nengineer, Shop Ltd<https://shop.test>")
    assert reading(reply, signature=SIGNATURE).text == "f() {\n}"


@pytest.mark.parametrize(
    "text", [f"yes\n{SIGNATURE}\nPS not on Friday", "yes\nask Mei Lin\nStaff engineer, Shop Ltd"]
)
def test_only_a_whole_signature_at_the_end_is_left_out(text):
    assert reading(message(REPORT, plain=text), signature=SIGNATURE).text.split() == text.split()


def test_words_typed_into_the_clients_signature_element_are_kept():
    reply = message(
        REPORT, rich="Drop it<div id=AppleMailSignature>but not today<br>Sent from my iPhone</div>"
    )
    assert reading(reply).text == "Drop it\nbut not today"


def test_a_signature_that_gmail_sets_apart_is_left_out():
    card = '<span class="gmail_signature_prefix">-- </span><br><div class="gmail_signature">Mei</div>'
    assert reading(message(REPORT, rich=f"yes<br><br>{card}")).text == "yes"


def test_a_footer_under_the_quote_is_unplaced_until_setup_learns_it():
    def reply(word):
        quoted = clients.plain_of(clients.mutt(f"{word}\n\nMei", REPORT))
        return message(REPORT, plain=f"{quoted}\n{'_' * 40}\nThis mail is confidential.")

    first = reading(reply("ok"), REPORT)
    assert first.unplaced.endswith("confidential.")
    learnt = guess_signature(f"{first.text}\n{first.unplaced}", "ok")
    assert reading(reply("yes"), REPORT, signature=learnt).passed_on == "yes"


@pytest.mark.parametrize("text", ["ok", "", "What is this?\nI never asked for it"])
def test_no_signature_is_guessed_without_the_word_and_something_under_it(text):
    assert guess_signature(text, "ok") == ""
