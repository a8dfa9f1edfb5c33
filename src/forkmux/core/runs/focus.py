"""Taking the user to a conversation, and reviving it if it is closed."""

import time

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, successors
from forkmux.core.runs import reviving, tidy
from forkmux.model import ForkmuxError
from forkmux.system import programs, tmux

# `destroy-unattached` is "0" or "off" when unset. A group's windows outlive one of its sessions.
_DIES_IF_LEFT = (
    "#{?#{m/r:^(0|off)$,#{destroy-unattached}},0,#{?#{e|>:#{session_group_size},1},0,1}}"
)


def jump(app: App, state: ConversationState) -> tuple[ConversationState, str | None]:
    """The conversation, open, and the command to attach if the user could not be taken there."""
    state = reviving.revive(app, successors.follow(app, state))
    if show(app, state) is None or state.pane is None:
        return state, None
    return state, _attach(app, state.pane)


def show(app: App, state: ConversationState) -> str | None:
    """Move the user's client to an open conversation and tidy, or return the command to attach."""
    if state.pane is None:
        cause = f"{state.name} runs outside tmux."
        raise ForkmuxError(cause, "Go to its terminal, or quit it there and try again.")
    moved = _select(app, state.pane)
    tidy.after_move(app, state, leaving=app.call.pane)
    return None if moved else state.pane.attach_command()


def go_to(app: App, pane: tmux.Pane) -> str | None:
    """Switch the user's client, or attach. With no terminal, return the command that would."""
    return None if _select(app, pane) else _attach(app, pane)


def keep_clients_attached(app: App, closing: ConversationState) -> None:
    """tmux detaches them when a session's last pane closes. They go to an open ancestor."""
    if not (pane := closing.pane) or not (closing.run or closing.remote):
        return
    others = [other for other in pane.server.panes() if other.id != pane.id]
    if not others or any(other.session == pane.session for other in others):
        return
    snapshot = Snapshot(app)
    above = (snapshot.of(one).pane for one in snapshot.tree.lineage(closing.conversation)[-2::-1])
    parent = next((found for found in above if found and found.server == pane.server), None)
    for client in pane.server.clients():
        if client.session != pane.session:
            continue
        if parent:
            _select(app.serving(app.call._replace(tmux=pane.server, client=client.name)), parent)
        else:
            pane.server.call("switch-client", "-c", client.name, "-t", others[0].session)


def users_client(app: App) -> tmux.Client | None:
    """The client that this command came from."""
    if not app.call.client and not app.call.pane:
        return None
    clients = app.tmux.clients()
    here = app.tmux.pane(app.call.pane) if app.call.pane else None
    named = [client for client in clients if client.name == app.call.client]
    near = [client for client in clients if here and client.session == here.session]
    return next(iter(named or near or clients), None)


def _select(app: App, pane: tmux.Pane) -> bool:
    """Make it the current pane of its session. True if the user now sees it."""
    window = f"{pane.session}:{pane.window}"
    commands = [["select-window", "-t", window], ["select-pane", "-t", pane.id]]
    client = users_client(app) if pane.server == app.tmux else None
    if client:
        if client.session != pane.session:
            # Leaving would otherwise destroy the session, and the conversations in it.
            keep = f"set-option -t '{client.session}' destroy-unattached off"
            commands.append(["if-shell", "-F", "-t", f"{client.session}:", _DIES_IF_LEFT, keep])
        commands.append(["switch-client", "-c", client.name, "-t", pane.session])
    pane.server.chain(*commands)
    if pane.run:
        app.runs.update(pane.run, seen=time.time())
    return client is not None


def _attach(app: App, pane: tmux.Pane) -> str | None:
    if not app.call.has_terminal or app.call.pane:
        return pane.attach_command()
    programs.interact(pane.attach_argv())
    return None
