"""The conversation that a checkpoint names, which may be untracked, closed or deleted."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from forkmux.agents import Ability, Handle
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, tracking, transcripts
from forkmux.core.conversations.state import closed
from forkmux.model import ForkmuxError
from forkmux.model.checkpoints import Checkpoint
from forkmux.model.turns import Turn


def of(app: App, snapshot: Snapshot, checkpoint: Checkpoint) -> ConversationState:
    key = checkpoint.conversation or ""
    if state := next((s for s in snapshot.open() if s.conversation.agent_id == key), None):
        return state
    if row := app.conversations.with_agent_id(key) or app.conversations.removed_as(key):
        return snapshot.of(row)
    agent = app.agents.get(checkpoint.agent or "", app.environ)
    handle = agent.history.find(key) or Handle(key, checkpoint.top)
    conversation = tracking.stored_untracked(agent, handle)
    return closed(app, conversation._replace(name=tracking.long_name(conversation)), tracked=False)


def ref_of(state: ConversationState) -> str:
    """What a command takes for it. A closed one with no row answers only to its agent's id."""
    return state.name if state.tracked or state.is_open else state.conversation.agent_id or ""


def turns(app: App, state: ConversationState, transcript: str | None = None) -> list[Turn]:
    """Also from our copy, or from the file that its hook named. None if they are gone."""
    with suppress(ForkmuxError):
        if found := transcripts.turns_so_far(app, state):
            return found
    with suppress(ForkmuxError, OSError):
        copies = transcripts.copy_folder(state.conversation.id).rglob("*.json*")
        # The transcripts of its subagents are further down, or do not have its id.
        own = state.conversation.agent_id or ""
        ranked = sorted(copies, key=lambda path: (own not in path.name, len(path.parts)))
        return _first_readable(state, [*map(Path, filter(None, [transcript])), *ranked])
    return []


def _first_readable(state: ConversationState, files: Iterable[Path]) -> list[Turn]:
    if not state.agent.can(Ability.READ):
        return []
    read = (state.agent.history.read_file(path) for path in files if path.is_file())
    return next(filter(None, read), [])
