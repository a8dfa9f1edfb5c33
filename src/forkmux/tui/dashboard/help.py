"""The `?` page, and the palette that finds any action by typing."""

import re
from itertools import zip_longest

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from forkmux.tui import list_dialog, marks, render, scrolling
from forkmux.tui.dashboard.commands import COMMANDS, Group
from forkmux.tui.dashboard.keys import Keymap
from forkmux.tui.widgets import FilterInput, Hints, key_name, labelled

_KEYS, _DOES, _ACTION = 9, 53, 12  # widths
_COLUMN, _GUTTER = _KEYS + _DOES + _ACTION + 1, 6


def page(keymap: Keymap, width: int) -> list[Text]:
    sections = [_section(keymap, group) for group in Group]
    legend = (
        Text.assemble(" ", render.cell(sign, _KEYS, style), means)
        for sign, style, means in marks.LEGEND
    )
    sections.append([Text("Marks", "bold"), *legend, Text()])
    lines = [line for section in sections for line in section]
    if width >= 2 * _COLUMN + _GUTTER + 4:
        left: list[Text] = []
        while len(left) + len(sections[0]) // 2 < len(lines) // 2:
            left += sections.pop(0)
        pairs = zip_longest(left, lines[len(left) :], fillvalue=Text())
        lines = [render.fitted(one, _COLUMN + _GUTTER) + other for one, other in pairs]
    example = 'To change a key, name its action under [dashboard_keys]: fork = "b,f5"'
    return [*lines, Text(example, "dim")]


def _section(keymap: Keymap, group: Group) -> list[Text]:
    lines = [Text(group.replace("_", " ").capitalize(), "bold")]
    for action, command in COMMANDS.items():
        if command.group is group:
            keys = render.cell(_keys(keymap, action), _KEYS, "bold cyan")
            if not keymap.keys(action):
                keys = render.cell("palette", _KEYS, "dim")
            does = render.cell(command.does, _DOES)
            lines.append(Text.assemble(" ", keys, does, (action, "dim")))
    return [*lines, Text()]


def _keys(keymap: Keymap, action: str) -> str:
    return " ".join(map(key_name, keymap.keys(action)))


class Palette(list_dialog.ListDialog[str, str]):
    """It closes with the name of an action."""

    AUTO_FOCUS = "FilterInput"
    BINDINGS = [
        *scrolling.ROW_BINDINGS,
        Binding("enter", "choose", "run", priority=True),
        Binding("escape", "close", "close"),
    ]

    def __init__(self, keymap: Keymap, subject: str | None, likely: list[str]) -> None:
        """`likely` are the actions that suit the selected row, whose name is `subject`."""
        super().__init__(scrolling.Rows(self._draw, str), classes="")
        self._keymap, self._subject = keymap, subject
        self._actions = list(dict.fromkeys([*likely, *COMMANDS]))
        self._actions.remove("palette")
        self.rows.empty = "No action matches."

    def compose(self) -> ComposeResult:
        title = f"Actions for {self._subject}" if self._subject else "Actions"
        words = labelled(":", FilterInput("type to find an action"))
        yield self.box(title, words, self.rows, Hints.of(self.BINDINGS))

    def on_mount(self) -> None:
        self.rows.show(self._actions)

    def on_input_changed(self, changed: Input.Changed) -> None:
        changed.stop()
        self.rows.show(found(self._actions, changed.value))
        self.rows.go_to(0)

    def on_moved(self, moved: scrolling.Moved) -> None:
        moved.stop()

    def on_chosen(self, chosen: scrolling.Chosen) -> None:
        chosen.stop()
        self.action_choose()

    def action_choose(self) -> None:
        if action := self.rows.current:
            self.action_close(action)

    def _draw(self, action: str) -> Text:
        key = next(map(key_name, self._keymap.keys(action)), "")
        name = render.cell(action.replace("_", " "), _ACTION + 1, "bold")
        does = render.cell(COMMANDS[action].does, self.rows.row_width - name.cell_len - 7)
        return Text.assemble(name, does, (f"{key:>6}", "cyan"))


def found(actions: list[str], typed: str) -> list[str]:
    """The best match first."""
    text = " ".join(typed.casefold().replace("_", " ").split())
    ranks = {action: rank for action in actions if (rank := _rank(action, text)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def _rank(action: str, text: str) -> int | None:
    command, name = COMMANDS[action], action.replace("_", " ")
    words = re.findall(r"[\w']+", f"{name} {command.does} {command.also}".casefold())
    from_best_to_worst = [
        text == name,
        text in command.also.split(),
        name.startswith(text),
        all(any(word.startswith(part) for word in words) for part in text.split()),
        re.search(".*?".join(map(re.escape, text[:20])), name),  # its letters, in order
    ]
    return next((rank for rank, holds in enumerate(from_best_to_worst) if holds), None)
