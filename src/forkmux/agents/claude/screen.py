"""What only Claude Code's screen shows: the input box, the permission mode, start-up dialogs."""

import re
from typing import NamedTuple

from forkmux.agents.kit.keyboard import without_faint
from forkmux.system.tmux import Pane

# The box lies between two rules. Dialogs and the list of jobs draw ❯ too, with a plain space after
# it. A long draft scrolls the ❯ out of sight.
_BOX = (
    r"(?m)^(?P<notices>.*)\n(?:.*─\n(?P<sign>[❯!])\xa0|─+ ↑ \d+ more .*─\n)"
    r"(?P<draft>.*(?:\n(?!─).*)*)\n─.*(?P<footer>(?:\n(?!─).*)*)\Z"
)
_DIALOG = r"(?im)^\s*❯ \S|enter to (confirm|continue)|esc to (cancel|exit)"
_ESCAPES = r"\x1b\[[\d;:]*m|\x1b\]8;.*?\x1b\\"
# The cursor is drawn over a placeholder's first letter, which is then not faint like the rest.
_CURSOR_ON_PLACEHOLDER = r"\x1b\[7m(?:\x1b\[[\d;]*m)*(.)(?=\x1b\[0;2m)"
# By their first word, which a narrow pane does not cut off.
_MODES = {
    "manual": "default",
    "plan": "plan",
    "accept": "acceptEdits",
    "auto": "auto",
    "bypass": "bypassPermissions",
    "don't": "dontAsk",
}


class Box(NamedTuple):
    draft: str
    stashed: bool  # an earlier draft is put aside, and a second would replace it
    mode: str | None


def box(pane: Pane | None) -> Box | None:
    return box_in(pane.capture(styles=True)) if pane else None


def box_in(styled: str) -> Box | None:
    """The input box, unless something covers it."""
    styled = f"\n{styled}"
    plain = re.sub(_ESCAPES, "", styled)
    found = re.search(_BOX, plain)
    if not found:
        return None
    first, last = (plain.count("\n", 0, place) for place in found.span("draft"))
    typed = without_faint(re.sub(_CURSOR_ON_PLACEHOLDER, " ", styled)).split("\n")[first : last + 1]
    draft = "\n".join(line[2:].rstrip() for line in typed).strip()
    # The user's own status line is drawn above the line with the mode.
    modes = re.findall(r"(?m)^\s*(?:-- [A-Z ]+ -- )?(?:⏸|⏵⏵) ([\w']+)", found["footer"])
    return Box(
        {"❯": "", "!": "!", None: "…"}[found["sign"]] + draft,
        found["notices"].rstrip().endswith("stashed"),
        _MODES.get(modes[-1]) if modes else None,
    )


def shows_dialog(pane: Pane) -> bool:
    screen = pane.capture()
    return not box_in(screen) and re.search(_DIALOG, screen) is not None
