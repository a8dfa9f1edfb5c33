"""Deletions that can still be undone: their steps, and making them final."""

from collections.abc import Sequence
from pathlib import Path

from forkmux.core import App, accounts, journal
from forkmux.core.checkpoints import forgetting
from forkmux.core.conversations import tracking, transcripts
from forkmux.core.usage import ledger
from forkmux.core.worktrees import notes
from forkmux.model import ForkmuxError, NamedTuple, names
from forkmux.model.conversation import Conversation, Kind, command
from forkmux.store import database, drafts, search_index
from forkmux.store.operations import Operation
from forkmux.system import files, paths

_DELETING = ("clean", "pick", "rm")
# Those that each conversation has.
_LOCKS = ("copy", "courier", "dev", "files", "land", "open", "return", "send")


class Hidden(NamedTuple):
    conversation: str

    def reverse(self, app: App) -> None:
        with database.transaction(app.database):
            if hidden := app.conversations.hidden(self.conversation):
                name = names.unique(hidden.name, app.conversations.names())
                app.conversations.update(hidden.id, name=name, deleted=None)

    def expire(self, app: App) -> None:
        # A root may have been tracked again since, and even deleted again.
        is_needed = app.operations.hiding(self.conversation)
        if app.conversations.hidden(self.conversation) and not is_needed:
            transcripts.remove_copies(self.conversation)
            drafts.keep(self.conversation, "")
            app.conversations.drop(self.conversation)
            tracking.remove_unused_files(app)
            for purpose in _LOCKS:
                files.remove(paths.state_dir("locks") / f"{purpose}-{self.conversation}")


class TranscriptDeleted(NamedTuple):
    """Our copy is made before this is recorded."""

    conversation: str

    def reverse(self, app: App) -> None:
        if conversation := app.conversations.get(self.conversation, deleted=True):
            transcripts.put_back(app, conversation, accounts.recorded_agent(app, conversation))


class ReportDeleted(NamedTuple):
    """The RETURN.md of a fork that is deleted."""

    place: str  # its folder
    text: str

    def reverse(self, app: App) -> None:
        folder = Path(self.place)
        if folder.is_dir() and self.text not in map(notes.text_of, notes.reports(folder)):
            notes.write(app, folder, "RETURN", self.text)


def deletions(app: App, name: str | None = None) -> list[Operation]:
    """All of them, or those of one name and below it."""
    done = [operation for operation in app.operations.done() if operation.kind in _DELETING]
    if name is None:
        return done
    named, tops, shared = [], set(), None
    for operation in done:
        deleted = _deleted_by(app, operation)
        # A parent is deleted after its children, so the one that the user named is the newest.
        if operation.kind == "rm" and deleted and deleted[0].name == name:
            named.append(operation)
            tops.add(deleted[0].id)
        elif found := next((one for one in deleted if one.name == name), None):
            shared = ForkmuxError(
                f"{name} went with {operation.summary}, which can be made final only as a whole.",
                f"`{command('undo', found)} --skip` does that.",
            )
    if shared and not named and not app.conversations.named(name):
        raise shared
    return named + deletions_below(app, tops, named)


def deletions_below(app: App, ids: set[str], besides: Sequence[Operation] = ()) -> list[Operation]:
    """With their ancestor purged, undoing them would bring back its history in no topic."""
    below = {key for top in ids for key in app.conversations.below(top)}
    found = {operation for key in below for operation in app.operations.hiding(key)}
    return sorted(found - {*besides}, reverse=True)


def empty(app: App, operations: list[Operation], *, is_named: bool = False) -> None:
    """Make them final, and leave no word of what they deleted.

    A root may still be in use, so it keeps its checkpoints unless the user has named it.
    """
    deleted = [one for operation in operations for one in _deleted_by(app, operation)]
    forgetting.forget(app, [one for one in deleted if is_named or one.kind is not Kind.ROOT])
    for operation in reversed(operations):
        journal.expire(app, operation)
    if not deleted:
        return
    # Deleted rows would otherwise linger in the file's free pages and in its log.
    app.database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
    agent_ids = {conversation.agent_id for conversation in deleted}

    def forget(index: search_index.Index) -> None:
        index.forget([key for key, e in index.entries().items() if e.agent_id in agent_ids])

    if search_index.path().exists():
        with app.lock("search"):
            search_index.using(forget)
    ledger.forget(app, agent_ids)


def _deleted_by(app: App, operation: Operation) -> list[Conversation]:
    """The newest first."""
    steps = app.operations.steps(operation)
    ids = (data["conversation"] for _, kind, data in steps if kind == "removal.Hidden")
    return [row for key in ids if (row := app.conversations.get(key, deleted=True))]
