"""The panel that shows more of the selected row. What it shows is fetched in the background."""

import asyncio
from collections.abc import Callable, Hashable
from typing import NamedTuple

from rich.text import Text

from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.model.text import one_line
from forkmux.model.tree import Tree
from forkmux.tui import looks
from forkmux.tui.pager import Pager
from forkmux.tui.program import Program

_SETTLE = 0.06  # seconds; a row that the cursor only passes over costs nothing


class Page(NamedTuple):
    lines: list[Text]
    wrap: bool = True
    at_end: bool = False


class Preview(Pager):
    def __init__(self, program: Program) -> None:
        super().__init__(id="preview", classes="panel")
        self._program = program
        self._subject: Hashable = None
        self._wanted: Callable[[App], Page] | None = None
        self._fetching = False

    def follow(self, subject: Hashable, fetch: Callable[[App], Page]) -> None:
        """Show a page of `subject`. Another of the same subject replaces it when it is ready."""
        self._wanted = fetch
        if subject != self._subject:
            self._subject = subject
            self.show([])
            self.rewind()
        elif self._fetching:
            return
        self._fetching = True
        self.run_worker(self._fetch(), exclusive=True)

    async def _fetch(self) -> None:
        while self._wanted:
            await asyncio.sleep(_SETTLE)
            fetch, self._wanted = self._wanted, None
            try:
                page = await self._program.read(fetch)
            except Exception as error:
                from forkmux.present.failures import explained

                failure = explained(error)
                page = Page([*looks.prose(failure.cause, "red"), *looks.prose(failure.hint)])
            self.show(page.lines, wrap=page.wrap, at_end=page.at_end)
        self._fetching = False


def story_page(
    app: App, state: ConversationState, tree: Tree, *, answer_first: bool = False
) -> Page:
    from forkmux.present import listing
    from forkmux.workflows.browse import story

    told, conversation = story.tell(app, state, tree), state.conversation
    origin = [
        Text.assemble((one_line(ancestor.name, 100), "bold"), ("  " + listing.why(ancestor), "dim"))
        for ancestor in told.ancestors
    ]
    if not (told.excerpt or told.question):
        origin.append(
            Text.assemble((state.name, "bold"), ("  " + listing.why(conversation), "dim"))
        )
    parts = [
        origin,
        _section("Excerpt", told.excerpt) + _section("Question", told.question),
        _section("Trouble", told.trouble, "red"),
        _section("Last answer", told.answer) or [Text("No answer yet.", "dim")],
    ]
    ordered = [*parts[2:], *parts[:2]] if answer_first else parts
    return Page([line for part in ordered for line in part])


def _section(heading: str, text: str | None, style: str = "") -> list[Text]:
    if not text:
        return []
    first, *rest = looks.prose(text, style)
    return [Text.assemble((f"{heading}: ", "cyan"), first), *rest]
