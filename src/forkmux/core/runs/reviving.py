"""Opening a closed conversation again."""

import os

from forkmux.agents import Ability, Agent
from forkmux.core import App, accounts, journal
from forkmux.core.conversations import (
    ConversationState,
    Snapshot,
    successors,
    tracking,
    transcripts,
)
from forkmux.core.conversations.settings import settings_of
from forkmux.core.conversations.state import closed
from forkmux.core.delivery import deliver
from forkmux.core.runs import opening, stopping, wrapped
from forkmux.core.runs.panes import Placement
from forkmux.core.runs.steps import Tracked
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation, Kind, Place, Settings, command
from forkmux.store import database
from forkmux.system.processes import Process


def revive(
    app: App,
    state: ConversationState,
    *,
    placement: Placement | None = None,
    tie: Process | None = None,
    with_messages: bool = True,
    even_if_continued: bool = False,
) -> ConversationState:
    """Open a closed conversation in its own folder, with its account, model and mode."""
    if state.is_open and not state.conversation.host:
        return state
    tracking.require_made(app, state.conversation)
    if not even_if_continued:
        _require_not_continued(app, state.conversation)
    if state.conversation.host:
        from forkmux.core.runs import remote

        return remote.revive(app, state.conversation)
    if state.conversation.is_dev_server:  # its command may no longer be trusted
        fork = app.conversations.get(state.conversation.parent or "") or state.conversation
        raise ForkmuxError(f"{state.name} is not running.", f"`{command('dev', fork)}` starts it.")
    with (
        app.lock(f"open-{state.conversation.id}"),
        journal.begin(app, "revive", f"the revival of {state.name}") as steps,
    ):
        conversation = _row(app, steps, state)
        snapshot = Snapshot(app)
        if (now := snapshot.of(conversation)).is_open:  # another command was quicker
            return now
        topic = snapshot.tree.subtree(snapshot.tree.root(conversation))
        relatives = [other for other in map(snapshot.of, topic) if other.is_open]
        agent = accounts.agent_with_keys(app, conversation, (other.agent for other in relatives))
        placement = placement or _placement(app, conversation, relatives)
        root = opening.root_to_follow(conversation, snapshot)
        request = opening.OpenRequest(conversation, agent, Settings(), placement, root=root)
        request = request._replace(owner=tie, tied=tie is not None)
        if conversation.command is None:
            request = _resuming(app, request)
        crashed = app.runs.latest(conversation.id)
        opened = opening.open_agent(app, steps, request)
    stopping.close_crash_report(crashed)
    opening.settle(app, opened, with_messages=with_messages)
    return opened.state


def revive_untracked(app: App, state: ConversationState, placement: Placement) -> ConversationState:
    """For one with no row. It has one only while it starts, and is then as the user's own."""
    had_row = app.conversations.get(state.conversation.id) is not None
    opened = revive(app, state, placement=placement, with_messages=False)
    if had_row or not opened.run or not opened.pane:
        return opened
    if opened.conversation.agent_id:  # which the mode watcher would have seen to
        opened.agent.launcher.after_start(opened.handle())
    key = opened.conversation.id
    with database.transaction(app.database):
        has_forks = any(map(app.conversations.get, app.conversations.below(key)))
        if has_forks or deliver.pending(app, key):  # another command has just come to need the row
            return opened
        app.runs.drop(opened.run.id)
        app.conversations.drop_if_childless(key)
    return Snapshot(app).in_pane(opened.pane.server, opened.pane.id) or opened


def _require_not_continued(app: App, conversation: Conversation) -> None:
    """Or two agents would work in one folder on one task."""
    if heir := successors.continued_in(app, conversation):
        back = f"{command('continue', heir)} --to {conversation.agent}"
        hint = f"`{command('jump', heir)}` opens that, and `{back}` takes it back."
        raise ForkmuxError(f"The work of {conversation.name} goes on in {heir.name}.", hint)


def _row(app: App, steps: journal.Steps, state: ConversationState) -> Conversation:
    if state.tracked:
        if conversation := app.conversations.get(state.conversation.id):
            return conversation
        raise ForkmuxError(f"{state.name} has been deleted.", "`forkmux undo` brings it back.")
    if row := app.conversations.get(state.conversation.id):  # another command was quicker
        return row
    tracking.refuse_removed(app, state.conversation.agent_id or "")
    was_seen = state.conversation.settings_seen is not None
    settings = state.conversation.settings if was_seen else settings_of(app, state)
    steps.record(Tracked(state.conversation.id))
    with database.transaction(app.database):
        return tracking.track(app, state.conversation, settings)


def _resuming(app: App, request: opening.OpenRequest) -> opening.OpenRequest:
    """With the history and the settings that it had."""
    conversation, agent = request.conversation, request.agent
    agent.require(Ability.RESUME, "Start it again with `child --agent NAME`.")
    if not os.path.isdir(conversation.cwd):
        hint = f"Bring it back, or delete the conversation with `forkmux rm {conversation.name}`."
        raise ForkmuxError(f"The folder of {conversation.name}, {conversation.cwd}, is gone.", hint)
    transcripts.put_back(app, conversation, agent)
    settings = settings_of(app, closed(app, conversation))
    agent, notice = wrapped.suited(app, agent, settings)
    if notice:
        app.warn(notice)
    app.conversations.set_settings(conversation.id, settings)
    resume = _resumable_id(app, conversation, agent)
    return request._replace(agent=agent, settings=settings, resume=resume)


def _resumable_id(app: App, conversation: Conversation, agent: Agent) -> str | None:
    """None for one that we opened fresh and that never got a message: it opens fresh again."""
    if conversation.agent_id and agent.history.has(closed(app, conversation).handle()):
        return conversation.agent_id
    had_history = transcripts.copy_folder(conversation.id).exists()
    if conversation.owned and not had_history and not app.messages.to(conversation.id):
        return None
    cause = f"The history of {conversation.name} is gone from {agent.spec.title}."
    raise ForkmuxError(cause, f"Delete it with `forkmux rm {conversation.name}`.")


def _placement(app: App, conversation: Conversation, others: list[ConversationState]) -> Placement:
    """A window where the user is, or else beside the rest of its topic."""
    if conversation.kind is Kind.FORK:
        return Placement(Place.SESSION, conversation.name, conversation.name)
    here = app.tmux.pane(app.call.pane) if app.call.pane else None
    anchor = here or next((state.pane for state in others if state.pane), None)
    return Placement(Place.WINDOW, conversation.name, conversation.name, anchor)
