"""The dashboard's screen, and the keys that change only what it shows."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.timer import Timer
from textual.widgets import Input, Static

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.attention import Reason
from forkmux.model.conversation import Conversation
from forkmux.tui import dialogs, render, scrolling, widgets
from forkmux.tui.dashboard import columns, header, keys
from forkmux.tui.dashboard.commands import COMMANDS, Group
from forkmux.tui.dashboard.panels import Panels
from forkmux.tui.dashboard.tabs import Tab
from forkmux.tui.live import LiveProgram
from forkmux.tui.outline import Outline
from forkmux.workflows.browse.entry import Entry, by_urgency

_REST = 0.5  # seconds before a look that nobody waits for: at a worktree, or for what to restore


class Dashboard(LiveProgram):
    AUTO_FOCUS = None
    VERTICAL_BREAKPOINTS = [(0, "-short"), (30, "-tall")]

    def __init__(
        self,
        origin: App,
        run_action: Callable[["Dashboard", str], Awaitable[None]],
        *,
        in_popup: bool = False,
    ) -> None:
        table = columns.Table()
        super().__init__(origin, Outline(table.row, urgent_first=True))
        self.shortcuts = keys.Keymap({})
        self.own_pane = None if in_popup else origin.call.pane
        self._in_popup, self._run_action = in_popup, run_action
        self._panels = Panels(self, table, self.own_pane)
        self._counts = header.Counts()
        self._agents, self._offer = (
            Static(classes="line agents"),
            Static(id="offer", classes="line"),
        )
        self._trouble, self._hints = Static(Text(), id="trouble"), widgets.Hints(keep=2)
        self._filter = widgets.labelled("/", self.words, id="filter")
        self._filter.display = False
        self._open: set[str] | None = None  # the rows that were open when the offer was made
        self._resting: Timer | None = None

    def on_mount(self) -> None:
        self._hints.show(self.shortcuts.hints(None)[-3:])

    def compose(self) -> ComposeResult:
        yield from (self._counts, self._agents, self._offer, self._trouble, self._filter)
        yield from (self._panels, Static(classes="status"), self._hints)

    # For the actions

    def entry(self) -> Entry:
        if self.outline.selected is None:
            raise ForkmuxError("No row is selected.", f"{self.key('new_agent')} starts an agent.")
        return self.outline.selected

    def conversation(self) -> Conversation:
        """That of the selected row. A workspace stands for its one open conversation."""
        entry, entries = self.entry(), list(self.outline.entries)
        if entry.conversation:
            return entry.conversation
        inside = []
        for below in entries[entries.index(entry) + 1 :]:
            if below.depth == 0:
                break
            if below.depth == 1 and below.is_open and below.conversation:
                inside.append(below.conversation)
        if len(inside) != 1:
            cause = f"{entry.name} is a workspace, and this needs a conversation."
            raise ForkmuxError(cause, "Choose the row of one.")
        return inside[0]

    def project_folder(self) -> str:
        """The user's own checkout behind the selected row, or else where forkmux was started."""
        entry = self.outline.selected
        if entry and entry.conversation:
            lineage = self.sample.tree.lineage(entry.conversation)
            worktree = next((one.worktree for one in lineage if one.worktree), None)
            return worktree.origin if worktree else entry.folder
        return entry.folder if entry else self.origin.call.cwd

    def key(self, action: str) -> str:
        return next(map(widgets.key_name, self.shortcuts.keys(action)), f"The action `{action}`")

    def work_ended(self) -> None:
        super().work_ended()
        self.show_selected()  # files may have changed, which no poll would notice

    def visited(self) -> None:
        if self._in_popup:
            self.action_leave()

    def renew_offer(self) -> None:
        self.run_worker(self._offer_to_restore(), group="offer", exclusive=True)

    # Keys

    def on_chosen(self) -> None:
        if len(self.screen_stack) == 1:
            self.do("attach")

    def on_moved(self) -> None:
        if self._resting:
            self._resting.stop()
        if (entry := self.outline.selected) and entry.work and (fork := entry.conversation):
            self._resting = self.set_timer(_REST, lambda: self.poller.doubt_work(fork))

    def on_input_changed(self, changed: Input.Changed) -> None:
        self.call_later(self._panels.fit_rows)  # once the rows have been filtered

    def take_key(self, event: events.Key) -> bool:
        if len(self.screen_stack) > 1:
            return False
        typing, bound = self.screen.focused is self.words, self.shortcuts.actions
        if event.key == "escape" and self._in_popup and not self._filter.display:
            self.action_leave()
        elif event.key == "escape" or (typing and event.key == "enter"):
            if event.key == "escape":
                self.words.clear()
            self._filter.display = bool(self.words.value)
            self.screen.set_focus(None)
        elif typing and event.key in scrolling.ROW_KEYS:
            self.outline.move(scrolling.ROW_KEYS[event.key])
        elif not typing and (action := bound.get(event.key) or bound.get(event.character or "")):
            self.do(action)
        else:
            return False
        return True

    def do(self, action: str | None) -> None:
        if action is None:  # the palette was closed
            return
        self.clear_status()
        if COMMANDS[action].group is not Group.SCREEN:
            self.begin(self._run_action(self, action))
        elif action == "preview":
            self.action_show_tab(self._panels.next_tab())
        elif action in ("preview_up", "preview_down"):
            self.preview.move(action.replace("preview", "page"))
        elif action == "zoom":
            self._panels.zoom()
        elif action == "filter":
            self._filter.display = True
            self.screen.set_focus(self.words)
        elif action in ("help", "palette"):
            self._show_actions(as_palette=action == "palette")
        elif action == "quit":
            self.action_leave()
        else:
            self.outline.move(action)

    def _show_actions(self, *, as_palette: bool) -> None:
        from forkmux.tui.dashboard import help

        if as_palette:
            entry = self.outline.selected
            palette = help.Palette(
                self.shortcuts, entry.name if entry else None, keys.likely(entry)
            )
            self.push_screen(palette, self.do)
        else:
            self.push_screen(dialogs.Reader("Keys", help.page(self.shortcuts, self.size.width)))

    def action_show_tab(self, tab: str) -> None:
        """To ask for an answer is to read it. To pass over a row with that tab open is not."""
        self._panels.show_tab(Tab(tab))
        entry = self.outline.selected
        is_done = entry and entry.attention and entry.attention.reason is Reason.DONE
        if tab == Tab.ANSWER and is_done and entry and entry.conversation:
            self.begin(self.mark_seen(entry.conversation))

    # Drawing

    def first_row(self, entries: Sequence[Entry]) -> str | None:
        running = [entry for entry in entries if entry.conversation and entry.is_open]
        panes = ((entry, entry.pane(self.sample)) for entry in running)
        here = [entry for entry, pane in panes if pane and pane.id == self.origin.call.pane]
        return next((entry.key for entry in by_urgency(entries) or here or running), None)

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
        self.outline.empty = "Nothing matches." if entries else "No workspace or agent yet."
        self._panels.instead = [] if entries else header.welcome(self.key)
        self._counts.show(entries)
        self._agents.update(header.who_runs_what(entries), layout=False)
        self._panels.fit_rows()
        if not entries:
            self.show_selected()
        before, self._open = self._open, {entry.key for entry in entries if entry.is_open}
        if before is None or before - self._open or (self._offer.display and before != self._open):
            self.set_timer(_REST, self.renew_offer)

    async def _offer_to_restore(self) -> None:
        def find(app: App) -> list[str]:
            from forkmux.workflows.browse import restoring

            return restoring.names(restoring.offered(app))

        with suppress(Exception):  # nobody has asked. `restore` itself says what is wrong
            names = await self.read(find)
            self._offer.update(header.offer(names, self.key("restore")))
            self._offer.display = bool(names)

    def preview_is_stale(self) -> bool:
        pane = self.outline.selected and self.outline.selected.pane(self.sample)
        is_live = self._panels.shown_tab is Tab.PANE
        if self.outline.selected and self.outline.selected.on_host:
            return is_live and self.sample.is_full  # as after any news from its host
        return bool(pane and pane.window in self.sample.active and is_live)

    def show_selected(self) -> None:
        self._hints.show(self.shortcuts.hints(self.outline.selected))
        self._panels.show_selected()
