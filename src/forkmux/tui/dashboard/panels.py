"""The dashboard's panels: the rows, and below them more of the one that is selected."""

from rich.style import Style
from rich.text import Text
from textual.containers import Horizontal, Vertical

from forkmux.present.go_on import spending
from forkmux.tui import marks, render, scrolling, widgets
from forkmux.tui.dashboard import columns, tabs
from forkmux.tui.dashboard.tabs import Tab
from forkmux.tui.live import LiveProgram
from forkmux.workflows.browse.entry import Entry

WIDE = 150  # columns, from which the facts of a row have a panel of their own
_ZOOMS = ("", "only-preview", "only-rows")


class Panels(Vertical):
    def __init__(self, program: LiveProgram, table: columns.Table, own_pane: str | None) -> None:
        self._program, self._own_pane = program, own_pane
        self.headings = widgets.Headings(lambda: table.headings(program.outline))
        self._list = Vertical(self.headings, program.outline, id="rows", classes="panel")
        self._about = scrolling.Pager(classes="panel about")
        super().__init__(self._list, Horizontal(self._about, program.preview, id="more"))
        self._tab = Tab.PANE  # shown for each row that has it
        self.instead: list[Text] = []  # for the preview, while no row is selected
        self._zoom = 0
        self._captions = Text(), Text()

    @property
    def shown_tab(self) -> Tab:
        return self._tab if self._tab in self._tabs() else self._tabs()[0]

    def next_tab(self) -> Tab:
        shown = self._tabs()
        return shown[(shown.index(self.shown_tab) + 1) % len(shown)]

    def show_tab(self, tab: Tab) -> None:
        self._tab = tab
        self.show_selected()

    def zoom(self) -> None:
        self._zoom = (self._zoom + 1) % len(_ZOOMS)
        self.set_classes(_ZOOMS[self._zoom])
        self.fit_rows()

    def fit_rows(self) -> None:
        """The rows take what they need, up to about half of the screen."""
        height = self.size.height or self.app.size.height - 4  # before the first layout
        outline, most = self._program.outline, height // 2 - 2
        rows = min(max(len(outline.entries), len(outline.items)), most)  # whatever the filter hides
        if self.has_class("only-rows"):
            rows = height - 3
        outline.styles.height = max(rows, 1)
        self.headings.refresh()

    def on_resize(self) -> None:
        self.fit_rows()
        self.show_selected()

    def show_selected(self) -> None:
        program, shown = self._program, self.shown_tab
        entry = program.outline.selected
        self._show_captions(entry)
        self._about.display = self._has_about_panel() and shown is not Tab.ABOUT
        if entry is None:
            program.preview.clear(self.instead)
            return
        room = program.preview.size.width - sum(len(tab) + 3 for tab in self._tabs()) - 4
        title, sample = render.line(entry.name, "bold"), program.sample
        title.truncate(max(room, 24), overflow="ellipsis")
        for tab in self._tabs():
            click = {"@click": f"app.show_tab('{tab}')"}
            style = Style(reverse=tab is shown, dim=tab is not shown, bold=False, meta=click)
            title.append(" ").append(f" {tab} ", style)
        subject = entry.key, shown
        program.preview.follow(subject, title, lambda app: tabs.page(app, shown, entry, sample))
        if self._about.display:
            self._about.set_title(Text("about", "dim"))
            self._about.show(tabs.about(entry, sample, program.config.default_agent), wrap=True)

    def _show_captions(self, entry: Entry | None) -> None:
        """In the borders, where they cost no line: its marks, its cost, and what it asks."""
        explained, detail = Text(), Text()
        if entry and not self._has_about_panel():
            explained = marks.explained(entry)
            if entry.spending:
                explained.append("  " if explained else "")
                explained.append(spending.summary(*entry.spending), "dim")
            if attention := entry.attention:
                style = marks.REASON_STYLES[attention.reason].removeprefix("bold ")
                detail = Text.assemble(render.line(attention.detail, style))
        if (explained, detail) != self._captions:  # setting one redraws its whole panel
            self._captions = explained, detail
            self._list.border_subtitle, self._program.preview.border_subtitle = explained, detail

    def _has_about_panel(self) -> bool:
        return self.app.size.width >= WIDE and self._program.outline.selected is not None

    def _tabs(self) -> list[Tab]:
        program = self._program
        if (entry := program.outline.selected) is None:
            return [self._tab]
        shown = tabs.of(entry, program.sample, self._own_pane)
        return shown[:-1] if self._has_about_panel() and len(shown) > 1 else shown
