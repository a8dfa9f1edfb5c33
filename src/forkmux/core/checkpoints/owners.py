"""The conversation that a checkpoint names, which may be untracked, closed or deleted."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from forkmux.agents import Ability
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, refs, tracking, transcripts
from forkmux.model import ForkmuxError, NotFound, one_line
from forkmux.model.turns import Turn
from forkmux.store.checkpoints import store as stores
from forkmux.system.git import Git, checkout

_MOST_NAMED = 10


def meant(app: App, ref: str | None, snapshot: Snapshot | None = None) -> ConversationState:
    """With no REF and no agent in this very folder, the one that has worked in its checkout."""
    snapshot = snapshot or Snapshot(app)
    try:
        return refs.resolve(app, ref, snapshot, eldest=True)
    except NotFound as error:
        git = checkout.containing(app.call.cwd, app.environ) if ref is None else None
        if not git or not (states := in_checkout(app, snapshot, git)):
            raise
        likeliest = [state for state in states if state.is_open] or states
        if len(likeliest) == 1:
            return likeliest[0]
        lines = (_described(app, state) for state in states)
        cause = f"{error.cause} These have worked here, the latest first:"
        raise NotFound(cause, "Name one of them.", detail="\n".join(lines)) from None


def ref_of(state: ConversationState) -> str:
    """A name that commands take for it, even if it has ended and was never forked."""
    return state.name if state.tracked or state.is_open else tracking.long_name(state.conversation)


def in_checkout(app: App, snapshot: Snapshot, git: Git) -> list[ConversationState]:
    """Those that have worked there lately, the latest first."""
    here = (one for one in reversed(stores.of(git).read()) if one.top == str(git.top))
    latest = list({one.conversation: one for one in here if one.conversation}.values())
    states = (refs.of_checkpoint(app, snapshot, one) for one in latest[:_MOST_NAMED])
    return [
        state
        for state in states
        if not state.tracked or app.conversations.get(state.conversation.id)
    ]


def _described(app: App, state: ConversationState) -> str:
    first = "".join(turn.prompt for turn in turns(app, state)[:1])
    return f"{state.name}  {state.conversation.agent}  {one_line(first, 50)}"


def turns(app: App, state: ConversationState, transcript: str | None = None) -> list[Turn]:
    """Also from our copy, or from the file that its hook named. Empty if they are gone."""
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
