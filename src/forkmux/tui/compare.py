"""A race: its entrants' facts, two of their diffs side by side, and the pick."""

import asyncio
from collections.abc import Callable
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from forkmux.core import App, Call
from forkmux.core.conversations import resolve
from forkmux.model import ForkmuxError, NamedTuple, one_line
from forkmux.model.conversation import Conversation
from forkmux.model.go_on.spending import Standing
from forkmux.present import races, removals
from forkmux.present.cells import Cell
from forkmux.present.go_on import spending
from forkmux.tui import flows, list_dialog, render, widgets
from forkmux.tui.dialogs import Reader
from forkmux.tui.program import SingleFlow
from forkmux.tui.scrolling import Pager, Rows
from forkmux.workflows.race import compare, pick

_PAUSE = 1  # seconds between polls of the entrants' statuses
# What matters most comes first, as a narrow screen cuts off the rest.
_COLUMNS = (
    *("NAME", "STATUS", "HOST", "CHECK", "APPLIES", "FILES", "LINES", "STRAYS"),
    *("COST", "TIME", "TOKENS", "CONTEXT"),
)
_WIDEST_CELL = 28


class Entrant(NamedTuple):
    conversation: Conversation
    result: compare.EntrantResult
    cells: dict[str, tuple[str, str]]  # by heading: text and style
    page: list[Text]


class Comparison(list_dialog.ListDialog[Entrant, str]):
    """The left side follows the cursor, and the right side is the pinned entrant."""

    BINDINGS = [
        ("space", "pin", "pin"),
        ("b", "between", "between"),
        ("v", "with_row('review')", "review"),
        ("p", "with_row('pick')", "pick"),
        ("m", "with_row('send')", "send"),
        ("M", "with_row('send_to_all')", "to all"),
        ("l", "with_row('show_log')", "log"),
        ("J,pagedown", "scroll('page_down')", "scroll"),
        ("r", "recheck", "recheck"),
        ("enter", "with_row('jump')", "jump"),
        ("q", "close", "quit"),
        ("up,k", "move('up')"),
        ("down,j", "move('down')"),
        ("pageup,K", "scroll('page_up')"),
        ("left", "scroll('left')"),
        ("right", "scroll('right')"),
        ("home", "scroll('first')"),
        ("end", "scroll('last')"),
    ]

    def __init__(self, race: str, checking: compare.Checking | None = None) -> None:
        super().__init__(Rows(self._draw, lambda entrant: entrant.conversation.id), "opaque")
        self.rows.empty = "Reading…"
        self._race, self._checking = race, checking or compare.Checking()
        self._widths: dict[str, int] = {}  # of the columns that have something to say
        self._headings = widgets.Headings(self._draw_headings)
        self._left, self._right = self.details, Pager(classes="panel")
        self._pinned: str | None = None
        self._between = self._again = self._is_stale = False

    def compose(self) -> ComposeResult:
        table = Vertical(self._headings, self.rows, id="entrants", classes="panel")
        table.border_title = Text(f"Race {one_line(self._race, 60)}", "bold")
        yield from (table, Horizontal(self._left, self._right), self.status)
        yield widgets.Hints.of(self.BINDINGS)

    def on_mount(self) -> None:
        self.run_worker(self.app.guarded(self._follow()))

    async def _follow(self) -> None:
        """Reading the files is dear, so it waits for an entrant's status to change."""
        seen = None
        while True:
            again, self._again = self._again, False
            statuses = await self.app.read(lambda app: compare.statuses(app, self._race))
            if again or self._is_stale or statuses != seen:
                seen, self._is_stale = statuses, False
                known = partial(_read, self._race, compare.Checking(run=False, again=again))
                self._list(await self.app.read(known))
                results = [entrant.result for entrant in self.rows.items]
                is_due = any(r.has_check and not r.check and not r.busy for r in results)
                if is_due and (self._checking.run or again):
                    checking = compare.Checking(again=again, timeout=self._checking.timeout)
                    checked = partial(_read, self._race, checking)
                    self._list(await self.app.perform("Running the check", checked, quiet=True))
            await asyncio.sleep(_PAUSE)

    def _list(self, entrants: list[Entrant]) -> None:
        columns = {heading: {e.cells[heading][0] for e in entrants} for heading in _COLUMNS}
        self._widths = {
            heading: min(max(map(cell_len, {heading, *texts})), _WIDEST_CELL)
            for heading, texts in columns.items()
            if texts - {"-"}
        }
        self.rows.empty = "This race has no entrants any more."
        whole = races.total([entrant.result for entrant in entrants])
        label = " (the API's equivalent)" if whole.priced_cost and whole.is_equivalent else ""
        in_all = f"In all {spending.summary(whole, Standing())}{label}" if whole.tokens else ""
        self.query_one("#entrants").border_subtitle = Text(in_all, "dim")
        self.rows.show(entrants)
        self._headings.refresh()
        self.on_moved()

    def _draw_headings(self) -> Text:
        return Text("".join(f"  {name:{width}}" for name, width in self._widths.items()), "dim")

    def _draw(self, entrant: Entrant) -> Text:
        row = Text.assemble(("» " if entrant is self._other() else "  ", "cyan"))
        for heading, width in self._widths.items():
            text, style = entrant.cells[heading]
            row.append(render.cell(text, width, style)).append("  ")
        return row

    def _other(self) -> Entrant | None:
        """The pinned one, or the first, unless the cursor is on it."""
        others = [entrant for entrant in self.rows.items if entrant is not self.rows.current]
        pinned = [entrant for entrant in others if entrant.conversation.id == self._pinned]
        return next(iter(pinned or others), None)

    def on_moved(self) -> None:
        chosen, other = self.rows.current, self._other()
        self.rows.refresh()
        self._right.display = bool(other) and not self._between
        if chosen and other and self._between:
            self.run_worker(self._show_between(other, chosen), group="between", exclusive=True)
            return
        self.workers.cancel_group(self, "between")
        for pager, entrant in ((self._left, chosen), (self._right, other)):
            pager.set_title(Text(entrant.conversation.name if entrant else "", "bold"))
            pager.show(entrant.page if entrant else [], wrap=True)

    def on_chosen(self) -> None:
        self.action_with_row("jump")

    async def _show_between(self, one: Entrant, other: Entrant) -> None:
        title = f"From {one.conversation.name} to {other.conversation.name}"
        self._left.set_title(Text(title, "bold"))
        lines = [Text("The files of one of them cannot be read.", "red")]
        if one.result.work and other.result.work:
            between = partial(compare.between, one.result.work, other.result.work)
            lines = await self.app.read(lambda app: _patch(between, "Their files are the same."))
        self._left.show(lines)

    def action_move(self, way: str) -> None:
        self.rows.move(way)
        self._left.rewind()
        self._right.rewind()

    def action_scroll(self, way: str) -> None:
        self._left.move(way)
        self._right.move(way)

    def action_pin(self) -> None:
        if entrant := self.rows.current:
            self._pinned = entrant.conversation.id
            self.rows.go_to((self.rows.cursor + 1) % len(self.rows.items))

    def action_between(self) -> None:
        self._between = not self._between
        self._left.rewind()
        self.on_moved()

    def action_recheck(self) -> None:
        self._again = True

    async def send(self, entrant: Entrant) -> None:
        await flows.send(self.app, [entrant.conversation])

    async def send_to_all(self, _: Entrant) -> None:
        await flows.send(self.app, [entrant.conversation for entrant in self.rows.items])

    async def review(self, entrant: Entrant) -> None:
        from forkmux.tui.review import open_review

        await open_review(self.app, entrant.conversation)
        self._is_stale = True

    async def jump(self, entrant: Entrant) -> None:
        await flows.jump(self.app, entrant.conversation)

    async def show_log(self, entrant: Entrant) -> None:
        command, printed = await self.app.read(lambda app: compare.check_log(entrant.result))
        lines = [*render.prose(f"$ {command}", "bold"), *render.pane(printed)]
        self.app.push_screen(Reader(f"The check of {entrant.conversation.name}", lines, wrap=True))

    async def pick(self, entrant: Entrant) -> None:
        program, winner = self.app, entrant.conversation
        choice = await program.perform("Looking", lambda a: pick.plan(a, resolve(a, winner.id)))
        if not await program.confirm(f"Pick {winner.name}, and apply its work to the parent?"):
            return
        remove = bool(choice.removals) and await program.confirm(
            removals.entrants_question(choice.removals), removals.lines(*choice.removals)
        )
        doing = f"Picking {winner.name}"
        await program.perform(doing, lambda app: pick.pick(app, choice, remove_others=remove))
        self.action_close(f"Picked {winner.name}. `forkmux undo` reverses it.")


