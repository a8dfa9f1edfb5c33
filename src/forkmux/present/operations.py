"""Operations that can be undone."""

import time

from forkmux.agents.kit.records import timestamp
from forkmux.core import journal
from forkmux.model import NamedTuple
from forkmux.present import failures
from forkmux.present.cells import Aside, Cell, Lines, Table
from forkmux.store.operations import Operation
from forkmux.system import paths
from forkmux.workflows.manage.undo import Entry


class Undone(NamedTuple):
    operation: str  # rm, clean, apply or pick
    summary: str


def undone(operation: Operation) -> Undone:
    return Undone(operation.kind, operation.summary)


def elsewhere(entry: Entry, question: str) -> str:
    last = f"The last was {entry.operation.summary}, in {_place(entry)}."
    return f"This repository has nothing to undo. {last} {question}"


def as_json(entry: Entry) -> dict[str, object]:
    return {
        "operation": entry.operation.kind,
        "summary": entry.operation.summary,
        "date": timestamp(entry.operation.started),
        "repository": entry.folder,
        "conversations": [{"id": c.id, "name": c.name} for c in entry.conversations],
        "problem": entry.problem,
    }


def lines(entries: list[Entry]) -> Lines:
    if not entries:
        yield "There is nothing to undo."
        return
    rows = [_row(entry) for entry in entries]
    yield Table(["WHEN", "REPOSITORY", "OPERATION"], rows)
    for entry in entries:
        if entry.problem:
            yield Aside(failures.describe(journal.stuck_error(entry.operation, entry.problem)))


def _row(entry: Entry) -> list[Cell]:
    operation = entry.operation
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(operation.started))
    what = (f"{operation.summary} (stuck)", "yellow") if entry.problem else operation.summary
    return [(when, "dim"), _place(entry), what]


def _place(entry: Entry) -> str:
    return paths.short(entry.folder) if entry.folder else ""
