"""Setup and doctor, as a user runs them."""

import json
import os
import pty
import select
import shutil
import subprocess
import tomllib

import pytest

from lab.machine import CHECKOUT, eventually


@pytest.fixture
def machine(machine):
    """One with no password in its environment, and no keyring."""
    del machine.env["EMAIL_PW"]
    machine.env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    return machine


@pytest.fixture
def flags(machine, lab):
    (machine.state / "config.toml").unlink()
    servers = f"--imap {lab.host}:{lab.imap_port} --smtp {lab.host}:{lab.smtp_port} --ca-file {lab.ca_file}"
    return ["setup", "--address", "Bot@lab.test", *servers.split()]


def saved(machine):
    return tomllib.loads((machine.state / "config.toml").read_text())


def with_command(lab):
    return ["--password-command", f"echo {lab.password}"]


class Terminal:
    def __init__(self, machine, *arguments, **env):
        self._screen, keyboard = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), keyboard)
        self.process = subprocess.Popen(
            [machine.launcher, *arguments], env=machine.env | env, start_new_session=True, **streams
        )
        machine._started.append(self.process)
        self.shown, self._answered = b"", 0

    def answer(self, question, text=""):
        def asked():
            if select.select([self._screen], [], [], 0)[0]:
                self.shown += os.read(self._screen, 65536)
            return question.encode() in self.shown[self._answered :] and self.shown.endswith(b": ")

        eventually(asked)
        self._answered = len(self.shown)
        os.write(self._screen, f"{text}\n".encode())


def test_setup_at_a_terminal_asks_mends_and_learns(machine, lab, flags):
    terminal = Terminal(machine, "setup", LANG="zh_CN.UTF-8", PATH="/usr/bin:/bin")
    terminal.answer("Mailbox address", "bot@@")
    terminal.answer("Mailbox address", " Bot@lab.test")
    terminal.answer("on your phone", "me+agent@lab.test")
    terminal.answer("IMAP server [", f"{lab.host}:{lab.imap_port}")
    terminal.answer("SMTP server", f"smtp://{lab.host}:{lab.starttls_port}")
    terminal.answer("Chinese")
    terminal.answer("Password", "mistyped")
    terminal.answer("PEM", lab.ca_file)
    terminal.answer("Password", " lab- pass word ")
    terminal.answer("Which (command, file)", "file")
    mail = lab.wait_for("me")
    lab.reply(mail, "OK\n\nAda Lovelace\nEngines Ltd", sender="me")
    terminal.answer("came from me@lab.test")
    terminal.answer("Which (confirm, key)", "key")
    terminal.answer("your signature")
    terminal.answer("phone ring", "n")
    terminal.answer("Try a button")
    lab.deliver(lab.compose("ada@example.org", "bot", f"Re: {mail['Subject']}", "/status"))
    terminal.answer("came from ada@example.org", "y")
    terminal.answer("PATH", "n")
    assert terminal.process.wait(20) == 0
    account = saved(machine)["account"]
    assert (account["address"], account["owner"], account["proof"]) == ("bot@lab.test", "me@lab.test", "key")
    assert account["signature"] == "Ada Lovelace\nEngines Ltd"
    assert account["aliases"] == ["ada@example.org"]
    assert "mailto:" in mail.get_body(("html",)).get_content()
    assert "设置" in mail["Subject"]
    assert b"mistyped" not in terminal.shown
    assert b"contacts" in terminal.shown
    assert (machine.state / "password").stat().st_mode & 0o777 == 0o600
    assert not (machine.folder / ".local").exists()
    assert machine.run("doctor").returncode == 0


def test_from_flags_a_stranger_or_a_forgery_teaches_setup_nothing(machine, lab, flags):
    setup = machine.start(*flags, *with_command(lab), "--owner=me@lab.test", "--authserv-id", lab.authserv_id)
    mail = lab.wait_for("me")
    lab.deliver_outside(lab.compose_reply(mail, "ok"))
    lab.reply(mail, "ok", sender="x@example.org")
    lab.reply(mail, "ok")
    printed = setup.communicate(timeout=30)[0]
    assert setup.returncode == 0
    assert "x@example.org" in printed
    assert saved(machine)["account"].items() >= {"owner": "me@lab.test", "proof": "provider"}.items()


def test_one_mailbox_is_proved_by_its_sent_folder(machine, lab, flags):
    setup = machine.start(*flags, "--password-stdin", "--password-store=file", stdin=f"{lab.password}\r\n")
    lab.file("bot", "Sent", lab.compose_reply(lab.wait_for("bot"), "ok"))
    assert setup.wait(30) == 0
    assert saved(machine)["account"]["proof"] == "sent"


def test_what_is_missing_is_named_and_nothing_is_saved(machine, lab, flags):
    for arguments, stdin, named in [
        (["setup"], "", "--address"),
        (flags[:3], "", "--imap"),
        (flags, "", "--password-stdin"),
        ([*flags, "--password-stdin"], "wrong-password", "refused the login"),
        ([*flags, "--password-stdin"], lab.password, "--password-store file"),
    ]:
        done = machine.run(*arguments, stdin=stdin)
        assert (done.returncode, done.stderr.count("\n"), named in done.stderr) == (1, 1, True), done
    assert not {"config.toml", "password"} & set(os.listdir(machine.state))


