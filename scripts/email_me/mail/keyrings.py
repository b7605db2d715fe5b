"""The system's store of passwords: the keychain on a Mac, and elsewhere whatever `keyring` finds."""

import os
import re
import subprocess
import sys

from email_me import platforms
from email_me.errors import UserError
from email_me.mail import keyring_child, prompting
from email_me.mail.keyring_child import SERVICE

QUIET_SECONDS = 10
PROMPT_SECONDS = 60
_ELSEWHERE = "or run `email-me setup` to keep the password elsewhere."
_NOT_IN_KEYCHAIN = 44
# In hex first, if it holds a backslash or anything but printable ASCII.
_SHOWN = re.compile(r'^password: (?:0x([0-9A-F]+)|"(.*)"$)', re.MULTILINE)


class Shut(UserError):
    """The keyring cannot be read now. No one was prompted, so asking again soon does no harm."""


def read(address: str) -> str:
    """Empty if nothing is kept."""
    return _from_keychain(address) if _is_keychain() else _through_keyring(address)


def save(address: str, secret: str) -> None:
    if _is_keychain():
        _into_keychain(address, secret)
    kept = _from_keychain(address) if _is_keychain() else _through_keyring(address, secret)
    if kept != secret:
        raise UserError("The keyring did not keep the password. Use a password command or a file.")


def _is_keychain() -> bool:
    return platforms.MAC and not os.environ.get("PYTHON_KEYRING_BACKEND")


def _through_keyring(address: str, new: str = "") -> str:
    attended = bool(new) or prompting.at_a_terminal()
    manner, seconds = ("prompt", PROMPT_SECONDS) if attended else ("quiet", QUIET_SECONDS)
    child = [sys.executable, "-I", keyring_child.__file__, address, platforms.session_bus(), manner]
    status, output = _run(child, seconds, new)
    match status:
        case 0:
            return output
        case keyring_child.LOCKED:
            raise Shut(f"The keyring is locked. Unlock it, {_ELSEWHERE}")
        case keyring_child.NO_BUS:
            raise Shut(
                f"No keyring can be reached without a D-Bus session. Log in to a desktop, {_ELSEWHERE}"
            )
        case keyring_child.NO_SERVICE:
            raise Shut(f"No keyring is running. Start one, such as gnome-keyring, {_ELSEWHERE}")
    raise UserError(f"The keyring is locked or missing. Unlock it, set EMAIL_PW, {_ELSEWHERE}")


def _from_keychain(address: str) -> str:
    """The keychain trusts the program that made an item. `security` stays, while Python gets upgraded."""
    find = [platforms.MAC_SECURITY, "find-generic-password", "-s", SERVICE, "-a", address, "-g"]
    status, output = _run(find, PROMPT_SECONDS, with_errors=True)
    if status not in (0, _NOT_IN_KEYCHAIN):
        raise UserError(
            f"The keychain is locked, or access was denied. Run `security unlock-keychain`, {_ELSEWHERE}"
        )
    shown = _SHOWN.search(output)
    return (bytes.fromhex(shown[1]).decode(errors="replace") if shown[1] else shown[2]) if shown else ""


def _into_keychain(address: str, secret: str) -> None:
    item = ["-s", SERVICE, "-a", address]
    # An item that was only updated would go on trusting whichever program made it.
    _run([platforms.MAC_SECURITY, "delete-generic-password", *item], PROMPT_SECONDS)
    words = ["add-generic-password", "-U", *item, "-w", secret]
    line = " ".join('"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"' for word in words)
    _run([platforms.MAC_SECURITY, "-i"], PROMPT_SECONDS, f"{line}\n")  # so that it is in no command line


def _run(argv: list[str], seconds: float, text: str = "", *, with_errors: bool = False) -> tuple[int, str]:
    try:
        return prompting.run(argv, seconds, text, with_errors=with_errors)
    except subprocess.TimeoutExpired:
        raise UserError(f"The keyring gave no answer in {seconds} s. Unlock it, {_ELSEWHERE}") from None
