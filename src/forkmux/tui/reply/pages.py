"""What the reply screen shows: an agent's screen, made to fit, or its last answer."""

import re

from rich.console import Console
from rich.text import Text

from forkmux.model import forkmux_words, one_line
from forkmux.model.conversation import Delivery, Status
from forkmux.tui import render
from forkmux.tui.reply import keys
from forkmux.workflows.attend.answering import Dialog, View

_FILLING = r"(?<=\S)( {3,})|([─━╌═▀▄])\2{3,}|^ {9,}"  # an indentation is kept, unless it centres
_EMPTY = r"[\s│┃]*"
_CONSOLE = Console()


def agent_screen(captured: str, width: int) -> list[Text]:
    """No word is cut off. Rules and gaps shrink first, and then the line is wrapped."""
    lines: list[Text] = []
    was_empty = True
    for line in render.pane(captured):
        is_empty = re.fullmatch(_EMPTY, line.plain) is not None
        if not (is_empty and was_empty):
            line = _shrunk(line, width)
            lines += [line] if line.cell_len <= width else line.wrap(_CONSOLE, width)
        was_empty = is_empty
    return lines


def _shrunk(line: Text, width: int) -> Text:
    line = line[: len(line.plain.rstrip())]
    while (excess := line.cell_len - width) > 0:
        runs = [found.span() for found in re.finditer(_FILLING, line.plain)]
        if not runs:
            break
        start, end = max(runs, key=lambda run: run[1] - run[0])
        line = line[: max(end - excess, start + 2)] + line[end:]
    return line


def exchange(view: View, name: str) -> list[Text]:
    told, lines = view.exchange, []
    if prompt := one_line(forkmux_words.shown(told.prompt), 300):
        lines += [Text.assemble(("You: ", "cyan"), (prompt, "dim")), Text()]
    lines += render.prose(told.answer.strip()) if told.answer else [Text("No answer yet.", "dim")]
    if told.trouble:
        lines += [Text(), *render.prose(told.trouble, "red")]
    if view.status is Status.WAITING:
        lines += [Text(), Text("It waits for you, but its dialog is not showing here.", "yellow")]
    for message in told.undelivered:
        label = (
            ("Not delivered: ", "red") if message.state is Delivery.FAILED else ("Queued: ", "cyan")
        )
        lines += [Text(), Text.assemble(label, one_line(message.text, 300))]
        if message.state is Delivery.FAILED:
            lines += render.prose(f"{message.problem} `forkmux send {name} --retry` tries again.")
    return lines


def controls(
    name: str, dialog: Dialog | None, is_writing: bool, is_ready: bool
) -> tuple[Text, list[tuple[str, str]]]:
    """A line that says where the keys go while there is a dialog, and the keys to show."""
    scroll, leave = ("pageup", "scroll"), (keys.LEAVE, "leave without answering")
    if not dialog:
        return Text(), [("enter", "send"), ("ctrl+j", "new line"), scroll, ("escape", "leave")]
    if is_writing:
        banner = Text(f"{name} has a question. Your keys still go into your reply.", "bold yellow")
        return banner, [(keys.SWITCH, "to the dialog"), ("enter", "queue reply"), scroll, leave]
    hints = [(keys.SWITCH, "write a reply"), scroll, leave]
    if not is_ready:
        return Text("Keys are held back for a moment, while you read this.", "dim"), hints
    return Text(f" Your keys go to {name}, Enter and Esc too. ", "bold reverse yellow"), hints
