"""What the verbs that bring work back share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from forkmux.cli import output
from forkmux.cli.parser import seconds
from forkmux.core.delivery import idle
from forkmux.core.worktrees import changes
from forkmux.system.git.diffs import Change


def add_timeout(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=seconds,
        metavar="S",
        help="how long to wait for a busy agent "
        f"(default: no limit on a terminal, else {idle.TIMEOUT})",
    )


def timeout(args: Namespace) -> float | None:
    if args.timeout is None and not output.has_terminal():
        return idle.TIMEOUT
    given: float | None = args.timeout
    return given


def files_json(files: list[Change]) -> dict[str, object]:
    added, deleted = changes.totals(files)
    return {"files": [file._asdict() for file in files], "added": added, "deleted": deleted}


def say_stat(files: list[Change]) -> None:
    for line in changes.stat(files):
        output.say("  ", line.replace("\n", "\\n"))


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        output.say((line, "yellow"))
