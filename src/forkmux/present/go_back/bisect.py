"""The turn that broke a check."""

import shlex

from forkmux.core.checkpoints import owners
from forkmux.model import NamedTuple, few, one_line
from forkmux.model.changes import stat_lines
from forkmux.model.forkmux_words import shown
from forkmux.present.cells import Lines
from forkmux.present.go_back import log
from forkmux.system import paths
from forkmux.workflows.go_back.bisect import Found


class Bisected(NamedTuple):
    turn: int  # the first after which the check is known to fail
    prompt: str
    files: tuple[str, ...]  # what had changed since it last passed
    suspects: tuple[int, ...]  # the turns that may have broken it: none, if it broke between two
    last_good: int  # the `--at` to go back to
    command: str  # that forks from there
    log: str  # the output of the check that failed
    runs: int


def record(found: Found) -> Bisected:
    return Bisected(
        turn=found.turn.number,
        prompt=shown(found.turn.turn.prompt),
        files=log.paths(found.changes),
        suspects=tuple(found.suspects),
        last_good=found.last_good,
        command=_fork_command(found),
        log=str(found.failure.log),
        runs=found.runs,
    )


def verdict(found: Found) -> str:
    if not found.suspects:
        number = found.turn.number
        return f"None of its turns broke it. It broke between turns {number - 1} and {number}."
    if len(found.suspects) > 1:
        turns = few([str(suspect) for suspect in found.suspects])
        return f"One of the turns {turns} broke it. The files between them could not be tested."
    return f"Turn {found.turn.number} broke it."


def way_back(found: Found) -> str:
    return f"The last good turn is {found.last_good}." if found.last_good else "The start is good."


def lines(found: Found) -> Lines:
    yield verdict(found), "bold"
    if len(found.suspects) == 1:
        yield [("  Prompt: ", "cyan"), one_line(shown(found.turn.turn.prompt), 300)]
        if remark := log.remark(found.turn):
            yield remark, "yellow"
    yield from (f"  {line}" for line in stat_lines(found.changes, 20))
    if printed := found.failure.last_lines():
        yield from ("", f"The check's output is in {paths.short(found.failure.log)}. It ends:")
        yield from ((f"  {line}", "dim") for line in printed.split("\n"))
    yield from ("", f"{way_back(found)} To try again from there, run:", f"  {_fork_command(found)}")


def _fork_command(found: Found) -> str:
    ref = shlex.quote(owners.ref_of(found.state))
    return f"forkmux fork {ref} --at {found.last_good} --files then"
