"""Closing a popup, and passing on the keys that it got after its question had been answered.

tmux gives a popup every key until it is gone, by when the user has been looking at their new
window for a moment. Text goes into the input box there, and is never sent.
"""

import os
import re
import signal
from contextlib import suppress

from forkmux.core.app import App
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.core.conversations.state import ConversationState
from forkmux.model.conversation import Status
from forkmux.system import programs, tmux_config
from forkmux.tui.plain.terminal import ENTER, ESCAPE, PASTE, TAB, Terminal

_CLOSING = 2  # seconds
_ERASING = ("\x7f", "\b")
_NAMES = {" ": "Space", "\0": "C-Space", ENTER: "Enter", TAB: "Tab", ESCAPE: "Escape"}
_ARROWS = {"A": "Up", "B": "Down", "C": "Right", "D": "Left"}


def close_popup(terminal: Terminal, app: App) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # tmux sends it as it closes the popup
    # Text goes first, so that it comes before what is typed once the popup is gone.
    command: list[str] = []
    while not command and (keys := _keys(terminal, 0)):
        command = _pass_on_text(app, keys)
    programs.detach(app.tmux.argv(["display-popup", "-C", "-c", app.call.client or ""]))
    last = _keys(terminal, _CLOSING)
    if command := command + last if command else _pass_on_text(app, last):
        _run_binding(app, command)


def _keys(terminal: Terminal, patience: float) -> list[str]:
    keys = []
    with suppress(EOFError):
        while terminal.has_key(patience):
            keys.append(terminal.key())
    return keys


def _pass_on_text(app: App, keys: list[str]) -> list[str]:
    """Returns the keys from tmux's prefix on, if that is among them."""
    if not keys or not (pane_id := _users_pane(app)):
        return []
    prefixes = app.tmux.call("display-message", "-p", "-t", pane_id, "#{prefix} #{prefix2}").split()
    end = next((n for n, key in enumerate(keys) if _tmux_name(key) in prefixes), len(keys))
    if text := _text(keys[:end]):
        state = Snapshot(app).in_pane(app.tmux, pane_id)
        if state and not _takes_text(state):
            app.tmux.tell(f"{state.name} shows no input box for what you typed: {text}")
        elif pane := app.tmux.pane(pane_id):
            pane.paste(text)
    return keys[end:]


def _takes_text(state: ConversationState) -> bool:
    """At a dialog, a letter could be an answer."""
    if state.status is Status.WAITING:
        return False
    return not state.instance or state.agent.input.draft(state.instance) is not None


def _text(keys: list[str]) -> str:
    text = ""
    for key in keys:
        if key in _ERASING:
            text = text[:-1]
        elif key.startswith(PASTE):
            text += key.removeprefix(PASTE)
        elif key.isprintable() or key == ENTER:
            text += key
    # A program that takes no bracketed paste would read a line break as Enter.
    return re.sub(r"[\r\n]+", " ", text.strip("\r\n"))


def _run_binding(app: App, keys: list[str]) -> None:
    """Only from 3.4 can tmux be given a key as if it were typed, so its command is run instead."""
    if len(keys) == 1:  # the second key is yet to come
        app.tmux.call("switch-client", "-c", app.call.client or "", "-T", "prefix")
        return
    line = tmux_config.bound(app.tmux).get(_tmux_name(keys[1]), "")
    if (bound := re.match(r"bind-key (?:-r )?\S+ (.*)", line)) and (pane_id := _users_pane(app)):
        command = ["if-shell", "-F", "1", bound[1].replace(" \\; ", " ; ")]
        # Detached, as a command that asks something waits for its answer.
        programs.detach(app.tmux.argv(command), env={**os.environ, "TMUX_PANE": pane_id})


def _users_pane(app: App) -> str | None:
    return next(
        (client.pane for client in app.tmux.clients() if client.name == app.call.client), None
    )


def _tmux_name(key: str) -> str:
    if key in _NAMES:
        return _NAMES[key]
    if arrow := re.fullmatch(r"\x1b[\[O]([A-D])", key):
        return _ARROWS[arrow[1]]
    if len(key) == 2 and key[0] == ESCAPE:
        return f"M-{key[1]}"
    return f"C-{chr(ord(key) + 64).lower()}" if len(key) == 1 and key < " " else key
