"""The conversations that need the user, most urgent first, and going to the next of them."""

from forkmux.core import App, remote_forks
from forkmux.core.attention import Tracker, crashes, mark_seen, seen
from forkmux.core.conversations import ConversationState, Snapshot, resolve, sightings
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.runs import focus
from forkmux.model import NamedTuple
from forkmux.model.attention import Attention, Reason
from forkmux.system import tmux


class Item(NamedTuple):
    state: ConversationState
    attention: Attention


class Visit(NamedTuple):
    item: Item
    attach: str | None = None  # the command to run, if the user could not be taken there
    has_pane: bool = True  # False for a crash of which nothing is left to look at


def look(app: App, *, only_open: bool = False) -> Snapshot:
    """A snapshot for a list, which also notes the user's own agents for `restore`.

    With `only_open`, no host is asked about a fork that was closed when it was last seen.
    """
    remote_forks.catch_up(app, only_open=only_open)
    snapshot = Snapshot(app)
    sightings.update(app, snapshot.open())
    return snapshot


def items(app: App, snapshot: Snapshot | None = None) -> list[Item]:
    states = (snapshot or look(app)).all()
    states += crashes.untracked(app, besides=states)
    needing = Tracker(app).needing(states)
    found = (Item(s, needing[s.conversation.id]) for s in states if s.conversation.id in needing)
    return sorted(found, key=lambda item: item.attention.urgency)


def dismiss(app: App, ref: str) -> ConversationState:
    state = resolve(app, ref)
    if state.remote:
        state = look_again(app, state)
    mark_seen(app, state)
    return state


def misses_visits(app: App) -> bool:
    """Whether tmux runs without the hooks that tell which panes the user has visited."""
    sessions = app.tmux.rows(["list-sessions"], [seen.IN_SIGHT])
    return bool(sessions) and not sessions[0][0]


def to_next(app: App) -> Visit | None:
    """The most urgent, or the one after that which the user is in. Closed ones come last."""
    remote_forks.catch_up(app)
    snapshot = Snapshot(app)
    needing = items(app, snapshot)
    reachable = [i for i in needing if i.state.pane or i.state.remote or not i.state.is_open]
    reachable.sort(key=lambda item: not item.state.is_open)
    here = snapshot.in_pane(app.tmux, app.call.pane) if app.call.pane else None
    after = place_after([item.state for item in reachable], here)
    if not reachable:
        return None
    item = reachable[after % len(reachable)]
    if item.attention.reason is Reason.FAILED and not item.state.is_open:
        return _show_crash(app, item)
    state, attach = focus.jump(app, item.state)
    if not attach:
        seen.note_visit(app, state)
    return Visit(item._replace(state=state), attach)


def place_after(states: list[ConversationState], here: ConversationState | None) -> int:
    ids = [state.conversation.id for state in states]
    return ids.index(here.conversation.id) + 1 if here and here.conversation.id in ids else 0


def _show_crash(app: App, item: Item) -> Visit:
    """A revival would wipe the report away, or run a command again."""
    pane = _pane_of_crash(app, item.state)
    attach = focus.go_to(app, pane) if pane else None
    if not attach:
        seen.note_visit(app, item.state)
    return Visit(item, attach, has_pane=pane is not None)


def _pane_of_crash(app: App, state: ConversationState) -> tmux.Pane | None:
    if root := crashes.crash_of(app, state.conversation.id):
        return crashes.pane_of(root)
    run = app.runs.latest(state.conversation.id)
    panes = tmux.Server(run.socket).panes() if run else []
    return next((pane for pane in panes if run and pane.run == run.id), None)


def record_exit(app: App, pane_pid: int, crash: str | None) -> None:
    """For an agent that `childmux` or a workspace started, which has no run."""
    crashes.record_exit(app, pane_pid, crash)
