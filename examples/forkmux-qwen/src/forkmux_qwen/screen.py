"""Reading Qwen Code's screen, which alone shows its status, its mode and the user's draft."""

import re

from forkmux.agents import Instance
from forkmux.agents.base import Dialog
from forkmux.agents.kit import dialogs
from forkmux.agents.kit.terminal import STYLE, without_styles
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status

# The input box lies between two rules. What a model says is indented, so it cannot pass for one.
_BOX = r"(?m)^─{3}.*\n(?P<sign>[>*!])(?P<typed>.*\n(?: .*\n|\n)*)─+$(?P<footer>(?:\n(?!─).*)*)\Z"
_DIALOG = r"(?m)^[ │]+› 1\. |(?:╯|Waiting for user confirmation\.*)\Z"
_PLACEHOLDER = "Type your message"
_COLOUR = r"\x1b\[(3[0-7]|9[0-7]|38;[\d;]+)m"
_MODES = {
    "plan mode": "plan",
    "⏸ Ask permissions": "default",
    "auto-accept edits": "auto-edit",
    "Auto mode": "auto",
    "YOLO mode": "yolo",
}


class Screen(NamedTuple):
    status: Status = Status.UNKNOWN
    draft: str | None = None  # None if there is no box that would send words and nothing else
    mode: str | None = None
    in_vim_command_mode: bool = False


def of(instance: Instance | None) -> Screen:
    pane = instance.pane if instance else None
    return read(pane.capture(styles=True), pane.title) if pane else Screen()


def read(styled: str, title: str = "") -> Screen:
    """From a capture with styles. The title's first sign is the same in every language."""
    shown = re.sub(r"(?m) +$", "", without_styles(styled)).rstrip()
    if not (box := re.search(_BOX, shown)):
        asks = title.startswith("✳") or re.search(_DIALOG, shown)
        return Screen(Status.WAITING if asks else Status.UNKNOWN)
    above, footer = shown[: box.start()].splitlines(), box["footer"]
    if "Initializing..." in footer:
        return Screen()
    is_busy = title.startswith("◐") or "esc to cancel)" in "".join(above[-1:])
    # A zero-width space follows the cursor.
    rows = box["typed"].replace("\u200b", "").splitlines()
    draft = "\n".join(row.strip() for row in rows).strip()
    if draft.startswith(_PLACEHOLDER) or _is_suggestion(styled.split("\n")[len(above) + 1 :]):
        draft = ""
    sends_words = box["sign"] != "!" and "Attachments:" not in "".join(above[-1:])
    label = re.search(rf"(?m)^  (?:Enter to steer .* · )?({'|'.join(_MODES)})", footer)
    return Screen(
        Status.BUSY if is_busy or "Enter to steer" in footer else Status.IDLE,
        draft if sends_words else None,
        _MODES[label[1]] if label else None,
        in_vim_command_mode="-- NORMAL --" in footer,
    )


def _is_suggestion(rows: list[str]) -> bool:
    """An empty box may propose a prompt: under the cursor, in the colour of the footer's hints."""
    after_cursor = re.match(rf"(?:{STYLE})*[>*] (?:{STYLE})+[^\x1b]((?:{STYLE})+)[^\x1b]", rows[0])
    colour = re.findall(_COLOUR, after_cursor[1]) if after_cursor else []
    return bool(colour) and colour[-1:] == re.findall(_COLOUR, "".join(rows[1:]))[-1:]


def dialog_in(shown: str) -> Dialog:
    rows = dialogs.before_answers([row.strip(" │█") for row in shown.splitlines()])
    return Dialog(dialogs.question(rows[-8:]))
