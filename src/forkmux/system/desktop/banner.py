"""Desktop notifications."""

import sys

from forkmux.system import programs

_APPLESCRIPT = 'on run argv\ndisplay notification (item 1 of argv) with title "forkmux"\nend run'


def notify(text: str) -> None:
    if sys.platform == "darwin":
        programs.detach(["osascript", "-e", _APPLESCRIPT, "--", text])
    else:
        # As the summary, since a body is read as markup.
        programs.detach(["notify-send", "--app-name=forkmux", "--", text])
