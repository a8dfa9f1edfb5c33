"""Text for the screens. All of it is built as `Text`, so none is ever read as markup."""

import re
import time
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from forkmux.model import ForkmuxError, counted, printable
from forkmux.model.conversation import Status
from forkmux.present import listing
from forkmux.present.cells import Cell

STATUS_STYLES = listing.STATUS_STYLES | {Status.WAITING: "bold yellow", Status.FAILED: "bold red"}
_LONGEST_PROSE = 20_000  # characters
_LONGEST_PATCH, _WIDEST_PATCH = 20_000, 1000  # lines, and characters of each
_DEEPEST_GUIDE = 8  # levels that are drawn


def prose(text: str, style: str = "") -> list[Text]:
    shown = printable(text[:_LONGEST_PROSE]).expandtabs(4)
    lines = [Text(line, style) for line in shown.split("\n")]
    if (rest := len(text) - _LONGEST_PROSE) > 0:
        lines.append(Text(f"… and {counted(rest, 'more character')}", "dim"))
    return lines


def failure(error: ForkmuxError, style: str = "red") -> list[Text]:
    return [*prose(error.cause, style), *prose(error.hint)]


def cell(text: str, width: int, style: str = "", *, keep_end: bool = False) -> Text:
    """Exactly `width` columns of one line."""
    text = printable(text).replace("\n", " ").replace("\t", " ")
    if cell_len(text) > width > 0 and keep_end:
        text = "…" + set_cell_size(text[::-1], width - 1)[::-1]
    elif cell_len(text) > width > 0:
        text = set_cell_size(text, width - 1) + "…"
    return Text(set_cell_size(text, max(width, 0)), style)


def line(text: str, style: str = "") -> Text:
    """One line, however long."""
    return Text(printable(text).replace("\n", " ").replace("\t", " "), style)


def styled(cells: Cell | list[Cell]) -> Text:
    """A line that a command would print."""
    parts = cells if isinstance(cells, list) else [cells]
    return Text.assemble(*(line(part) if isinstance(part, str) else line(*part) for part in parts))


def fitted(text: Text, width: int, *, keep_end: bool = False) -> Text:
    """As `cell`, for a line that has its styles."""
    if keep_end:
        return cell(text.plain, width, str(text.style), keep_end=True)
    if width <= 0:
        return Text()
    text = Text.assemble(text)
    text.truncate(width, overflow="ellipsis", pad=True)
    return text


def guides(depths: Sequence[int]) -> list[str]:
    """The lines to draw before each row of an outline."""
    drawn, continued = [], set[int]()  # the depths at which a later sibling follows
    for depth in reversed(depths):
        first = max(depth - _DEEPEST_GUIDE, 0) + 1
        guide = "".join("│ " if level in continued else "  " for level in range(first, depth))
        if depth > 0:
            guide += "├ " if depth in continued else "└ "
        drawn.append(f"…{guide}" if first > 1 else guide)
        continued = {level for level in continued if level < depth} | {depth}
    return drawn[::-1]


def when(seconds: float) -> str:
    """A time and not an age, which would have to be redrawn as it grew."""
    then, now = time.localtime(seconds), time.localtime()
    if then.tm_year != now.tm_year:
        return time.strftime("%Y", then)
    return time.strftime("%H:%M" if then.tm_yday == now.tm_yday else "%b %d", then)


def patch(text: str) -> list[Text]:
    lines = text.split("\n", _LONGEST_PATCH)
    drawn, in_hunk = [], False
    for line in lines[:_LONGEST_PATCH]:
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
        style = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "") if in_hunk else "dim"
        shown = printable(line[:_WIDEST_PATCH].removesuffix("\r")).replace("\n", "␍")
        if line.startswith("diff "):
            drawn.append(Text(re.sub(r"^diff --git a/(.*) b/\1$", r"\1", shown), "bold"))
        elif in_hunk or not line.startswith(("index ", "--- ", "+++ ")):
            drawn.append(Text(shown.expandtabs(4), style, no_wrap=True))
    if lines[_LONGEST_PATCH:]:
        drawn.append(Text("… `forkmux diff` prints the rest.", "yellow"))
    return drawn


def pane(captured: str) -> list[Text]:
    """A pane's colours are kept. Its links are dropped, and any other escape is shown as text."""
    unlinked = re.sub(r"\x1b\]8;[^\x1b]*\x1b\\|[\x0e\x0f]", "", captured)
    parts = re.split(r"(\x1b\[[\d;:]*m)", unlinked)
    parts[::2] = map(printable, parts[::2])
    lines = list(Text.from_ansi("".join(parts).expandtabs()).split())
    while lines and not lines[-1].plain.strip():
        lines.pop()
    return lines
