"""Setup from an address alone, and doctor's advice and report."""

import os
import re
import socket
import subprocess

import pytest

from email_me import providers
from email_me.cli import bug_report
from email_me.cli.setup import mailbox
from email_me.errors import UserError
from email_me.mail import discover, signature
from lab import signing
from mail.test_setup import Terminal, flags, machine, saved, with_command  # noqa: F401

# ruff: noqa: F811
SIGNER = "lab-test.20230601.gappssmtp.com"
OWN_SERVERS = {
    "engines.example MX": ["10 mx.engines.example."],
    "_imaps._tcp.engines.example SRV": ["5 0 993 spare.engines.example.", "0 0 993 in.engines.example."],
    "_submissions._tcp.engines.example SRV": ["0 0 0 ."],
    "_submission._tcp.engines.example SRV": ["0 0 587 out.engines.example."],
}


@pytest.fixture
def dns(monkeypatch):
    with signing.Resolver() as stub:
        stub.stand_in(monkeypatch)
        yield stub


@pytest.mark.parametrize(
    ("exchanges", "smtp"),
    [
        (["5 ALT1.ASPMX.L.GOOGLE.COM.", "1 smtp.google.com."], "smtp.gmail.com"),
        (["0 engines-example.mail.protection.outlook.com."], "smtp.office365.com"),
        (["2 eur.olc.protection.outlook.com."], "smtp-mail.outlook.com"),
        (["1 mta5.am0.yahoodns.net."], "smtp.mail.yahoo.com"),
        (["1 mx-aol.mail.gm0.yahoodns.net."], "smtp.aol.com"),
        (["1 mx.notgoogle.com."], None),
        (["1 google.com.example.net."], None),
        (["1 mx.engines.example.", "9 aspmx.l.google.com."], None),
        (["0 ."], None),
    ],
)
def test_the_first_mail_exchange_chooses_a_row_of_the_table(dns, exchanges, smtp):
    dns.zone["engines.example MX"] = exchanges
    found = discover.servers_of("engines.example")
    assert (found and re.search("//(.*):", found.smtp)[1]) == smtp


def test_service_records_name_other_servers_and_silent_dns_names_none(dns):
    dns.zone = OWN_SERVERS
    assert discover.servers_of("engines.example") == (
        "imaps://in.engines.example:993",
        "smtp://out.engines.example:587",
        "",
    )
    dns.failing = True
    assert discover.servers_of("engines.example") is None


def test_after_a_change_of_network_the_new_resolver_is_asked(dns, monkeypatch):
    assert signature.look_up("lab._domainkey.lab.test")
    dns.failing = True
    with signing.Resolver() as elsewhere:
        elsewhere.stand_in(monkeypatch)
        assert signature.look_up("lab._domainkey.lab.test")


def test_the_big_providers_other_domains_are_known():
    domains = ("hotmail.fr", "live.co.uk", "outlook.jp", "yahoo.com.br", "cox.net", "aim.com")
    assert [providers.find(f"a@{each}").name for each in domains] == [
        *["Microsoft"] * 3,
        "Yahoo",
        "Yahoo",
        "AOL",
    ]


