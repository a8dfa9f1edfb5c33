"""Keeping the mode of an agent that shows it only on screen, for its revival.

A key changes the mode, and the pane can be gone a moment later. So tmux pipes the pane's output to
a watcher, which sleeps until there is some and then looks at the screen. The output itself is not
read: a model's words are in it too.
"""

import os
import select
import shlex
import time
from contextlib import suppress

from forkmux.model.conversation import Status
from forkmux.system import programs, tmux
from forkmux.workflows import enrol
from forkmux.workflows.app import App
from forkmux.workflows.survey import Survey, look_again
from forkmux.workflows.view import View

# tmux starts the watcher in the server's environment, which may be another shell's.
_VARIABLES = ("HOME", "PATH", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "FORKMUX_CONFIG_DIR")
_PAUSE = 0.1  # seconds between looks
_BUSY_PAUSE = 1
_SETTLED = 0.4  # seconds without output, after which a screen is taken to be whole


def start(view: View) -> None:
    """A pane has one pipe. If it is taken, by a watcher or by the user, it stays so."""
    if not view.pane or not view.tracked:
        return
    variables = [f"{name}={os.environ.get(name, '')}" for name in _VARIABLES]
    watcher = programs.own("forkmux.runtime.mode_watch", view.conversation.id)
    command = f"cd / && exec {shlex.join(['env', *variables, *watcher])}"
    server, target = view.pane.server, ("-t", view.pane.id)
    with suppress(tmux.TmuxError):  # the pane has closed
        if server.call("display-message", "-p", *target, "#{pane_pipe}").strip() == "0":
            server.call("pipe-pane", *target, tmux.literal(command).replace("%", "%%"))


def follow(app: App, conversation_id: str, output: int) -> None:
    """A watcher's whole life. It ends with the pane, or when that shows something else."""
    conversation = app.conversations.get(conversation_id)
    if conversation is None:
        return
    view, settled = Survey(app).of(conversation), False
    while view.is_open:
        with suppress(tmux.TmuxError):  # the pane has just closed
            _note(app, view)
        try:
            drew = _discard(output, _BUSY_PAUSE if view.status is Status.BUSY else _PAUSE)
        except EOFError:
            return
        # One more look once the drawing has stopped, and then none until it starts again.
        settled = not (drew or select.select([output], [], [], None if settled else _SETTLED)[0])
        view = look_again(app, view)


def _discard(output: int, seconds: float) -> bool:
    """Keep the pipe empty for a while, and say whether anything came."""
    came, deadline = False, time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if select.select([output], [], [], left)[0]:
            came = True
            if not os.read(output, 1 << 16):
                raise EOFError
    return came


def _note(app: App, view: View) -> None:
    if not view.instance or view.agent.draft(view.instance) is None:
        return  # only the input box shows the mode
    if view.conversation.agent_id:
        view.agent.after_start(view.handle())
    settings = view.settings()
    if not settings.assumed:
        app.conversations.set_settings(view.conversation.id, enrol.storable(settings))
