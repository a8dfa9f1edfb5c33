"""Showing something on the user's desktop: a notification, or a terminal's window."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence

from forkmux.model import Environ, ForkmuxError
from forkmux.system import programs

_APPLESCRIPT = """on run argv
tell application "Terminal" to do script (item 1 of argv)
tell application "Terminal" to activate
end run"""
_NOTIFICATION = 'on run argv\ndisplay notification (item 1 of argv) with title "forkmux"\nend run'


def opener(environ: Environ) -> Callable[[Sequence[str]], None]:
    """A function that runs a program in a new window. Raises now if that could not work."""
    if sys.platform == "darwin":
        return lambda argv: programs.detach(["osascript", "-e", _APPLESCRIPT, shlex.join(argv)])
    terminal = shlex.split(environ.get("TERMINAL", ""))
    if not terminal:
        cause = "--open needs $TERMINAL, which is not set."
        raise ForkmuxError(cause, "Set it to your terminal, such as xterm.")
    if not programs.which(terminal[0], environ):
        raise programs.missing(terminal[0])
    # All but these follow xterm.
    flag = {"gnome-terminal": ["--"], "kitty": []}.get(os.path.basename(terminal[0]), ["-e"])
    return lambda argv: programs.detach([*terminal, *flag, *argv], env=environ)


def notify(text: str) -> None:
    if sys.platform == "darwin":
        programs.detach(["osascript", "-e", _NOTIFICATION, "--", text])
    else:
        # As the summary, since a body is read as markup.
        programs.detach(["notify-send", "--app-name=forkmux", "--", text])
