"""Opening a closed conversation again."""

import os

from forkmux.agents.base import Agent, LaunchRequest
from forkmux.agents.spec import Ability
from forkmux.core import accounts, journal
from forkmux.core.app import App
from forkmux.core.conversations import tracking, transcripts
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.conversations.state import ConversationState
from forkmux.core.delivery import deliver
from forkmux.core.journal import Steps
from forkmux.core.runs import opening, stopping, wrapped
from forkmux.core.runs.panes import PaneCommand, Placement
from forkmux.core.runs.steps import IdChanged, Tracked, TranscriptWritten
from forkmux.model.conversation import Conversation, Kind, Place
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Settings
from forkmux.store import database
from forkmux.system.processes import Process


def revive(
    app: App,
    state: ConversationState,
    *,
    placement: Placement | None = None,
    tie: Process | None = None,
    with_messages: bool = True,
) -> ConversationState:
    """Open a closed conversation in its own folder, with its account, model and mode."""
    if state.is_open:
        return state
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
        agent, settings, pane_command = _prepare(app, steps, conversation, agent)
        pane_command = pane_command._replace(
            tie=tie.identity if tie else None, root=opening.root_to_follow(conversation, snapshot)
        )
        crashed = app.runs.latest(conversation.id)
        placement = placement or _placement(app, conversation, relatives)
        state, _ = opening.open_agent(
            app, steps, conversation, agent, settings, pane_command, placement, tie
        )
    state.watch_mode()
    stopping.close_crash_report(crashed)
    if with_messages:
        deliver.flush(app, state)
    return state


def _row(app: App, steps: Steps, state: ConversationState) -> Conversation:
    if state.tracked:
        if conversation := app.conversations.get(state.conversation.id):
            return conversation
        raise ForkmuxError(f"{state.name} has been deleted.", "`forkmux undo` brings it back.")
    if row := app.conversations.get(state.conversation.id):  # another command was quicker
        return row
    tracking.refuse_removed(app, state.conversation.agent_id or "")
    settings = state.settings()
    steps.record(Tracked(state.conversation.id))
    with database.transaction(app.database):
        return tracking.track(app, state.conversation, settings)


def _prepare(
    app: App, steps: Steps, conversation: Conversation, agent: Agent
) -> tuple[Agent, Settings, PaneCommand]:
    if conversation.command is not None:
        launch = opening.shell_launch(agent, conversation.command)
        return agent, Settings(), opening.pane_command_for(conversation, agent, launch)
    agent.require(Ability.RESUME, "Start it again with `child --agent NAME`.")
    if not os.path.isdir(conversation.cwd):
        raise ForkmuxError(
            f"The folder of {conversation.name}, {conversation.cwd}, is gone.",
            f"Bring it back, or delete the conversation with `forkmux rm {conversation.name}`.",
        )
    transcripts.put_back(app, conversation, agent)
    worktree = conversation.worktree
    settings = ConversationState(app, conversation).settings()
    accounts.require_repeatable(agent, settings, conversation)
    agent, notice = wrapped.suited(app, agent, settings)
    if notice:
        app.report(notice)
    app.conversations.set_settings(conversation.id, settings)
    wanted = LaunchRequest(_resumable_id(app, conversation, agent), conversation.cwd, settings)
    launch = agent.launch(wanted._replace(trusted_like=worktree.origin if worktree else None))
    if launch.id != conversation.agent_id:
        if launch.id:
            steps.record(TranscriptWritten(conversation.id, launch.id))
        steps.record(IdChanged(conversation.id, conversation.agent_id))
        app.conversations.update(conversation.id, agent_id=launch.id)
    return agent, settings, opening.pane_command_for(conversation, agent, launch)


def _resumable_id(app: App, conversation: Conversation, agent: Agent) -> str | None:
    """None for one that we opened fresh and that never got a message: it opens fresh again."""
    if conversation.agent_id and agent.has(ConversationState(app, conversation).handle()):
        return conversation.agent_id
    had_history = transcripts.copy_folder(conversation.id).exists()
    if conversation.owned and not had_history and not app.messages.to(conversation.id):
        return None
    raise ForkmuxError(
        f"The history of {conversation.name} is gone from {agent.spec.title}.",
        f"Delete it with `forkmux rm {conversation.name}`.",
    )


def _placement(
    app: App, conversation: Conversation, relatives: list[ConversationState]
) -> Placement:
    """A window where the user is, or else beside the rest of its topic."""
    if conversation.kind is Kind.FORK:
        return Placement(Place.SESSION, conversation.name, conversation.name)
    here = app.tmux.pane(app.pane) if app.pane else None
    anchor = here or next((state.pane for state in relatives if state.pane), None)
    return Placement(Place.WINDOW, conversation.name, conversation.name, anchor)
