"""Turning an exception into a cause and a hint that a user can act on."""

import errno
import sqlite3
import traceback

from forkmux.agents import AgentSpec, registry
from forkmux.model import ForkmuxError
from forkmux.store.database import is_damage

_DEBUG = "Run it again with FORKMUX_DEBUG=1 to see where, and please report it."


def translated(error: Exception) -> ForkmuxError:
    if isinstance(error, sqlite3.Error):
        return _database(error)
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return ForkmuxError(f"{where}The disk is full.", "Free some space and try again.")
        return ForkmuxError(f"{where}{error.strerror}.", "Check the path and its permissions.")
    if isinstance(error, UnicodeEncodeError):
        return ForkmuxError("An argument or a path is not valid UTF-8.", "Convert it to UTF-8.")
    problem = f"{type(error).__name__}: {error}"
    if spec := _adapter_behind(error):
        cause = f"Unexpected data from {spec.title} ({problem}). Its format may have changed."
        hint = f"Run `forkmux doctor --selftest {spec.name}`, and `forkmux update` if that fails."
        return ForkmuxError(cause, hint)
    return ForkmuxError(f"Unexpected {problem}", _DEBUG)


def _adapter_behind(error: Exception) -> AgentSpec | None:
    """The agent whose undocumented files or screen were being read."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        for spec in registry.adapted():
            module = (spec.adapter or "").partition(":")[0]
            package = module.rpartition(".")[0] or module
            if f"{frame.f_globals.get('__name__')}.".startswith(f"{package}."):
                return spec
    return None


def _database(error: sqlite3.Error) -> ForkmuxError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        cause = "Another program holds forkmux's database locked."
        return ForkmuxError(cause, "Close it and try again.")
    if is_damage(error):
        return ForkmuxError("forkmux's database is damaged.", "Run `forkmux doctor --fix`.")
    if code == sqlite3.SQLITE_FULL:
        return ForkmuxError("The disk is full.", "Free some space and try again.")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR):
        return ForkmuxError(
            f"forkmux cannot write to its state folder ({error}).",
            "Check that $XDG_STATE_HOME/forkmux (~/.local/state/forkmux) is writable and has room.",
        )
    return ForkmuxError(f"Unexpected database error: {error}", _DEBUG)
