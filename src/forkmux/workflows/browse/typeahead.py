"""Closing a popup, and passing on the keys that it got after its question had been answered.

tmux gives a popup every key until it is gone, by when the user has been looking at their new
window for a moment. Text goes into the input box there, and is never sent.
"""

import re
from collections.abc import Callable

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.model.conversation import Status
from forkmux.system import programs, tmux_config

_CLOSING = 2  # seconds
_PASTE = "\x1b[200~"  # a paste is one key: this, and then its text
_ERASING = ("\x7f", "\b")
_NAMES = {" ": "Space", "\0": "C-Space", "\n": "Enter", "\t": "Tab", "\x1b": "Escape"}
_ARROWS = {"A": "Up", "B": "Down", "C": "Right", "D": "Left"}


def close_popup(app: App, typed: Callable[[float], list[str]]) -> None:
    """`typed` gives the keys that come until none has for so many seconds."""
    # Text goes first, so that it comes before what is typed once the popup is gone.
    command: list[str] = []
    while not command and (keys := typed(0)):
        command = _pass_on_text(app, keys)
    programs.detach(app.tmux.argv(["display-popup", "-C", "-c", app.call.client or ""]))
    last = typed(_CLOSING)
    if command := command + last if command else _pass_on_text(app, last):
        _run_binding(app, command)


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
    """At a dialog, a letter could be an answer. What a host shows now is not known here."""
    if state.status is Status.WAITING or state.remote:
        return False
    return not state.instance or state.agent.input.draft(state.instance) is not None


def _text(keys: list[str]) -> str:
    text = ""
    for key in keys:
        if key in _ERASING:
            text = text[:-1]
        elif key.startswith(_PASTE):
            text += key.removeprefix(_PASTE)
        elif key.isprintable() or key == "\n":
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
        programs.detach(app.tmux.argv(command), env={**app.call.environ, "TMUX_PANE": pane_id})


def _users_pane(app: App) -> str | None:
    panes = (client.pane for client in app.tmux.clients() if client.name == app.call.client)
    return next(panes, None)


def _tmux_name(key: str) -> str:
    if key in _NAMES:
        return _NAMES[key]
    if arrow := re.fullmatch(r"\x1b[\[O]([A-D])", key):
        return _ARROWS[arrow[1]]
    if len(key) == 2 and key[0] == "\x1b":
        return f"M-{key[1]}"
    return f"C-{chr(ord(key) + 64).lower()}" if len(key) == 1 and key < " " else key
