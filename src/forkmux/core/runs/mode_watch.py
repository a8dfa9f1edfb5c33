"""Keeping the mode of an agent that shows it only on screen, for its revival.

A key changes the mode, and the pane can be gone a moment later. So tmux pipes the pane's output to
a watcher, which sleeps until there is some and then looks at the screen. The output itself is not
read: a model's words are in it too.
"""

import os
import select
import shlex
import signal
import time
from contextlib import suppress

from forkmux.agents import Handle
from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, settings_of, tracking
from forkmux.core.conversations.snapshot import look_again
from forkmux.model.conversation import Conversation, Status
from forkmux.system import processes, programs, tmux, waiting

_MODULE = "forkmux.runtime.mode_watch"
_ACCOUNT = ("HOME", "XDG_STATE_HOME")
# tmux starts the watcher in the server's environment, which may be another shell's.
_VARIABLES = (*_ACCOUNT, "PATH", "XDG_CONFIG_HOME", "FORKMUX_CONFIG_DIR")
_PAUSE = 0.1  # seconds between looks
_BUSY_PAUSE = 1
_SETTLED = 0.4  # seconds without output, after which a screen is taken to be whole
_ROW_PAUSE = 0.5  # seconds between looks at the row while the pane is quiet
_END_TIMEOUT = 10


def start(app: App, state: ConversationState) -> None:
    """A pane has one pipe. If it is taken, by a watcher or by the user, it stays so."""
    if not (state.pane and state.tracked and state.agent.spec.forgets_mode):
        return
    server, target = state.pane.server, ("-t", state.pane.id)
    variables = [f"{name}={app.call.environ.get(name, '')}" for name in _VARIABLES]
    watcher = programs.own(_MODULE, state.conversation.id, server.socket, state.pane.id)
    command = f"cd / && exec {shlex.join(['env', *variables, *watcher])}"
    with suppress(tmux.TmuxError):  # the pane has closed
        if server.call("display-message", "-p", *target, "#{pane_pipe}").strip() == "0":
            server.call("pipe-pane", *target, tmux.literal(command).replace("%", "%%"))


def end_all(app: App) -> None:
    """End this account's watchers, and wait until they have freed their panes."""

    def is_watcher(process: processes.Process) -> bool:
        if process.argv[-5:-3] != ["-m", _MODULE]:
            return False
        theirs, ours = process.environ(), app.call.environ
        return all(theirs.get(name) == ours.get(name, "") for name in _ACCOUNT)

    watchers = list(filter(is_watcher, processes.Table().by_pid.values()))
    for watcher in watchers:
        watcher.signal(signal.SIGTERM)
    waiting.until(lambda: not any(watcher.alive() for watcher in watchers), _END_TIMEOUT)


def follow(app: App, conversation_id: str, server: tmux.Server, pane_id: str, output: int) -> None:
    """A watcher's whole life: while the conversation has a row, and is open in this pane."""
    try:
        _watch(app, conversation_id, (server, pane_id), output)
    except EOFError:
        pass  # the pane has closed, or the user has closed or replaced the pipe
    finally:
        _close_own_pipe(server, pane_id, output)


def _watch(app: App, conversation_id: str, place: tuple[tmux.Server, str], output: int) -> None:
    conversation = app.conversations.get(conversation_id)
    if conversation is None:
        return
    state, settled, listing = Snapshot(app).of(conversation), False, _Listing()
    while state.pane and (state.pane.server, state.pane.id) == place:
        if (row := app.conversations.get(conversation_id)) is None:
            return
        _note(app, state, row, listing if settled or state.status is Status.BUSY else None)
        drew = _discard(output, _BUSY_PAUSE if state.status is Status.BUSY else _PAUSE)
        # One more look once the drawing has stopped, and then none until it starts again.
        if settled and not drew:
            while not _comes(output, _ROW_PAUSE) and app.conversations.get(conversation_id):
                pass
        settled = not (settled or drew or _comes(output, _SETTLED))
        state = look_again(app, state)


def _close_own_pipe(server: tmux.Server, pane_id: str, output: int) -> None:
    """tmux notices our end only at the pane's next output. Till then `pipe-pane -o` opens none."""
    with suppress(EOFError, tmux.TmuxError):
        _discard(output, _PAUSE)  # at its end, any pipe that the pane has is the user's
        server.call("pipe-pane", "-t", pane_id)


def _comes(output: int, seconds: float) -> bool:
    return bool(select.select([output], [], [], seconds)[0])


def _discard(output: int, seconds: float) -> bool:
    """Keep the pipe empty for a while, and say whether anything came."""
    came, deadline = False, time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if _comes(output, left):
            came = True
            if not os.read(output, 1 << 16):
                raise EOFError
    return came


class _Listing:
    """When the agent last saved a conversation, found without reading that."""

    def __init__(self) -> None:
        self._known: dict[str, Handle] = {}

    def modified(self, state: ConversationState) -> float:
        stored = list(state.agent.history.stored(self._known))
        self._known = {entry.stamp: entry.handle for entry in stored}
        own = (entry for entry in stored if entry.handle.id == state.conversation.agent_id)
        return max((entry.modified for entry in own), default=0)


def _note(app: App, state: ConversationState, row: Conversation, listing: _Listing | None) -> None:
    if not state.instance or state.agent.input.draft(state.instance) is None:
        return  # only the input box shows the mode
    if state.conversation.agent_id:
        state.agent.launcher.after_start(state.handle())
    settings = tracking.storable(settings_of(app, state))
    if settings.assumed:
        return
    # A screen that is half drawn has the mode, and not yet the model below it.
    settings = settings._replace(model=settings.model or row.settings.model)
    # A revival does not rely on a mode that was last seen before the last turn.
    has_gone_on = listing is not None and listing.modified(state) >= (row.settings_seen or 0)
    if settings != row.settings or has_gone_on:
        app.conversations.set_settings(row.id, settings)
