"""Opening a window of the user's terminal emulator."""

import os
import sys
from collections.abc import Callable, Sequence

from forkmux.model import Environ, ForkmuxError
from forkmux.system import programs

_APPLESCRIPT = """on run argv
tell application "Terminal" to do script (item 1 of argv)
tell application "Terminal" to activate
end run"""


def opener(environ: Environ) -> Callable[[Sequence[str]], None]:
    """A function that runs a program in a new window. Raises now if that could not work."""
    import shlex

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
