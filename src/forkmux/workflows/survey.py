"""Every conversation as it is now: the database, read against the processes and panes."""

from collections import Counter
from functools import cached_property

from forkmux.agents.base import Handle
from forkmux.agents.family import Ability
from forkmux.model.conversation import Conversation, Ending, Run
from forkmux.model.errors import NotFound
from forkmux.model.tree import Tree
from forkmux.system import processes
from forkmux.system.tmux import Pane, Server
from forkmux.workflows import enrol, scan
from forkmux.workflows.app import App
from forkmux.workflows.scan import Running
from forkmux.workflows.view import View


class Survey:
    """One moment. Make a new one to look again."""

    def __init__(self, app: App, panes: scan.Panes | None = None) -> None:
        self._app = app
        self._panes = panes or scan.Panes()

    def open(self) -> list[View]:
        """Those that run, including agents that were never forked."""
        return list(self._open.values())

    def all(self) -> list[View]:
        """The tracked ones, oldest first, and then the others that run."""
        return [self.of(conversation) for conversation in self._conversations]

    @cached_property
    def tree(self) -> Tree:
        return Tree(self._conversations)

    def of(self, conversation: Conversation) -> View:
        return self._open.get(conversation.id) or View(
            self._app, conversation, failed=conversation.id in self._failed
        )

    def in_pane(self, server: Server, pane_id: str) -> View | None:
        shown = (view for view in self._shown if view.pane and view.pane.server == server)
        return next((view for view in shown if view.pane and view.pane.id == pane_id), None)

    @cached_property
    def _conversations(self) -> list[Conversation]:
        strangers = [view.conversation for view in self.open() if not view.tracked]
        return self._app.conversations.all() + strangers

    @cached_property
    def _failed(self) -> set[str]:
        return {run.conversation for run in self._app.runs.last_ended_by(Ending.FAILED)}

    @cached_property
    def _open(self) -> dict[str, View]:
        """If several processes hold one conversation, the one in a pane stands for it."""
        views: dict[str, View] = {}
        for view in self._shown:
            rival = views.get(view.conversation.id)
            if rival is None or (view.pane and not rival.pane):
                views[view.conversation.id] = view
        return views

    @cached_property
    def _shown(self) -> list[View]:
        app = self._app
        runs = {run.id: run for run in open_runs(app)}
        views = []
        for running in scan.everything(app, self._panes):
            pane = running.instance.pane
            views.append(view := view_of(app, running, runs.get(pane.run or "") if pane else None))
            if view.run:
                del runs[view.run.id]
        for run in runs.values():  # a command, a program with no adapter, or one that is starting
            pane = self._pane_of(run)
            if pane and (conversation := app.conversations.get(run.conversation)):
                views.append(View(app, conversation, run=run, pane=pane))
        _name_strangers(app, [view for view in views if not view.tracked])
        return views

    def _pane_of(self, run: Run) -> Pane | None:
        panes = self._panes.on(Server(run.socket)).values()
        return next((pane for pane in panes if pane.run == run.id), None)


def look_again(app: App, view: View) -> View:
    if again := view.again():
        return again
    conversation = app.conversations.get(view.conversation.id) or view.conversation
    return Survey(app).of(conversation)


def open_runs(app: App) -> list[Run]:
    """Runs that still have their supervisor. One that lost it is recorded as lost."""
    runs = []
    for run in app.runs.unended():
        if run.supervisor is None or processes.identified(run.supervisor):
            runs.append(run)
        else:
            app.runs.end(run.id, Ending.LOST)
    return runs


def view_of(app: App, running: Running, run: Run | None) -> View:
    """Which conversation a running agent holds. `run` is the one that opened its pane."""
    sighting = running.sighting
    opened = app.conversations.get(run.conversation) if run else None
    if opened and app.agents.family(opened.agent) != running.agent.family:
        opened = run = None  # we opened a command or a script, and that started this agent
    conversation = (
        (app.conversations.with_agent_id(sighting.id) if sighting.id else None)
        or (opened if opened and _still_holds(running, opened) else None)
        or next(filter(None, map(app.conversations.with_agent_id, sighting.former_ids)), None)
        or _enrolled_without_id(app, running)
    )
    if conversation is None:
        return View(app, enrol.stranger(running), tracked=False, running=running, run=run)
    if sighting.id and sighting.id != conversation.agent_id:
        app.conversations.update(conversation.id, agent_id=sighting.id)
        conversation = conversation._replace(agent_id=sighting.id)
    return View(app, conversation, running=running, run=run)


def _still_holds(running: Running, opened: Conversation) -> bool:
    """After /clear or /resume, the pane that we opened holds another conversation."""
    agent, _, sighting = running
    if sighting.id is None or sighting.moved:
        return not sighting.moved
    if opened.agent_id is not None:
        return False
    from forkmux.agents.forms import UnknownForm

    # It was opened fresh, and has just got an id. An older conversation is not ours to delete.
    try:
        turns = agent.turns(Handle(sighting.id, sighting.cwd)) if agent.can(Ability.READ) else []
    except (NotFound, UnknownForm):
        return True
    return not turns or (turns[0].started or opened.created) >= opened.created - 1


def _enrolled_without_id(app: App, running: Running) -> Conversation | None:
    conversation = app.conversations.get(enrol.derived_id(running.instance.process.identity))
    return conversation if conversation and conversation.agent_id is None else None


def _name_strangers(app: App, views: list[View]) -> None:
    """A shared name gets the start of the id. A number would pass on when the first one ends."""
    uses = Counter({view.conversation.id: view.name for view in views}.values())
    for view in views:
        if uses[view.name] > 1 or app.conversations.named(view.name):
            view.conversation = view.conversation._replace(name=enrol.long_name(view.conversation))
