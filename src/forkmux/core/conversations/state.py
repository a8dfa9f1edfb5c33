"""A conversation together with what it is doing now."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from forkmux.agents import Agent, Handle, Instance, base
from forkmux.core import App, accounts
from forkmux.core.conversations.discovery import Running
from forkmux.model import NamedTuple, NotFound
from forkmux.model.conversation import Conversation, Run, Status
from forkmux.system import processes
from forkmux.system.tmux import Pane

if TYPE_CHECKING:
    from forkmux.model.attention import Attention
    from forkmux.model.hosts.reports import Remote, Report
else:
    Attention = Remote = Report = object  # only a user with hosts waits for those imports


class ConversationState(NamedTuple):
    app: App  # that saw it so
    conversation: Conversation
    status: Status
    load_agent: Callable[[], Agent]  # a list of closed conversations needs no adapter
    tracked: bool = True  # False for one that was never forked, which has no row yet
    instance: Instance | None = None
    observation: base.Observation | None = None
    run: Run | None = None  # set while it is open in a pane of ours
    pane: Pane | None = None
    remote: Remote | None = None  # set if it runs on a host

    @property
    def name(self) -> str:
        return self.conversation.name

    @property
    def is_open(self) -> bool:
        if self.remote:  # as it was last seen
            return self.report is None or self.report.is_open
        return bool(self.instance or self.run)

    @property
    def report(self) -> Report | None:
        """What its host last said of it, if it has one."""
        return self.remote.report if self.remote else None

    @property
    def reported_attention(self) -> Attention | None:
        return self.report.attention if self.report else None

    @property
    def is_starting(self) -> bool:
        return self.observation is not None and self.observation.starting

    @property
    def agent(self) -> Agent:
        """With the running program's environment, or else with the account that was recorded."""
        return self.load_agent()

    def handle(self) -> Handle:
        """Its place in the agent's store, or an error that says why it has none."""
        if self.conversation.agent_id:
            return Handle(self.conversation.agent_id, self.conversation.cwd)
        why = self.observation.why_no_id if self.observation else None
        hint = why or "Send it a message first, or start a fresh conversation with --no-fork."
        raise NotFound(f"The history of {self.name} cannot be found.", hint)


def closed(app: App, conversation: Conversation, *, tracked: bool = True) -> ConversationState:
    load_agent = partial(accounts.recorded_agent, app, conversation)
    return ConversationState(app, conversation, Status.CLOSED, load_agent, tracked)


def unobserved(app: App, conversation: Conversation, run: Run, pane: Pane) -> ConversationState:
    """A command, a program with no adapter, or an agent that is only just starting."""
    return closed(app, conversation)._replace(status=Status.UNKNOWN, run=run, pane=pane)


def observed(
    app: App, conversation: Conversation, running: Running, run: Run | None, *, tracked: bool = True
) -> ConversationState:
    agent, instance, seen = running
    state = ConversationState(app, conversation, seen.status, lambda: agent, tracked)
    return state._replace(instance=instance, observation=seen, run=run, pane=instance.pane)


def process_of(state: ConversationState) -> processes.Process | None:
    """What ends when this conversation is closed."""
    if state.instance:
        return state.instance.process
    return processes.identified(state.run.supervisor) if state.run else None
