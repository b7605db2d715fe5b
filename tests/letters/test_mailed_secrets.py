"""What the owner's provider sees, by each way that outside text reaches a mail, under default settings."""

import html
import re
import subprocess

import pytest

from letters.secret_forms import ALPHABETS, filled, passwords, private_key, shows

FORMS = [
    "**Password:** @@",
    "| Setting | Value |\n|---|---|\n| Password | @@ |",
    "DB_PASSWORD_PROD=@@",
    "DB_PASSWORD=*@@",
    "machine files.example.test login robin password @@",
    "<password>@@</password>",
    "users:\n- name: robin\n  user:\n    client-key-data: @@",
]
ORDINARY = [
    "**Password:** must be twelve characters or longer.",
    "| Password | required |",
    "DB_PASSWORD_FILE=/run/secrets/db",
    "DB_PASSWORD=$VAULT_DB_PASSWORD",
    "DB_PASSWORD=********",
    "<password>${env.DEPLOY_PASSWORD}</password>",
]


def everything_in(mail):
    """The subject, both parts and every attachment. The HTML also without its tags."""
    texts = [str(mail["Subject"])]
    for part in mail.walk():
        if not part.is_multipart():
            text = part.get_payload(decode=True).decode(errors="replace")
            texts += [text, html.unescape(re.sub(r"<[^>]*>", "", text))]
    return "\n".join(texts)


def by_notify(machine, phone, text):
    assert machine.run("notify", stdin=text).returncode == 0
    return everything_in(phone.receive())


def by_report(machine, phone, text):
    machine.session().arm().stop(f"Finished.\n\n{text}")
    return everything_in(phone.receive("Finished."))


def by_run(machine, phone, text):
    (machine.folder / "output.txt").write_text(text)
    assert machine.run("run", "--", "cat", "output.txt").returncode == 0
    return everything_in(phone.receive())


def by_diff(machine, phone, text, name="notes.txt"):
    session = machine.session()
    subprocess.run(["git", "init", "-q", session.folder], check=True)
    session.arm().stop("Finished.")
    report = phone.receive("Finished.")
    (session.folder / name).write_text(text)
    phone.reply(report, "/diff")
    return everything_in(phone.receive(name))


@pytest.mark.parametrize("way", [by_notify, by_report, by_run, by_diff])
def test_secrets_are_not_mailed_and_what_only_speaks_of_one_is(machine, phone, way):
    secrets = passwords(1, ALPHABETS[:1], len(FORMS))
    seen = way(machine, phone, "\n\n".join([*map(filled, FORMS, secrets), *ORDINARY]))
    assert [form for form, secret in zip(FORMS, secrets, strict=True) if shows(secret, seen)] == []
    assert [text for text in ORDINARY if text not in seen] == []


def test_a_private_key_that_is_longer_than_the_tail_of_run_is_not_mailed(machine, phone):
    key, body = private_key(8)
    seen = by_run(machine, phone, key)
    assert "[secret]" in seen and not any(shows(line, seen) for line in body)


def test_run_scrubs_before_it_cuts_off_what_marks_a_line_as_secret(machine, phone):
    entries = "".join(f"  entry{number}: zebra\n" for number in range(60))
    seen = by_run(machine, phone, f"kind: Secret\nstringData:\n{entries}")
    assert "entry59: [secret]" in seen and "zebra" not in seen


def test_run_drops_a_first_line_that_was_cut_also_where_lines_end_in_crlf(machine, phone):
    seen = by_run(machine, phone, "PASSWORD=" + "zebra" * 7000 + "\r\nthe end\r\n")
    assert "the end" in seen and "zebra" not in seen


def test_a_diff_shows_only_the_names_in_a_file_that_holds_secrets(machine, phone):
    seen = by_diff(machine, phone, "SHOP_DSN=zebra\n", "prod.env")
    assert "+SHOP_DSN=[secret]" in seen and "zebra" not in seen


def test_an_attachment_is_judged_by_its_path_and_read_in_utf16(machine, phone):
    files = {".env": b"SHOP_DSN=zebra", "store.p12": b"\0zebra", "log": "PASSWORD=zebra".encode("utf-16")}
    for name, content in files.items():
        (machine.folder / name).write_bytes(content)
    (machine.folder / "link").symlink_to(".env")
    options = [word for name in (*files, "link") for word in ("--attach", name)]
    assert machine.run("notify", *options, stdin="Files.").returncode == 0
    attached = [part.get_payload(decode=True) for part in phone.receive().walk() if part.get_filename()]
    assert attached == [b"SHOP_DSN=[secret]", b"[secret]", b"PASSWORD=[secret]", b"SHOP_DSN=[secret]"]
