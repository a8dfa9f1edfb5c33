"""The dashboard's screen, and the keys that change only what it shows."""

import importlib
from collections.abc import Mapping

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Input, Static

from forkmux.core.app import App
from forkmux.model.conversation import Conversation, Status
from forkmux.model.errors import ForkmuxError
from forkmux.model.text import one_line
from forkmux.tui import looks
from forkmux.tui.dashboard import pages, table
from forkmux.tui.dashboard.keys import COMMANDS, Group, Keymap
from forkmux.tui.dashboard.pages import Tab
from forkmux.tui.filter_box import Words, labelled
from forkmux.tui.hints import Hints, key_name
from forkmux.tui.outline import Outline
from forkmux.tui.preview import Page, Preview
from forkmux.tui.watching import Looked, Sight, Watching
from forkmux.workflows.browse import overview
from forkmux.workflows.browse.monitor import Moment
from forkmux.workflows.browse.overview import Entry, Overview


class Headings(Widget):
    DEFAULT_CSS = "Headings { height: 1; text-wrap: nowrap; text-overflow: clip; }"

    def __init__(self, outline: Outline) -> None:
        super().__init__()
        self._outline = outline

    def render(self) -> Text:
        return table.headings(self._outline, self._outline.row_width)


class Board(Watching):
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]  # noqa: RUF012

    def __init__(self, origin: App) -> None:
        super().__init__(origin)
        self.sight: Sight | None = None
        self.keymap = Keymap({})
        self._chosen_keys: Mapping[str, str] = {}
        self._outline: Outline = Outline(lambda line, width: table.row(self._outline, line, width))
        self._headings = Headings(self._outline)
        self._counts, self._agents = Static(classes="line"), Static(classes="line")
        self._trouble, self._hints = Static(id="trouble"), Hints()
        self._words = Words("type to filter")
        self._filter = labelled("/", self._words, id="filter")
        self._filter.display = False
        self._preview = Preview(self)
        self._tab = Tab.PANE  # shown for each row that has it
        self._shown_trouble = Text()
        self._awaited: str | None = None  # the row to select as soon as it appears

    def compose(self) -> ComposeResult:
        listing = Vertical(self._headings, self._outline, id="list", classes="panel")
        yield from (self._counts, self._agents, self._trouble, self._filter)
        yield Vertical(listing, self._preview, id="body")
        yield from (Static(classes="status"), self._hints)

    def list_entries(self, overview: Overview, moment: Moment) -> list[Entry]:
        return overview.everything(moment)

    # For the actions

    def entry(self) -> Entry:
        if self._outline.selected is None:
            raise ForkmuxError("No row is selected.", f"{self.key('new')} adds a workspace.")
        return self._outline.selected

    def conversation(self) -> Conversation:
        entry = self.entry()
        if entry.conversation is None:
            raise ForkmuxError(
                f"{entry.name} is a workspace, and this needs a conversation.",
                "Choose a row that has a status.",
            )
        return entry.conversation

    def key(self, action: str) -> str:
        return next(map(key_name, self.keymap.keys(action)), f"The action `{action}`")

    def select(self, key: str) -> None:
        self._awaited = key
        self.look_now()

    def work_ended(self) -> None:
        super().work_ended()
        self._show_preview()  # files may have changed, which no look would notice

    # Events

    def on_looked(self, looked: Looked) -> None:
        self._show_trouble(self._remap() or looked.trouble)
        if not looked.sight:
            return
        before, (moment, entries) = self._outline.selected, looked.sight
        first, self.sight = self.sight is None, looked.sight
        arrived = self._awaited if any(e.key == self._awaited for e in entries) else None
        self._awaited = None if arrived else self._awaited
        if first or arrived or entries != self._outline.entries:
            nothing = f"No workspace or agent yet. {self.key('new')} adds a workspace."
            self._outline.empty = "Nothing matches." if entries else nothing
            self._outline.list_entries(entries, arrived)
            self._counts.update(table.counts(entries), layout=False)
            self._agents.update(table.who_runs_what(entries), layout=False)
            self._headings.refresh()
        entry = self._outline.selected
        pane = entry and overview.pane_of(entry, moment)
        stirred = pane and pane.window in moment.stirred and self._shown_tab() is Tab.PANE
        if stirred or entry != before:
            self._show_preview()
        self._show_hints()

    def on_moved(self) -> None:
        self._show_preview()
        self._show_hints()

    def on_chosen(self) -> None:
        self._do("attach")

    def on_input_changed(self, changed: Input.Changed) -> None:
        if changed.input is self._words:
            self._outline.filter(changed.value)
            self._headings.refresh()

    def take_key(self, event: events.Key) -> bool:
        if len(self.screen_stack) > 1:
            return False
        typing = self.screen.focused is self._words
        if event.key == "escape" or (typing and event.key == "enter"):
            self._words.value = self._words.value * (event.key == "enter")
            self._filter.display = bool(self._words.value)
            self.screen.set_focus(None)
        elif typing and event.key in Outline.MOVES:
            self._outline.move(Outline.MOVES[event.key])
        elif not typing and (action := self._action_of(event)):
            self._do(action)
        else:
            return False
        return True

    def _action_of(self, event: events.Key) -> str | None:
        actions = self.keymap.actions
        return actions.get(event.key) or actions.get(event.character or "")

    def _do(self, action: str) -> None:
        self.clear_status()
        group = COMMANDS[action].group
        if group is not Group.SCREEN:
            # Imported now, so that the first frame waits for no workflow that it does not use.
            module = importlib.import_module(f"{__package__}.{group}")
            self.begin(getattr(module, action)(self))
        elif own := getattr(self, f"_do_{action}", None):
            own()
        else:
            self._outline.move(action)

    def _do_waiting(self) -> None:
        lines, after = self._outline.items, self._outline.cursor + 1
        for place in [*range(after, len(lines)), *range(len(lines))]:
            if lines[place].entry.status is Status.WAITING:
                self._outline.go_to(place)
                return
        self.say("No conversation waits for you.")

    def _do_preview(self) -> None:
        if shown := self._shown_tab():
            tabs = self._tabs()
            self.action_show_tab(tabs[(tabs.index(shown) + 1) % len(tabs)])

    def _do_preview_up(self) -> None:
        self._preview.move("page_up")

    def _do_preview_down(self) -> None:
        self._preview.move("page_down")

    def _do_filter(self) -> None:
        self._filter.display = True
        self.screen.set_focus(self._words)

    def _do_help(self) -> None:
        from forkmux.tui.dialogs import Reader

        self.push_screen(Reader("Keys", table.help_text(self.keymap)))

    def _do_quit(self) -> None:
        self.action_leave()

    def action_show_tab(self, tab: str) -> None:
        self._tab = Tab(tab)
        self._show_preview()

    # Drawing

    def _tabs(self) -> list[Tab]:
        entry, sight = self._outline.selected, self.sight
        return pages.tabs(entry, sight.moment, self.origin.call.pane) if entry and sight else []

    def _shown_tab(self) -> Tab | None:
        tabs = self._tabs()
        return self._tab if self._tab in tabs else next(iter(tabs), None)

    def _show_preview(self) -> None:
        entry, sight, shown = self._outline.selected, self.sight, self._shown_tab()
        title = Text(one_line(entry.name, 40) if entry else "", "bold")
        for tab in self._tabs():
            look = Style(reverse=tab is shown, dim=tab is not shown, bold=False)
            title.append(" ").append(
                f" {tab} ", look + Style(meta={"@click": f"app.show_tab('{tab}')"})
            )
        self._preview.entitle(title)
        if entry and sight and shown:
            moment = sight.moment
            self._preview.follow(
                (entry.key, shown), lambda app: pages.fetch(app, shown, entry, moment)
            )
        else:
            self._preview.follow(None, lambda app: Page([]))

    def _show_hints(self) -> None:
        actions = [*table.likely_actions(self._outline.selected), "help"]
        bound = ((self.keymap.keys(action), action.replace("_", " ")) for action in actions)
        self._hints.show([(keys[0], label) for keys, label in bound if keys])

    def _remap(self) -> ForkmuxError | None:
        if (chosen := self.config.dashboard_keys) != self._chosen_keys:
            try:
                self.keymap, self._chosen_keys = Keymap(chosen), chosen
            except ForkmuxError as error:
                return error
        return None

    def _show_trouble(self, error: ForkmuxError | None) -> None:
        lines = [*looks.prose(error.cause, "bold red"), *looks.prose(error.hint)] if error else []
        if (text := Text(" ").join(lines)) != self._shown_trouble:
            self._shown_trouble = text
            self._trouble.update(text)
            self._trouble.display = error is not None
