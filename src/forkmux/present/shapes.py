"""A conversation as scripts see it, and records as JSON.

The records in this package are public: a field is a JSON key, and stays in every later release.
"""

from typing import Any

from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple
from forkmux.model.attention import Attention

_PUBLIC = ("forkmux.present.", "forkmux.model.changes", "forkmux.model.attention")


class Worktree(NamedTuple):
    path: str
    branch: str
    base: str  # the ref that marks what parent and fork last had in common
    port: int | None  # the first of its ten


class Conversation(NamedTuple):
    id: str
    name: str
    agent: str
    agent_id: str | None
    parent: str | None  # its id
    status: str  # busy, waiting, idle, closed, failed or unknown
    cwd: str
    pane: str | None
    worktree: Worktree | None
    lane: tuple[str, ...]
    task: str | None
    attention: Attention | None
    host: str | None  # None for this machine
    last_seen: float | None  # when its host last told of it


def conversation(state: ConversationState) -> Conversation:
    from forkmux.core.attention import Tracker  # which a fork has no time for before it opens

    tracker = Tracker(state.app)
    is_deleted = state.tracked and state.app.conversations.get(state.conversation.id) is None
    task = tracker.task_of(state)
    return bare(state)._replace(task=task, attention=None if is_deleted else tracker.of(state))


def bare(state: ConversationState) -> Conversation:
    """Without what has to be read from its transcript."""
    row, worktree = state.conversation, state.conversation.worktree
    shown = Conversation(
        id=row.id,
        name=row.name,
        agent=row.agent,
        agent_id=row.agent_id,
        parent=row.parent,
        status=state.status.value,
        cwd=row.cwd,
        pane=state.pane.id if state.pane else None,
        worktree=worktree and Worktree(worktree.path, worktree.branch, worktree.base, row.port),
        lane=tuple(row.lane),
        task=None,
        attention=None,
        host=row.host,
        last_seen=state.remote.seen if state.remote else None,
    )
    if (report := state.report) is None or not report.cwd:
        return shown
    there = worktree and Worktree(report.worktree, report.branch, worktree.base, report.port)
    return shown._replace(agent_id=report.agent_id, cwd=report.cwd, worktree=there)


def conversation_with(state: ConversationState, **more: object) -> dict[str, object]:
    return conversation(state)._asdict() | more


def fields(record: object, names: str) -> dict[str, object]:
    """These of a record's fields, and no other, are JSON keys."""
    return {name: getattr(record, name) for name in names.split()}


def as_json(value: Any) -> Any:
    """Records as the dicts and lists that `--json` prints."""
    if not isinstance(value, tuple | list | dict):
        return value
    if hasattr(value, "_asdict"):
        if not type(value).__module__.startswith(_PUBLIC):
            raise TypeError(f"{type(value).__name__} is not a public record")
        value = value._asdict()
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return [as_json(item) for item in value]
