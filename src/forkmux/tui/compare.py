"""A race: its entrants' facts, two of their diffs side by side, and the pick."""

import asyncio
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from forkmux.core.app import App
from forkmux.core.call import Call
from forkmux.model.conversation import Conversation
from forkmux.model.text import one_line
from forkmux.present import removals
from forkmux.tui import entrants, flows
from forkmux.tui.dialogs import Dialog, Reader
from forkmux.tui.entrants import Entrant
from forkmux.tui.hints import Hints
from forkmux.tui.pager import Pager
from forkmux.tui.program import Program
from forkmux.tui.rows import Rows
from forkmux.workflows.race import compare, pick, race
from forkmux.workflows.race.compare import Checking

_PAUSE = 1  # seconds between looks at the entrants' statuses
_HINTS = (
    *(("space", "pin"), ("b", "between"), ("p", "pick"), ("m", "send"), ("M", "to all")),
    *(("l", "log"), ("J", "scroll"), ("r", "recheck"), ("enter", "jump"), ("q", "quit")),
)


class Comparison(Dialog[str]):
    """The left side follows the cursor, and the right side is the pinned entrant."""

    BINDINGS: ClassVar[list[BindingType]] = [
        ("up,k", "move('up')"),
        ("down,j", "move('down')"),
        *(Binding(keys, f"scroll('{way}')") for keys, way in [
            ("pageup,K", "page_up"), ("pagedown,J", "page_down"),
            ("left", "left"), ("right", "right"), ("home", "first"), ("end", "last"),
        ]),
        ("space", "pin"),
        ("b", "between"),
        ("p", "pick"),
        ("m", "send(False)"),
        ("M", "send(True)"),
        ("l", "log"),
        ("r", "recheck"),
        ("enter", "jump"),
        ("q", "close"),
    ]  # fmt: skip

    def __init__(self, name: str, checking: Checking | None = None) -> None:
        super().__init__(classes="opaque")
        self._checking = checking or Checking()
        self._race = name
        self._rows: Rows[Entrant] = Rows(self._draw, lambda entrant: entrant.id, empty="Reading…")
        self._headings = Static(classes="headings")
        self._left, self._right = Pager(classes="panel"), Pager(classes="panel")
        self._pinned: str | None = None
        self._between = False
        self._again = False

    def compose(self) -> ComposeResult:
        table = Vertical(self._headings, self._rows, id="standings", classes="panel")
        table.border_title = Text(f"Race {one_line(self._race, 60)}", "bold")
        yield table
        yield Horizontal(self._left, self._right)
        yield Static(classes="status")
        yield Hints(*_HINTS)

    def on_mount(self) -> None:
        self.run_worker(self.program.guarded(self._follow()))

    async def _follow(self) -> None:
        """Reading the files is dear, so it waits for an entrant's status to change."""
        seen: object = None
        while True:
            again, self._again = self._again, False
            if seen != (seen := await self.program.read(self._statuses)) or again:
                rows = await self._list(Checking(run=False, again=again))
                if (self._checking.run or again) and any(e.awaits_check for e in rows):
                    checking = Checking(again=again, timeout=self._checking.timeout)
                    await self._list(checking, "Running the check")
            await asyncio.sleep(_PAUSE)

    def _statuses(self, app: App) -> object:
        states = race.entrants(app, self._race)
        return [(v.conversation.id, v.status, app.messages.to(v.conversation.id)) for v in states]

    async def _list(self, checking: Checking, doing: str = "") -> list[Entrant]:
        work = partial(entrants.read, race=self._race, checking=checking)
        program = self.program
        rows = await (program.perform(doing, work, quiet=True) if doing else program.read(work))
        self._rows.empty = "This race has no entrants any more."
        self._rows.show(rows)
        self._headings.update(entrants.headings(rows))
        self.on_moved()
        return rows

    def on_moved(self) -> None:
        chosen, other = self._rows.current, self._other()
        self._rows.refresh()
        self._right.display = bool(other) and not self._between
        if chosen and other and self._between:
            self._left.entitle(Text(f"From {other.name} to {chosen.name}", "bold"))
            self.run_worker(self._show_between(other, chosen), group="between", exclusive=True)
            return
        self.workers.cancel_group(self, "between")
        for pager, entrant in ((self._left, chosen), (self._right, other)):
            pager.entitle(Text(entrant.name if entrant else "", "bold"))
            pager.show(entrant.page if entrant else [], wrap=True)

    def on_chosen(self) -> None:
        self.action_jump()

    async def _show_between(self, one: Entrant, other: Entrant) -> None:
        first, second = one.result.work, other.result.work
        lines = [Text("The files of one of them cannot be read.", "red")]
        if first and second:
            between, same = partial(compare.between, first, second), "Their files are the same."
            lines = await self.program.read(lambda app: entrants.patch_page(between, same))
        self._left.show(lines)

    def _other(self) -> Entrant | None:
        """The pinned one, or the first, unless the cursor is on it."""
        others = [entrant for entrant in self._rows.items if entrant is not self._rows.current]
        return next((e for e in others if e.id == self._pinned), others[0] if others else None)

    def _draw(self, entrant: Entrant, width: int) -> Text:
        return entrants.row(entrant, self._rows.items, is_pinned=entrant is self._other())

    def action_move(self, way: str) -> None:
        self._rows.move(way)
        self._left.rewind()
        self._right.rewind()

    def action_scroll(self, way: str) -> None:
        self._left.move(way)
        self._right.move(way)

    def action_pin(self) -> None:
        if entrant := self._rows.current:
            self._pinned = entrant.id
            self._rows.go_to((self._rows.cursor + 1) % len(self._rows.items))

    def action_between(self) -> None:
        self._between = not self._between
        self._left.rewind()
        self.on_moved()

    def action_recheck(self) -> None:
        self._again = True

    def action_send(self, to_all: bool) -> None:
        rows = self._rows.items if to_all else filter(None, [self._rows.current])
        if recipients := [entrant.conversation for entrant in rows]:
            self.program.begin(flows.send(self.program, recipients))

    def action_jump(self) -> None:
        if entrant := self._rows.current:
            self.program.begin(
                flows.jump(self.program, entrant.name, flows.finder(entrant.conversation))
            )

    def action_log(self) -> None:
        if entrant := self._rows.current:
            self.program.begin(self._show_log(entrant))

    def action_pick(self) -> None:
        if entrant := self._rows.current:
            self.program.begin(self._pick(entrant.conversation))

    async def _show_log(self, entrant: Entrant) -> None:
        lines = await self.program.read(lambda app: entrants.log(entrant.result))
        await self.program.push_screen_wait(
            Reader(f"The check of {entrant.name}", lines, wrap=True)
        )

    async def _pick(self, winner: Conversation) -> None:
        program, find = self.program, flows.finder(winner)
        choice = await program.perform("Looking", lambda app: pick.plan(app, find(app)))
        if not await program.confirm(f"Pick {winner.name}, and apply its work to the parent?"):
            return
        remove = bool(choice.removals) and await program.confirm(
            removals.entrants_question(choice.removals), removals.lines(*choice.removals)
        )
        await program.perform(
            f"Picking {winner.name}", lambda app: pick.pick(app, choice, remove_others=remove)
        )
        self.action_close(f"Picked {winner.name}. `forkmux undo` reverses it.")


class RaceProgram(Program):
    outcome: str | None = None

    def __init__(self, origin: App, name: str, checking: Checking) -> None:
        super().__init__(origin)
        self._race, self._checking = name, checking

    def on_mount(self) -> None:
        self.run_worker(self._compare())

    async def _compare(self) -> None:
        self.outcome = await self.push_screen_wait(Comparison(self._race, self._checking))
        self.exit()


def show(race_name: str, checking: Checking) -> None:
    program = RaceProgram(App(Call.current()), race_name, checking)
    program.run()
    if program.outcome:
        print(program.outcome)
