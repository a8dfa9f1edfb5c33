"""A conversation together with what it is doing now."""

from functools import cached_property

from forkmux.agents.base import Agent, Handle, Instance, Sighting
from forkmux.agents.family import Ability
from forkmux.model.conversation import Conversation, Run, Status
from forkmux.model.errors import NotFound
from forkmux.model.settings import Permission, Settings
from forkmux.system import processes
from forkmux.system.processes import Process
from forkmux.system.tmux import Pane
from forkmux.workflows import accounts
from forkmux.workflows.app import App
from forkmux.workflows.scan import Running


class View:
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
        self.sighting: Sighting | None = running.sighting if running else None
        self.run = run  # set while it is open in a pane of ours
        self.pane = pane or (running.instance.pane if running else None)
        self.is_open = bool(running or run)
        if running:
            self.status = running.sighting.status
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
        why = self.sighting.why_no_id if self.sighting else None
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
        """The user may have changed the model or the mode. A turn taken since shows that."""
        from forkmux.workflows import transcripts  # which imports this module

        conversation, old = self.conversation, self.conversation.settings
        knows = self.agent.can(Ability.PERMISSIONS)
        turns = transcripts.turns_so_far(self._app, self) if knows else []
        seen = conversation.settings_seen or conversation.created
        if not turns or (turns[-1].started or 0) < seen:
            return old
        new = self.agent.settings(self.handle(), None)
        if new.permission is None:
            new = old.no_wider_than(Permission.ASK)._replace(assumed=True)
        return old.in_mode_of(new)._replace(model=new.model or old.model)

    def again(self, fresh_pane: Pane | None = None) -> "View | None":
        """A cheap second look at a running agent. None if a new survey is needed to tell."""
        if not self._running:
            return None
        agent, (process, pane), before = self._running
        instance = Instance(process, fresh_pane or (pane and pane.fresh()))
        sighting = agent.observe(instance) if process.alive() else None
        if not sighting or sighting.id != before.id:
            return None
        running = Running(agent, instance, sighting)
        return View(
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
