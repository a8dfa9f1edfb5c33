"""What to do when there is no checkpoint."""

from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.checkpoints import owners
from forkmux.core.checkpoints.history import TurnFiles
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.model import few
from forkmux.store import setup_record
from forkmux.store.checkpoints import settings
from forkmux.system.git import Git, checkout

_MOST_NUMBERS = 12


def for_conversation(app: App, state: ConversationState, turns: Sequence[TurnFiles]) -> str:
    if known := [str(turn.number) for turn in turns if turn.after]:
        which = "The latest turns that have one are" if known[_MOST_NUMBERS:] else "These have one"
        return f"{which}: {', '.join(known[-_MOST_NUMBERS:])}."
    if problem := next((turn.problem for turn in reversed(turns) if turn.problem), None):
        return f"The last one failed. {problem}"
    git = checkout.containing(state.conversation.cwd, app.environ)
    if git is None:
        return "Checkpoints are taken only in a git repository."
    feature = state.agent.integration.checkpoints(["forkmux"])
    if feature is None and state.agent.name != "practice":
        return f"{state.agent.spec.title} has no hooks to take checkpoints with."
    if settings.why_off(app.config, git) or not _is_set_up():
        return for_checkout(app, git)
    others = [s.name for s in owners.in_checkout(app, Snapshot(app), git) if s.name != state.name]
    if others and not turns:  # as after /clear
        return f"These have worked here before: {few(others, 5)}."
    steps = feature.afterwards if feature and turns else None
    return steps or for_checkout(app, git)


def for_checkout(app: App, git: Git) -> str:
    if reason := settings.why_off(app.config, git):
        return f"Checkpoints are off here, as {reason}."
    if not _is_set_up():
        return "`forkmux setup` turns on checkpoints for later turns."
    return "They begin with the next turn of an agent that works in that repository."


def _is_set_up() -> bool:
    record = setup_record.load()
    return record is not None and "forkmux.runtime.checkpoint" in repr(record.receipts)
