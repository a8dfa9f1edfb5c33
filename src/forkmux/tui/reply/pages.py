"""What the reply screen shows: an agent's screen, made to fit, or its last answer."""

import re

from rich.console import Console
from rich.style import Style
from rich.text import Text

from forkmux.model import forkmux_words, one_line
from forkmux.model.conversation import Delivery, Message, Status
from forkmux.tui import render
from forkmux.tui.reply import keys
from forkmux.workflows.attend.answering import Dialog, View

_FILLING = r"(?<=\S)( {3,})|([─━╌═▀▄])\2{3,}|^ {9,}"  # an indentation is kept, unless it centres
_EMPTY = r"[\s│┃]*"
_NO_DIALOG = (
    "It waits for you, but shows no dialog that can be answered from here. Text in its input "
    "box may be holding that back, so go to its pane."
)
_CONSOLE = Console()


def agent_screen(captured: str, width: int) -> list[Text]:
    """No word is cut off. Rules and gaps shrink first, and then the line is wrapped."""
    lines: list[Text] = []
    was_empty = True
    for line in render.pane(captured):
        is_empty = re.fullmatch(_EMPTY, line.plain) is not None
        if not (is_empty and was_empty):
            line = _shrunk(line, width)
            parts = [line] if line.cell_len <= width else _wrapped(line, width)
            lines += [_filled(part, width) for part in parts]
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


def _wrapped(line: Text, width: int) -> list[Text]:
    """Inside the dialog's left border, and less its right one, which would land in the text."""
    line = line[: len(line.plain.rstrip(" │"))]
    indent = min(len(line.plain) - len(line.plain.lstrip(" │┃")), width // 2)
    return [line[:indent] + part for part in line[indent:].wrap(_CONSOLE, width - indent)]


def _filled(line: Text, width: int) -> Text:
    """tmux leaves out the blanks at the end of a line, and with them an agent's own background."""
    background = line.get_style_at_offset(_CONSOLE, 0).bgcolor if line else None
    if background is None or background.is_default or line.plain[0] != " ":
        return line
    return Text.assemble(line, (" " * (width - line.cell_len), Style(bgcolor=background)))


def exchange(view: View, name: str) -> list[Text]:
    told, lines = view.exchange, []
    if prompt := one_line(forkmux_words.shown(told.prompt), 300):
        lines += [Text.assemble(("You: ", "cyan"), (prompt, "dim")), Text()]
    is_over = told.prompt and not view.status.is_mid_turn
    silence = Text("It gave no answer." if is_over else "No answer yet.", "dim")
    if told.answer:
        lines += render.prose(told.answer.strip())
    elif told.prompt or not (view.conversation.host and view.status is Status.UNKNOWN):
        lines.append(silence)
    if told.trouble:
        lines += [Text(), *render.prose(told.trouble, "red")]
    if view.status is Status.WAITING:
        lines += [Text(), Text(_NO_DIALOG, "yellow")]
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
        banner = Text(f"{name} has a question. Your keys still go into your reply.", "bold")
        return banner, [(keys.SWITCH, "to the dialog"), ("enter", "queue reply"), scroll, leave]
    hints = [(keys.SWITCH, "write a reply"), scroll, leave]
    if not is_ready:
        return Text("Keys are held back for a moment, while you read this.", "dim"), hints
    return Text(f" Your keys go to {name}, Enter and Esc too. ", "bold reverse"), hints


def outcome(message: Message, name: str) -> tuple[str, str]:
    """A line, and its style."""
    if message.state is Delivery.ARRIVED:
        return f"Sent to {name}.", "green"
    if message.state is Delivery.FAILED:
        return f"It did not reach {name}. {message.problem}", "red"
    if message.problem:
        return f"Handed to {name}, but not confirmed: {message.problem}", "yellow"
    return f"Queued for {name}. It will arrive when that is safe.", "green"
