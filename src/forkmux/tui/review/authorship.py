"""Which turn wrote the line under the cursor. It is looked up once the cursor has come to rest."""

import asyncio
from contextlib import suppress

from rich.text import Text

from forkmux.core import App
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.checkpoints import Checkpoint
from forkmux.tui import render
from forkmux.tui.program import Program
from forkmux.tui.review.diff_view import DiffView
from forkmux.workflows.review.changesets import Changeset

_REST = 0.25  # seconds


class Line(NamedTuple):
    tree: str
    path: str
    number: int
    text: str


def line_of(diff: DiffView, shown: Changeset) -> Line | None:
    """None unless the cursor is on a line that the file has now."""
    lines = [line for line in diff.lines_at_cursor() if line.new] if diff.is_active else []
    file = diff.document.file
    return Line(shown.tree, file.path, lines[0].new, lines[0].text) if lines and file else None


class Authorship:
    def __init__(self) -> None:
        self.wanted: Line | None = None
        self._told: dict[Line, Text] = {}
        self._files: dict[str, Checkpoint] = {}  # for each tree that has been shown

    @property
    def text(self) -> Text:
        return self._told.get(self.wanted, Text()) if self.wanted else Text()

    async def look_up(self, program: Program, shown: Changeset) -> None:
        await asyncio.sleep(_REST)
        if (line := self.wanted) and line not in self._told:
            self._told[line] = await program.read(lambda app: self._read(app, shown, line))

    def _read(self, app: App, shown: Changeset, line: Line) -> Text:
        from forkmux.present.go_back.blame import summary
        from forkmux.workflows.go_back import blame

        with suppress(ForkmuxError):  # the key tells why
            if line.tree not in self._files:
                self._files[line.tree] = blame.files_now(app, shown.git)
            verdict = blame.blame(app, shown.git, line.path, line.number, self._files[line.tree])
            if verdict.text == line.text:  # or the file has changed since it was read
                return render.line(summary(verdict, shown.conversation), "magenta")
        return Text()