def _read(race: str, checking: compare.Checking, app: App) -> list[Entrant]:
    entrants = []
    for result in compare.compare(app, race, checking):
        cells = dict(zip(races.HEADINGS, map(_with_style, races.row(result)), strict=True))
        cells["HOST"] = result.state.conversation.host or "-", "blue"
        page = [line for cell in races.remarks(result) for line in render.prose(*_with_style(cell))]
        if figures := spending.summary(result.spent, result.standing):
            page.append(Text(figures, "dim"))  # a narrow screen has no room for their columns
        if result.work:
            gap = [Text()] if page else []
            page += gap + _patch(result.work.patch, "No changes.")
        entrants.append(Entrant(result.state.conversation, result, cells, page))
    return entrants


def _with_style(cell: Cell) -> tuple[str, str]:
    return (cell, "") if isinstance(cell, str) else cell


def _patch(read_patch: Callable[[], str], if_empty: str) -> list[Text]:
    try:
        return render.patch(read_patch()) or [Text(if_empty, "dim")]
    except ForkmuxError as error:  # the entrant has just been removed
        return render.prose(error.cause, "red")


def show(race: str, checking: compare.Checking) -> None:
    app = App(Call.current())
    program = SingleFlow(app, lambda program: program.push_screen_wait(Comparison(race, checking)))
    if outcome := program.run():
        print(outcome)
