"""The environment of the user's login on this host. A command that ssh runs has little of it."""

import json
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.system import programs
from forkmux.system.ssh import command

# These say where programs, tmux and forkmux's own folders are. The other machine keeps them, so
# that a list need not wait for a login shell.
_PLACES = (
    *("PATH", "LANG", "TMUX_TMPDIR", "FORKMUX_CONFIG_DIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
)
# They belong to one connection, which an agent outlives.
_PASSING = ("SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "FORKMUX_LOGIN_FILE", "_")
_DUMP = 'import json, os; json.dump(dict(os.environ), open(os.environ["FORKMUX_LOGIN_FILE"], "w"))'
_AS_INPUT = 'printf "%s\\n" "$1" | "$0" -l'  # csh takes -l only as its one argument
_TIMEOUT = 15  # seconds
_AT_START = dict(os.environ)
_reading = threading.Lock()


def places() -> dict[str, str]:
    return {name: value for name, value in environment().items() if name in _PLACES}


def restore(variables: Mapping[str, str]) -> None:
    os.environ.update({name: value for name, value in variables.items() if name in _PLACES})


def logged_in(app: App) -> App:
    """For starting an agent or a command, which may need a key or a PATH from the shell's files."""
    own = {k: v for k, v in app.call.environ.items() if k in (*_PLACES, "TERM") and k != "PATH"}
    environ = {k: v for k, v in environment().items() if k not in _PLACES or k == "PATH"}
    return app.serving(app.call._replace(environ=environ | own))


def read_meanwhile() -> None:
    threading.Thread(target=environment).start()


def environment() -> dict[str, str]:
    with _reading:
        return _read()


@cache
def _read() -> dict[str, str]:
    """Some set PATH only in an interactive shell, and some start tmux in one, which then fails."""
    shell = _AT_START.get("SHELL") or "sh"
    found = _dumped_by(shell, "-l", "-i", "-c") or _dumped_by(shell, "-l", "-c")
    found = found or _dumped_by("sh", "-c", _AS_INPUT, shell) or _AT_START
    return {name: value for name, value in found.items() if name not in _PASSING}


def _dumped_by(*runner: str) -> dict[str, str]:
    """`runner` takes a shell command as its last argument."""
    import tempfile

    with tempfile.NamedTemporaryFile() as file, suppress(ForkmuxError, ValueError):
        dump = command.words([sys.executable, "-ESP", "-c", _DUMP])
        argv = [*runner, dump]
        # Into a file, as a program that the shell leaves behind would hold a pipe open.
        programs.silently(
            argv, env={**_AT_START, "FORKMUX_LOGIN_FILE": file.name}, timeout=_TIMEOUT
        )
        found: dict[str, str] = json.load(file)
        return found
    return {}
