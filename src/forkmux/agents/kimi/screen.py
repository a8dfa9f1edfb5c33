"""Reading Kimi Code's screen."""

import re

from forkmux.agents.base import Dialog
from forkmux.agents.kit import dialogs
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status

# Only the footer and a list of completions may follow the input box.
_BOX = r"(?m)^ ╭.*╮\n((?: │.*\n)+) ╰.*╯((?:\n(?: │.*| ╰.*))*(?:\n.*){0,2})\Z"
_DIALOG = r"(?m)^ ─{10,}(\n.*){0,2}\Z"
_SPINNER = r"(?m)^ +[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏🌑-🌘]"
_WELCOME = r"(?m)^ │  Session:(?: +(session_[0-9a-f-]{8,}))?"


class Screen(NamedTuple):
    status: Status
    draft: str | None = None  # None if there is no input box, or it is in shell mode
    planning: bool = False


def read(shown: str) -> Screen:
    shown = re.sub(r"(?m) +$", "", shown).rstrip()
    box = re.search(_BOX, shown)
    if not box or box[1][3:4] not in (">", "!"):
        return Screen(Status.WAITING if re.search(_DIALOG, shown) else Status.UNKNOWN)
    activity = "\n".join(shown[: box.start()].splitlines()[-2:])
    typed = "\n".join(line[5:].rstrip("│ ") for line in box[1].splitlines()).strip()
    return Screen(
        Status.BUSY if re.search(_SPINNER, activity) else Status.IDLE,
        typed if box[1][3] == ">" else None,
        planning=bool(re.search(r"(?m)^ ([\w ]+ )?plan  ", box[2])),
    )


def dialog_in(shown: str) -> Dialog | None:
    """A dialog stands between the last two rules."""
    blocks = re.split(r"(?m)^ ─{10,}.*\n?", shown)
    if len(blocks) < 3:
        return None
    rows = dialogs.before_answers(blocks[-2].splitlines())
    opening = " ".join([row.strip() for row in rows if row.strip()][:2])
    if opening.startswith("▶ "):  # an approval, whose second row names what it is for
        return Dialog(dialogs.command(rows) or opening[2:])
    return Dialog(dialogs.question(rows).removeprefix("? "))


def named_session(shown: str) -> str | None:
    """The id in the last welcome box, which a narrow pane cuts short. Empty if it has none yet."""
    found: list[str] = re.findall(_WELCOME, shown)
    return found[-1] if found else None
