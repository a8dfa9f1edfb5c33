"""Finding a past conversation, by its words or by its folder, to resume it or to fork it."""

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, Static

from forkmux.core.app import App
from forkmux.model.text import counted, one_line
from forkmux.present.failures import explained
from forkmux.system import paths
from forkmux.tui import flows, fork_dialog, looks
from forkmux.tui.dashboard.board import Board
from forkmux.tui.dialogs import Dialog
from forkmux.tui.filter_box import Words, labelled
from forkmux.tui.hints import Hints
from forkmux.tui.pager import Pager
from forkmux.tui.rows import Rows
from forkmux.workflows.browse import search
from forkmux.workflows.browse.search import Hit
from forkmux.workflows.providers import providers

_PAUSE = 0.15  # seconds without a key, after which the words are looked up
_MOST_HITS = 100
_NARROWERS = ("agent:", "in:")


class OwnResume(NamedTuple):
    """A provider's own list of its past conversations."""

    provider: str
    folder: str


Lead = Hit | OwnResume


class Found(NamedTuple):
    lead: Lead
    to_fork: bool


class Finder(Dialog[Found]):
    AUTO_FOCUS = "Words"
    nothing = ""  # shown if there is nothing to list before any words are typed

    BINDINGS: ClassVar[list[BindingType]] = [
        *Rows.bindings(),
        Binding("enter", "choose(False)", priority=True),
        Binding("ctrl+f", "choose(True)", priority=True),
    ]

    def __init__(
        self, title: str, invitation: str, find: Callable[[App, str], Sequence[Lead]]
    ) -> None:
        super().__init__(classes="large")
        self._title, self._find = title, find
        self._words = Words(invitation)
        self._rows: Rows[Lead] = Rows(_row, id)
        self._answered: str | None = None  # the words that the rows are for
        self._early_choice: bool | None = None  # one that was made before they came
        self._details = Pager(id="details", classes="panel")

    def compose(self) -> ComposeResult:
        keys = Hints(("enter", "resume"), ("ctrl+f", "fork"), ("escape", "close"))
        parts = [labelled(">", self._words), self._rows, self._details, Static(classes="status")]
        yield self.box(self._title, *parts, keys)

    def on_mount(self) -> None:
        self.run_worker(self._look_up(""), exclusive=True)

    def on_input_changed(self, changed: Input.Changed) -> None:
        self.run_worker(self._look_up(changed.value), exclusive=True)

    async def _look_up(self, words: str) -> None:
        await asyncio.sleep(_PAUSE * bool(words))
        try:
            find = self._find
            hits = await self.program.perform("Looking", lambda app: find(app, words), quiet=True)
            self._rows.empty = "No conversation has all of those words." if words else self.nothing
        except Exception as error:
            failure = explained(error)
            hits, self._rows.empty = [], one_line(f"{failure.cause} {failure.hint}", 300)
        self._rows.show(hits)
        self._rows.go_to(0)
        self.on_moved()
        self._answered, choice, self._early_choice = words, self._early_choice, None
        if choice is not None:
            self.action_choose(choice)

    def on_moved(self) -> None:
        lead = self._rows.current
        self._details.show(_details(lead) if isinstance(lead, Hit) else [], wrap=True)

    def on_chosen(self) -> None:
        self.action_choose(to_fork=False)

    def action_move(self, way: str) -> None:
        self._rows.move(way)

    def action_choose(self, to_fork: bool) -> None:
        if self._answered != self._words.value:
            self._early_choice = to_fork
        elif (lead := self._rows.current) and (isinstance(lead, Hit) or not to_fork):
            self.action_close(Found(lead, to_fork))


async def search_all(board: Board) -> None:
    invitation = "words; agent:NAME and in:FOLDER narrow it"
    await _go_on(board, Finder("Search every conversation", invitation, _with_words))


async def resume(board: Board, folder: str) -> None:
    def find(app: App, words: str) -> list[Lead]:
        leads: list[tuple[str, Lead]] = [
            (f"{hit.ref} {hit.conversation.agent} {hit.title}", hit)
            for hit in search.past(app, folder)
        ]
        leads += [(n, OwnResume(n, folder)) for n, p in app.config.providers.items() if p.resume]
        wanted = words.casefold().split()
        return [lead for text, lead in leads if all(word in text.casefold() for word in wanted)]

    finder = Finder(f"Resume in {paths.short(folder)}", "type to filter", find)
    finder.nothing = "No agent has had a conversation in this folder."
    await _go_on(board, finder)


async def _go_on(board: Board, finder: Finder) -> None:
    if not (found := await board.push_screen_wait(finder)):
        return
    lead = found.lead
    if isinstance(lead, OwnResume):
        await flows.visit(board, f"Opening {lead.provider}", lambda a: providers.resume(a, *lead))
        return
    find = partial(search.state_of, hit=lead)
    if not found.to_fork:
        await flows.jump(board, lead.conversation.name, find)
    elif state := await fork_dialog.ask_and_fork(board, lead.conversation, find):
        board.select(state.conversation.id)


def _with_words(app: App, words: str) -> list[Hit]:
    narrowing = dict(w.split(":", 1) for w in words.split() if w.startswith(_NARROWERS))
    query = " ".join(word for word in words.split() if not word.startswith(_NARROWERS))
    if not query:
        return []
    folder = narrowing.get("in") and os.path.expanduser(narrowing["in"])
    return search.search(app, query, agent=narrowing.get("agent"), folder=folder, limit=_MOST_HITS)


def _row(hit: Lead, width: int) -> Text:
    if isinstance(hit, OwnResume):
        return Text.assemble(" " * 7, (looks.cell(hit.provider, 25), "cyan"), " its own resume…")
    return Text.assemble(
        (looks.cell(looks.when(hit.modified), 7), "dim"),
        (looks.cell(hit.conversation.agent, 8) + " ", "cyan"),
        looks.cell(hit.conversation.name, 16) + " ",
        looks.cell(one_line(hit.title, width), width - 33),
    )


def _details(hit: Hit) -> list[Text]:
    facts = f"{paths.short(hit.handle.cwd)}  {counted(hit.turns, 'turn')}  {hit.ref}"
    if hit.match is None:
        return [*looks.prose(facts, "dim"), Text(one_line(hit.title, 300))]
    parts = ((part, "bold reverse" * (place % 2)) for place, part in enumerate(hit.match.parts))
    return [*looks.prose(facts, "dim"), Text.assemble((f"Turn {hit.match.turn}: ", "cyan"), *parts)]
