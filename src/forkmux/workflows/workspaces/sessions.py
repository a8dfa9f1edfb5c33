"""Starting, stopping and attaching to the tmux session of a workspace."""

import shlex

from forkmux.agents import registry
from forkmux.core import App
from forkmux.core.conversations import Snapshot, resolve, sightings
from forkmux.core.runs import focus, opening, panes, stopping
from forkmux.model import ForkmuxError, NotFound, verbs
from forkmux.store import started
from forkmux.system.tmux import Pane, TmuxError
from forkmux.workflows.workspaces import workspaces


def attach(app: App, name: str) -> str | None:
    """Go to a workspace or a conversation, starting it if need be.

    With no terminal, return the command that attaches.
    """
    snapshot, row = Snapshot(app), workspaces.find(app, name)
    state = next((state for state in snapshot.all() if state.name == name), None)
    if row and (not state or row.is_registered or (row.session and not state.pane)):
        return focus.go_to(app, start(app, row.name))
    try:
        state = state or resolve(app, name, snapshot)
    except NotFound:
        conversations = (state.name for state in snapshot.all())
        known = [*verbs.NAMES, *workspaces.spellings(app), *conversations]
        cause = f"There is no command, workspace or conversation {name[:100]!r}."
        hint = verbs.meant_by(name) or workspaces.suggestion(name, known)
        raise NotFound(cause, hint or "See `forkmux --help` or `forkmux ls`.") from None
    return focus.jump(app, state)[1]


def start(app: App, name: str) -> Pane:
    """The current pane of its session, which is started in the background if there is none."""
    with app.lock("workspaces"):
        row = workspaces.require(app, name)
        if row.session and (pane := _current_pane(app, row.session)):
            return pane
        pane = _open(app, row)
    opening.await_program(app, pane, f"The command of the workspace {row.name}", row.folder)
    started.note(pane.run or "", row.name)
    return pane


def stop(app: App, name: str) -> None:
    """End its tmux session, with all that runs in it."""
    row = workspaces.require(app, name)
    if not row.session:
        raise ForkmuxError(f"{row.name} is not running.", f"Start it with `forkmux {row.name}`.")
    inside = [state for state in workspaces.running_in(app, Snapshot(app), row) if state.tracked]
    inside.sort(key=lambda state: not state.run)  # a tied child would otherwise end with its root
    # First, or the end of tmux's last session would leave them as lost, for `restore`.
    started.forget(row.name)
    names = [name for name, session in app.tmux.sessions().items() if session == row.session]
    sightings.forget(lambda seen: seen.socket == app.tmux.socket and seen.session in names)
    stopping.stop(app, *inside)
    try:
        app.tmux.call("kill-session", "-t", row.session)
    except TmuxError:
        if row.session in app.tmux.sessions().values():  # else it ended with its last agent
            raise


def _current_pane(app: App, session: str) -> Pane | None:
    current = dict(app.tmux.rows(["list-sessions"], ["session_id", "pane_id"])).get(session)
    return next((pane for pane in app.tmux.panes(f"{session}:") if pane.id == current), None)


def _open(app: App, row: workspaces.Row) -> Pane:
    command = (row.command or "").strip() or app.config.default_agent
    first, _, rest = command.partition(" ")
    if first not in registry.specs() and first not in app.agents.providers:
        return panes.open_program(app, ["sh", "-c", command], app.environ, row.folder, row.name)
    agent = app.agents.get(first, app.environ)
    agent.require_installed()
    if not rest:
        return opening.open_untracked(app, agent, row.folder, row.name)
    argv = ["sh", "-c", f"{shlex.join(agent.command)} {rest}"]
    return panes.open_program(app, argv, agent.environ, row.folder, row.name)