def test_setup_shows_what_dns_names_and_takes_no_unknown_server_unasked(machine, flags):
    if os.geteuid() or [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("standing in for the system's resolver needs root, in the tests' own network namespace")
    (machine.folder / "resolv.conf").write_text("nameserver 127.0.0.2\n")
    script = 'mount --bind resolv.conf /etc/resolv.conf && "$0" setup --address ada@engines.example 2>&1'
    with signing.Resolver(53, "127.0.0.2") as dns:
        for dns.zone, expected in [
            (OWN_SERVERS, "add: --imap imaps://in.engines.example:993 --smtp smtp://out.engines.example:587"),
            ({"engines.example MX": ["1 smtp.google.com."]}, "logs in to imaps://imap.gmail.com:993"),
            ({"engines.example MX": ["1 e.mail.protection.outlook.com."]}, "--owner ada@engines.example"),
        ]:
            command = ["unshare", "--mount", "sh", "-c", script, machine.launcher]
            done = subprocess.run(
                command, cwd=machine.folder, env=machine.env, input=b"", capture_output=True
            )
            assert (done.returncode, expected in done.stdout.decode()) == (1, True), done


def test_an_outlook_address_leads_to_a_bot_mailbox(machine, lab, flags):
    terminal = Terminal(machine, "setup", "--no-round-trip", "--no-path", "--no-allow-notify", "--no-service")
    terminal.answer("Mailbox address", "ada@hotmail.fr")
    terminal.answer("on your phone")
    terminal.answer("Which (bot, token)")
    terminal.answer("bot mailbox's address", "bot@lab.test")
    terminal.answer("IMAP server [", f"{lab.host}:{lab.imap_port}")
    terminal.answer("SMTP server", f"{lab.host}:{lab.smtp_port}")
    terminal.answer("Password", lab.password)
    terminal.answer("PEM", lab.ca_file)
    terminal.answer("Which (command, file)", "file")
    assert terminal.process.wait(20) == 0
    assert saved(machine)["account"].items() >= {"address": "bot@lab.test", "owner": "ada@hotmail.fr"}.items()
    assert len(machine.query("SELECT * FROM logins")) == 2


def test_icloud_addresses_are_offered_as_aliases(machine, lab, flags):
    unasked = ["--no-round-trip", "--no-path", "--no-allow-notify", "--no-service", "--owner=ada@icloud.com"]
    terminal = Terminal(machine, *flags, *with_command(lab), *unasked)
    terminal.answer("ada@me.com", "y")
    terminal.answer("ada@mac.com")
    assert terminal.process.wait(20) == 0
    assert saved(machine)["account"]["aliases"] == ["ada@me.com"]


def from_workspace(lab, mail, signer=SIGNER):
    stamp = f"Authentication-Results: {lab.authserv_id}; dkim=pass header.i=@{signer}\r\n".encode()
    lab.deliver(stamp + signing.signed(mail, signer), verdict=None)


def test_a_companys_signer_is_kept_only_if_the_user_confirms_it(machine, lab, phone, flags):
    arguments = [*flags, *with_command(lab), "--owner=me@lab.test", "--authserv-id", lab.authserv_id]
    setup = machine.start(*arguments)
    from_workspace(lab, lab.compose_reply(lab.wait_for("me"), "ok"))
    printed = setup.communicate(timeout=30)[0]
    assert "--signer lab-test.gappssmtp.com" in printed and "turning on DKIM" in printed
    assert (saved(machine)["account"]["proof"], saved(machine)["account"].get("signer")) == ("confirm", None)

    terminal = Terminal(machine, *arguments, "--no-path", "--no-allow-notify", "--no-service")
    from_workspace(lab, lab.compose_reply(lab.wait_for("me"), "ok", style="bare"))
    terminal.answer("your company's")
    terminal.answer("phone ring")
    terminal.answer("Try a button", "n")
    assert terminal.process.wait(20) == 0
    assert (
        saved(machine)["account"].items() >= {"proof": "provider", "signer": "lab-test.gappssmtp.com"}.items()
    )

    hook = machine.session().arm().stop("All tests pass.")
    report = phone.receive("All tests pass.")
    from_workspace(lab, lab.compose_reply(report, "forged"), "other-test.20230601.gappssmtp.com")
    from_workspace(lab, lab.compose_reply(report, "carry on"))
    assert re.search("carry on|forged", hook.communicate(timeout=30)[0])[0] == "carry on"


@pytest.mark.parametrize(("shell", "profile"), [("/bin/bash", ".bashrc"), ("/bin/sh", ".profile")])
def test_doctors_advice_on_path_works_when_followed(machine, shell, profile):
    env = machine.env | {"PATH": os.defpath, "SHELL": shell}
    printed = machine.run("doctor", env=env).stdout
    assert f"run `{machine.launcher} setup`" in printed
    advice = re.search("To put it there, run: (.*)", printed)[1]
    (file := machine.folder / profile).write_text("# with no line end")
    now = subprocess.run(
        [shell, "-c", f"{advice}; email-me --version"], env=env, capture_output=True, text=True
    )
    assert now.stdout.splitlines()[-1].startswith("email-me ")
    later = subprocess.run(
        [shell, "-c", f". {file}; email-me doctor"], env=env, capture_output=True, text=True
    )
    assert "Settings" in later.stdout and "not on PATH" not in later.stdout


def test_the_report_says_what_failed_and_names_no_one(machine, lab, phone):
    account = {"signature": "Ada Lovelace", "password_command": f"echo {lab.password} # vault/work"}
    machine.configure(account, remote={"machine": "adas-laptop"})
    machine.run("notify", "the secret project")
    phone.reply(phone.receive("secret project"), "hello", sender="babbage@example.org")
    phone.receive("did not come from")
    machine.configure(
        account | {"password_command": "echo wrong-password"}, remote={"machine": "adas-laptop"}
    )
    done = machine.run("doctor", "--report")
    for wanted in (
        "Python: 3.",
        "Knows a process again: True",
        "refused the login of ADDRESS",
        "sent a note",
    ):
        assert wanted in done.stdout
    private = r"lab\.test|babbage|Lovelace|adas-laptop|vault|(lab|wrong)-password|project|em-\w{16}"
    assert (done.returncode, re.findall(f"{private}|{machine.folder}|{lab.host}", done.stdout)) == (1, [])


def test_the_report_leaves_out_the_machines_that_a_server_names():
    said = (
        "12:30:59 imap.gmail.com: failure from 203.0.113.9, 2001:db8::7 [imap7.acme-corp.test] (imap.py:107)"
    )
    assert (
        bug_report._without_hosts(said)
        == "12:30:59 imap.gmail.com: failure from HOST, HOST [HOST] (imap.py:107)"
    )


@pytest.mark.parametrize(
    ("typed", "server"),
    [
        ("Google", "imap.gmail.com"),
        ("Google Workspace", "imap.gmail.com"),
        ("Microsoft 365", "outlook.office365.com"),
    ],
)
def test_a_provider_can_be_named_as_people_call_it(typed, server):
    assert server in mailbox._server_or_provider("imap", typed).imap


def test_a_name_that_is_no_provider_is_not_taken_for_a_server():
    with pytest.raises(UserError, match="Use one of: gmail"):
        mailbox._server_or_provider("imap", "Gogle")
