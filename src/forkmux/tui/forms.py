"""Forms. One whose work fails comes back with the reason, and with all that was typed."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Size
from textual.reactive import reactive
from textual.widget import Widget
from textual.widgets import Static, TextArea

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple, printable
from forkmux.present.failures import explained
from forkmux.tui import dialogs, render
from forkmux.tui.program import Program, SingleFlow
from forkmux.tui.widgets import Hints, labelled

T = TypeVar("T")
Values = Mapping[str, str]  # by label


class Field(NamedTuple):
    label: str
    value: str = ""
    placeholder: str = ""
    choices: Sequence[str] = ()  # if there are any, it is one of these
    lines: int = 5  # the most that it shows at once
    at_first_line: bool = False  # the cursor starts there, and not at the end


class Form(NamedTuple):
    title: str
    verb: str  # what Enter does
    doing: str  # shown while it does that
    fields: Sequence[Field]
    about: str = ""  # a sentence above the fields

    async def fill(
        self, program: Program, act: Callable[[Values, App], T], *, quiet: bool = False
    ) -> T | None:
        """Ask, and then act on the answers until that works. None if the user gives up."""
        form, failure, alone = self, None, isinstance(program, SingleFlow)
        while values := await program.keyboard.open(partial(FormDialog, form, failure, alone)):
            try:
                return await program.perform(form.doing, partial(act, values), quiet=quiet)
            except Exception as error:
                failure = explained(error)
            form = form._replace(fields=[f._replace(value=values[f.label]) for f in form.fields])
        return None


class TextField(TextArea):
    """Unlike an Input it keeps every line of a paste."""

    BINDINGS = [("ctrl+j", "new_line")]

    def __init__(self, field: Field) -> None:
        super().__init__(compact=True, highlight_cursor_line=False, placeholder=field.placeholder)
        self.cursor_blink = False
        self.styles.max_height = field.lines
        self._start, self._at_first_line = printable(field.value), field.at_first_line

    def on_mount(self) -> None:
        self.insert(self._start)
        if self._at_first_line:
            self.move_cursor((0, len(self._start.partition("\n")[0])))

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

    BINDINGS = [
        ("left", "step(-1)"),
        ("right,space", "step(1)"),
        ("up", "app.focus_previous"),
        ("down", "app.focus_next"),
    ]
    text = reactive("")

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._choices = list(field.choices)
        self.text = field.value or self._choices[0]

    def render(self) -> Text:
        return Text("\n").join(self._lines(self.size.width))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def _lines(self, width: int) -> list[Text]:
        """Textual would wrap between a mark and its name, even at a no-break space."""
        lines: list[Text] = []
        for choice in self._choices:
            mark, style = "○", "dim"
            if choice == self.text:
                mark, style = "●", "bold reverse" if self.has_focus else "bold"
            label = f"{mark}\xa0{printable(choice)}"
            part = Text.assemble(label, style=style, meta={"choice": choice})
            if lines and lines[-1].cell_len + 2 + part.cell_len <= width:
                part = Text("  ").join([lines.pop(), part])
            lines.append(part)
        return lines

    def action_step(self, step: int) -> None:
        self.text = self._choices[(self._choices.index(self.text) + step) % len(self._choices)]

    def on_key(self, event: events.Key) -> None:
        after = self._choices.index(self.text) + 1
        following = self._choices[after:] + self._choices[:after]
        self.text = next((one for one in following if one[0] == event.character), self.text)

    def on_click(self, event: events.Click) -> None:
        self.text = event.style.meta.get("choice", self.text)


class Fields(Widget):
    """On a small screen they scroll, so that the reason for a failure and the keys stay in view."""

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        others = [other for other in self.siblings if not isinstance(other, Hints)]
        taken = sum(
            other.get_content_height(container, viewport, width) + other.styles.margin.height
            for other in others
        )
        room = viewport.height - taken - (2 if self.screen.has_class("alone") else 4)
        return min(super().get_content_height(container, viewport, width), max(room, 3))


class FormDialog(dialogs.Dialog[Values]):
    AUTO_FOCUS = "TextField, Choice"
    BINDINGS = [Binding("enter", "submit", priority=True)]

    def __init__(self, form: Form, failure: ForkmuxError | None, alone: bool) -> None:
        """One that is `alone` has the whole screen."""
        super().__init__(classes="alone" if alone else None)
        self._form, self._failure = form, failure
        self._inputs: dict[str, Choice | TextField] = {
            field.label: Choice(field) if field.choices else TextField(field)
            for field in form.fields
        }

    def compose(self) -> ComposeResult:
        form = self._form
        rows = (labelled(label, widget) for label, widget in self._inputs.items())
        parts: list[Widget] = [Fields(*rows)]
        if form.about:
            parts.insert(0, Static(Text(printable(form.about), "dim"), classes="about"))
        if self.has_class("alone"):
            parts.insert(0, Static(Text(printable(form.title), "bold")))
        if failure := self._failure:
            detail = render.prose(failure.detail, "dim")[-6:] if failure.detail else []
            lines = [*render.prose(failure.cause, "red"), *detail, *render.prose(failure.hint)]
            parts.append(Static(Text("\n").join(lines), classes="failure"))
        more = [("tab", "next field")] if len(self._inputs) > 1 else []
        if any(isinstance(widget, TextField) for widget in self._inputs.values()):
            more.append(("ctrl+j", "new line"))
        keys = Hints(("enter", form.verb), *more, ("escape", "cancel"))
        yield self.box(form.title, *parts, keys)

    def action_submit(self) -> None:
        self.action_close({label: widget.text for label, widget in self._inputs.items()})
