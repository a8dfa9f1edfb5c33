"""The log of a fork on a host, which has its checkpoints and so lays it out."""

from forkmux.model import NamedTuple
from forkmux.present.cells import STYLES, Aside, Line, Lines, Table
from forkmux.present.go_back import log


class Span(NamedTuple):
    text: str
    style: str


class Logged(NamedTuple):
    turns: tuple[log.Turn, ...]
    lines: tuple[tuple[Span, ...], ...]
    hint: str | None


def as_spans(line: Line) -> tuple[Span, ...]:
    assert not isinstance(line, Table | Aside)
    cells = line if isinstance(line, list) else [line]
    return tuple(Span(cell, "") if isinstance(cell, str) else Span(*cell) for cell in cells)


def lines(logged: Logged, host: str) -> Lines:
    for spans in logged.lines:
        yield [(text, style if style in STYLES else "") for text, style in spans]
    if logged.hint:
        yield Aside(f"On {host}: {logged.hint}")
