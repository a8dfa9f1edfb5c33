"""The steps of deleting a conversation."""

from typing import NamedTuple

from forkmux.core import App, accounts
from forkmux.core.conversations import private_files, transcripts
from forkmux.model import names
from forkmux.store import database
from forkmux.system import files, paths

_LOCKS = ("copy", "courier", "files", "open", "send")  # those that each conversation has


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
            files.remove(transcripts.copy_folder(self.conversation))
            app.conversations.drop(self.conversation)
            private_files.remove_unused(app)
            for purpose in _LOCKS:
                files.remove(paths.state_dir("locks") / f"{purpose}-{self.conversation}")


class TranscriptDeleted(NamedTuple):
    """Our copy is made before this is recorded."""

    conversation: str

    def reverse(self, app: App) -> None:
        if conversation := app.conversations.get(self.conversation, deleted=True):
            transcripts.put_back(app, conversation, accounts.recorded_agent(app, conversation))
