"""Starting, stopping and untying the run of a conversation."""

import time

from forkmux.agents.base import Agent, Launch
from forkmux.agents.spec import Ability
from forkmux.core import accounts
from forkmux.core.app import App
from forkmux.core.conversations import discovery
from forkmux.core.conversations.snapshot import Snapshot, open_runs, state_of
from forkmux.core.conversations.state import ConversationState
from forkmux.core.journal import Steps
from forkmux.core.runs import panes, wrapped
from forkmux.core.runs.panes import PaneCommand, Placement
from forkmux.core.runs.steps import PaneOpened
from forkmux.core.runs.stopping import _END_TIMEOUT, _ended
from forkmux.model.conversation import Conversation, Ending, Kind, Run, Worktree
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Settings
from forkmux.system import files, processes
from forkmux.system.processes import Process
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

NO_PROCESS = "0:closed"  # an identity that no process has


def shell_launch(shell: Agent, command: str) -> Launch:
    return Launch([*shell.command, "-c", command], None)


def pane_command_for(conversation: Conversation, agent: Agent, launch: Launch) -> PaneCommand:
    environ = accounts.for_launch(agent.environ, launch.env)
    return PaneCommand(launch.argv, environ, conversation.cwd, swept=True)


def open_agent(
    app: App,
    steps: Steps,
    conversation: Conversation,
    agent: Agent,
    settings: Settings,
    pane_command: PaneCommand,
    placement: Placement,
    owner: Process | None,
) -> tuple[ConversationState, Pane]:
    """Start it, and wait until it is up. Raises if a wrapper has made it other than `settings`."""
    wrapper = wrapped.wrapper_of(agent)
    if worktree := _worktree_around(app, conversation):
        from forkmux.core.runs import environment

        if wrapper:
            pane_command, wrapper = environment.own_wrapper(app, worktree, pane_command, wrapper)
        pane_command, lacking = environment.for_worktree(app, worktree, pane_command)
    given = pane_command._replace(argv=wrapper.argv(pane_command.argv)) if wrapper else pane_command
    run, pane = start(app, steps, conversation, given, placement, owner)
    state = await_start(app, conversation, agent, run, pane)
    if wrapper:
        wrapped.check(app, wrapper, pane_command, state, settings)
    if worktree:
        started = state.instance.process if wrapper and state.instance else None
        environment.report(app, worktree, lacking, started)
    return state, pane


def start(
    app: App,
    steps: Steps,
    conversation: Conversation,
    pane_command: PaneCommand,
    placement: Placement,
    owner: Process | None,
) -> tuple[Run, Pane]:
    """Open its pane. `owner` is the process that it is opened for, tied or not."""
    socket, identity = panes.server_for(app, placement).socket, owner.identity if owner else None
    run = Run(files.new_id(), conversation.id, placement.place, socket, time.time(), owner=identity)
    run = run._replace(tied=pane_command.tie is not None)
    # One at a time, so that each sees the layout and the count that the last one left.
    with app.lock("layout"):
        others = open_runs(app)
        if conversation.kind is not Kind.ROOT:
            check_room(app, len(others))
        steps.record(PaneOpened(run.id, socket))
        app.runs.add(run)
        siblings = [other.id for other in others if identity and other.owner == identity]
        pane = panes.open_pane(app, run.id, pane_command, placement, siblings)
        panes.record(app, run.id, pane)
    return app.runs.get(run.id) or run, pane


def _worktree_around(app: App, conversation: Conversation) -> Worktree | None:
    """Its own, or the one that it shares with its parent."""
    member: Conversation | None = conversation
    while member and member.cwd == conversation.cwd:
        if member.worktree:
            return member.worktree
        member = app.conversations.get(member.parent) if member.parent else None
    return None


def root_to_follow(conversation: Conversation, snapshot: Snapshot) -> str | None:
    """A side quest watches a root that the user started. One that we opened has an exit handler."""
    if conversation.kind is not Kind.BRANCH:
        return None
    root = snapshot.of(snapshot.tree.root(conversation))
    if root.run or root.conversation.kind is not Kind.ROOT:
        return None
    # For a closed one the supervisor reports an end at once, which starts the wait for its return.
    return root.instance.process.identity if root.instance else NO_PROCESS


def check_room(app: App, already_open: int) -> None:
    if already_open >= app.config.max_open:
        raise ForkmuxError(
            f"{already_open} forks are open, which is the limit.",
            "Close one with `forkmux stop NAME`, or raise `max_open` in the config.",
        )


def await_start(
    app: App, conversation: Conversation, agent: Agent, run: Run, pane: Pane
) -> ConversationState:
    """Wait until it takes input or asks the user something. Raises if it ends first."""
    running: discovery.Running | None = None
    supervisor = processes.identified(run.supervisor)

    def over() -> bool:
        return panes.is_over(supervisor)

    def settled() -> bool:
        nonlocal running
        if over():
            return True
        running = discovery.in_pane(app, pane.fresh() or pane)
        return running is not None and not running.observation.starting

    panes.await_launch(supervisor, run.id)
    if agent.can(Ability.STATUS):
        until(over, agent.spec.least_start, first=0.05)  # each look would take a core from it
        until(settled, panes.START_TIMEOUT, first=0.06)
    else:
        panes.await_first_moment(supervisor)
    if not over():
        return (
            state_of(app, running, run)
            if running
            else ConversationState(app, conversation, run=run, pane=pane)
        )
    ended = until(lambda: _ended(app, run), _END_TIMEOUT) or run
    if conversation.command is not None and ended.ending is Ending.LEFT:
        return ConversationState(app, conversation)
    raise _failed_start(conversation.command or agent.spec.title, ended)


def _failed_start(program: str, run: Run) -> ForkmuxError:
    if run.ending in (Ending.FAILED, Ending.LEFT):
        cause = f"{program} exited at once, with code {run.exit_code}."
        hint = "Correct that and try again." if run.last_lines else "Run it by hand to see why."
        return ForkmuxError(cause, hint, detail=run.last_lines or "")
    if run.ending is Ending.PARENT_ENDED:
        return ForkmuxError(
            f"The process that {program} was tied to ended as it started.",
            "Add --free, or name a process that stays with --main-pid.",
        )
    return ForkmuxError(f"The pane of {program} went away as it started.", "Try again.")
