"""The panel that shows more of the selected row. What it shows is fetched in the background."""

import asyncio
from collections.abc import Callable, Hashable, Sequence

from rich.text import Text

from forkmux.core import App
from forkmux.model import NamedTuple, one_line
from forkmux.model.conversation import Conversation
from forkmux.present import failures, listing
from forkmux.tui import render, scrolling
from forkmux.tui.program import Program
from forkmux.workflows.browse import monitor, overview

_SETTLE = 0.06  # seconds; a row that the cursor only passes over costs nothing
_SLOW = 0.15  # seconds, after which a blank preview says that it is on its way


class Page(NamedTuple):
    lines: list[Text]
    wrap: bool = True
    at_end: bool = False


class Preview(scrolling.Pager):
    def __init__(self, program: Program) -> None:
        super().__init__(classes="panel")
        self._program = program
        self._subject: Hashable = None
        self._wanted: Callable[[App], Page] | None = None
        self._fetching = self._is_blank = False

    def follow(self, subject: Hashable, title: Text, fetch: Callable[[App], Page]) -> None:
        """Show a page of `subject`. Another of the same subject replaces it when it is ready."""
        self.set_title(title)
        self._wanted = fetch
        if subject != self._subject:
            self._subject = subject
            self.show([])
            self._is_blank = True
            self.rewind()
        elif self._fetching:
            return
        self._fetching = True
        self.run_worker(self._fetch(), exclusive=True)

    def clear(self, instead: Sequence[Text] = ()) -> None:
        self.follow(None, Text(), lambda app: Page([*instead]))

    async def _fetch(self) -> None:
        while self._wanted:
            await asyncio.sleep(_SETTLE)
            fetch, self._wanted = self._wanted, None
            reading = asyncio.ensure_future(self._program.read(fetch))
            try:
                if self._is_blank and not (await asyncio.wait([reading], timeout=_SLOW))[0]:
                    self.show([Text("Reading…", "dim")])
                page = await reading
            except Exception as error:
                page = Page(render.failure(failures.explained(error)))
            finally:
                reading.cancel()  # if nobody waits any more, its failure must not be printed
            self._is_blank = False
            self.show(page.lines, wrap=page.wrap, at_end=page.at_end)
        self._fetching = False


def story_page(
    app: App, conversation: Conversation, sample: monitor.Sample, *, answer_first: bool = False
) -> Page:
    told = overview.story_of(app, sample.states[conversation.id], sample.tree)
    prompt = _section("Excerpt", told.excerpt) + _section("Question", told.question)
    origin = [
        Text.assemble((one_line(one.name, 100), "bold"), ("  " + listing.why(one), "dim"))
        for one in (told.ancestors if prompt else [*told.ancestors, conversation])
    ]
    outcome = _section("Trouble", told.trouble, "red")
    if told.answer or not (conversation.host and told.trouble):  # then there may well be one
        outcome += _section("Last answer", told.answer) or [Text("No answer yet.", "dim")]
    return Page(outcome + origin + prompt if answer_first else origin + prompt + outcome)


def _section(heading: str, text: str | None, style: str = "") -> list[Text]:
    if not text:
        return []
    first, *rest = render.prose(text, style)
    return [Text.assemble((f"{heading}: ", "cyan"), first), *rest]
