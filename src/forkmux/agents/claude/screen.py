"""What only Claude Code's screen shows: the input box, the permission mode, start-up dialogs."""

import re

from forkmux.agents import Instance, base
from forkmux.agents.claude import words
from forkmux.agents.kit import dialogs, terminal
from forkmux.model import NamedTuple
from forkmux.system.tmux import Pane

# The box lies between two rules. Dialogs and the list of jobs draw ❯ too, with a plain space after
# it. A long draft scrolls the ❯ out of sight.
_BOX = (
    r"(?m)^(?P<notices>.*)\n(?:.*─\n(?P<sign>[❯!])\xa0|─+ ↑ \d+ more .*─\n)"
    r"(?P<draft>.*(?:\n(?!─).*)*)\n─.*(?P<footer>(?:\n(?!─).*)*)\Z"
)
_DIALOG = r"(?im)^\s*❯ \S|enter to (confirm|continue)|esc to (cancel|exit)"
_LIMIT_DIALOG = r"What do you want to do\? .*Stop and wait for limit to reset"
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
STASH = "\x13"  # Ctrl+S. The draft comes back after the next message.
_ERASE = "\x7f" * 800  # backspaces. A longer paste is folded, and goes with one


class Box(NamedTuple):
    draft: str
    stashed: bool  # an earlier draft is put aside, and a second would replace it
    mode: str | None


class Input(terminal.PasteInput):
    draft_keys = terminal.DraftKeys(STASH, STASH, "empty it and press Ctrl+S", _ERASE)
    turn_lag = 0.05

    def draft(self, instance: Instance) -> str | None:
        shown = box(instance.pane)
        return shown.draft if shown else None

    def holds_unsent(self, instance: Instance) -> bool:
        shown = box(instance.pane)
        return not shown or bool(shown.draft) or shown.stashed

    def as_words(self, instance: Instance, text: str) -> str:
        return words.for_input_box(text)

    def deliver(self, instance: Instance, text: str) -> base.Handover:
        shown = box(instance.pane)
        # A lone ! is the empty box of shell mode, and a second draft would replace the first.
        if not shown or shown.draft == "!" or (shown.draft and shown.stashed):
            return base.Handover.NOT_NOW
        return super().deliver(instance, text)


def box(pane: Pane | None) -> Box | None:
    return box_in(pane.capture(styles=True)) if pane else None


def box_in(styled: str) -> Box | None:
    """The input box, unless something covers it."""
    styled = f"\n{styled}"
    plain = terminal.without_styles(styled)
    found = re.search(_BOX, plain)
    if not found:
        return None
    first, last = (plain.count("\n", 0, place) for place in found.span("draft"))
    bright = terminal.without_faint(re.sub(_CURSOR_ON_PLACEHOLDER, " ", styled))
    typed = bright.split("\n")[first : last + 1]
    draft = "\n".join(line[2:].rstrip() for line in typed).strip()
    # The user's own status line is drawn above the line with the mode.
    modes = re.findall(r"(?m)^\s*(?:-- [A-Z ]+ -- )?(?:⏸|⏵⏵) ([\w']+)", found["footer"])
    return Box(
        {"❯": "", "!": "!", None: "…"}[found["sign"]] + draft,
        found["notices"].rstrip().endswith("stashed"),
        _MODES.get(modes[-1]) if modes else None,
    )


def around_box(shown: str) -> tuple[str, str]:
    """What stands over the input box and what stands under it. Both are empty with no box."""
    shown = f"\n{shown}"
    found = re.search(_BOX, shown)
    return (shown[: found.end("notices")], found["footer"]) if found else ("", "")


def is_limit_dialog(shown: str) -> bool:
    return re.match(_LIMIT_DIALOG, " ".join((_dialog_body(shown) or "").split())) is not None


def shows_dialog(pane: Pane) -> bool:
    screen = pane.capture()
    return not box_in(screen) and re.search(_DIALOG, screen) is not None


def _dialog_body(shown: str) -> str | None:
    blocks = re.split(r"(?m)^ *[─▔]{10,}.*\n", shown)
    return next((block for block in reversed(blocks) if re.search(_DIALOG, block)), None)


def dialog_in(shown: str) -> base.Dialog | None:
    """A dialog stands under a rule. What it would run or write is between two dashed ones."""
    body = _dialog_body(shown)
    if body is None:
        return None
    if is_limit_dialog(shown):
        return base.Dialog("Usage limit reached. What do you want to do?", is_limit=True)
    pieces = re.split(r"(?m)^ *╌{10,} *\n", body)
    heading = pieces[0].strip().partition("\n")[0].strip()
    if len(pieces) > 2 and heading.startswith("Bash command"):
        return base.Dialog("$ " + " ".join(re.sub(r"(?m)^ *│", "", pieces[1]).split()))
    around = pieces if len(pieces) == 1 else [pieces[0], pieces[-1]]
    rows = dialogs.before_answers("\n".join(around).splitlines())
    asks = dialogs.question(rows)
    if asks == "Do you want to proceed?":  # which says nothing by itself
        asks = " ".join(dialogs.paragraphs(rows))
    return base.Dialog(asks)
