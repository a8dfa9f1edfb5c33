"""Everything that the command line prints or asks. Nothing printed can steer the terminal."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from forkmux.core.call import Event, Question
from forkmux.model import Declined, ForkmuxError, NamedTuple, NeedsUser, printable
from forkmux.present.cells import Aside, Line, Table, styled


class Report(NamedTuple):
    """A verb's result, in both forms."""

    json: object
    lines: Iterable[Line] = ()
    exit_code: int = 0


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def show(args: Namespace, report: Report) -> None:
    say(*chosen(args, report))


def chosen(args: Namespace, report: Report) -> Iterable[Line]:
    from forkmux.present import shapes

    return [json.dumps(shapes.as_json(report.json), indent=2)] if args.json else report.lines


def say(*lines: Line) -> None:
    for line in lines:
        if isinstance(line, Aside):
            notice(line.text)
        else:
            sys.stdout.writelines(f"{text}\n" for text in rendered(line))


def rendered(line: Line) -> Iterator[str]:
    if isinstance(line, Table):
        from forkmux.cli import tables

        yield from tables.lines(line, _columns())
    elif isinstance(line, Aside):
        yield printable(line.text)
    elif isinstance(line, list):
        yield "".join(map(styled, line))
    else:
        yield styled(line)


def _columns() -> int | None:
    """None for a pipe, which gets everything, and for a terminal that has no size."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns or None
    except (OSError, ValueError):
        return None


def notice(line: str) -> None:
    """A line that is not the command's result, so that `--json` and pipes stay clean."""
    with suppress(OSError):
        sys.stdout.flush()  # or an agent, which reads both from one pipe, gets them out of order
    print(printable(line), file=sys.stderr)


def event(happened: Event) -> None:
    notice(str(happened))


def failure(error: ForkmuxError) -> None:
    from forkmux.present import failures

    notice(failures.describe(error))


def confirm(args: Namespace, question: str, lines: Iterable[str] = ()) -> bool:
    """`lines` are what the question is about. They are shown even with --yes."""
    for line in lines:
        indented = f"  {line}" if line else ""
        say(Aside(indented) if args.json else indented)
    if getattr(args, "yes", False):
        return True
    if not has_terminal():
        raise NeedsUser(f"{question} There is no terminal to ask on.", "Add --yes to go ahead.")
    try:
        return input(f"{printable(question)} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def asker() -> Callable[[Question], bool] | None:
    """For what --yes does not answer. It writes to stderr, so it can be asked with --json."""

    def ask(question: Question) -> bool:
        for line in question.lines:
            notice(line)
        print(f"{printable(question.text)} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask if has_terminal() else None


def confirming(args: Namespace) -> Callable[[Question], bool]:
    """`confirm`, as a function of the API takes it."""
    return lambda question: confirm(args, question.text, question.lines)


def require_yes(args: Namespace, question: str, lines: Iterable[str] = ()) -> None:
    if not confirm(args, question, lines):
        raise Declined
