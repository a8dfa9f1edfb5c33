"""The names that `import forkmux` offers. `as` tells a type checker that each is exported."""

from forkmux.api.attending import (
    conversations as conversations,
    read as read,
    send as send,
    wait as wait,
)
from forkmux.api.forking import fork as fork
from forkmux.api.removing import Question as Question, remove as remove, undo as undo
from forkmux.api.reviewing import apply as apply, diff as diff, sync as sync
from forkmux.core import Call as Call
from forkmux.core.call import Event as Event, EventKind as EventKind
from forkmux.model import (
    Declined as Declined,
    ForkmuxError as ForkmuxError,
    NeedsUser as NeedsUser,
    NotFound as NotFound,
    TimedOut as TimedOut,
    Unsupported as Unsupported,
    UsageError as UsageError,
)
from forkmux.present.messages import Message as Message, Reading as Reading
from forkmux.present.operations import Undone as Undone
from forkmux.present.shapes import Conversation as Conversation, as_json as as_json
from forkmux.present.work import Applied as Applied, Diff as Diff, Synced as Synced
