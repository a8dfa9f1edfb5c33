"""The widgets that are one line high."""

from collections.abc import Callable, Iterable, Sequence

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, Static

from forkmux.model import one_line

_NAMES = {"enter": "Enter", "escape": "Esc", "tab": "Tab", "space": "Space", "any": "Any key"}
_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→", "pageup": "PgUp", "pagedown": "PgDn"}


class Hints(Widget):
    """The keys at the foot of a screen. A click on one presses it."""

    def __init__(self, *pairs: tuple[str, str], keep: int = 1) -> None:
        """Each pair is a key, by its name in Textual, and what it does. The last `keep` stay."""
        super().__init__()
        self._keep = keep
        self._pairs: Sequence[tuple[str, str]] = pairs

    @classmethod
    def of(cls, bindings: Iterable[BindingType]) -> "Hints":
        """The first key of each binding that has a description."""
        described = (b if isinstance(b, Binding) else Binding(*b) for b in bindings)
        return cls(*((b.key.split(",")[0], b.description) for b in described if b.description))

    def show(self, pairs: Sequence[tuple[str, str]]) -> None:
        if pairs != self._pairs:
            self._pairs = pairs
            self.refresh()

    def render(self) -> Text:
        """Those that do not fit are left out, except the last."""
        hints = [
            Text.assemble((key_name(key), "bold cyan"), " ", (label, "dim"), meta={"key": key})
            for key, label in self._pairs
        ]
        while len(hints) > self._keep and Text("  ").join(hints).cell_len > self.content_size.width:
            del hints[-self._keep - 1]
        return Text("  ").join(hints)

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)


class Headings(Widget):
    """A table's. It is drawn again whenever its width changes."""

    def __init__(self, draw: Callable[[], Text]) -> None:
        super().__init__()
        self._draw = draw

    def render(self) -> Text:
        return self._draw()


class FilterInput(Input):
    def __init__(self, placeholder: str = "type to filter") -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False  # each blink would redraw an idle screen

    def on_paste(self, event: events.Paste) -> None:
        event.text = one_line(event.text, 500)


def labelled(label: str, widget: Widget, *, id: str | None = None) -> Horizontal:
    return Horizontal(Static(Text(label), classes="label"), widget, classes="field", id=id)


def key_name(key: str) -> str:
    """As it is shown."""
    if key.startswith("ctrl+") and len(key) == len("ctrl+x"):
        return f"^{key[-1].upper()}"
    return (_NAMES | _ARROWS).get(key, key)
