"""Reading Codex's screen and its terminal title."""

import re

from forkmux.agents.base import Dialog
from forkmux.agents.kit import dialogs
from forkmux.agents.kit.terminal import STYLE, without_faint, without_styles
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status
from forkmux.system.tmux import Pane

# `run-state` tells busy from idle with animations off, and `thread-id` names the conversation.
TITLE_ITEMS = ("activity", "run-state", "thread-title", "project", "thread-id")
# The input box's mark has a style of its own. A dialog's shares that of the chosen line, and an
# earlier prompt's that of the space after it.
_BOX = re.compile(rf"(?:{STYLE})*[›»!](?:{STYLE}|$)")
_PROMPT = re.compile(rf"(?:{STYLE})*› {STYLE}")
_DIALOG = r"(?m)^› \d+\. |^ *🔒|(?i:enter (to )?(select|confirm|continue))"


class Screen(NamedTuple):
    status: Status
    starting: bool = False
    draft: str | None = None  # None if the input box takes no keys now
    background_job: bool = False
    prompts: tuple[str, ...] = ()  # the first line of each that is in view


def of(pane: Pane | None) -> Screen:
    return read(pane.capture(styles=True), pane.title) if pane else Screen(Status.UNKNOWN)


def read(styled: str, title: str) -> Screen:
    rows = styled.rstrip("\n").split("\n")
    plain = [without_styles(row) for row in rows]
    prompts = tuple(plain[n][2:].strip() for n, row in enumerate(rows) if _PROMPT.match(row))
    box = next((n for n in reversed(range(len(rows))) if _BOX.match(rows[n])), None)
    announced = status_in(title)
    if box is None or re.search(r"(?m)^› \d+\. ", "\n".join(plain[box + 1 :])):
        is_dialog = re.search(_DIALOG, "\n".join(plain))
        status = Status.WAITING if is_dialog else announced or Status.UNKNOWN
        return Screen(status, prompts=prompts)
    bright = without_faint(styled).split("\n")[box : len(rows)]
    around = "\n".join(plain[max(box - 4, 0) : box] + plain[box + 1 :])
    is_working = "esc to interrupt" in around
    return Screen(
        announced or (Status.BUSY if is_working else Status.IDLE),
        # It draws this much before it has read its config, and a trust dialog may come next.
        starting=plain[-1].strip() == "? for shortcuts" and "·" not in around and not announced,
        # The whole box is faint while Enter would rewind.
        draft=_draft(bright, plain[box:]) if bright[0][:1].strip() else None,
        background_job=bool(re.search(r"\d+ background terminals? running", around)),
        prompts=prompts,
    )


def status_in(title: str) -> Status | None:
    if re.match(r"\[ [!.] \] Action Required", title):
        return Status.WAITING
    is_busy = re.match(r"[\u2800-\u28ff]|(Working|Thinking|Waiting)( \||$)", title)
    return Status.BUSY if is_busy else None


def _draft(bright: list[str], plain: list[str]) -> str:
    # A box with more lines than it shows has faint arrows at its edge, even beside an empty line.
    plain = [
        row.rstrip()[:-1] if row.rstrip()[-1:] in ("↑", "↓") and row.strip() != lit.strip() else row
        for row, lit in zip(plain, bright, strict=True)
    ]
    if bright[0].strip() in ("›", "»") and plain[0][1:].strip():
        return ""  # the placeholder
    # The box ends at a rule or, where it is tinted instead, at the gap above the footer.
    rules = [n for n, row in enumerate(plain) if row.startswith("─")]
    gaps = [n for n, row in enumerate(plain) if not row.strip()]
    end = next(iter(rules + gaps[-1:]), 1)
    text = "\n".join(row[2:].rstrip() for row in plain[:end])
    return f"!{text}" if plain[0].startswith("!") else text or " "


def dialog_in(shown: str) -> Dialog:
    """A dialog has no frame. It follows the last thing that was said, whose mark is in column 0."""
    if locked := re.search(r"(?m)^ *🔒 +(.+?)(?:  |$)", shown):
        return Dialog(locked[1])
    rows = dialogs.before_answers(shown.splitlines())
    said = [number for number, row in enumerate(rows) if row[:1].strip()]
    rows = rows[said[-1] + 1 :] if said else rows
    if said and "" in rows:  # the rest of what was said
        rows = rows[rows.index("") :]
    opening = [number for number, row in enumerate(rows) if row.startswith("  Would you like to ")]
    if not opening:
        asked = [row for row in rows if not re.match(r" *Question \d+/\d+", row)]
        return Dialog(dialogs.question(asked))
    rows = rows[opening[-1] :]
    return Dialog(dialogs.command(rows) or " ".join(dialogs.paragraphs(rows)))
