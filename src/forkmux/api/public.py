"""The names that `import forkmux` offers. `as` tells a type checker that each is exported."""

from forkmux.api.attending import (
    conversations as conversations,
    inbox as inbox,
    read as read,
    send as send,
    wait as wait,
)
from forkmux.api.commenting import review as review
from forkmux.api.forking import fork as fork, new as new
from forkmux.api.going_back import bisect as bisect, blame as blame, log as log, rewind as rewind
from forkmux.api.going_on import continue_ as continue_
from forkmux.api.racing import race as race
from forkmux.api.removing import remove as remove, undo as undo
from forkmux.api.reviewing import apply as apply, diff as diff, sync as sync
from forkmux.api.searching import search as search
from forkmux.api.shipping import clean as clean, land as land
from forkmux.api.usage import usage as usage, usage_totals as usage_totals
from forkmux.api.working import (
    check as check,
    dev as dev,
    init as init,
    path as path,
    trust as trust,
)
from forkmux.core import Call as Call
from forkmux.core.call import Event as Event, EventKind as EventKind, Question as Question
from forkmux.model import (
    Declined as Declined,
    ForkmuxError as ForkmuxError,
    NeedsUser as NeedsUser,
    NotFound as NotFound,
    TimedOut as TimedOut,
    Unsupported as Unsupported,
    UsageError as UsageError,
)
from forkmux.model.attention import Attention as Attention, Reason as Reason
from forkmux.model.hosts import Unreachable as Unreachable
from forkmux.present.cleaning import Cleaned as Cleaned
from forkmux.present.go_back.bisect import Bisected as Bisected
from forkmux.present.go_back.blame import Blame as Blame
from forkmux.present.go_back.log import Turn as Turn
from forkmux.present.go_on.usage import Usage as Usage, UsageTotal as UsageTotal
from forkmux.present.hits import Found as Found
from forkmux.present.landings import Landed as Landed
from forkmux.present.messages import Message as Message, Reading as Reading
from forkmux.present.operations import Undone as Undone
from forkmux.present.projects import Check as Check, Project as Project, Server as Server
from forkmux.present.reviews import Review as Review
from forkmux.present.shapes import Conversation as Conversation, as_json as as_json
from forkmux.present.work import Applied as Applied, Diff as Diff, Synced as Synced
