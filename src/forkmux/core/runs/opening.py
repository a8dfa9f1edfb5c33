"""The one place where an agent is opened, for a fork, a revival or a workspace."""

import shlex
import time
from enum import StrEnum
from functools import partial

from forkmux.agents import Ability, Agent, base, catalog
from forkmux.core import App, accounts
from forkmux.core.conversations import ConversationState, Snapshot, discovery, tracking
from forkmux.core.conversations.snapshot import open_runs, state_of
from forkmux.core.conversations.state import closed, unobserved
from forkmux.core.delivery import deliver
from forkmux.core.journal import Steps
from forkmux.core.runs import labels, panes, stopping, wrapped
from forkmux.core.runs.panes import PaneCommand, Placement
from forkmux.core.runs.steps import FileMade, IdChanged, PaneOpened, TranscriptWritten
from forkmux.model import ForkmuxError, NamedTuple, TimedOut
from forkmux.model.conversation import Conversation, Ending, Kind, Run, Settings, Status, Worktree
from forkmux.system import files, processes, tmux
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until

NO_PROCESS = "0:closed"  # an identity that no process has


class OpenRequest(NamedTuple):
    conversation: Conversation  # it has its row and its folder
    agent: Agent
    settings: Settings
    placement: Placement
    resume: str | None = None  # the agent's id of the history to go on from
    prompt: str | None = None
    prefill: str | None = None  # left in the input box
    owner: processes.Process | None = None  # the process that it is opened for
    tied: bool = False  # it ends when the owner ends
    root: str | None = None  # from `root_to_follow`
    is_counted: bool = True  # against `max_open`. One that replaces another is not


class Start(StrEnum):
    READY = "ready"
    AT_DIALOG = "at_dialog"
    NOT_STARTED = "not_started"  # it is alive, and has shown neither an input box nor a dialog


class Opened(NamedTuple):
    state: ConversationState
    pane: Pane
    start: Start


def open_agent(app: App, steps: Steps, request: OpenRequest) -> Opened:
    """Start it, and wait until it is up. Call `settle` once the operation stands."""
    conversation, agent = request.conversation, request.agent
    owner = worktree_owner(app, conversation)
    worktree = owner.worktree if owner else None
    launch = _launch(app, steps, request, worktree)
    conversation = conversation._replace(agent_id=launch.id)
    tie = request.owner.identity if request.owner and request.tied else None
    environ = accounts.for_launch(agent.environ, launch.env)
    command = PaneCommand(launch.argv, environ, conversation.cwd, tie, request.root, swept=True)
    wrapper = wrapped.wrapper_of(agent)
    if owner and worktree:
        from forkmux.core.runs import environment

        if wrapper:
            command, wrapper = environment.own_wrapper(app, worktree, command, wrapper)
        is_agent = conversation.command is None
        command, lacking = environment.for_worktree(app, owner, command, is_agent=is_agent)
    given = command._replace(argv=wrapper.argv(command.argv)) if wrapper else command
    run, pane = _open_pane(app, steps, request, given)
    state = _await_start(app, conversation, agent, run, pane)
    if wrapper:
        wrapped.check(app, wrapper, command, state, request.settings)
    if worktree:
        started = state.instance.process if wrapper and state.instance else None
        environment.report(app, worktree, lacking, started)
    return Opened(state, pane, _start_of(state, is_wrapped=wrapper is not None))


def require_started(app: App, opened: Opened) -> None:
    """For an operation that is rolled back if its agent hangs, whereas `settle` keeps the pane."""
    if opened.start is Start.NOT_STARTED:
        title, shown = opened.state.agent.spec.title, panes.last_lines(app, opened.pane)
        cause = f"{title} has not started after {panes.START_TIMEOUT:g} s, so nothing was changed."
        raise TimedOut(cause, "Run it by hand to see why.", detail=shown)


def settle(app: App, opened: Opened, *, with_messages: bool = True) -> None:
    """Give it the messages that wait for it. Raises if it has not started."""
    state = opened.state
    if state.agent.spec.forgets_mode:
        from forkmux.core.runs import mode_watch

        mode_watch.start(app, state)
    if opened.start is Start.NOT_STARTED:
        if with_messages:
            deliver.leave_to_worker(app, state)
        raise _not_started(app, state, opened.pane)
    if with_messages:
        deliver.flush(app, state)


def open_untracked(app: App, agent: Agent, cwd: str, session: str) -> Pane:
    """A fresh agent in a new tmux session. As if the user had started it, it gets no row."""
    unclaimed = base.Claims(transcript=lambda agent_id: None, file=lambda path: None)
    wanted = agent.launcher.prepare(base.LaunchRequest(None, cwd, Settings()), unclaimed)
    launch = agent.launcher.launch(wanted)
    environ = accounts.for_launch(agent.environ, launch.env)
    return panes.open_program(app, launch.argv, environ, cwd, session)


