"""Everything that the command line prints or asks. Nothing printed can steer the terminal."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress

from forkmux.model.errors import NeedsUser
from forkmux.model.events import Event
from forkmux.model.text import printable
from forkmux.present.cells import Cell, styled, width


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def say(*cells: Cell) -> None:
    print("".join(map(styled, cells)))


def notice(line: str) -> None:
    """A line that is not the command's result, so that `--json` and pipes stay clean."""
    with suppress(OSError):
        sys.stdout.flush()  # or an agent, which reads both from one pipe, gets them out of order
    print(printable(line), file=sys.stderr)


def event(happened: Event) -> None:
    notice(str(happened))


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def table(headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    """Aligned columns. Rich would take longer to import than a large table takes to print."""
    lines = [[(heading, "dim") for heading in headings], *rows] if headings else rows
    sizes = [[width(c if isinstance(c, str) else c[0]) for c in line] for line in lines]
    widest = [max(column) for column in zip(*sizes, strict=True)]
    for line, size in zip(lines, sizes, strict=True):
        padded = (styled(c) + " " * (w - n) for c, n, w in zip(line, size, widest, strict=True))
        print("  ".join(padded).rstrip())


def confirm(question: str, *, yes: bool) -> bool:
    if yes:
        return True
    if not has_terminal():
        raise NeedsUser(f"{question} There is no terminal to ask on.", "Add --yes to go ahead.")
    try:
        return input(f"{printable(question)} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
