"""Finding the conversations that were open when the machine or the tmux server went down."""

import os
import time
from collections import Counter

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, sightings, successors, tracking
from forkmux.core.conversations.state import closed
from forkmux.core.runs import stopping
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.conversation import Conversation, Ending, Kind, Permission, Place, Run
from forkmux.store import sightings as stored, started
from forkmux.store.sightings import Sighting
from forkmux.system import files, processes, waiting
from forkmux.workflows.workspaces import workspaces

_ENDING = 5  # seconds for an agent to end once its tmux server has gone


class Lost(NamedTuple):
    state: ConversationState
    run: Run  # in the database, unless there is a sighting
    sighting: Sighting | None = None  # for one that has no row

    @property
    def session(self) -> str:
        return self.run.session or self.state.name


def conversations(app: App) -> list[Lost]:
    """Each parent before its children."""
    stopping.await_endings(app)
    _await_agents()
    snapshot = Snapshot(app)
    states = {state.conversation.id: state for state in snapshot.all()}  # this notices lost runs
    rowless = []
    for sighting in _latest_sightings():
        if (state := states.get(sighting.conversation)) is None:
            rowless.append(sighting)
        elif not state.is_open:
            _move_to_its_row(app, state.conversation, sighting)

    def still_closed() -> list[Lost]:
        lost = ((states.get(run.conversation), run) for run in _lost_runs(app))
        return [Lost(state, run) for state, run in lost if state and not state.is_open]

    for child in still_closed():
        parent = states.get(child.state.conversation.parent or "")
        if parent and _was_likely_open(app, parent, child.run):
            root = parent.conversation
            app.runs.add(_lost_run(root.id, child.run.socket, root.session))
    lineage = snapshot.tree.lineage
    tracked = sorted(still_closed(), key=lambda one: len(lineage(one.state.conversation)))
    return tracked + _without_rows(app, rowless, [state.name for state in states.values()])


def is_anything(app: App) -> bool:
    """A quick look that changes nothing, for a command that has just listed the conversations."""
    if any(_has_history(app, sighting) for sighting in sightings.lost()):
        return True
    if ended := {run.conversation for run in _lost_runs(app)}:
        resumed_by_hand = {sighting.conversation for sighting in stored.every()}
        rows = map(app.conversations.get, ended - resumed_by_hand)
        if any(row and row.command is None for row in rows):  # a command is run again only by name
            return True
    return bool(stopped_workspaces(app))


def stopped_workspaces(app: App) -> list[workspaces.Row]:
    """Those that forkmux started, and did not see end."""
    if not (names := set(started.by_run().values())):
        return []
    return [row for row in workspaces.rows(app) if row.name in names and not row.session]


def _lost_runs(app: App) -> list[Run]:
    """But for those of conversations whose place another has taken since."""

    def has_given_way(run: Run) -> bool:
        row = app.conversations.get(run.conversation)
        if row is None or (heir := successors.in_place_of(app, row)).id == row.id:
            return False
        # One that was rewound may have been opened again. One that was continued cannot be.
        return run.started < heir.created or successors.continued_in(app, row) is not None

    return [run for run in app.runs.last_ended_by(Ending.LOST) if not has_given_way(run)]


def _await_agents() -> None:
    """One that outlives its server was not lost."""
    ending = [sighting.process for sighting in sightings.lost()]
    if not waiting.until(lambda: not any(map(processes.identified, ending)), _ENDING):
        for process in filter(processes.identified, ending):
            stored.forget(process)


def _latest_sightings() -> list[Sighting]:
    """One for each conversation, which several processes may have held."""
    latest: dict[str, Sighting] = {}
    for sighting in sightings.lost():
        if earlier := latest.get(sighting.conversation):
            stored.forget(earlier.process)
        latest[sighting.conversation] = sighting
    return list(latest.values())


def _move_to_its_row(app: App, row: Conversation, sighting: Sighting) -> None:
    last = app.runs.latest(row.id)
    if last is None or (last.ended and last.ended < sighting.seen):
        app.runs.add(_lost_run(row.id, sighting.socket, sighting.session))
        if sighting.seen > (row.settings_seen or row.created):
            # The row alone has the options that need a file.
            settings = row.settings.in_mode_of(sighting.settings)
            settings = settings if sighting.settings.masked else sighting.settings
            app.conversations.update(row.id, settings=settings, settings_seen=sighting.seen)
    stored.forget(sighting.process)


def _without_rows(app: App, seen: list[Sighting], taken: list[str]) -> list[Lost]:
    kept = []
    for sighting in seen:
        if _has_history(app, sighting):
            kept.append((_as_far_as_known(app, sighting), sighting))
        else:
            stored.forget(sighting.process)
    uses, found = Counter([*taken, *(conversation.name for conversation, _ in kept)]), []
    for conversation, sighting in kept:
        if uses[conversation.name] > 1:
            conversation = conversation._replace(name=tracking.long_name(conversation))
        run = _lost_run(conversation.id, sighting.socket, sighting.session)
        found.append(Lost(closed(app, conversation, tracked=False), run, sighting))
    return found


def _as_far_as_known(app: App, sighting: Sighting) -> Conversation:
    """Some agents record no change of mode, so the user may have left a bypass unseen."""
    conversation = sightings.conversation_of(sighting)
    settings = conversation.settings
    if app.agents.spec(sighting.agent).forgets_mode and settings.permission is Permission.BYPASS:
        settings = settings.with_permission(Permission.ASK)._replace(assumed=True)
    return conversation._replace(settings=settings)


def _has_history(app: App, sighting: Sighting) -> bool:
    """One that never got a message has none. In doubt it stays listed, and its revival says why."""
    state = closed(app, sightings.conversation_of(sighting), tracked=False)
    if app.conversations.removed_as(sighting.agent_id):
        return False
    try:
        return not os.path.isdir(sighting.cwd) or state.agent.history.has(state.handle())
    except (OSError, ForkmuxError):
        return True


def _was_likely_open(app: App, parent: ConversationState, child: Run) -> bool:
    """For an agent that the user started, whose end was not seen. A tied child proves it ran."""
    if parent.is_open or parent.conversation.kind is not Kind.ROOT:
        return False
    if successors.in_place_of(app, parent.conversation).id != parent.conversation.id:
        return False  # which closed it
    if (last := app.runs.latest(parent.conversation.id)) is None:
        return True
    known_to_run = (child.ended or 0) if child.tied else child.started
    known_to_run = max(known_to_run, parent.conversation.settings_seen or 0)  # resumed by hand
    return last.ending is not Ending.LOST and (last.ended or 0) < known_to_run


def _lost_run(conversation: str, socket: str, session: str | None) -> Run:
    now = time.time()
    run = Run(files.new_id(), conversation, Place.WINDOW, socket, now, session)
    return run._replace(ended=now, ending=Ending.LOST)
