"""Starting, stopping and untying the run of a conversation."""

import signal
import time

from forkmux.agents.base import Agent, Launch
from forkmux.agents.family import Ability
from forkmux.model.conversation import Conversation, Ending, Kind, Place, Run, Worktree
from forkmux.model.errors import ForkmuxError
from forkmux.model.settings import Settings
from forkmux.system import files, processes
from forkmux.system.processes import Process
from forkmux.system.tmux import Pane, Server
from forkmux.system.waiting import until
from forkmux.workflows import accounts, enrol, panes, scan, wrapped
from forkmux.workflows.app import App
from forkmux.workflows.journal import Steps
from forkmux.workflows.panes import Job, Spot
from forkmux.workflows.steps.opening import PaneOpened
from forkmux.workflows.survey import Survey, open_runs, view_of
from forkmux.workflows.view import View

NO_PROCESS = "0:closed"  # an identity that no process has
_END_PATIENCE = 30  # seconds


def shell_launch(shell: Agent, command: str) -> Launch:
    return Launch([*shell.command, "-c", command], None)


def job_for(conversation: Conversation, agent: Agent, launch: Launch) -> Job:
    environ = accounts.for_launch(agent.environ, launch.env)
    return Job(launch.argv, environ, conversation.cwd, swept=True)


def open_agent(
    app: App,
    steps: Steps,
    conversation: Conversation,
    agent: Agent,
    settings: Settings,
    job: Job,
    spot: Spot,
    owner: Process | None,
) -> tuple[View, Pane]:
    """Start it, and wait until it is up. Raises if a wrapper has made it other than `settings`."""
    wrapper = wrapped.wrapper_of(agent)
    if worktree := _worktree_around(app, conversation):
        from forkmux.workflows import fork_environment

        if wrapper:
            job, wrapper = fork_environment.own_wrapper(app, worktree, job, wrapper)
        job, lacking = fork_environment.for_job(app, worktree, job)
    given = job._replace(argv=wrapper.argv(job.argv)) if wrapper else job
    run, pane = start(app, steps, conversation, given, spot, owner)
    view = await_start(app, conversation, agent, run, pane)
    if wrapper:
        wrapped.check(app, wrapper, job, view, settings)
    if worktree:
        started = view.instance.process if wrapper and view.instance else None
        fork_environment.report(app, worktree, lacking, started)
    return view, pane


def start(
    app: App, steps: Steps, conversation: Conversation, job: Job, spot: Spot, owner: Process | None
) -> tuple[Run, Pane]:
    """Open its pane. `owner` is the process that it is opened for, tied or not."""
    socket, identity = panes.server_for(app, spot).socket, owner.identity if owner else None
    run = Run(files.new_id(), conversation.id, spot.place, socket, time.time(), owner=identity)
    run = run._replace(tied=job.tie is not None)
    # One at a time, so that each sees the layout and the count that the last one left.
    with app.lock("layout"):
        others = open_runs(app)
        if conversation.kind is not Kind.ROOT:
            check_room(app, len(others))
        steps.record(PaneOpened(run.id, socket))
        app.runs.add(run)
        siblings = [other.id for other in others if identity and other.owner == identity]
        pane = panes.open_pane(app, run.id, job, spot, siblings)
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


def root_to_follow(conversation: Conversation, survey: Survey) -> str | None:
    """A side quest watches a root that the user started. One that we opened has an epilogue."""
    if conversation.kind is not Kind.BRANCH:
        return None
    root = survey.of(survey.tree.root(conversation))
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


def await_start(app: App, conversation: Conversation, agent: Agent, run: Run, pane: Pane) -> View:
    """Wait until it takes input or asks the user something. Raises if it ends first."""
    running: scan.Running | None = None
    supervisor = processes.identified(run.supervisor)

    def over() -> bool:
        return panes.is_over(supervisor)

    def settled() -> bool:
        nonlocal running
        if over():
            return True
        running = scan.in_pane(app, pane.fresh() or pane)
        return running is not None and not running.sighting.starting

    panes.await_launch(supervisor, run.id)
    if agent.can(Ability.STATUS):
        until(over, agent.family.least_start, first=0.05)  # each look would take a core from it
        until(settled, panes.START_PATIENCE, first=0.06)
    else:
        panes.await_first_moment(supervisor)
    if not over():
        return (
            view_of(app, running, run) if running else View(app, conversation, run=run, pane=pane)
        )
    ended = until(lambda: _ended(app, run), _END_PATIENCE) or run
    if conversation.command is not None and ended.ending is Ending.LEFT:
        return View(app, conversation)
    raise _failed_start(conversation.command or agent.family.title, ended)


def _ended(app: App, run: Run) -> Run | None:
    gone = not processes.identified(run.supervisor)
    now = app.runs.get(run.id)
    return now if now and (now.ended or gone) else None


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


def stop(app: App, *views: View, wait: bool = True) -> None:
    """End these conversations' programs, with all that they started. Their transcripts stay."""
    ending: list[Process] = []
    for view in views:
        if view.tracked and view.instance:
            app.conversations.set_settings(view.conversation.id, enrol.storable(view.settings()))
        if view.run and (supervisor := _supervisor(view.run)):
            supervisor.signal(signal.SIGUSR2)
            ending.append(supervisor)
        elif view.instance:
            _stop_users_own(app, view, view.instance.process)
    if wait and not until(lambda: not any(p.alive() for p in ending), _END_PATIENCE):
        raise ForkmuxError("A conversation did not stop in time.", "Look at its pane.")


def _stop_users_own(app: App, view: View, process: Process) -> None:
    if view.tracked:  # so that its side quests do not take this for the user's leaving
        socket, now = (view.pane.server if view.pane else app.tmux).socket, time.time()
        run = Run(files.new_id(), view.conversation.id, Place.WINDOW, socket, now)
        app.runs.add(run._replace(supervisor=process.identity, ended=now, ending=Ending.STOPPED))
    process.signal(signal.SIGTERM)
    if not until(lambda: not process.alive(), 5):
        process.signal(signal.SIGKILL)


def untie(app: App, view: View) -> bool:
    """Let it outlive its parent. False if it would have anyway."""
    if not view.is_open:
        raise ForkmuxError(f"{view.name} is closed.", f"Open it with `forkmux jump {view.name}`.")
    if not view.run or not view.run.tied or not (supervisor := _supervisor(view.run)):
        return False
    supervisor.signal(signal.SIGUSR1)
    app.runs.update(view.run.id, tied=False)
    return True


def await_endings(app: App) -> None:
    """Let the runs that have just lost their pane record how they ended."""
    leaving = [run for run in open_runs(app) if run.pane]
    tags = {p.run for socket in {run.socket for run in leaving} for p in Server(socket).panes()}
    until(lambda: all(run.id in tags or _ended(app, run) for run in leaving), _END_PATIENCE)


def close_crash_report(run: Run | None) -> None:
    """Close the pane that may still show how a run failed."""
    if run and run.ending is Ending.FAILED:
        panes.close(Server(run.socket), run.id)


def _supervisor(run: Run) -> Process | None:
    # It handles signals from the moment that it has read its launch file.
    until(lambda: not panes.launch_file(run.id).exists(), 5)
    return processes.identified(run.supervisor)
