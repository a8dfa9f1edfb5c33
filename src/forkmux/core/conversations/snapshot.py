"""Every conversation as it is now: the database, read against the processes and panes."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from forkmux.agents import Ability, Handle, Instance
from forkmux.core import App
from forkmux.core.conversations import discovery, tracking
from forkmux.core.conversations.state import ConversationState, closed, observed, unobserved
from forkmux.model import NotFound, UnknownForm
from forkmux.model.conversation import Conversation, Ending, Run, Status, Tree
from forkmux.system import log, processes
from forkmux.system.tmux import Pane, Server


class Snapshot:
    """One moment. Make a new one to look again."""

    def __init__(self, app: App, panes: discovery.Panes | None = None) -> None:
        self._app = app
        self._panes = panes or discovery.Panes()

    def open(self) -> list[ConversationState]:
        """Those that run on this machine, including agents that were never forked."""
        return list(self._open.values())

    def open_anywhere(self) -> list[ConversationState]:
        """With those on hosts that were open when they were last seen."""
        on_hosts = map(self.of, self._app.conversations.on_hosts())
        return [*self.open(), *(state for state in on_hosts if state.is_open)]

    def all(self) -> list[ConversationState]:
        """The tracked ones, oldest first, and then the others that run."""
        return [self.of(conversation) for conversation in self._conversations]

    @cached_property
    def tree(self) -> Tree:
        return Tree(self._conversations)

    def of(self, conversation: Conversation) -> ConversationState:
        if state := self._open.get(conversation.id):
            return state
        if conversation.host:
            from forkmux.core.conversations import remote

            return remote.state_of(self._app, conversation, self._panes_on)
        state = closed(self._app, conversation)
        return state._replace(status=Status.FAILED) if conversation.id in self._failed else state

    def in_pane(self, server: Server, pane_id: str) -> ConversationState | None:
        states = (*self._shown, *self._viewed)
        shown = (state for state in states if state.pane and state.pane.server == server)
        return next((state for state in shown if state.pane and state.pane.id == pane_id), None)

    @cached_property
    def _conversations(self) -> list[Conversation]:
        untracked = [state.conversation for state in self.open() if not state.tracked]
        return self._app.conversations.all() + untracked

    @cached_property
    def _viewed(self) -> list[ConversationState]:
        if not self._app.config.hosts:
            return []
        from forkmux.core.conversations import remote

        return [self.of(conversation) for conversation in remote.viewed(self._app)]

    def _panes_on(self, server: Server) -> list[Pane]:
        return list(self._panes.on(server).values())

    @cached_property
    def _failed(self) -> set[str]:
        return {run.conversation for run in self._app.runs.last_ended_by(Ending.FAILED)}

    @cached_property
    def _open(self) -> dict[str, ConversationState]:
        """If several processes hold one conversation, the one in a pane stands for it."""
        states: dict[str, ConversationState] = {}
        for state in self._shown:
            rival = states.get(state.conversation.id)
            if rival is None or (state.pane and not rival.pane):
                states[state.conversation.id] = state
        return states

    @cached_property
    def _shown(self) -> list[ConversationState]:
        app = self._app
        runs = {run.id: run for run in open_runs(app)}
        states = []
        for running in discovery.everything(app, self._panes):
            pane = running.instance.pane
            state = state_of(app, running, runs.get(pane.run or "") if pane else None)
            states.append(state)
            if state.run:
                del runs[state.run.id]
        for run in runs.values():
            pane = self._pane_of(run)
            if pane and (conversation := app.conversations.get(run.conversation)):
                states.append(unobserved(app, conversation, run, pane))
        return list(_with_distinct_names(app, states))

    def _pane_of(self, run: Run) -> Pane | None:
        return next(
            (pane for pane in self._panes_on(Server(run.socket)) if pane.run == run.id), None
        )


def observe_again(state: ConversationState, pane: Pane | None = None) -> ConversationState | None:
    """A cheap second look at a running agent. None if a new snapshot is needed to tell."""
    if not (state.instance and state.observation):
        return None
    instance = Instance(state.instance.process, pane or (state.pane and state.pane.fresh()))
    seen = state.agent.observer.observe(instance) if instance.process.alive() else None
    if not seen or seen.id != state.observation.id:
        return None
    pane = instance.pane
    return state._replace(status=seen.status, instance=instance, observation=seen, pane=pane)


def look_again(app: App, state: ConversationState) -> ConversationState:
    if again := observe_again(state):
        return again
    if state.conversation.host:
        from forkmux.core.conversations import remote

        return remote.look_again(app, state.conversation)
    conversation = app.conversations.get(state.conversation.id) or state.conversation
    return Snapshot(app).of(conversation)


def open_runs(app: App) -> list[Run]:
    """Runs that still have their supervisor. One that lost it is recorded as lost."""
    runs = []
    for run in app.runs.unended():
        if run.supervisor is None or processes.identified(run.supervisor):
            runs.append(run)
        else:
            app.runs.end(run.id, Ending.LOST)
            log.write("run ended", run=run.id, conversation=run.conversation, ending=Ending.LOST)
    return runs


def state_of(app: App, running: discovery.Running, run: Run | None) -> ConversationState:
    """Which conversation a running agent holds. `run` is the one that opened its pane."""
    observation = running.observation
    opened = app.conversations.get(run.conversation) if run else None
    if opened and app.agents.spec(opened.agent) != running.agent.spec:
        opened = run = None  # we opened a command or a script, and that started this agent
    conversation = (
        (app.conversations.with_agent_id(observation.id) if observation.id else None)
        or (opened if opened and _still_holds(running, opened) else None)
        or next(filter(None, map(app.conversations.with_agent_id, observation.former_ids)), None)
        or _tracked_without_id(app, running)
    )
    if conversation is None:
        return observed(app, tracking.untracked(running), running, run, tracked=False)
    if observation.id and observation.id != conversation.agent_id:
        app.conversations.update(conversation.id, agent_id=observation.id)
        conversation = conversation._replace(agent_id=observation.id)
    return observed(app, conversation, running, run)


def _still_holds(running: discovery.Running, opened: Conversation) -> bool:
    """After /clear or /resume, the pane that we opened holds another conversation."""
    agent, _, observation = running
    if observation.id is None or observation.moved:
        return not observation.moved
    if opened.agent_id is not None:
        return False
    # It was opened fresh, and has just got an id. An older conversation is not ours to delete.
    try:
        handle = Handle(observation.id, observation.cwd)
        turns = agent.history.turns(handle) if agent.can(Ability.READ) else []
    except (NotFound, UnknownForm):
        return True
    return not turns or not turns[0].started or turns[0].began_since(opened.created)


def _tracked_without_id(app: App, running: discovery.Running) -> Conversation | None:
    conversation = app.conversations.get(tracking.derived_id(running.instance.process.identity))
    return conversation if conversation and conversation.agent_id is None else None


def _with_distinct_names(app: App, states: list[ConversationState]) -> Iterator[ConversationState]:
    """A shared name gets the start of the id. A number would pass on when the first one ends."""
    uses = Counter({s.conversation.id: s.name for s in states if not s.tracked}.values())
    for state in states:
        if not state.tracked and (uses[state.name] > 1 or app.conversations.named(state.name)):
            name = tracking.long_name(state.conversation)
            state = state._replace(conversation=state.conversation._replace(name=name))
        yield state
