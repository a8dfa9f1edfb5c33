"""The dashboard's screen, and the keys that change only what it shows."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input, Static

from forkmux.core import App
from forkmux.model import ForkmuxError, counted, few, one_line
from forkmux.model.conversation import Conversation, Status
from forkmux.tui import dialogs, outline, render, scrolling, widgets
from forkmux.tui.dashboard import columns, keys, tabs
from forkmux.tui.dashboard.tabs import Tab
from forkmux.workflows.browse.overview import Entry


class Dashboard(outline.OutlineProgram):
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (150, "-wide")]

    def __init__(
        self,
        origin: App,
        run_action: Callable[["Dashboard", str], Awaitable[None]],
        *,
        in_popup: bool = False,
    ) -> None:
        super().__init__(origin, columns.row)
        self.in_popup = in_popup
        self._run_action = run_action
        self.shortcuts = keys.Keymap({})
        self._headings = widgets.Headings(lambda: columns.headings(self.outline))
        self._counts, self._agents = Static(classes="line"), Static(classes="line")
        self._trouble, self._hints = Static(Text(), id="trouble"), widgets.Hints()
        self._filter = widgets.labelled("/", self.words, id="filter")
        self._filter.display = False
        self._tab = Tab.PANE  # shown for each row that has it

    def compose(self) -> ComposeResult:
        listing = Vertical(self._headings, self.outline, id="list", classes="panel")
        yield from (self._counts, self._agents, self._trouble, self._filter)
        yield Vertical(listing, self.preview, id="body")
        yield from (Static(classes="status"), self._hints)

    # For the actions

    def entry(self) -> Entry:
        if self.outline.selected is None:
            raise ForkmuxError("No row is selected.", f"{self.key('new')} adds a workspace.")
        return self.outline.selected

    def conversation(self) -> Conversation:
        entry = self.entry()
        if entry.conversation is None:
            cause = f"{entry.name} is a workspace, and this needs a conversation."
            raise ForkmuxError(cause, "Choose a row that has a status.")
        return entry.conversation

    def key(self, action: str) -> str:
        return next(map(widgets.key_name, self.shortcuts.keys(action)), f"The action `{action}`")

    def work_ended(self) -> None:
        super().work_ended()
        self.show_selected()  # files may have changed, which no poll would notice

    def visited(self) -> None:
        if self.in_popup:
            self.action_leave()

    # Keys

    def on_chosen(self) -> None:
        self._do("attach")

    def on_input_changed(self, changed: Input.Changed) -> None:
        self._headings.refresh()

    def take_key(self, event: events.Key) -> bool:
        if len(self.screen_stack) > 1:
            return False
        typing, bound = self.screen.focused is self.words, self.shortcuts.actions
        if event.key == "escape":
            self.words.clear()
        if event.key == "escape" or (typing and event.key == "enter"):
            self._filter.display = bool(self.words.value)
            self.screen.set_focus(None)
        elif typing and event.key in scrolling.ROW_KEYS:
            self.outline.move(scrolling.ROW_KEYS[event.key])
        elif not typing and (action := bound.get(event.key) or bound.get(event.character or "")):
            self._do(action)
        else:
            return False
        return True

    def _do(self, action: str) -> None:
        self.clear_status()
        if keys.COMMANDS[action].group is not keys.Group.SCREEN:
            self.begin(self._run_action(self, action))
        elif action == "waiting":
            self._go_to_waiting()
        elif action == "preview":
            shown = self._tabs()
            self.action_show_tab(shown[(shown.index(self._shown_tab()) + 1) % len(shown)])
        elif action in ("preview_up", "preview_down"):
            self.preview.move(action.replace("preview", "page"))
        elif action == "filter":
            self._filter.display = True
            self.screen.set_focus(self.words)
        elif action == "help":
            self.push_screen(dialogs.Reader("Keys", self.shortcuts.help()))
        elif action == "quit":
            self.action_leave()
        else:
            self.outline.move(action)

    def _go_to_waiting(self) -> None:
        lines, after = self.outline.items, self.outline.cursor + 1
        for place in [*range(after, len(lines)), *range(len(lines))]:
            if lines[place].entry.status is Status.WAITING:
                self.outline.go_to(place)
                return
        self.say("No conversation waits for you.")

    def action_show_tab(self, tab: str) -> None:
        self._tab = Tab(tab)
        self.show_selected()

    # Drawing

    def show_trouble(self, error: ForkmuxError | None) -> None:
        """It takes up the config's keys too, and a mistake in those comes first."""
        if self.config.dashboard_keys != self.shortcuts.chosen:
            try:
                self.shortcuts = keys.Keymap(self.config.dashboard_keys)
            except ForkmuxError as mistake:
                error = mistake
        text = Text(" ").join(render.failure(error, "bold red") if error else [])
        if text != self._trouble.content:
            self._trouble.update(text)
            self._trouble.display = error is not None
        self._hints.show(self.shortcuts.hints(self.outline.selected))

    def show_summary(self, entries: Sequence[Entry]) -> None:
        nothing = f"No workspace or agent yet. {self.key('new')} adds a workspace."
        self.outline.empty = "Nothing matches." if entries else nothing
        self._counts.update(_counts(entries), layout=False)
        self._agents.update(_who_runs_what(entries), layout=False)
        self._headings.refresh()

    def preview_is_stale(self) -> bool:
        pane = self.outline.selected and self.outline.selected.pane(self.sample)
        return bool(pane and pane.window in self.sample.active and self._shown_tab() is Tab.PANE)

    def show_selected(self) -> None:
        entry, shown = self.outline.selected, self._shown_tab()
        self._hints.show(self.shortcuts.hints(entry))
        if entry is None:
            self.preview.clear()
            return
        title, sample = Text(one_line(entry.name, 40), "bold"), self.sample
        for tab in self._tabs():
            click = {"@click": f"app.show_tab('{tab}')"}
            style = Style(reverse=tab is shown, dim=tab is not shown, bold=False, meta=click)
            title.append(" ").append(f" {tab} ", style)
        self.preview.follow((entry.key, shown), title, lambda a: tabs.page(a, shown, entry, sample))

    def _tabs(self) -> list[Tab]:
        entry = self.outline.selected
        return tabs.of(entry, self.sample, self.origin.call.pane) if entry else [self._tab]

    def _shown_tab(self) -> Tab:
        return self._tab if self._tab in self._tabs() else self._tabs()[0]


def _counts(entries: Sequence[Entry]) -> Text:
    states = Counter(entry.state for entry in entries if entry.depth == 0)
    parts = [Text("forkmux", "bold")]
    if waiting := sum(entry.status is Status.WAITING for entry in entries):
        parts.append(Text(f" {waiting} waiting for you ", "bold reverse yellow"))
    parts += [Text(f"{states['running']} running", "green"), Text(f"{states['stopped']} stopped")]
    parts.append(Text(counted(states["candidate"], "candidate"), "dim"))
    if forks := sum(entry.is_fork for entry in entries):
        parts.append(Text(counted(forks, "fork"), "dim"))
    return Text("  ").join(parts)


def _who_runs_what(entries: Sequence[Entry]) -> Text:
    names: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.conversation and entry.is_open:
            names[entry.conversation.agent].append(entry.name)
    most = 4 if len(names) == 1 else 2
    return Text("  ").join(
        Text.assemble((one_line(agent) + ": ", "cyan"), (one_line(few(users, most), 200), "dim"))
        for agent, users in names.items()
    )
