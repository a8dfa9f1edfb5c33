"""Our marked block in a file where `#` starts a comment."""

import re
from collections.abc import Sequence

BEGIN = "# >>> forkmux >>>"
END = "# <<< forkmux <<<"
_NOTE = "# `forkmux setup` rewrites these lines. Put your own outside the markers."


def find(text: str) -> tuple[int, int] | None:
    """Where the block starts and ends. Raises ValueError if its markers do not pair up."""
    marks = list(re.finditer(rf"(?m)^[ \t]*({BEGIN}|{END})[ \t\r]*(?:\n|\Z)", text))
    if not marks:
        return None
    if [mark[1] for mark in marks] == [BEGIN, END]:
        return marks[0].start(), marks[1].end()
    if marks[0][1] == END:
        wrong, problem = marks[0], f"has no `{BEGIN}` above it"
    elif len(marks) == 1 or marks[1][1] == BEGIN:
        wrong, problem = marks[0], f"has no `{END}` below it"
    else:
        wrong, problem = marks[2], "comes after forkmux's block has ended"
    line = text.count("\n", 0, wrong.start()) + 1
    raise ValueError(f"line {line}: `{wrong[1]}` {problem}")


def gap_after(text: str) -> str:
    """What goes between the user's last line and a new block."""
    if not text or _script_start(text):
        return ""
    return "\n" if text.endswith("\n") else "\n\n"


def put(text: str, lines: Sequence[str]) -> str:
    """Replace the block where it stands, or add it at the end."""
    block = "\n".join([BEGIN, _NOTE, *lines, END, ""])
    if span := find(text):
        return text[: span[0]] + block + text[span[1] :]
    place = _script_start(text) or len(text)
    return text[:place] + gap_after(text) + block + text[place:]


def _script_start(text: str) -> int | None:
    """The tmux.conf of "Oh my tmux!" runs its own last part as a shell script."""
    found = re.search(r"(?m)^# EOF$", text) if text.startswith("# : << ") else None
    return found.start() if found else None


def take_out(text: str, gap: str = "") -> str:
    """The text without the block, and without the `gap` that was added along with it."""
    if not (span := find(text)):
        return text
    above, below = text[: span[0]], text[span[1] :]
    if above.endswith("\n\n"):
        # Lines below the block need the line above it to stay ended.
        above = above.removesuffix(gap[:1] if below else gap)
    return above + below
