"""The rows that an item takes on the screen. A long line is wrapped, so that nothing is hidden."""

import re
from collections.abc import Iterator
from itertools import accumulate, zip_longest

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from forkmux.model import NamedTuple, printable
from forkmux.model.diff.hunks import Line
from forkmux.model.diff.words import differing
from forkmux.model.review.comments import Side, Stage
from forkmux.tui import render
from forkmux.tui.review.document import Document
from forkmux.tui.review.items import Code, Heading, Item, Note, Remark

CONSOLE = Console()  # only for its knowledge of style names
MATCH = "black on yellow underline not dim not reverse"  # a line shows under NO_COLOR too
_LONGEST_LINE = 50_000  # characters that are shown
_MOST_QUOTED = 6  # lines
_COLOURS = {"+": "green", "-": "red"}
_STAGES = {
    Stage.DRAFT: ("draft", "magenta"),
    Stage.PENDING: ("to send", "cyan"),
    Stage.SENT: ("sent", "dim"),
}


class Look(NamedTuple):
    """How an item stands out."""

    cursor: bool = False
    selected: bool = False  # it is under the cursor, or in the range
    chosen: bool = False  # its hunk is to be applied
    side: Side = Side.NEW


class Drawer:
    """For one document at one width. The first column of each row is left to the caller."""

    def __init__(self, document: Document, width: int, split: bool, search: re.Pattern[str] | None):
        self._document, self._width, self._split, self._search = document, width - 1, split, search
        self._digits = max(len(str(document.last_number)), 2)
        half = (self._width - 1) // 2
        gutter = self._digits + 3 if split else 2 * self._digits + 4
        self._room = max((half if split else self._width) - gutter, 2)  # for the code

    def height(self, item: Item) -> int:
        if isinstance(item, Heading):
            return 1
        if not isinstance(item, Code):
            return len(self.rows(item, Look()))
        if self._split:
            return max(self._height_of(item.line), self._height_of(item.other))
        return self._height_of(item.line)

    def _height_of(self, line: Line | None) -> int:
        if line is None:
            return 1
        text = line.text
        if len(text) <= self._room and line.has_newline and text.isascii() and "\t" not in text:
            return 1
        return len(self._breaks(self._shown(line))) + 1

    def rows(self, item: Item, look: Look) -> list[Text]:
        if isinstance(item, Code):
            return self._code(item, look)
        if isinstance(item, Remark):
            return list(self._remark(item, look))
        if isinstance(item, Note):
            return self._wrapped(Text(visible(item.text), "bold"), self._width)
        return [self._heading(item, look)]

    def _heading(self, item: Heading, look: Look) -> Text:
        count = f" hunk {item.hunk + 1} of {self._document.hunk_count} "
        text = Text.assemble(("─", "dim"), (count, "bold reverse" if look.selected else "dim"))
        if look.chosen:
            text.append("● chosen ", "bold cyan")
        if item.text:
            text.append(f"─ {visible(item.text.rstrip())} ", "dim")
        return text.append("─" * self._width, "dim")

    def _code(self, item: Code, look: Look) -> list[Text]:
        if not self._split:
            assert item.line
            return self._line(item.line, item.other, (item.line.old, item.line.new), look.selected)
        new, old = item.line, item.other
        side = Side.NEW if old is None else Side.OLD if new is None else look.side
        on_left, on_right = (look.selected and side is one for one in (Side.OLD, Side.NEW))
        left = self._line(old, new, (old.old,), on_left) if old else []
        right = self._line(new, old, (new.new,), on_right) if new else []
        rows, half = [], (self._width - 1) // 2
        for first, second in zip_longest(left, right, fillvalue=Text()):
            gap = " " * (half - first.cell_len)
            rows.append(Text.assemble(first, gap, ("│", "dim"), second))
        return rows

    def _line(
        self, line: Line, other: Line | None, numbers: tuple[int, ...], is_selected: bool
    ) -> list[Text]:
        colour = _COLOURS.get(line.sign)
        style = "bold reverse" if is_selected else colour or "dim"
        label = "".join(f"{number or '':>{self._digits}} " for number in numbers)
        sign_style = f"bold reverse {colour}" if colour else ""
        text = self._styled(line, other)
        rows: list[Text] = []
        breaks = self._breaks(text.plain)
        for piece in text.divide(breaks) if breaks else [text]:
            sign = " " if rows else line.sign
            gutter = " " * len(label) if rows else label
            rows.append(Text.assemble((gutter, style), (sign, sign_style), " ", piece))
        return rows

    def _styled(self, line: Line, other: Line | None) -> Text:
        text = Text(self._shown(line), {"-": "red", " ": "dim"}.get(line.sign, ""))
        raw = line.text[:_LONGEST_LINE]

        def paint(start: int, end: int, style: str) -> None:
            text.stylize(style, *(len(raw[:at].expandtabs(4)) for at in (start, end)))

        if 0 < line.new <= len(self._document.colours):
            for span in self._document.colours[line.new - 1]:
                paint(*span)
        if other and other is not line:
            old, new = (line, other) if line.sign == "-" else (other, line)
            spans = differing(old.text[:_LONGEST_LINE], new.text[:_LONGEST_LINE])
            for start, end in spans[line is new]:
                paint(start, end, f"reverse not italic {_COLOURS[line.sign]}")
        if ending := self._ending(line):
            text.stylize("not reverse dim italic default", len(text) - len(ending))
        if self._search:
            text.highlight_regex(self._search, MATCH)
        return text

    def _shown(self, line: Line) -> str:
        text = line.text.removesuffix("\r") if self._document.hides_cr else line.text
        return visible(text[:_LONGEST_LINE]) + self._ending(line)

    def _ending(self, line: Line) -> str:
        if (rest := len(line.text) - _LONGEST_LINE) > 0:
            return f" … and {rest:,} more characters"
        return "" if line.has_newline else " (no newline at the end)"

    def _breaks(self, text: str) -> list[int]:
        if text.isascii():
            return list(range(self._room, len(text), self._room))
        if cell_len(text) <= self._room:
            return []
        return list(accumulate(map(len, chop_cells(text, self._room))))[:-1]

    def _remark(self, item: Remark, look: Look) -> Iterator[Text]:
        comment, place = item.placed
        stage, colour = _STAGES[comment.stage]
        lines = f"line {place.first}" if place.first else ""
        if place.last > place.first:
            lines = f"lines {place.first}-{place.last}"
        facts = [comment.author or "you", lines and "old " * (comment.side is Side.OLD) + lines]
        facts += [stage, "outdated" * place.is_outdated]
        about = f" {visible(', '.join(filter(None, facts)))} "
        margin = " " * (self._digits + 1)
        title_style = f"bold reverse {colour}" if look.selected else f"bold {colour}"
        yield Text.assemble(margin, ("╭─", colour), (about, title_style))
        room = self._width - len(margin) - 2
        quoted = comment.code[:_MOST_QUOTED] if item.quotes else ()
        body = [render.cell(f"> {visible(one[:500].rstrip())}", room, "dim") for one in quoted]
        for line in render.prose(comment.text.strip(), "dim" * (comment.stage is Stage.SENT)):
            body += self._wrapped(line, room)
        for number, row in enumerate(body, 1):
            yield Text.assemble(margin, ("╰ " if number == len(body) else "│ ", colour), row)

    def _wrapped(self, text: Text, width: int) -> list[Text]:
        return list(text.wrap(CONSOLE, max(width, 2)))


def visible(text: str) -> str:
    """One line, with a picture for each control character. Only tabs change its length."""
    return printable(text.expandtabs(4).replace("\r", "␍").replace("\n", "␊"))
