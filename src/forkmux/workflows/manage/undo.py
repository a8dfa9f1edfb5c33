"""Choosing which operation `undo` means, and listing them all."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from forkmux.core import App, journal, subjects
from forkmux.core.conversations import resolve
from forkmux.model import ForkmuxError, NamedTuple, NotFound, few
from forkmux.model.conversation import Conversation, command
from forkmux.store.operations import Operation, Phase
from forkmux.system import paths
from forkmux.system.git import checkout, writing

_SHORTEST_PREFIX = 4
_UNDOABLE = ("apply", "clean", "pick", "rewind", "rm")
_HALF_DONE = (Phase.RUNNING, Phase.REVERSING, Phase.UNDOING)


class Entry(NamedTuple):
    operation: Operation
    conversations: list[Conversation]  # the one that the user named comes first
    repository: str | None  # its git folder
    problem: str | None  # why it is stuck half way, if it is

    @property
    def folder(self) -> str | None:
        """The repository, as people know it."""
        return self.repository and self.repository.removesuffix("/.git")


class Choice(NamedTuple):
    entry: Entry
    is_elsewhere: bool = False  # the user is in another repository, and did not name it
    passed_over: Entry | None = None  # a newer one, of another repository


def entries(app: App) -> Iterator[Entry]:
    """Those that are stuck, and then those that can be undone. Each the newest first."""
    return _described(app, [*app.operations.stuck(), *app.operations.done()])


def resume(app: App, ref: str | None) -> Operation | None:
    """Recover, and return the operation that the user means, if the recovery has reversed it.

    Without this, `undo` after an apply or an undo that was cut short would reverse the one before.
    """
    here = checkout.repository_of(app.call.cwd, app.environ)

    def is_meant(entry: Entry) -> bool:
        if ref is not None:
            return _is_about(entry, ref)
        return here is None or entry.repository is None or _is_in(entry, str(here))

    unfinished = app.operations.needing_attention(0)
    begun = [o for o in unfinished if o.kind in _UNDOABLE and o.state in _HALF_DONE]
    meant = [entry.operation.id for entry in _described(app, begun) if is_meant(entry)]
    finished = journal.recover(app)
    for operation, problem in app.operations.stuck().items():
        if operation.id in meant:
            raise journal.stuck_error(operation, problem)
    return next((operation for operation in finished if operation.id in meant), None)


def choose(app: App, ref: str | None, folder: str | None) -> Choice:
    """The newest operation on REF, or else the newest of the repository that `folder` is in."""
    undoable = (entry for entry in entries(app) if entry.problem is None)
    if ref is not None:
        return Choice(_named(app, ref, list(undoable)))
    journal.last(app)  # which says so if there is none
    newest = next(undoable)
    here = checkout.repository_of(folder, app.environ) if folder else None
    if here is None or newest.repository is None or _is_in(newest, str(here)):
        return Choice(newest)
    if own := next((entry for entry in undoable if _is_in(entry, str(here))), None):
        return Choice(own, passed_over=newest)
    return Choice(newest, is_elsewhere=True)


def meant(app: App, ref: str | None, if_elsewhere: Callable[[Entry], None]) -> Entry:
    """As `choose`, for the caller's folder. `if_elsewhere` raises unless the user agrees."""
    entry, is_elsewhere, newer = choose(app, ref, app.call.cwd)
    if newer:
        place = paths.short(newer.folder or "")
        app.notice(f"Passing over {newer.operation.summary}, which was in {place}.")
    if is_elsewhere:
        if_elsewhere(entry)
    return entry


def undo(app: App, entry: Entry) -> None:
    about = subjects.of(app, entry.operation)
    subjects.require_unstuck(app, about.conversations, about.folders)
    for conversation in entry.conversations:
        parent = app.conversations.hidden(conversation.parent or "")
        if parent and parent.id not in about.conversations and app.operations.hiding(parent.id):
            cause = f"{parent.name}, the parent of {conversation.name}, has been deleted since."
            raise ForkmuxError(cause, f"Run `{command('undo', parent)}` first.")
    journal.undo(app, entry.operation)


def stuck(app: App, ref: str | None) -> list[Entry]:
    found = [entry for entry in entries(app) if entry.problem is not None]
    if not found:
        raise ForkmuxError("No operation is stuck.", "See `forkmux undo --list`.")
    return found if ref is None else [_named(app, ref, found)]


def give_up(app: App, entry: Entry) -> None:
    """Forget a stuck operation, and delete nothing."""
    about = subjects.of(app, entry.operation)
    for folder in about.folders:
        if git := checkout.at(folder, app.environ):
            writing.abandon(git)
    app.operations.drop(entry.operation)
    if about.saved:
        app.notice(f"What it had saved stays in {few(list(map(paths.short, about.saved)))}.")


def _is_about(entry: Entry, ref: str) -> bool:
    return any(ref in (c.name, c.id, c.agent_id, c.race) for c in entry.conversations)


def _described(app: App, operations: list[Operation]) -> Iterator[Entry]:
    repository_of = cache(lambda folder: checkout.repository_of(folder, app.environ))
    problems = app.operations.stuck()
    for operation in operations:
        about = subjects.of(app, operation)
        rows = (app.conversations.get(key, deleted=True) for key in about.conversations)
        conversations = [row for row in rows if row]
        found = (repository_of(conversation.cwd) for conversation in conversations)
        repository = about.repository or next((str(path) for path in found if path), None)
        yield Entry(operation, conversations, repository, problems.get(operation))


def _is_in(entry: Entry, repository: str) -> bool:
    return entry.repository is not None and os.path.realpath(entry.repository) == repository


def _named(app: App, ref: str, among: list[Entry]) -> Entry:
    """A deleted conversation answers to no other command, so it is looked for here."""
    if entry := next((entry for entry in among if _is_about(entry, ref)), None):
        return entry
    known = (conversation.id for entry in among for conversation in entry.conversations)
    ids = {key for key in known if len(ref) >= _SHORTEST_PREFIX and key.startswith(ref)}
    key = ids.pop() if len(ids) == 1 else resolve(app, ref).conversation.id
    if entry := next((entry for entry in among if _is_about(entry, key)), None):
        return entry
    raise NotFound(f"There is nothing to undo for {ref}.", "See `forkmux undo --list`.")
