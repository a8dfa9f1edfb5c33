"""A conversation's turns, with what each changed."""

import time

from forkmux.core.checkpoints.history import TurnFiles
from forkmux.model import NamedTuple, counted, few, one_line
from forkmux.model.changes import Change, totals
from forkmux.model.checkpoints.spans import Doubt
from forkmux.model.forkmux_words import shown
from forkmux.present import work
from forkmux.present.cells import Aside, Cell, Lines, width
from forkmux.workflows.go_back import log

DOUBTS = {
    Doubt.RUNNING: "It is still running.",
    Doubt.UNENDED: "It was cut short, so this includes any edits of yours after it.",
    Doubt.UNSTARTED: "The agent paused in it, so this has any edits of yours meanwhile.",
    Doubt.MID_TURN: "It was typed during the turn before, which may have done some of it.",
    Doubt.SHARED: "Another agent was at work here too, and may have done some of it.",
}
_INDENT = 13  # columns before a prompt


class Turn(NamedTuple):
    turn: int  # from 1, as `--at` counts
    prompt: str
    files: tuple[str, ...]
    added: int
    deleted: int
    checkpoint: bool
    time: float | None
    inherited_from: str | None  # the name of the conversation whose turn it was
    doubt: str | None  # why the change may not be this turn's alone
    problem: str | None  # why its checkpoint could not be taken
    edited_before: tuple[str, ...]  # between the turn before and this one


def turn(entry: log.Entry) -> Turn:
    files, changes = entry.files, entry.changes or []
    added, deleted = totals(changes)
    return Turn(
        turn=files.number,
        prompt=shown(files.turn.prompt),
        files=paths(changes),
        added=added,
        deleted=deleted,
        checkpoint=entry.changes is not None,
        time=files.turn.started,
        inherited_from=files.inherited_from,
        doubt=files.doubt.value if files.doubt else None,
        problem=files.problem,
        edited_before=paths(entry.users_own),
    )


def paths(changes: list[Change]) -> tuple[str, ...]:
    return tuple(change.path for change in changes)


def diff(found: log.TurnDiff, patch: str | None) -> work.Diff:
    files = work.file_fields(found.changes)
    return work.Diff(
        found.state.name, **files, strays=(), left_out=(), rewritten=False, patch=patch
    )


def remark(files: TurnFiles) -> str | None:
    """What a reader of its change should know."""
    if files.pair is None and files.before and files.after:
        return files.problem
    if files.pair is None:
        return f"No checkpoint. {files.problem}" if files.problem else "No checkpoint."
    return DOUBTS[files.doubt] if files.doubt else None


def lines(found: log.Log, last: int | None, columns: int) -> Lines:
    if not found.entries:
        yield f"{found.state.name} has no turns yet."
    owner, room = None, max(columns - _INDENT, 20)
    for entry in found.entries[-(last or 0) :]:
        files = entry.files
        if files.inherited_from != owner:
            owner = files.inherited_from
            yield (f"From {owner}:" if owner else f"In {found.state.name}:"), "bold"
        if entry.users_own:
            edited = f"Between turns {files.number - 1} and {files.number}: "
            yield f"      {edited}{names(entry.users_own, room + 7 - len(edited))}", "dim"
        prompt = _fitted(shown(files.turn.prompt), room)
        yield [
            (f"{files.number:>4}", "yellow"),
            (f"  {when(files.turn.started):<6} ", "dim"),
            prompt,
        ]
        if entry.changes:
            yield [" " * _INDENT, *sizes(entry.changes), f"  {names(entry.changes, room - 14)}"]
        if said := remark(files):
            yield " " * _INDENT + said, "dim"
    if found.hint:
        yield Aside(found.hint)


def sizes(changes: list[Change]) -> list[Cell]:
    added, deleted = totals(changes)
    return [(f"+{added}", "green"), " ", (f"-{deleted}", "red")]


def when(seconds: float | None) -> str:
    if not seconds:
        return ""
    is_today = time.localtime(seconds)[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if is_today else "%b %d", time.localtime(seconds))


def names(changes: list[Change], room: int) -> str:
    files = [one_line(change.path, 200) for change in changes]
    fitting = (few(files, most) for most in range(min(len(files), 12), 0, -1))
    shortest = files[0] if len(files) == 1 else counted(len(files), "file")
    return next((text for text in fitting if width(text) <= room), shortest)


def _fitted(prompt: str, room: int) -> str:
    text = one_line(prompt, room)
    while width(text) > room:
        text = text[:-2] + "…"
    return text