def test_setup_again_keeps_other_settings_even_when_no_reply_comes(machine, lab):
    file = machine.state / "config.toml"
    file.write_text(
        f"\ufeff# mine\n{file.read_text()}\n[remote]\nwait_seconds = 7  # short\n", newline="\r\n"
    )
    before = tomllib.loads(file.read_text("utf-8-sig"))
    done = machine.run("setup", *with_command(lab), "--timeout=0.1")
    assert (done.returncode, "No reply" in done.stderr) == (1, True)
    before["account"]["password_command"] = with_command(lab)[1]
    assert saved(machine) == before
    assert "# mine" in file.read_text()
    assert "# short" in file.read_text()


def test_the_allow_rules_are_merged_once_and_a_broken_file_is_left(machine, lab):
    claude, codex = machine.folder / ".claude/settings.json", machine.folder / ".codex"
    claude.parent.mkdir()
    codex.mkdir()
    claude.symlink_to(machine.folder / "dotfiles.json")
    setup = ["setup", *with_command(lab), "--no-round-trip", "--allow-notify"]
    claude.write_text('{"model": ')
    assert "left as it is" in machine.run(*setup).stdout
    assert claude.read_text() == '{"model": '
    claude.write_text('{"model": "m", "permissions": {"allow": ["Bash(email-me notify *)"], "deny": ["x"]}}')
    assert machine.run(*setup).returncode == 0
    assert claude.is_symlink()
    assert json.loads(claude.read_text()) == {
        "model": "m",
        "permissions": {"allow": ["Bash(email-me notify *)"], "deny": ["x"]},
        "sandbox": {"excludedCommands": ["email-me notify *"]},
    }
    assert (codex / "rules/email-me.rules").read_text().count("prefix_rule") == 1


def test_the_command_on_path_survives_an_upgrade(machine, lab):
    old = machine.folder / "it's my codex/plugins/cache/email-me/email-me/0.1.0"
    shutil.copytree(CHECKOUT / "scripts", old / "scripts")
    machine.launcher = old / "scripts/email-me"
    assert machine.run("setup", *with_command(lab), "--no-round-trip", "--path").returncode == 0
    new = old.rename(old.with_name("0.2.0"))
    machine.launcher = machine.folder / ".local/bin/email-me"
    assert machine.run("--version").stdout.startswith("email-me ")
    shutil.rmtree(new)
    assert "Install the plugin" in machine.run("--version").stderr


def test_doctor_names_the_fix_for_each_failure(machine, lab):
    blocked = lab.proxy(lab.smtp_port)
    blocked.refuse = True
    for account, secret, named in [
        ({"onwer": "x"}, "", "Did you mean `owner`?"),
        ({"authserv_id": None}, "", "Set `authserv_id`"),
        ({}, "", "keyring is locked or missing"),
        ({}, "wrong-password", "refused the login"),
        ({"ca_file": None}, lab.password, "set `ca_file`"),
        ({"smtp": f"smtps://{lab.host}:{blocked.port}"}, lab.password, "blocked"),
    ]:
        machine.configure(account)
        done = machine.run("doctor", env={"EMAIL_PW": secret})
        assert (done.returncode, named in done.stdout, done.stderr) == (1, True, ""), done


def test_doctor_sees_a_dead_bridge_and_judges_a_saved_mail_without_running_it(machine, lab, phone):
    machine.env["EMAIL_PW"] = lab.password
    machine.run("notify", "Shall I go on?")
    reply, file = lab.compose_reply(phone.receive("Shall I"), "yes \x1b[2J go"), machine.folder / "reply.eml"
    machine.session().arm()
    machine.kill_bridge()
    eventually(lambda: not machine.bridge_pid())
    assert "email-me bridge start" in machine.run("doctor").stdout
    stamp = b"Authentication-Results: mx.lab.test; dmarc=pass header.from=lab.test\n"
    for content, code, named in [
        (b"\xef\xbb\xbfFrom me Sat Jan 2\n" + stamp + reply.as_bytes(), 0, "| yes \\x1b[2J go\n"),
        (reply.as_bytes(), 1, "verdict does not vouch"),
        (b"\xd0\xcf\x11\xe0", 1, "is not a mail"),
    ]:
        file.write_bytes(content)
        done = machine.run("doctor", file)
        assert (done.returncode, named in done.stdout + done.stderr) == (code, True), done
    assert machine.query("SELECT text FROM inbox") == []


def test_doctor_sees_a_disabled_plugin_in_the_real_claude_code(machine, real_host):
    agent = real_host("claude")
    assert "ok    Claude Code" in agent.run(machine.launcher, "doctor").stdout
    agent.cli("plugin", "disable", "email-me@email-me", check=True)
    assert "claude plugin enable email-me@email-me" in agent.run(machine.launcher, "doctor").stdout


def test_doctor_sees_untrusted_hooks_in_the_real_codex(machine, real_host):
    agent = real_host("codex")
    agent.env["PATH"] = f"{os.path.dirname(agent.binary)}:{agent.env['PATH']}"
    assert "hooks are not trusted" in agent.run(machine.launcher, "doctor").stdout
    agent.tui_flags, agent.ready_sign = ("--no-daemon",), "Trust all"
    agent.start()
    # The dialog ignores keys that come too soon after it is drawn.
    eventually(lambda: "Trust all" not in agent.screen() or agent.keys("2", "Enter"))
    eventually(lambda: "ok    Codex" in agent.run(machine.launcher, "doctor").stdout)
