"""Laying out a table. Rich would take longer to import than a large table takes to print."""

from collections.abc import Iterator, Sequence

from forkmux.present.cells import Cell, Table, styled, width

_GAP = "  "
_NARROWEST = 16  # columns, below which the terminal's own wrapping is easier to read

_Row = Sequence[Cell]


def lines(table: Table, columns: int | None) -> Iterator[str]:
    """`columns` is the width to keep within, if there is one."""
    headings: list[_Row] = [[(text, "dim") for text in table.headings]] if table.headings else []
    rows = [*headings, *table.rows]
    widest = [max(width(_text(cell)) for cell in column) for column in zip(*rows, strict=True)]
    kept, left_out = list(range(len(widest))), []

    def excess() -> int:
        return sum(widest[n] + len(_GAP) for n in kept) - len(_GAP) - columns if columns else 0

    names = [heading.strip() for heading in table.headings]
    for heading in table.spare:
        if heading in names and excess() > 0:
            kept.remove(names.index(heading))
            left_out.append(heading)
    rows = [[row[n] for n in kept] for row in rows]
    if excess() > 0 and (room := widest[kept[-1]] - excess()) >= _NARROWEST:
        rows = [part for row in rows for part in _fitted(row, room, is_path=table.ends_in_path)]
    for row in rows:
        gaps = (" " * (widest[n] - width(_text(cell))) for n, cell in zip(kept, row, strict=True))
        yield _GAP.join(styled(cell) + gap for cell, gap in zip(row, gaps, strict=True)).rstrip()
    if left_out:
        yield styled((f"A wider terminal also shows {', '.join(left_out)}.", "dim"))


def _fitted(row: _Row, room: int, *, is_path: bool) -> Iterator[_Row]:
    import textwrap

    *first, last = row
    text, style = (last, "") if isinstance(last, str) else last
    if width(text) <= room:
        yield row
    elif is_path:
        while width(text) >= room:
            text = text[1:]
        yield [*first, (f"…{text}", style)]
    else:
        # A path or a flag stays whole, so that it can be copied.
        for part in textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False):
            yield [*first, (part, style)]
            first = [""] * len(first)


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell[0]