def _launch(app: App, steps: Steps, request: OpenRequest, worktree: Worktree | None) -> base.Launch:
    """Prepare its start, say how to start it, and record its id and its first messages."""
    conversation, agent = request.conversation, request.agent
    if conversation.command is not None:
        return base.Launch([*agent.command, "-c", conversation.command], None)
    accounts.require_repeatable(agent, request.settings, conversation)
    origin, has_venv = (worktree.origin, bool(worktree.venv)) if worktree else (None, False)
    wanted = base.LaunchRequest(request.resume, conversation.cwd, request.settings)
    wanted = wanted._replace(tied=request.tied, trusted_like=origin, keeps_path=has_venv)
    prompt, prefill = request.prompt, request.prefill
    if not catalog.wrapper_path(agent):  # else they wait until what it starts has been checked
        wanted = wanted._replace(prompt=prompt, prefill=None if prompt else prefill)
    claims = base.Claims(
        transcript=lambda agent_id: steps.record(TranscriptWritten(conversation.id, agent_id)),
        file=lambda path: steps.record(FileMade(conversation.id, str(path))),
    )
    tracking.write_files(request.settings, claims.file)
    wanted = agent.launcher.prepare(wanted, claims)
    launch = agent.launcher.launch(wanted)
    if launch.id and launch.id != wanted.id:  # the agent will write it as it starts
        claims.transcript(launch.id)
    if launch.id != conversation.agent_id:
        steps.record(IdChanged(conversation.id, conversation.agent_id))
        app.conversations.update(conversation.id, agent_id=launch.id)
    if prompt and agent.spec.adapter:
        deliver.queue(app, conversation.id, prompt, sent=time.time() if launch.took_text else None)
    if prefill and (prompt or not launch.took_text):
        deliver.queue(app, conversation.id, prefill, submit=False)
    return launch


def _open_pane(app: App, steps: Steps, asked: OpenRequest, given: PaneCommand) -> tuple[Run, Pane]:
    conversation, placement = asked.conversation, asked.placement
    socket = panes.server_for(app, placement).socket
    owner = asked.owner.identity if asked.owner else None
    run = Run(files.new_id(), conversation.id, placement.place, socket, time.time(), owner=owner)
    run = run._replace(tied=given.tie is not None)
    # One at a time, so that each sees the layout and the count that the last one left.
    with app.lock("layout"):
        others = open_runs(app)
        if conversation.kind is not Kind.ROOT and asked.is_counted:
            check_room(app, len(others))
        steps.record(PaneOpened(run.id, socket))
        app.runs.add(run)
        siblings = [other.id for other in others if owner and other.owner == owner]
        pane = panes.open_pane(app, run.id, given, placement._replace(siblings=siblings))
        panes.record(app, run.id, pane)
        if pane.window_panes > 1:
            labels.show(pane, conversation)
    return app.runs.get(run.id) or run, pane


def _start_of(state: ConversationState, *, is_wrapped: bool) -> Start:
    if state.status is Status.WAITING:
        return Start.AT_DIALOG
    if state.observation:
        return Start.NOT_STARTED if state.observation.starting else Start.READY
    # A wrapper may hide its agent in a container, of which `wrapped.check` has warned.
    should_show = state.is_open and state.agent.can(Ability.STATUS) and not is_wrapped
    return Start.NOT_STARTED if should_show else Start.READY


def worktree_owner(app: App, conversation: Conversation) -> Conversation | None:
    """Itself if it has a worktree, or else the ancestor in whose worktree it works."""
    member: Conversation | None = conversation
    while member and not member.worktree:
        member = app.conversations.get(member.parent) if member.parent else None
    top = member.worktree.path if member and member.worktree else None
    return member if top and f"{conversation.cwd}/".startswith(f"{top}/") else None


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
        hint = "Close one with `forkmux stop NAME`, or raise `max_open` in the config."
        raise ForkmuxError(f"{already_open} forks are open, which is the limit.", hint)


def _await_start(
    app: App, conversation: Conversation, agent: Agent, run: Run, pane: tmux.Pane
) -> ConversationState:
    """Wait until it takes input or asks the user something. Raises if it ends first.

    It also returns when the time is up, with the agent still starting.
    """
    running: discovery.Running | None = None
    supervisor = processes.identified(run.supervisor)
    over = partial(panes.is_over, supervisor)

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
        return state_of(app, running, run) if running else unobserved(app, conversation, run, pane)
    ended = until(lambda: stopping.ended(app, run), stopping.END_TIMEOUT) or run
    if conversation.command is not None and ended.ending is Ending.LEFT:
        return closed(app, conversation)
    program = "The dev command" if conversation.is_dev_server else conversation.command
    raise _failed_start(program or agent.spec.title, ended)


def await_program(app: App, pane: tmux.Pane, what: str, folder: str) -> None:
    """For a pane that holds no conversation. Raises if its program ends at once."""
    supervisor = processes.find(pane.pid)
    panes.await_launch(supervisor, pane.run or "")
    panes.await_first_moment(supervisor)
    if panes.is_over(supervisor):
        shown = panes.last_lines(app, pane) if pane.fresh() else ""
        panes.close(pane.server, pane.run or "")
        hint = f"Run it by hand in {folder} to see why."
        raise ForkmuxError(f"{what} ended at once.", hint, detail=shown)


def _not_started(app: App, state: ConversationState, pane: tmux.Pane) -> TimedOut:
    name = shlex.quote(state.name)
    cause = f"{state.name} has not started after {panes.START_TIMEOUT:g} s. Its pane stays open."
    hint = f"Look with `forkmux jump {name}`, or end it with `forkmux stop {name}`."
    return TimedOut(cause, hint, detail=panes.last_lines(app, pane))


def _failed_start(program: str, run: Run) -> ForkmuxError:
    if run.ending in (Ending.FAILED, Ending.LEFT):
        cause = f"{program} exited at once, with code {run.exit_code}."
        hint = "Correct that and try again." if run.last_lines else "Run it by hand to see why."
        return ForkmuxError(cause, hint, detail=run.last_lines or "")
    if run.ending is Ending.PARENT_ENDED:
        cause = f"The process that {program} was tied to ended as it started."
        return ForkmuxError(cause, "Add --free, or name a process that stays with --main-pid.")
    return ForkmuxError(f"The pane of {program} went away as it started.", "Try again.")
