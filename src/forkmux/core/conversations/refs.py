"""From a REF to exactly one conversation, or an error. Never "the newest"."""

import os
import re
from collections.abc import Sequence

from forkmux.agents import Ability, Handle
from forkmux.core import App
from forkmux.core.conversations import discovery, tracking
from forkmux.core.conversations.snapshot import Snapshot, state_of
from forkmux.core.conversations.state import ConversationState, closed
from forkmux.model import ForkmuxError, NotFound
from forkmux.model.checkpoints import Checkpoint
from forkmux.model.conversation import Conversation
from forkmux.store.inbox import Roots
from forkmux.system import paths, tmux

_SHORTEST_AGENT_ID = 8
_SHORTEST_PREFIX = 4  # or a mistyped short name would often start some id


def resolve(
    app: App, ref: str | None, snapshot: Snapshot | None = None, *, eldest: bool = False
) -> ConversationState:
    """With `eldest`, a conversation stands for its own forks in the same folder."""
    snapshot = snapshot or Snapshot(app)
    if ref is not None:
        return _named(app, ref, snapshot)
    caller = discovery.caller(app, discovery.Panes())
    state = calling(app, caller, snapshot) if caller else nearby(app, snapshot, eldest=eldest)
    if state is None:
        cause = "No conversation runs in this pane or this folder."
        raise NotFound(cause, "Name one; `forkmux ls` lists them.")
    return state


def calling(app: App, caller: discovery.Caller, snapshot: Snapshot) -> ConversationState:
    """The conversation whose tool call or hook this is."""
    if caller.running:
        pane = caller.running.instance.pane
        return state_of(app, caller.running, app.runs.get(pane.run) if pane and pane.run else None)
    for state in snapshot.open():
        if caller.agent_id and state.conversation.agent_id == caller.agent_id:
            return state
    if caller.agent_id and (row := app.conversations.with_agent_id(caller.agent_id)):
        return snapshot.of(row)
    if caller.agent_id and (handle := caller.agent.history.find(caller.agent_id)):
        conversation = tracking.stored_untracked(caller.agent, handle)
        return closed(app, conversation, tracked=False)._replace(load_agent=lambda: caller.agent)
    cause = f"The conversation of the {caller.agent.spec.title} that ran this cannot be found."
    hint = "Name it; `forkmux ls` lists them. `forkmux doctor --selftest` checks the adapter."
    raise NotFound(cause, hint)


def nearby(app: App, snapshot: Snapshot, *, eldest: bool = False) -> ConversationState | None:
    """The conversation in the user's pane, or else the only live one in this folder."""
    if app.call.pane and (state := snapshot.in_pane(app.tmux, app.call.pane)):
        return state
    states = _live_in(app.call.cwd, snapshot)
    if eldest:
        here = {state.conversation.id for state in states}
        states = [s for s in states if s.conversation.id == _eldest(app, snapshot, s, here)]
    return _only(states, "Several conversations run in this folder.")


def of_checkpoint(app: App, snapshot: Snapshot, checkpoint: Checkpoint) -> ConversationState:
    """The one whose hook took it, which may be untracked, closed or deleted."""
    key = checkpoint.conversation or ""
    if state := next((s for s in snapshot.open() if s.conversation.agent_id == key), None):
        return state
    if row := app.conversations.with_agent_id(key) or app.conversations.removed_as(key):
        return snapshot.of(row)
    agent = app.agents.get(checkpoint.agent or "", app.environ)
    conversation = tracking.stored_untracked(
        agent, agent.history.find(key) or Handle(key, checkpoint.top)
    )
    return closed(app, conversation._replace(name=tracking.long_name(conversation)), tracked=False)


def _eldest(app: App, snapshot: Snapshot, state: ConversationState, among: set[str]) -> str:
    """A root's successor stands beside that root's forks, and takes its rank."""
    root, *below = snapshot.tree.lineage(state.conversation)
    first = app.conversations.replacement_of(root)
    heirs = (
        one for one in snapshot.tree.children(root) if first and _has_below(snapshot, one, first)
    )
    return next(one.id for one in (root, *heirs, *below) if one.id in among)


def _has_below(snapshot: Snapshot, child: Conversation, first: Conversation) -> bool:
    """Each further successor has put the one before it below itself."""
    return any(one.id == first.id for one in snapshot.tree.subtree(child))


