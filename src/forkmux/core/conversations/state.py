"""A conversation together with what it is doing now."""

from functools import cached_property

from forkmux.agents.base import Agent, Handle, Instance, Observation
from forkmux.agents.spec import Ability
from forkmux.core import accounts
from forkmux.core.app import App
from forkmux.core.conversations.discovery import Running
from forkmux.model.conversation import Conversation, Run, Status
from forkmux.model.errors import NotFound
from forkmux.model.settings import Permission, Settings
from forkmux.system import processes
from forkmux.system.processes import Process
from forkmux.system.tmux import Pane


class ConversationState:
    def __init__(
        self,
        app: App,
        conversation: Conversation,
        *,
        tracked: bool = True,
        running: Running | None = None,
        run: Run | None = None,
        pane: Pane | None = None,
        failed: bool = False,
    ) -> None:
        self._app = app
        self._running = running
        self.conversation = conversation
        self.tracked = tracked  # False for one that was never forked, which has no row yet
        self.instance: Instance | None = running.instance if running else None
        self.observation: Observation | None = running.observation if running else None
        self.run = run  # set while it is open in a pane of ours
        self.pane = pane or (running.instance.pane if running else None)
        self.is_open = bool(running or run)
        if running:
            self.status = running.observation.status
        else:
            self.status = Status.UNKNOWN if run else Status.FAILED if failed else Status.CLOSED

    @property
    def name(self) -> str:
        return self.conversation.name

    @cached_property
    def agent(self) -> Agent:
        """With the running program's environment, or else with the account that was recorded."""
        if self._running:
            return self._running.agent
        return accounts.recorded_agent(self._app, self.conversation)

    @property
    def process(self) -> Process | None:
        """What ends when this conversation is closed."""
        if self.instance:
            return self.instance.process
        return processes.identified(self.run.supervisor) if self.run else None

    def handle(self) -> Handle:
        """Its place in the agent's store, or an error that says why it has none."""
        if self.conversation.agent_id:
            return Handle(self.conversation.agent_id, self.conversation.cwd)
        why = self.observation.why_no_id if self.observation else None
        raise NotFound(
            f"The history of {self.name} cannot be found.",
            why or "Send it a message first, or start a fresh conversation with --no-fork.",
        )

    def settings(self) -> Settings:
        """Its model and permissions: the present ones if it runs, else the last known."""
        conversation = self.conversation
        if self.tracked and not self.instance:
            return self._last_settings()
        found = self.agent.settings(self.handle() if conversation.agent_id else None, self.instance)
        found = found._replace(narrowed=conversation.settings.narrowed)
        # The first release started forks with the mask itself in their arguments.
        if conversation.settings.masked and found.options == conversation.settings.options:
            found = found._replace(masked=True)
        return found if self.agent.can(Ability.PERMISSIONS) else found._replace(permission=None)

    def _last_settings(self) -> Settings:
        """The user may have changed the model or the mode since they were last seen."""
        from forkmux.core.conversations import transcripts

        conversation, settings = self.conversation, self.conversation.settings
        if not self.agent.can(Ability.PERMISSIONS) or not conversation.agent_id:
            return settings
        turns = transcripts.turns_if_readable(self._app, self)
        seen = conversation.settings_seen or conversation.created
        if turns and (turns[-1].started or 0) >= seen:
            new = self.agent.settings(self.handle(), None)
            if new.permission is None:
                new = settings.no_wider_than(Permission.ASK)._replace(assumed=True)
            settings = settings.in_mode_of(new)._replace(model=new.model or settings.model)
        # What a fork's transcript held before its run began is its parent's.
        run = self._app.runs.latest(conversation.id)
        since = max(seen, run.started) if run and run.pane else seen
        changed = self.agent.mode_since(self.handle(), since)
        return settings.in_mode_of(changed) if changed else settings

    def watch_mode(self) -> None:
        """Have its mode noted from now on, if its agent does not save that."""
        if self.is_open and self.agent.spec.forgets_mode:
            from forkmux.core.runs import mode_watch

            mode_watch.start(self)

    def again(self, fresh_pane: Pane | None = None) -> "ConversationState | None":
        """A cheap second look at a running agent. None if a new snapshot is needed to tell."""
        if not self._running:
            return None
        agent, (process, pane), before = self._running
        instance = Instance(process, fresh_pane or (pane and pane.fresh()))
        observation = agent.observe(instance) if process.alive() else None
        if not observation or observation.id != before.id:
            return None
        running = Running(agent, instance, observation)
        return ConversationState(
            self._app, self.conversation, tracked=self.tracked, running=running, run=self.run
        )

    def as_json(self) -> dict[str, object]:
        conversation, worktree = self.conversation, self.conversation.worktree
        return {
            "id": conversation.id,
            "name": conversation.name,
            "agent": conversation.agent,
            "agent_id": conversation.agent_id,
            "parent": conversation.parent,
            "status": self.status,
            "cwd": conversation.cwd,
            "pane": self.pane.id if self.pane else None,
            "worktree": worktree
            and {"path": worktree.path, "branch": worktree.branch, "base": worktree.base},
            "lane": list(conversation.lane),
        }
