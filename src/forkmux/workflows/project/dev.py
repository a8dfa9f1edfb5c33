"""`dev`: the project's server, as a child of the fork whose files it serves."""

import time

from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.conversations.state import process_of
from forkmux.core.project import trust
from forkmux.core.runs import opening, panes, ports, reviving, stopping
from forkmux.core.runs.steps import ConversationAdded
from forkmux.model import ForkmuxError, NamedTuple, names
from forkmux.model.conversation import DEV_FIRST_LINE, Conversation, Kind, Place, Settings
from forkmux.store import database
from forkmux.system import files, ports as tcp, processes, waiting
from forkmux.workflows.project import inside

_PATIENCE = 15  # seconds to wait for the server to take connections


class Server(NamedTuple):
    state: ConversationState
    fork: Conversation
    port: int
    is_listening: bool
    was_running: bool

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}"


def serve(app: App, conversation: Conversation) -> Server:
    """One that runs already is left as it is. A closed fork is revived, to be tied to."""
    checkouts = inside.worktree_of(app, conversation)
    fork = checkouts.conversation
    if (command := trust.config(app, checkouts.parent, only_for="dev").dev) is None:
        raise inside.lacking("dev")
    if fork.host:
        from forkmux.workflows.project import remote_dev

        state, port, is_listening, was_running = remote_dev.serve(app, fork, command)
        return Server(state, fork, port, is_listening, was_running)
    return start(app, fork, command)


def start(app: App, fork: Conversation, command: str, key: str | None = None) -> Server:
    """`key` is the id for the server's conversation, if it has had none."""
    port = ports.of(app, fork)
    with app.lock(f"dev-{fork.id}"):
        snapshot = Snapshot(app)
        earlier = next((c for c in snapshot.tree.children(fork) if c.is_dev_server), None)
        if earlier and (state := snapshot.of(earlier)).is_open:
            return Server(state, fork, port, tcp.is_served(port), was_running=True)
        if tcp.is_served(port):
            cause = f"Another program already serves on {port}, the port of {fork.name}."
            raise ForkmuxError(
                cause, f"Its agent may have started it: try http://localhost:{port}."
            )
        parent = reviving.revive(app, snapshot.of(fork))
        with journal.begin(app, "fork", f"the server of {fork.name}") as steps:
            row = _row(app, steps, fork, earlier, DEV_FIRST_LINE + command, key or files.new_id())
            state = _open(app, steps, row, parent)
    return Server(state, fork, port, _await_listening(app, state, port), was_running=False)


def _row(
    app: App,
    steps: journal.Steps,
    fork: Conversation,
    earlier: Conversation | None,
    command: str,
    key: str,
) -> Conversation:
    assert fork.worktree is not None
    if earlier:
        stopping.close_crash_report(app.runs.latest(earlier.id))
        app.conversations.update(earlier.id, command=command)
        return earlier._replace(command=command)
    steps.record(ConversationAdded(key))
    with database.transaction(app.database):
        name = names.unique(f"{fork.name[:90]}--dev", app.conversations.names())
        row = Conversation(key, name, "sh", None, fork.worktree.path, time.time(), fork.id)
        # What it runs is the fork's code, so it counts as an agent's doing, and can trust nothing.
        row = row._replace(kind=Kind.CHILD, owned=True, command=command, depth=fork.depth + 1)
        app.conversations.add(row)
    return row


def _open(
    app: App, steps: journal.Steps, row: Conversation, parent: ConversationState
) -> ConversationState:
    placement = panes.Placement(Place.PANE, row.name, row.name, parent.pane)
    shell = app.agents.get("sh", app.agents.neutral(app.environ))
    request = opening.OpenRequest(row, shell, Settings(), placement, owner=process_of(parent))
    state = opening.open_agent(app, steps, request._replace(tied=True)).state
    if not state.is_open:
        cause = "The dev command ended at once, so there is no server to tie to the fork."
        raise ForkmuxError(cause, "Have it run the server in the foreground.")
    return state


def _await_listening(app: App, state: ConversationState, port: int) -> bool:
    """Raises if the server ends first."""
    run = state.run
    assert run is not None
    supervisor = processes.identified(run.supervisor)
    with app.progress_if_slow(f"Waiting for the server on port {port}"):
        waiting.until(lambda: tcp.is_served(port) or panes.is_over(supervisor), _PATIENCE)
    if not panes.is_over(supervisor):
        return tcp.is_served(port)
    ended = waiting.until(lambda: stopping.ended(app, run), stopping.END_TIMEOUT) or run
    stopping.close_crash_report(ended)
    cause = f"The dev command exited with code {ended.exit_code}."
    raise ForkmuxError(cause, "Correct that, and try again.", detail=ended.last_lines or "")
