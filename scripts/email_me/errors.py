"""The one kind of error a user sees, and the one place that words any other."""

import errno
import sqlite3

DEPENDENCIES_MISSING = "email-me's dependencies are missing. Check the network, and run `email-me doctor`."


class UserError(Exception):
    """Something the user can put right. The message is one line that names the cause and the fix."""


class Unreachable(UserError):
    """A server or resolver did not answer, or said "later". Worth trying again unattended."""


def is_full_disk(error: BaseException) -> bool:
    sqlite_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return full or sqlite_code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def explain(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if is_full_disk(error):
        return "email-me cannot write its state: the disk is full or failing. Free some space and try again."
    if isinstance(error, OSError) and error.filename:
        return f"email-me cannot use {error.filename}: {error.strerror}. Check that path and its permissions."
    if isinstance(error, ModuleNotFoundError):
        return DEPENDENCIES_MISSING
    # Only the type: some libraries put the password in their messages.
    return f"email-me hit an unexpected {type(error).__name__}. Run `email-me log` and report what it shows."
