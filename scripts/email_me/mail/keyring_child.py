"""keyring_child.py ADDRESS BUS prompt|quiet: keep what is on stdin, if anything, and print what is kept.

A locked keyring can hang for ever, and only a process can be given up on.
"""

import os
import sys

SERVICE = "email-me"
NO_BUS, NO_SERVICE, LOCKED = 10, 11, 12


def main(address: str, bus: str, manner: str) -> int:
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = bus
    import keyring
    from keyring.backends import SecretService, fail

    ring = keyring.get_keyring()
    first = getattr(ring, "backends", [ring])[0]
    if isinstance(first, fail.Keyring) and not os.environ.get("PYTHON_KEYRING_BACKEND"):
        return NO_SERVICE if _bus_answers() else NO_BUS
    # Each read of a locked collection would raise a prompt on the screen.
    if isinstance(first, SecretService.Keyring) and manner == "quiet" and _is_locked():
        return LOCKED
    if new := sys.stdin.buffer.read().decode():
        ring.set_password(SERVICE, address, new)
    sys.stdout.buffer.write((ring.get_password(SERVICE, address) or "").encode())
    return 0


def _bus_answers() -> bool:
    import secretstorage

    try:
        secretstorage.dbus_init().close()
    except (secretstorage.SecretStorageException, OSError, ValueError):
        return False
    return True


def _is_locked() -> bool:
    import secretstorage

    return bool(secretstorage.Collection(secretstorage.dbus_init()).is_locked())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
