"""Operations that happen whole or not at all. Rollback, recovery and `undo` are one walk back."""

import importlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.store.operations import Operation, Phase
from forkmux.system import log, processes

# The name that each step is stored under, and its class. A name and its fields are a file format.
STEPS = {
    "continuing.HandedOn": "forkmux.workflows.go_on.steps:HandedOn",
    "hosts.Asked": "forkmux.workflows.fork.remote.steps:Asked",
    "hosts.RemovedThere": "forkmux.core.hosts.wishes:RemovedThere",
    "merging.Applied": "forkmux.core.worktrees.merge_steps:Applied",
    "merging.CommitsKept": "forkmux.core.worktrees.merge_steps:CommitsKept",
    "merging.CommitsReleased": "forkmux.core.worktrees.merge_steps:CommitsReleased",
    "merging.FilesMoved": "forkmux.core.worktrees.merge_steps:FilesMoved",
    "merging.HeadMoved": "forkmux.core.worktrees.merge_steps:HeadMoved",
    "merging.NoteWritten": "forkmux.core.worktrees.merge_steps:NoteWritten",
    "merging.OriginalsKept": "forkmux.core.worktrees.merge_steps:OriginalsKept",
    "merging.Synced": "forkmux.core.worktrees.merge_steps:Synced",
    "opening.ConversationAdded": "forkmux.core.runs.steps:ConversationAdded",
    "opening.Enrolled": "forkmux.core.runs.steps:Tracked",
    "opening.FileMade": "forkmux.core.runs.steps:FileMade",
    "opening.IdChanged": "forkmux.core.runs.steps:IdChanged",
    "opening.PaneOpened": "forkmux.core.runs.steps:PaneOpened",
    "opening.TranscriptWritten": "forkmux.core.runs.steps:TranscriptWritten",
    "project.SetUpBegun": "forkmux.core.project.commands:SetUpBegun",
    "racing.CheckRan": "forkmux.core.worktrees.check_step:CheckRan",
    "racing.Entered": "forkmux.workflows.race.steps:Entered",
    "removal.Hidden": "forkmux.workflows.manage.trash:Hidden",
    "removal.ReportDeleted": "forkmux.workflows.manage.trash:ReportDeleted",
    "removal.TranscriptDeleted": "forkmux.workflows.manage.trash:TranscriptDeleted",
    "rewind.BaseMoved": "forkmux.workflows.go_back.applies:BaseMoved",
    "rewind.Pinned": "forkmux.workflows.go_back.steps:Pinned",
    "rewind.Replaced": "forkmux.workflows.go_back.steps:Replaced",
    "shipping.Committing": "forkmux.workflows.ship.committing:Committing",
    "shipping.ScratchMade": "forkmux.workflows.ship.scratch:ScratchMade",
    "user_files.MakeFolder": "forkmux.workflows.install.setup.carry_out:MakeFolder",
    "user_files.Rewrite": "forkmux.workflows.install.setup.carry_out:Rewrite",
    "worktrees.Made": "forkmux.core.worktrees.steps:Made",
    "worktrees.Removed": "forkmux.core.worktrees.steps:Removed",
}
_NAMES = {place: name for name, place in STEPS.items()}
_DOING: dict[str, str] = {Phase.REVERSING: "roll back", Phase.UNDOING: "finish undoing"}


class Step(Protocol):
    """A NamedTuple of JSON values, listed in `STEPS`. It may also be any of the four below."""

    def _asdict(self) -> dict[str, Any]: ...

    def reverse(self, app: App) -> None:
        """It must cope with a step that was taken, half taken, never taken, or reversed."""


@runtime_checkable
class Checks(Protocol):
    def check(self, app: App) -> None:
        """Raise if `undo` should refuse. All checks run before anything is reversed."""


@runtime_checkable
class Finishes(Protocol):
    def finish(self, app: App) -> None:
        """Delete what only a rollback needed, once an undoable operation stands."""


