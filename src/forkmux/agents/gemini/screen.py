"""Reading Gemini CLI's screen and window title."""

import re
from itertools import pairwise
from typing import NamedTuple

from forkmux.model.conversation import Status
from forkmux.system.tmux import Pane

_TITLES = {"◇": Status.IDLE, "✦": Status.BUSY, "⏲": Status.BUSY, "✋": Status.WAITING}
_MODES = {
    r"plan \S+ to manual|● plan$": "plan",
    r"\S+ to accept edits": "default",
    r"auto-accept edits|● auto edit$": "auto_edit",
    r"YOLO \S+|● YOLO$": "yolo",
}
_PLACEHOLDER = r"Type your message|Press '(Esc|i)' for (NORMAL|INSERT) mode"
# A prompt that was sent looks just like the input box. What stands around it tells them apart.
_PROMPT = r"(?m)^ ([>*!])(?:(?: |\n+   )(.*(?:\n   .*)*))?$"
_SAID_SINCE = r"(?m)^ ?[✦╭│╰ℹ✕⚠❯]|\(esc to cancel|^ \S+ to accept edits|^ (auto-accept|plan|YOLO) "
_DIALOG = r"╯\s*(\n.*){0,2}\Z|^ Chat Sessions \("
# Plan mode refuses commands and edits, so it never asks about one.
_NOT_PLANNING = r"Allow execution of|Apply this change\?"

# It starts again after a trust or login dialog, below all that it drew the first time.
_RESTART = r"(?m)^ *(?:Gemini CLI is restarting to apply|Logging in with Google\.{3} Restarting).*"


class Screen(NamedTuple):
    status: Status
    draft: str | None = None  # None if there is no input box, or it is in shell mode
    mode: str | None = None
    model: str | None = None
    above: str = ""  # what stands over the input box, or everything if there is none
    restarted: bool = False


def of(pane: Pane | None, *, history: bool = False) -> Screen:
    return read(pane.capture(history=history), pane.title) if pane else Screen(Status.UNKNOWN)


def read(shown: str, title: str) -> Screen:
    *earlier, latest = re.split(_RESTART, shown)
    return _read(latest, title)._replace(restarted=bool(earlier))


def _read(shown: str, title: str) -> Screen:
    shown = re.sub(r"(?m) +$", "", shown).rstrip()
    titled = _TITLES.get(title[:1])
    box = next(reversed(list(re.finditer(_PROMPT, shown))), None)
    if box is None or re.search(_SAID_SINCE, shown[box.end() :]):
        if titled is Status.WAITING or re.search(_DIALOG, shown, re.MULTILINE):
            asks_to_act = re.search(_NOT_PLANNING, shown.rpartition("\n╭")[2])
            return Screen(Status.WAITING, mode="default" if asks_to_act else None, above=shown)
        return Screen(Status.BUSY if titled is Status.BUSY else Status.UNKNOWN, above=shown)

    above = shown[: box.start()]
    status_lines = [line.strip() for line in above.splitlines() if line.strip("▄ ")][-4:]
    working = any("(esc to cancel" in line for line in status_lines)
    typed = re.sub(r"\n   ", "\n", box[2] or "").strip()
    return Screen(
        status=titled or (Status.BUSY if working else Status.IDLE),
        draft=None if box[1] == "!" else "" if re.match(_PLACEHOLDER, typed) else typed,
        mode="yolo" if box[1] == "*" else _mode(status_lines[-2:]),
        model=_model(shown[box.end() :]),
        above=above,
    )


def prompts(above: str) -> list[str]:
    """The first paragraph of each prompt that was sent, oldest first."""
    return [found[2] for found in re.finditer(_PROMPT, above) if found[1] == ">" and found[2]]


def _mode(lines: list[str]) -> str | None:
    found = (mode for label, mode in _MODES.items() for line in lines if re.match(label, line))
    return next(found, None)


def _model(footer: str) -> str | None:
    """The footer's cell under "/model", which is aligned to the left or, if last, to the right."""
    for labels, values in pairwise(footer.splitlines()):
        if label := re.search(r"(?<!\S)/model\b", labels):
            for cell in re.finditer(r"\S+(?: \S+)*", values):
                if cell.start() < label.end() and label.start() < cell.end():
                    name = "auto" if cell[0].startswith("Auto") else cell[0]
                    return name if re.fullmatch(r"[\w./:-]+", name) else None
    return None
