"""The timeline's screen."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from forkmux.core import App
from forkmux.core.conversations import resolve
from forkmux.model import NamedTuple, counted, one_line
from forkmux.model.conversation import Conversation
from forkmux.present.go_back import bisect as bisected, rewind as rewound
from forkmux.tui import fork_dialog, list_dialog, scrolling, widgets
from forkmux.tui.dialogs import Reader
from forkmux.tui.fork_form import AtTurn
from forkmux.tui.forms import Field, Form, Values
from forkmux.tui.scrolling import Rows
from forkmux.tui.timeline import drawing
from forkmux.tui.timeline.drawing import Row
from forkmux.workflows.go_back import bisect, log, rewind, rewind_plan

_WIDE = 110  # columns, from which the turns are beside the diff


class Went(NamedTuple):
    """The user has forked or rewound."""

    to: Conversation
    news: str
    replaced: Conversation | None = None


class Timeline(list_dialog.ListDialog[Row, Went]):
    BINDINGS = [
        ("f", "with_row('fork')", "fork from here"),
        ("r", "with_row('rewind')", "rewind to here"),
        ("b", "with_row('bisect')", "bisect"),
        ("enter", "with_row('read')", "read"),
        ("J,pagedown", "scroll('page_down')", "scroll"),
        ("R", "with_row('reload')", "reload"),
        ("q", "close", "close"),
        ("up,k", "move('up')"),
        ("down,j", "move('down')"),
        ("home,g", "move('first')"),
        ("end,G", "move('last')"),
        ("pageup,K", "scroll('page_up')"),
        ("left", "scroll('left')"),
        ("right", "scroll('right')"),
    ]

    def __init__(self, ref: str, found: log.Log) -> None:
        super().__init__(Rows(self._draw, lambda row: row.number), "opaque")
        self._ref, self._log = ref, found
        self._list = Vertical(self.rows, classes="panel")
        self._body = Horizontal(self._list, self.details)

    def compose(self) -> ComposeResult:
        yield from (self._body, self.status, widgets.Hints.of(self.BINDINGS))

    def on_mount(self) -> None:
        self._take(self._log, at=len(self._log.entries))

    def on_resize(self) -> None:
        width, height = self.app.size
        is_wide, styles = width >= _WIDE, self._list.styles
        self._body.styles.layout = "horizontal" if is_wide else "vertical"
        styles.width = min(width * 2 // 5, 70) if is_wide else "1fr"
        styles.height = "1fr" if is_wide else min(len(self.rows.items), max(height // 3, 3)) + 2

    def _take(self, found: log.Log, at: int) -> None:
        self._log = found
        name, turns = one_line(found.state.name, 40), counted(len(found.entries), "turn")
        self._list.border_title = Text.assemble((name, "bold"), f"  {turns}")
        self.rows.show([Row(0, None), *(Row(e.files.number, e) for e in found.entries)], at)
        self.on_resize()

    def _draw(self, row: Row) -> Text:
        return drawing.row(row, self.rows.row_width)

    def on_moved(self, moved: scrolling.Moved) -> None:
        moved.stop()
        if row := self.rows.current:
            self.run_worker(self.app.guarded(self._show(row)), group="page", exclusive=True)

    def on_chosen(self, chosen: scrolling.Chosen) -> None:
        chosen.stop()
        self.action_with_row("read")

    async def _show(self, row: Row) -> None:
        lines = await self.app.read(partial(drawing.page, self._log, row))
        self.details.set_title(drawing.title(row))
        self.details.show(lines, wrap=True)
        self.details.rewind()

    def action_scroll(self, way: str) -> None:
        self.details.move(way)

    async def read(self, row: Row) -> None:
        with self.app.keyboard.held():
            lines = await self.app.read(partial(drawing.page, self._log, row, whole=True))
        await self.app.keyboard.open(lambda: Reader(drawing.title(row).plain, lines, wrap=True))

    async def reload(self, row: Row) -> None:
        found = await self.app.perform("Reading", lambda a: log.read(a, resolve(a, self._ref)))
        self._take(found, row.number)

    async def fork(self, row: Row) -> None:
        turn = AtTurn(row.number, log.has_files_after(self._log, row.number))
        parent, find = self._log.state.conversation, partial(resolve, ref=self._ref)
        if opened := await fork_dialog.ask_and_fork(self.app, parent, find, turn=turn):
            self.action_close(Went(opened.first, " ".join([opened.news, *opened.remarks])))

    async def rewind(self, row: Row) -> None:
        def make_plan(app: App) -> rewind_plan.RewindPlan:
            return rewind_plan.plan(app, resolve(app, self._ref), row.number, None)

        plan = await self.app.perform("Looking", make_plan)
        if await self.app.confirm(*rewound.question(plan)):
            forked = await self.app.perform("Rewinding", lambda app: rewind.rewind(app, plan, None))
            news = rewound.done(plan, forked)
            self.action_close(
                Went(forked.state.conversation, news, replaced=plan.present.conversation)
            )

    async def bisect(self, row: Row) -> None:
        def search(values: Values, app: App) -> bisect.Found:
            state = resolve(app, self._ref)
            there = app.serving(app.call._replace(cwd=state.conversation.cwd))
            return bisect.bisect(there, state, values["Check"].strip() or None)

        check = Field("Check", placeholder="a shell command; default: the project's")
        about = "It runs in scratch worktrees, to find the first turn after which it fails."
        form = Form("Bisect", "start", "Bisecting", [check], about)
        if found := await form.fill(self.app, search):
            self.rows.go_to(found.turn.number)
            self.app.say(f"{bisected.verdict(found)} {bisected.way_back(found)}", "yellow")
