"""Finding a past conversation, by its words or by its folder, to resume it or to fork it."""

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from forkmux.core import App
from forkmux.model import NamedTuple, counted, one_line
from forkmux.present.failures import explained
from forkmux.present.listing import short_path
from forkmux.tui import list_dialog, render, scrolling
from forkmux.tui.widgets import FilterInput, Hints, labelled
from forkmux.workflows.browse import search

_PAUSE = 0.15  # seconds without a key, after which the words are looked up
_MOST_HITS = 100
_NARROWERS = ("agent:", "in:")


class OwnResume(NamedTuple):
    """A provider's own list of its past conversations."""

    provider: str
    folder: str


Match = search.Hit | OwnResume


class SearchDialog(list_dialog.ListDialog[Match, tuple[Match, bool]]):
    """It closes with what was chosen, and whether that is to be forked."""

    AUTO_FOCUS = "FilterInput"
    BINDINGS = [
        *scrolling.ROW_BINDINGS,
        Binding("enter", "choose(False)", "resume", priority=True),
        Binding("ctrl+f", "choose(True)", "fork", priority=True),
        Binding("escape", "close", "close"),
    ]

    def __init__(
        self, title: str, words: Input, find: Callable[[str, App], Sequence[Match]], empty: str = ""
    ) -> None:
        """`empty` is shown if there is nothing to list before any words are typed."""
        super().__init__(scrolling.Rows(self._draw, id))
        self._title, self._words, self._find, self._empty = title, words, find, empty
        self._answered: str | None = None  # the words that the rows are for
        self._early_choice: bool | None = None  # one that was made before they came

    def compose(self) -> ComposeResult:
        parts = [labelled(">", self._words), self.rows, self.details, self.status]
        yield self.box(self._title, *parts, Hints.of(self.BINDINGS))

    def on_mount(self) -> None:
        self.run_worker(self._look_up(""), exclusive=True)

    def on_input_changed(self, changed: Input.Changed) -> None:
        self.run_worker(self._look_up(changed.value), exclusive=True)

    async def _look_up(self, words: str) -> None:
        await asyncio.sleep(_PAUSE if words else 0)
        try:
            hits = await self.app.perform("Looking", partial(self._find, words), quiet=True)
            self.rows.empty = "No conversation has all of those words." if words else self._empty
        except Exception as error:
            failure = explained(error)
            hits, self.rows.empty = [], one_line(f"{failure.cause} {failure.hint}", 300)
        self.rows.show(hits)
        self.rows.go_to(0)
        self.on_moved()
        self._answered, choice, self._early_choice = words, self._early_choice, None
        if choice is not None:
            self.action_choose(choice)

    def on_moved(self) -> None:
        hit = self.rows.current
        self.details.show(_details(hit) if isinstance(hit, search.Hit) else [], wrap=True)

    def on_chosen(self) -> None:
        self.action_choose(to_fork=False)

    def action_choose(self, to_fork: bool) -> None:
        if self._answered != self._words.value:
            self._early_choice = to_fork
        elif (hit := self.rows.current) and (isinstance(hit, search.Hit) or not to_fork):
            self.action_close((hit, to_fork))

    def _draw(self, hit: Match) -> Text:
        if isinstance(hit, OwnResume):
            return Text.assemble(" " * 7, render.cell(hit.provider, 25, "cyan"), " its own resume…")
        width = self.rows.row_width
        return Text.assemble(
            render.cell(render.when(hit.modified), 7, "dim"),
            render.cell(hit.conversation.agent, 8, "cyan") + " ",
            render.cell(hit.conversation.name, 16) + " ",
            render.cell(one_line(hit.title, width), width - 33),
        )


def everywhere(left_out: str | None) -> SearchDialog:
    def find(words: str, app: App) -> list[search.Hit]:
        only = dict(word.split(":", 1) for word in words.split() if word.startswith(_NARROWERS))
        query = " ".join(word for word in words.split() if not word.startswith(_NARROWERS))
        if not query:
            return []
        folder = os.path.expanduser(only.get("in", ""))
        return search.search(app, query, agent=only.get("agent"), folder=folder, limit=_MOST_HITS)

    words = FilterInput("words; agent:NAME and in:FOLDER narrow it")
    return SearchDialog("Search every conversation", words, find, left_out or "")


def in_folder(folder: str) -> SearchDialog:
    def find(words: str, app: App) -> list[Match]:
        known: list[tuple[str, Match]] = [
            (f"{hit.ref} {hit.conversation.agent} {hit.title}", hit)
            for hit in search.past(app, folder)
        ]
        known += [(n, OwnResume(n, folder)) for n, p in app.config.providers.items() if p.resume]
        wanted = words.casefold().split()
        return [hit for text, hit in known if all(word in text.casefold() for word in wanted)]

    empty = "No agent has had a conversation in this folder."
    return SearchDialog(f"Resume in {short_path(folder)}", FilterInput(), find, empty)


def _details(hit: search.Hit) -> list[Text]:
    facts = f"{short_path(hit.handle.cwd)}  {counted(hit.turns, 'turn')}  {hit.ref}"
    text = Text(one_line(hit.title, 300))
    if hit.match:
        text = Text.assemble((f"Turn {hit.match.turn}: ", "cyan"))
        for place, part in enumerate(hit.match.parts):
            text.append(part, "bold reverse" if place % 2 else "")
    return [*render.prose(facts, "dim"), text]