@runtime_checkable
class Expires(Protocol):
    def expire(self, app: App) -> None:
        """Free what was kept for `undo`, once it is too late for that."""


@runtime_checkable
class Completes(Protocol):
    def complete(self, app: App) -> bool:
        """After a crash: True if the operation stands, as reversing it could destroy later work."""


class Steps:
    """The journal of one operation."""

    def __init__(self, app: App, operation: Operation) -> None:
        self._app = app
        self.operation = operation

    def record(self, step: Step) -> None:
        """Write a step down. Only then take it."""
        kind = _NAMES[f"{type(step).__module__}:{type(step).__name__}"]
        self._app.operations.add_step(self.operation, kind, step._asdict())
        log.write("step", operation=self.operation.id, of=self.operation.kind, step=kind)


@contextmanager
def begin(app: App, kind: str, summary: str, *, undoable: bool = False) -> Iterator[Steps]:
    """Any exception in the block, Ctrl-C included, reverses the steps recorded so far.

    `summary` names the operation for the user, as in "the deletion of api-docs".
    """
    operation = app.operations.begin(kind, summary, processes.myself().identity)
    try:
        yield Steps(app, operation)
        committed = _commit(app, operation, undoable)
    except BaseException:
        _settle(app, operation, Phase.REVERSING)
        raise
    if committed and committed.state == Phase.FINISHING:
        _settle(app, committed, Phase.FINISHING)


@contextmanager
def temporary(app: App, kind: str, summary: str) -> Iterator[Steps]:
    """An operation whose steps are reversed after the block, however that ends."""
    operation = app.operations.begin(kind, summary, processes.myself().identity)
    try:
        yield Steps(app, operation)
    finally:
        _settle(app, operation, Phase.REVERSING)


def last(app: App) -> Operation:
    """The newest operation that can be undone."""
    if operation := next(iter(app.operations.done()), None):
        return operation
    hint = "`undo` reverses rm, clean, apply, pick and rewind."
    raise ForkmuxError("There is nothing to undo.", hint)


def undo(app: App, chosen: Operation | None = None) -> Operation:
    """Reverse an operation that is done, by default the newest."""
    with app.lock("undo"):
        operation = chosen or last(app)
        if operation not in app.operations.done():
            cause = f"Another command has just undone {operation.summary}, or made it final."
            raise ForkmuxError(cause, "See `forkmux undo --list`.")
        try:
            for _, step in _steps(app, operation):
                if isinstance(step, Checks):
                    step.check(app)
        except ForkmuxError as error:
            if operation.kind in ("apply", "rewind") and app.operations.done()[1:]:
                error.hint += " `forkmux undo --skip` makes it final, to reach the one before."
            raise
        try:
            _walk(app, operation, Phase.UNDOING)
        except Exception as error:
            _note_problem(app, operation, error)
            raise stuck_error(operation._replace(state=Phase.UNDOING), _problem(error)) from error
    return operation


def expire(app: App, operation: Operation) -> None:
    """Give up being able to undo it, and free what was kept for that."""
    _walk(app, operation, Phase.EXPIRING)


def recover(app: App) -> list[Operation]:
    """Finish or roll back what a dead forkmux left half done, and let old deletions go.

    Returns the operations that it has reversed.
    """
    too_old = time.time() - app.config.keep_deleted_days * 86400
    undone = []
    for operation in app.operations.needing_attention(too_old):
        if operation.state != Phase.DONE and processes.identified(operation.owner):
            continue
        if operation.state in (Phase.DONE, Phase.EXPIRING):
            _settle(app, operation, Phase.EXPIRING)
        elif operation.state == Phase.FINISHING:
            _settle(app, operation, Phase.FINISHING)
        elif operation.state == Phase.UNDOING:
            if _settle(app, operation, Phase.UNDOING):
                app.notice(f"Finished undoing {operation.summary}, which was interrupted.")
                undone.append(operation)
        elif _complete_or_roll_back(app, operation):
            undone.append(operation)
    return undone


