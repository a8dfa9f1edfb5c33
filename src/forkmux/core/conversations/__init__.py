"""Finding conversations, and reading what they are doing and have said."""

from forkmux.core.conversations.refs import resolve
from forkmux.core.conversations.settings import settings_of
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.conversations.state import ConversationState
from forkmux.core.conversations.successors import resolve_work