def _named(app: App, ref: str, snapshot: Snapshot) -> ConversationState:
    if re.fullmatch(r"%\d+", ref):
        if state := snapshot.in_pane(app.tmux, ref):
            return state
        raise NotFound(f"No agent runs in pane {ref}.", "`forkmux ls` lists those that do.")
    store = app.conversations
    if row := store.named(ref) or store.get(ref) or store.with_agent_id(ref):
        return snapshot.of(row)
    finders = _untracked, _workspace, _crashed, _checkpointed, _prefixed, _stored
    for find in finders if ref else ():
        if state := _only(find(app, ref, snapshot), f"{ref} could mean several conversations."):
            return state
    import difflib

    known = [state.name for state in snapshot.all()]
    longer = [name for name in known if ref and name.startswith(ref)]  # such as a race's entrants
    close = longer[:5] or difflib.get_close_matches(ref, known, 3)
    hint = f"Did you mean {' or '.join(close)}?" if close else "`forkmux ls` lists them."
    if " " in ref.strip() and not close:
        hint += " If that is a task, put --prompt before it."
    raise NotFound(f"There is no conversation {ref[:100]!r}.", hint)


def _untracked(app: App, ref: str, snapshot: Snapshot) -> list[ConversationState]:
    # A root still answers to the long name that it had before it was tracked.
    return [
        state
        for state in snapshot.open()
        if ref in (long := tracking.long_name(state.conversation), state.conversation.agent_id)
        or (not state.tracked and ref == long.rpartition("-")[0])
    ]


def _workspace(app: App, ref: str, snapshot: Snapshot) -> list[ConversationState]:
    for name, workspace in app.config.workspaces.items():
        if ref == name or ref in workspace.aliases:
            session = tmux.label(name)
            states = [v for v in snapshot.open() if v.pane and v.pane.session_name == session]
            states = states or _live_in(paths.from_home(workspace.folder), snapshot)
            if not states:
                cause = f"No agent runs in the workspace {name}."
                raise NotFound(cause, f"Start it with `forkmux {name}`.")
            # Its forks open in the same session, and have names of their own.
            return [state for state in states if state.conversation.parent is None] or states
    return []


def _crashed(app: App, ref: str, snapshot: Snapshot) -> list[ConversationState]:
    """One that was never forked, and that the inbox lists."""
    crashed = (tracking.remembered(root) for root in Roots(app.database).all() if root.ended)
    named = [one for one in crashed if ref in (one.id, one.name)]
    running = {state.conversation.id: state for state in snapshot.open()} if named else {}
    return [running.get(one.id) or closed(app, one, tracked=False) for one in named]


def _checkpointed(app: App, ref: str, snapshot: Snapshot) -> list[ConversationState]:
    """One that was never forked and has ended, by the name that `log` and `blame` give it."""
    if not re.search(r"-[0-9a-f]{4}\Z", ref):
        return []
    from forkmux.store.checkpoints import store

    taken = {one.conversation: one for kept in store.everything() for one in kept.read()}
    alike = (one for key, one in taken.items() if key and tracking.derived_id(key)[:4] == ref[-4:])
    states = (of_checkpoint(app, snapshot, one) for one in alike)
    return [state for state in states if tracking.long_name(state.conversation) == ref]


def _prefixed(app: App, ref: str, snapshot: Snapshot) -> list[ConversationState]:
    if app.conversations.is_deleted_name(ref):
        raise tracking.deleted(ref)
    if len(ref) < _SHORTEST_PREFIX:
        return []
    ids = ((s, (s.conversation.id, s.conversation.agent_id or "")) for s in snapshot.open())
    untracked = [s for s, keys in ids if not s.tracked and any(k.startswith(ref) for k in keys)]
    states = [*map(snapshot.of, app.conversations.starting_with(ref)), *untracked]
    if not states:
        tracking.refuse_removed(app, ref, prefix=True)
    return states


def _stored(app: App, ref: str, snapshot: Snapshot) -> list[ConversationState]:
    """One that an agent has on disk, and that is neither tracked nor running."""
    if not re.fullmatch(rf"[\w-]{{{_SHORTEST_AGENT_ID},}}", ref):
        return []
    for name in app.agents.names(with_practice=True):
        agent = app.agents.get(name, app.environ)
        if agent.can(Ability.RESUME) and agent.program() and (handle := agent.history.find(ref)):
            return [closed(app, tracking.stored_untracked(agent, handle), tracked=False)]
    return []


def _live_in(folder: str, snapshot: Snapshot) -> list[ConversationState]:
    place = os.path.realpath(folder)
    agents = [state for state in snapshot.open() if state.conversation.command is None]
    return [state for state in agents if os.path.realpath(state.conversation.cwd) == place]


def _only(states: Sequence[ConversationState], ambiguity: str) -> ConversationState | None:
    # One that was tracked since the snapshot is there twice: as untracked, and by its row.
    states = list({state.conversation.id: state for state in states}.values())
    if len(states) <= 1:
        return states[0] if states else None
    lines = [
        f"{state.name}  {state.conversation.agent}  {state.status}  "
        f"{state.pane.id if state.pane else paths.short(state.conversation.cwd)}"
        for state in states[:20]
    ]
    raise ForkmuxError(ambiguity, "Name one of them.", detail="\n".join(lines))
