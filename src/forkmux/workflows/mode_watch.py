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

from forkmux.agents.base import Handle
from forkmux.model.conversation import Conversation, Status
from forkmux.system import processes, programs, tmux
from forkmux.system.processes import Process
from forkmux.system.tmux import Server
from forkmux.system.waiting import until
from forkmux.workflows import enrol
from forkmux.workflows.app import App
from forkmux.workflows.survey import Survey, look_again
from forkmux.workflows.view import View

_MODULE = "forkmux.runtime.mode_watch"
_ACCOUNT = ("HOME", "XDG_STATE_HOME")
# tmux starts the watcher in the server's environment, which may be another shell's.
_VARIABLES = (*_ACCOUNT, "PATH", "XDG_CONFIG_HOME", "FORKMUX_CONFIG_DIR")
_PAUSE = 0.1  # seconds between looks
_BUSY_PAUSE = 1
_SETTLED = 0.4  # seconds without output, after which a screen is taken to be whole
_ROW_PAUSE = 0.5  # seconds between looks at the row while the pane is quiet
_END_PATIENCE = 10


def start(view: View) -> None:
    """A pane has one pipe. If it is taken, by a watcher or by the user, it stays so."""
    if not view.pane or not view.tracked:
        return
    server, target = view.pane.server, ("-t", view.pane.id)
    variables = [f"{name}={os.environ.get(name, '')}" for name in _VARIABLES]
    watcher = programs.own(_MODULE, view.conversation.id, server.socket, view.pane.id)
    command = f"cd / && exec {shlex.join(['env', *variables, *watcher])}"
    with suppress(tmux.TmuxError):  # the pane has closed
        if server.call("display-message", "-p", *target, "#{pane_pipe}").strip() == "0":
            server.call("pipe-pane", *target, tmux.literal(command).replace("%", "%%"))


def end_all() -> None:
    """End this account's watchers, and wait until they have freed their panes."""

    def is_watcher(process: Process) -> bool:
        if process.argv[-5:-3] != ["-m", _MODULE]:
            return False
        return all(process.environ().get(name) == os.environ.get(name, "") for name in _ACCOUNT)

    watchers = list(filter(is_watcher, processes.Table().by_pid.values()))
    for watcher in watchers:
        watcher.signal(signal.SIGTERM)
    until(lambda: not any(watcher.alive() for watcher in watchers), _END_PATIENCE)


def follow(app: App, conversation_id: str, server: Server, pane_id: str, output: int) -> None:
    """A watcher's whole life: while the conversation has a row, and is open in this pane."""
    try:
        _watch(app, conversation_id, (server, pane_id), output)
    except EOFError:
        pass  # the pane has closed, or the user has closed or replaced the pipe
    finally:
        _close_own_pipe(server, pane_id, output)


def _watch(app: App, conversation_id: str, place: tuple[Server, str], output: int) -> None:
    conversation = app.conversations.get(conversation_id)
    if conversation is None:
        return
    view, settled, listing = Survey(app).of(conversation), False, _Listing()
    while view.pane and (view.pane.server, view.pane.id) == place:
        if (row := app.conversations.get(conversation_id)) is None:
            return
        _note(app, view, row, listing if settled or view.status is Status.BUSY else None)
        drew = _discard(output, _BUSY_PAUSE if view.status is Status.BUSY else _PAUSE)
        # One more look once the drawing has stopped, and then none until it starts again.
        if settled and not drew:
            while not _comes(output, _ROW_PAUSE) and app.conversations.get(conversation_id):
                pass
        settled = not (settled or drew or _comes(output, _SETTLED))
        view = look_again(app, view)


def _close_own_pipe(server: Server, pane_id: str, output: int) -> None:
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

    def modified(self, view: View) -> float:
        stored = list(view.agent.stored(self._known))
        self._known = {entry.stamp: entry.handle for entry in stored}
        own = (entry for entry in stored if entry.handle.id == view.conversation.agent_id)
        return max((entry.modified for entry in own), default=0)


def _note(app: App, view: View, row: Conversation, listing: _Listing | None) -> None:
    if not view.instance or view.agent.draft(view.instance) is None:
        return  # only the input box shows the mode
    if view.conversation.agent_id:
        view.agent.after_start(view.handle())
    settings = enrol.storable(view.settings())
    if settings.assumed:
        return
    # A revival does not rely on a mode that was last seen before the last turn.
    has_gone_on = listing is not None and listing.modified(view) >= (row.settings_seen or 0)
    if settings != row.settings or has_gone_on:
        app.conversations.set_settings(row.id, settings)
