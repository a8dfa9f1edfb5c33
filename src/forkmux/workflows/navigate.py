"""Taking the user to a conversation, and reviving it if it is closed."""

import os
import sys
import time

from forkmux.agents.base import Agent, Opening
from forkmux.agents.family import Ability
from forkmux.model.conversation import Conversation, Kind, Place
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Settings
from forkmux.store import database
from forkmux.system import programs
from forkmux.system.processes import Process
from forkmux.system.tmux import Client, Pane
from forkmux.workflows import accounts, deliver, enrol, journal, runs, tidy, transcripts, wrapped
from forkmux.workflows.app import App
from forkmux.workflows.journal import Steps
from forkmux.workflows.panes import Job, Spot
from forkmux.workflows.steps.opening import Enrolled, IdChanged, TranscriptWritten
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View

# `destroy-unattached` is "0" or "off" when unset. A group's windows outlive one of its sessions.
_DIES_IF_LEFT = (
    "#{?#{m/r:^(0|off)$,#{destroy-unattached}},0,#{?#{e|>:#{session_group_size},1},0,1}}"
)


def jump(app: App, view: View) -> tuple[View, str | None]:
    """The conversation, open, and the command to attach if the user could not be taken there."""
    view = revive(app, view)
    if show(app, view) is None or view.pane is None:
        return view, None
    return view, _attach(app, view.pane)


def show(app: App, view: View) -> str | None:
    """Move the user's client to an open conversation and tidy, or return the command to attach."""
    if view.pane is None:
        raise ForkmuxError(
            f"{view.name} runs outside tmux.", "Go to its terminal, or quit it there and try again."
        )
    moved = _select(app, view.pane)
    tidy.after_move(app, view, leaving=app.pane)
    return None if moved else view.pane.attach_command()


def go_to(app: App, pane: Pane) -> str | None:
    """Switch the user's client, or attach. With no terminal, return the command that would."""
    return None if _select(app, pane) else _attach(app, pane)


def users_client(app: App) -> Client | None:
    """The client that this command came from."""
    if not app.client and not app.pane:
        return None
    clients = app.tmux.clients()
    here = app.tmux.pane(app.pane) if app.pane else None
    named = [client for client in clients if client.name == app.client]
    near = [client for client in clients if here and client.session == here.session]
    return next(iter(named or near or clients), None)


def revive(
    app: App,
    view: View,
    *,
    spot: Spot | None = None,
    tie: Process | None = None,
    with_messages: bool = True,
) -> View:
    """Open a closed conversation in its own folder, with its account, model and mode."""
    if view.is_open:
        return view
    with (
        app.lock(f"open-{view.conversation.id}"),
        journal.begin(app, "revive", f"the revival of {view.name}") as steps,
    ):
        conversation = _row(app, steps, view)
        survey = Survey(app)
        if (now := survey.of(conversation)).is_open:  # another command was quicker
            return now
        topic = survey.tree.subtree(survey.tree.root(conversation))
        relatives = [other for other in map(survey.of, topic) if other.is_open]
        agent = accounts.agent_with_keys(app, conversation, (other.agent for other in relatives))
        agent, settings, job = _prepare(app, steps, conversation, agent)
        job = job._replace(
            tie=tie.identity if tie else None, root=runs.root_to_follow(conversation, survey)
        )
        crashed = app.runs.latest(conversation.id)
        spot = spot or _spot(app, conversation, relatives)
        view, _ = runs.open_agent(app, steps, conversation, agent, settings, job, spot, tie)
    view.watch_mode()
    runs.close_crash_report(crashed)
    if with_messages:
        deliver.flush(app, view)
    return view


def _row(app: App, steps: Steps, view: View) -> Conversation:
    if view.tracked:
        if conversation := app.conversations.get(view.conversation.id):
            return conversation
        raise ForkmuxError(f"{view.name} has been deleted.", "`forkmux undo` brings it back.")
    if row := app.conversations.get(view.conversation.id):  # another command was quicker
        return row
    enrol.refuse_removed(app, view.conversation.agent_id or "")
    settings = view.settings()
    steps.record(Enrolled(view.conversation.id))
    with database.transaction(app.database):
        return enrol.track(app, view.conversation, settings)


def _prepare(
    app: App, steps: Steps, conversation: Conversation, agent: Agent
) -> tuple[Agent, Settings, Job]:
    if conversation.command is not None:
        launch = runs.shell_launch(agent, conversation.command)
        return agent, Settings(), runs.job_for(conversation, agent, launch)
    agent.require(Ability.RESUME, "Start it again with `child --agent NAME`.")
    if not os.path.isdir(conversation.cwd):
        raise ForkmuxError(
            f"The folder of {conversation.name}, {conversation.cwd}, is gone.",
            f"Bring it back, or delete the conversation with `forkmux rm {conversation.name}`.",
        )
    transcripts.put_back(app, conversation, agent)
    worktree = conversation.worktree
    settings = View(app, conversation).settings()
    accounts.require_repeatable(agent, settings, conversation)
    agent, notice = wrapped.suited(app, agent, settings)
    if notice:
        app.report(notice)
    app.conversations.set_settings(conversation.id, settings)
    opening = Opening(_resumable_id(app, conversation, agent), conversation.cwd, settings)
    launch = agent.launch(opening._replace(trusted_like=worktree.origin if worktree else None))
    if launch.id != conversation.agent_id:
        if launch.id:
            steps.record(TranscriptWritten(conversation.id, launch.id))
        steps.record(IdChanged(conversation.id, conversation.agent_id))
        app.conversations.update(conversation.id, agent_id=launch.id)
    return agent, settings, runs.job_for(conversation, agent, launch)


def _resumable_id(app: App, conversation: Conversation, agent: Agent) -> str | None:
    """None for one that we opened fresh and that never got a message: it opens fresh again."""
    if conversation.agent_id and agent.has(View(app, conversation).handle()):
        return conversation.agent_id
    had_history = transcripts.copy_folder(conversation.id).exists()
    if conversation.owned and not had_history and not app.messages.to(conversation.id):
        return None
    raise ForkmuxError(
        f"The history of {conversation.name} is gone from {agent.family.title}.",
        f"Delete it with `forkmux rm {conversation.name}`.",
    )


def _spot(app: App, conversation: Conversation, relatives: list[View]) -> Spot:
    """A window where the user is, or else beside the rest of its topic."""
    if conversation.kind is Kind.FORK:
        return Spot(Place.SESSION, conversation.name, conversation.name)
    here = app.tmux.pane(app.pane) if app.pane else None
    anchor = here or next((view.pane for view in relatives if view.pane), None)
    return Spot(Place.WINDOW, conversation.name, conversation.name, anchor)


def _select(app: App, pane: Pane) -> bool:
    """Make it the current pane of its session. True if the user now sees it."""
    window = f"{pane.session}:{pane.window}"
    commands = [["select-window", "-t", window], ["select-pane", "-t", pane.id]]
    client = users_client(app) if pane.server == app.tmux else None
    if client:
        if client.session != pane.session:
            # Leaving would otherwise destroy the session, and the conversations in it.
            keep = f"set-option -t '{client.session}' destroy-unattached off"
            commands.append(["if-shell", "-F", "-t", f"{client.session}:", _DIES_IF_LEFT, keep])
        commands.append(["switch-client", "-c", client.name, "-t", pane.session])
    pane.server.chain(*commands)
    if pane.run:
        app.runs.update(pane.run, seen=time.time())
    return client is not None


def _attach(app: App, pane: Pane) -> str | None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or app.pane:
        return pane.attach_command()
    programs.interact(pane.attach_argv())
    return None