def stuck_error(operation: Operation, problem: str) -> ForkmuxError:
    doing = _DOING.get(operation.state, "clear up after")
    return ForkmuxError(
        f"Could not {doing} {operation.summary}.",
        "Once that is mended, the next command goes on with it. "
        "`forkmux undo --give-up` leaves it as it is.",
        detail=problem,
    )


def _commit(app: App, operation: Operation, undoable: bool) -> Operation | None:
    steps = [step for _, step in _steps(app, operation)]
    if not (undoable and steps):
        _forget(app, operation, steps)
        return None
    has_more = any(isinstance(step, Finishes) for step in steps)
    phase = Phase.FINISHING if has_more else Phase.DONE
    return app.operations.move(operation, phase, operation.owner)


def _complete_or_roll_back(app: App, operation: Operation) -> bool:
    """True if it was rolled back."""
    try:
        stands = operation.state == Phase.RUNNING and _complete(app, operation)
    except Exception as error:  # a rollback could destroy what it was asked about
        _tell_once(app, operation, error)
        return False
    if stands:
        app.notice(f"Finished {operation.summary}, which was interrupted.")
        return False
    if rolled_back := _settle(app, operation, Phase.REVERSING):
        app.notice(f"Rolled back {operation.summary}, which was interrupted.")
    return rolled_back


def _complete(app: App, operation: Operation) -> bool:
    steps = [step for _, step in _steps(app, operation)]
    if not any(step.complete(app) for step in steps if isinstance(step, Completes)):
        return False
    _forget(app, operation, steps)
    return True


def _forget(app: App, operation: Operation, steps: list[Step]) -> None:
    """For one that stands and cannot be undone."""
    for step in steps:
        if isinstance(step, Expires):
            step.expire(app)
    app.operations.drop(operation)


def _settle(app: App, operation: Operation, phase: Phase) -> bool:
    """A walk that reports its failure, so as not to hide or block the command at hand."""
    try:
        return _walk(app, operation, phase)
    except Exception as error:
        _tell_once(app, operation._replace(state=phase), error)
        return False


def _walk(app: App, operation: Operation, phase: Phase) -> bool:
    ours = app.operations.move(operation, phase, processes.myself().identity)
    if not ours:
        return False
    log.write(phase, operation=operation.id, of=operation.kind)
    if phase is Phase.FINISHING:
        for _, step in _steps(app, operation):
            if isinstance(step, Finishes):
                step.finish(app)
        app.operations.clear_problem(operation)
        app.operations.move(ours, Phase.DONE, ours.owner)
        return True
    for number, step in _steps(app, operation):
        if phase is not Phase.EXPIRING:
            step.reverse(app)
        elif isinstance(step, Expires):
            step.expire(app)
        app.operations.drop_step(number)
    app.operations.drop(operation)
    return True


def _tell_once(app: App, operation: Operation, error: Exception) -> None:
    if _note_problem(app, operation, error):
        log.failure(error)
        told = stuck_error(operation, _problem(error))
        app.notice(f"{told.cause} {told.detail}\n{told.hint}")


def _note_problem(app: App, operation: Operation, error: Exception) -> bool:
    """True unless the user has been told of this operation before."""
    try:
        return app.operations.set_stuck(operation, _problem(error), processes.myself().identity)
    except sqlite3.Error:  # the database may be on the very disk that is full
        return True


def _problem(error: Exception) -> str:
    if isinstance(error, ForkmuxError):
        return " ".join([error.cause, *error.detail.split(), error.hint])
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"{type(error).__name__}: {error}."


def _steps(app: App, operation: Operation) -> Iterator[tuple[int, Step]]:
    for number, kind, data in app.operations.steps(operation):
        yield number, read_step(kind, data)


def read_step(kind: str, data: dict[str, Any]) -> Step:
    module, _, name = STEPS[kind].partition(":")
    step: Step = getattr(importlib.import_module(module), name)(**data)
    return step
