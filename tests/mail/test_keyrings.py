"""The password in a real gnome-keyring, and in a stand-in for a Mac's `security`."""

import json
import shutil
import sys

import pytest

from email_me import platforms
from email_me.errors import UserError
from email_me.mail import keyrings
from lab.desktop import Desktop
from lab.machine import eventually, outcome, words_in


def test_mail_waits_for_a_locked_gnome_keyring_and_each_fault_is_named(machine, lab, phone):
    if not shutil.which("gnome-keyring-daemon"):
        pytest.skip("gnome-keyring is not installed")
    with Desktop(machine.folder) as desktop:
        del machine.env["EMAIL_PW"]
        # As under cron, or in an old tmux: the bus is only in its usual place.
        machine.env |= {
            "XDG_RUNTIME_DIR": str(desktop.runtime),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={desktop.runtime}/of-an-earlier-login",
        }
        assert "without a D-Bus session" in machine.run("doctor").stdout
        desktop.start_bus()
        assert "No keyring is running" in machine.run("doctor").stdout
        del machine.env["DBUS_SESSION_BUS_ADDRESS"]
        desktop.start_keyring(locked=False)
        done = machine.run("setup", "--password-stdin", "--no-round-trip", stdin=lab.password)
        assert "The password is in the keyring" in done.stdout, done

        desktop.start_keyring(locked=True)
        session = machine.session()
        assert "The keyring is locked. Unlock it" in session.type("/email-me:remote on")["stopReason"]
        hook = session.stop("All tests pass.")
        eventually(lambda: machine.query("SELECT * FROM outbox"))
        desktop.start_keyring(locked=False)
        phone.reply(phone.receive("All tests pass.", 40), "carry on")
        assert words_in(outcome(hook, 40)) == "carry on"


def test_a_keyring_that_hangs_is_given_up_on(tmp_path, monkeypatch):
    (tmp_path / "ring.py").write_text("import time; time.sleep(60)")
    (tmp_path / "python_keyring").mkdir()
    (tmp_path / "python_keyring/keyringrc.cfg").write_text(
        f"[backend]\ndefault-keyring=ring.Ring\nkeyring-path={tmp_path}\n"
    )
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND", raising=False)
    monkeypatch.setattr(platforms, "MAC", False)
    monkeypatch.setattr(keyrings, "QUIET_SECONDS", 0.5)
    with pytest.raises(UserError, match="no answer"):
        keyrings.read("bot@example.org")


# Its output and statuses are those that other programs expect of the real one.
SECURITY = r"""
import json, pathlib, shlex, sys
here = pathlib.Path(__file__).parent
kept, words = here / "kept", sys.argv[1:]
with open(here / "calls", "a") as calls:
    print(json.dumps(words), file=calls)
if (here / "locked").exists():
    sys.exit(36)
if words == ["-i"]:
    kept.write_bytes(shlex.split(sys.stdin.buffer.read().decode())[-1].encode())
elif not kept.exists():
    print("security: SecKeychainSearchCopyNext: The specified item could not be found.", file=sys.stderr)
    sys.exit(44)
elif words[0] == "delete-generic-password":
    kept.unlink()
else:
    print('keychain: "/Users/a/Library/Keychains/login.keychain-db"\nclass: "genp"\nattributes:')
    secret = kept.read_bytes()
    plain = secret.isascii() and b"\\" not in secret
    shown = f'"{secret.decode()}"' if plain else f'0x{secret.hex().upper()}  "..."'
    print(f"password: {shown}", file=sys.stderr)
"""


@pytest.fixture
def security(tmp_path, monkeypatch):
    (program := tmp_path / "security").write_text(f"#!{sys.executable}{SECURITY}")
    program.chmod(0o755)
    monkeypatch.setattr(platforms, "MAC", True)
    monkeypatch.setattr(platforms, "MAC_SECURITY", str(program))
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND", raising=False)
    return tmp_path


@pytest.mark.parametrize("secret", ["abcdef012345", 'say "hi" -w $HOME', "back\\slash", "geheim-密码"])
def test_the_keychain_keeps_any_password_and_it_is_in_no_command_line(security, secret):
    keyrings.save("o'neil@example.org", secret)
    assert keyrings.read("o'neil@example.org") == secret
    calls = [json.loads(line) for line in (security / "calls").read_text().splitlines()]
    assert not any(secret in word for call in calls for word in call)


def test_an_empty_keychain_is_told_from_a_locked_one(security):
    assert keyrings.read("bot@example.org") == ""
    (security / "locked").touch()
    with pytest.raises(UserError, match="security unlock-keychain"):
        keyrings.read("bot@example.org")
