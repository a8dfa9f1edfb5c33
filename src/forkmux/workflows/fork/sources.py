"""Whose fork it is: the conversation it continues, the process it is for, the pane it joins."""

import itertools

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, discovery, refs, resolve
from forkmux.core.conversations.state import process_of
from forkmux.model import NamedTuple, NotFound, UsageError
from forkmux.model.conversation import Context, Kind, Place
from forkmux.system import processes, tmux
from forkmux.workflows.fork.request import ForkRequest

_WRAPPERS = ("doas", "find", "flock", "sudo", "time", "timeout", "uv", "uvx", "xargs")


class ForkSource(NamedTuple):
    parent: ConversationState | None
    owner: processes.Process
    anchor: tmux.Pane | None
    caller: ConversationState | None  # the conversation whose tool call or slash command this is
    snapshot: Snapshot

    @property
    def is_parents_call(self) -> bool:
        if self.parent is None or self.caller is None:
            return False
        return self.caller.conversation.id == self.parent.conversation.id


def find(app: App, request: ForkRequest) -> ForkSource:
    panes = discovery.Panes()
    snapshot = Snapshot(app, panes)
    call = discovery.caller(app, panes)
    if call and request.typed_in and request.typed_in != call.agent_id:
        call = call.naming(request.typed_in)
    caller = refs.calling(app, call, snapshot) if call else None
    source = request.source
    host = resolve(app, source, snapshot) if isinstance(source, str) else source or caller
    if host is None and app.call.pane and (request.session is None or request.tied):
        host = snapshot.in_pane(app.tmux, app.call.pane)
    parent = resolve(app, request.session, snapshot) if request.session else host
    if request.parentless:
        parent = None
    elif parent is None and request.files_then:
        from forkmux.core.checkpoints import owners as checkpointed

        parent = checkpointed.meant(app, None, snapshot)
    elif parent is None and request.command is None and request.context is not Context.NONE:
        parent = refs.nearby(app, snapshot)
        if parent is None and (request.agent is None or request.context):
            cause = "There is no conversation to fork: no agent runs here or in this folder."
            raise NotFound(cause, "Name one with --from, or start a fresh one with --no-fork.")
    if parent and parent.conversation.host and not request.takeover:
        from forkmux.core.conversations import remote

        raise remote.only_there(parent.conversation, "forked")
    states = [state for state in (host, caller) if state]
    owners = [_main_process(request.main_pid), *map(process_of, states), call and call.process]
    owner = next(filter(None, owners), None)
    anchor = next((state.pane for state in states if state.pane), None) or _users_pane(app, panes)
    if anchor is None and parent and request.place is not Place.PANE:
        anchor = parent.pane
    return ForkSource(parent, owner or _calling_program(app), anchor, caller, snapshot)


def children(app: App, request: ForkRequest) -> list[ConversationState]:
    """The open children of whoever would be the parent of this request."""
    source = find(app, request._replace(context=Context.NONE))
    parent = source.parent.conversation.id if source.parent and not request.main_pid else None
    return [
        state
        for state in source.snapshot.open()
        if state.run
        and (opened := app.conversations.get(state.run.conversation))
        and opened.kind is Kind.CHILD
        and (state.run.owner == source.owner.identity or (parent and opened.parent == parent))
    ]


def _calling_program(app: App) -> processes.Process:
    """Past any wrapper or subshell, as in `$(child ... | jq)`, which ends with this command."""
    line = processes.Process(app.call.pid).ancestors()
    for process, above in itertools.pairwise(line):
        is_subshell = (process.argv, process.environ()) == (above.argv, above.environ())
        if not is_subshell and process.name not in _WRAPPERS:
            return process
    return line[-1]


def _main_process(pid: int | None) -> processes.Process | None:
    if pid is None:
        return None
    if process := processes.find(pid):
        return process
    raise UsageError(f"There is no process {pid}.", "Give --main-pid the id of one that runs.")


def _users_pane(app: App, panes: discovery.Panes) -> tmux.Pane | None:
    if app.call.pane is None:
        return None
    return next((pane for pane in panes.on(app.tmux).values() if pane.id == app.call.pane), None)
