"""Forms. One whose work fails comes back with the reason, and with all that was typed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar, NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static, TextArea

from forkmux.core.app import App
from forkmux.model.errors import ForkmuxError
from forkmux.model.text import printable
from forkmux.present.failures import explained
from forkmux.tui import looks
from forkmux.tui.dialogs import Dialog
from forkmux.tui.hints import Hints
from forkmux.tui.program import Program

T = TypeVar("T")
Values = Mapping[str, str]  # by label


class Field(NamedTuple):
    label: str
    value: str = ""
    placeholder: str = ""
    choices: Sequence[str] = ()  # if there are any, it is one of these


class Paper(NamedTuple):
    """A form to fill in."""

    title: str
    verb: str  # what Enter does
    fields: Sequence[Field]
    alone: bool = False  # it has the whole screen


async def fill(
    program: Program,
    paper: Paper,
    doing: str,
    act: Callable[[App, Values], T],
    *,
    quiet: bool = False,
) -> T | None:
    """Ask, and then act on the answers until that works. None if the user gives up."""

    def submit(values: Values, app: App) -> T:
        return act(app, values)

    failure = None
    while values := await program.push_screen_wait(Form(paper, failure)):
        try:
            return await program.perform(doing, partial(submit, values), quiet=quiet)
        except Exception as error:
            failure = explained(error)
        paper = paper._replace(fields=[f._replace(value=values[f.label]) for f in paper.fields])
    return None


class Writing(TextArea):
    """Unlike an Input it keeps every line of a paste."""

    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+j", "new_line")]

    def __init__(self, field: Field) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=field.placeholder)
        self.cursor_blink = False
        self._start = printable(field.value)

    def on_mount(self) -> None:
        self.insert(self._start)

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text)

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_cursor_up(self, select: bool = False) -> None:
        if select or not self.navigator.is_first_wrapped_line(self.cursor_location):
            super().action_cursor_up(select)
        else:
            self.screen.focus_previous()

    def action_cursor_down(self, select: bool = False) -> None:
        if select or not self.navigator.is_last_wrapped_line(self.cursor_location):
            super().action_cursor_down(select)
        else:
            self.screen.focus_next()


class Choice(Widget, can_focus=True):
    """Left and Right choose, and so does a choice's first letter."""

    DEFAULT_CSS = "Choice { height: auto; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        ("left", "step(-1)"),
        ("right,space", "step(1)"),
        ("up", "app.focus_previous"),
        ("down", "app.focus_next"),
    ]

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._choices = list(field.choices)
        self.text = field.value or self._choices[0]

    def render(self) -> Text:
        parts = []
        for place, choice in enumerate(self._choices):
            mark, style = ("●", "bold") if choice == self.text else ("○", "dim")
            # A no-break space keeps the mark with its name.
            part = Text(f"{mark}\xa0{printable(choice)}", style)
            part.apply_meta({"choice": place})
            if choice == self.text and self.has_focus:
                part.stylize("reverse")
            parts.append(part)
        return Text("  ").join(parts)

    def action_step(self, step: int) -> None:
        self._choose((self._choices.index(self.text) + step) % len(self._choices))

    def on_key(self, event: events.Key) -> None:
        after = self._choices.index(self.text) + 1
        for place in [*range(after, len(self._choices)), *range(after)]:
            if event.is_printable and self._choices[place][:1] == event.character:
                self._choose(place)
                return

    def on_click(self, event: events.Click) -> None:
        if "choice" in event.style.meta:
            self._choose(event.style.meta["choice"])

    def _choose(self, place: int) -> None:
        self.text = self._choices[place]
        self.refresh()


class Form(Dialog[Values]):
    AUTO_FOCUS = "Writing, Choice"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", priority=True)]

    def __init__(self, paper: Paper, failure: ForkmuxError | None) -> None:
        super().__init__(classes="alone" * paper.alone)
        self._paper, self._failure = paper, failure
        self._inputs: dict[str, Choice | Writing] = {
            field.label: Choice(field) if field.choices else Writing(field)
            for field in paper.fields
        }

    def compose(self) -> ComposeResult:
        paper = self._paper
        parts: list[Widget] = [
            Horizontal(Static(Text(label), classes="label"), widget, classes="field")
            for label, widget in self._inputs.items()
        ]
        if paper.alone:
            parts.insert(0, Static(Text(f"{printable(paper.title)}\n", "bold")))
        if failure := self._failure:
            detail = looks.prose(failure.detail, "dim")[-6:] if failure.detail else []
            lines = [*looks.prose(failure.cause, "red"), *detail, *looks.prose(failure.hint)]
            parts.append(Static(Text("\n").join([Text(), *lines])))
        more = [("tab", "next field")] if len(self._inputs) > 1 else []
        keys = Hints(("enter", paper.verb), *more, ("ctrl+j", "new line"), ("escape", "cancel"))
        yield self.box(paper.title, *parts, keys)

    def action_submit(self) -> None:
        self.action_close({label: widget.text for label, widget in self._inputs.items()})
