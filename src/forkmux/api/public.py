"""The names that `import forkmux` offers. Importing this module imports them all."""

from forkmux.api.attending import conversations, read, send, wait
from forkmux.api.forking import fork
from forkmux.api.removing import Question, remove, undo
from forkmux.api.reviewing import apply, diff, sync
from forkmux.core.call import Call
from forkmux.model.errors import (
    Declined,
    ForkmuxError,
    NeedsUser,
    NotFound,
    TimedOut,
    Unsupported,
    UsageError,
)
from forkmux.model.events import Event, EventKind
from forkmux.present.messages import Message, Reading
from forkmux.present.operations import Undone
from forkmux.present.shapes import Conversation, as_json
from forkmux.present.work import Applied, Diff, Synced

__all__ = [
    "Applied",
    "Call",
    "Conversation",
    "Declined",
    "Diff",
    "Event",
    "EventKind",
    "ForkmuxError",
    "Message",
    "NeedsUser",
    "NotFound",
    "Question",
    "Reading",
    "Synced",
    "TimedOut",
    "Undone",
    "Unsupported",
    "UsageError",
    "apply",
    "as_json",
    "conversations",
    "diff",
    "fork",
    "read",
    "remove",
    "send",
    "sync",
    "undo",
    "wait",
]
