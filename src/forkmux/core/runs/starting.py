"""Waiting for what a new pane runs to come up."""

from forkmux.agents import Ability, Agent
from forkmux.core import App
from forkmux.core.conversations import ConversationState, discovery
from forkmux.core.conversations.snapshot import state_of
from forkmux.core.conversations.state import closed, unobserved
from forkmux.core.runs import panes, stopping
from forkmux.model import ForkmuxError, TimedOut
from forkmux.model.conversation import Conversation, Ending, Run, command
from forkmux.system import processes
from forkmux.system.tmux import Pane
from forkmux.system.waiting import until


def await_start(
    app: App, conversation: Conversation, agent: Agent, run: Run, pane: Pane
) -> ConversationState:
    """Wait until it takes input or asks the user something. Raises if it ends first.

    It also returns when the time is up, with the agent still starting.
    """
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
        return state_of(app, running, run) if running else unobserved(app, conversation, run, pane)
    ended = until(lambda: stopping.ended(app, run), stopping.END_TIMEOUT) or run
    if conversation.command is not None and ended.ending is Ending.LEFT:
        return closed(app, conversation)
    raise _failed_start(conversation.command or agent.spec.title, ended)


def await_program(app: App, pane: Pane, what: str, folder: str) -> None:
    """For a pane that holds no conversation. Raises if its program ends at once."""
    supervisor = processes.find(pane.pid)
    panes.await_launch(supervisor, pane.run or "")
    panes.await_first_moment(supervisor)
    if panes.is_over(supervisor):
        shown = panes.last_lines(app, pane) if pane.fresh() else ""
        panes.close(pane.server, pane.run or "")
        hint = f"Run it by hand in {folder} to see why."
        raise ForkmuxError(f"{what} ended at once.", hint, detail=shown)


def not_started(app: App, state: ConversationState, pane: Pane) -> TimedOut:
    return TimedOut(
        f"{state.name} has not started after {panes.START_TIMEOUT:g} s. Its pane stays open.",
        f"Look with `{command('jump', state.conversation)}`, or end it with "
        f"`{command('stop', state.conversation)}`.",
        detail=panes.last_lines(app, pane),
    )


def _failed_start(program: str, run: Run) -> ForkmuxError:
    if run.ending in (Ending.FAILED, Ending.LEFT):
        cause = f"{program} exited at once, with code {run.exit_code}."
        hint = "Correct that and try again." if run.last_lines else "Run it by hand to see why."
        return ForkmuxError(cause, hint, detail=run.last_lines or "")
    if run.ending is Ending.PARENT_ENDED:
        cause = f"The process that {program} was tied to ended as it started."
        return ForkmuxError(cause, "Add --free, or name a process that stays with --main-pid.")
    return ForkmuxError(f"The pane of {program} went away as it started.", "Try again.")
