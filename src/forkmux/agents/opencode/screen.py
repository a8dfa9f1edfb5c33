"""What can be told from the pane of an OpenCode that runs without our plugin."""

import re

from forkmux.agents.base import Dialog
from forkmux.agents.kit import dialogs
from forkmux.agents.opencode.store import Store
from forkmux.model import NamedTuple
from forkmux.model.conversation import Status

_BAR = "┃"  # runs down the left of a prompt, a dialog and the input box
_LABEL = r"(?P<agent>[^·]+?)(?P<auto> auto)? ?·"
_PLACEHOLDER = r'Ask anything… "[^"]*"'
_ASKS = r"Permission required|Allow once|Always allow|Reject permission|esc\s+dismiss"
_OVERLAY = r"(?m)\S {6,}esc(?: {3,}|$)"
_SPINNER = r"[⬝■⋯]"


class Screen(NamedTuple):
    status: Status = Status.UNKNOWN
    drawn: bool = False
    draft: str | None = None
    agent: str | None = None  # with its words in capitals
    auto: bool = False
    openings: tuple[str, ...] = ()  # the first row of each block in the conversation


def parse(capture: str) -> Screen:
    rows = capture.splitlines()
    barred = [number for number, row in enumerate(rows) if row.lstrip().startswith(_BAR)]
    if not barred:
        return Screen()
    column, below = rows[barred[-1]].index(_BAR), rows[barred[-1] + 1 :]
    # No dialog has this edge under it. It ends where the sidebar begins.
    edge = re.match(r" *╹▀*", below[0]) if below else None
    *above, last = _blocks(rows, column, edge.end() if edge else None)
    firsts = (next(filter(None, block), "") for block in above)
    seen = Screen(drawn=True, openings=tuple(re.split(r" {3,}", row)[0] for row in firsts if row))

    text, _, label = "\n".join(last).rpartition("\n\n")
    selected = re.match(_LABEL, label)
    if not edge or not (selected or label == "Shell"):
        asks = re.search(_ASKS, "\n".join(last))
        return seen._replace(status=Status.WAITING if asks else Status.UNKNOWN)
    if re.search(_SPINNER, "".join(below)):
        status = Status.BUSY
    else:
        status = Status.WAITING if re.search(_OVERLAY, capture) else Status.IDLE
    if not selected:
        return seen._replace(status=status, draft=f"!{text.strip()}")
    draft = "" if re.fullmatch(_PLACEHOLDER, " ".join(text.split())) else text.strip()
    agent, auto = selected["agent"], bool(selected["auto"])
    return seen._replace(status=status, draft=draft, agent=agent, auto=auto)


def dialog_in(capture: str) -> Dialog | None:
    """A dialog takes the place of the input box. A list that the user has opened is none."""
    rows = capture.splitlines()
    barred = [row for row in rows if row.lstrip().startswith(_BAR)]
    last = _blocks(rows, barred[-1].index(_BAR), None)[-1] if barred else []
    if not re.search(_ASKS, "\n".join(last)):
        return None
    last = [re.split(r" {4,}", row)[0] for row in last]  # less the sidebar of a wide screen
    if titles := [n for n, row in enumerate(last) if "Permission required" in row]:
        about = "".join(dialogs.paragraphs(last[titles[0] + 1 :])[:1])
        return Dialog(dialogs.command(last) or re.sub(r"^\W ", "", about))
    return Dialog(dialogs.question(dialogs.before_answers(last)))


def status_line(capture: str) -> str:
    """What stands under the edge of the input box, where only OpenCode itself writes."""
    below = capture.rpartition(_BAR)[2].partition("\n")[2]
    return " ".join(below.partition("\n")[2].split()) if re.match(r" *╹", below) else ""


def _blocks(rows: list[str], column: int, right: int | None) -> list[list[str]]:
    blocks: list[list[str]] = []
    for previous, row in zip(["", *rows], rows, strict=False):
        if row.startswith(" " * column + _BAR):
            if not previous.startswith(" " * column + _BAR):
                blocks.append([])
            blocks[-1].append(row[column + 1 : right].strip())
    return blocks


def session_shown(store: Store, title: str, screen: Screen) -> str | None:
    """The one session that fits the terminal's title and the prompts on screen."""
    if title.startswith("OC | "):
        name = title.removeprefix("OC | ")
        fitting = store.titled(name.removesuffix("…").rstrip("\ufffd"), whole=name[-1:] != "…")
        if len(fitting) == 1:
            return store.root(fitting[0])
    elif title == "OpenCode" and screen.openings:  # the model has not named it
        fitting = store.titled("New session - ", whole=False)
    else:
        return None
    shown = {session: _among(screen.openings, store.prompts(session)) for session in fitting}
    evidence = set().union(*shown.values())
    holders = [session for session in fitting if evidence and shown[session] == evidence]
    return store.root(holders[0]) if len(holders) == 1 else None


def _among(rows: tuple[str, ...], prompts: list[str]) -> set[str]:
    starts = [" ".join(prompt.split()) for prompt in prompts]
    return {row for row in rows if any(s.startswith(" ".join(row.split())) for s in starts)}
