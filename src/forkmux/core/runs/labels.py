"""A child's name on the border of its pane, for as long as its window has a child.

The pane's title will not do: agents overwrite it, and forkmux reads their status from it.
"""

from contextlib import suppress

from forkmux.core import App
from forkmux.model.conversation import Conversation
from forkmux.system import tmux
from forkmux.system.tmux import Pane, Server

_LABEL = "@forkmux-label"  # of a pane
_CHANGED = "@forkmux-borders"  # of a window: which of its options we have set
_SWITCH = "@forkmux-labels"  # the user's: "off" for none
_STATUS, _FORMAT = "pane-border-status", "pane-border-format"
_SHOWN = f"#{{?{_LABEL}, #{{{_LABEL}}} ,}}"


def show(pane: Pane, child: Conversation) -> None:
    """Call it with the layout lock. What the user has set for this very window stays as it is.

    Borders cost the window a row, so only an agent turns them on. A command is known by its output.
    """
    server, target = pane.server, ("-t", pane.id)
    with suppress(tmux.TmuxError):  # it has ended already
        facts = server.rows(["list-panes", *target], [_SWITCH, _CHANGED, _STATUS, _FORMAT])
        if not facts or facts[0][0] == "off":
            return
        _, changed, status, format_ = facts[0]
        commands = [["set-option", "-p", *target, "--", _LABEL, tmux.label(child.name)]]
        has_room = status != "off" or child.command is None
        if has_room and not changed and not _has_own_borders(pane):
            wanted = {_STATUS: "top", _FORMAT: _SHOWN}
            if status != "off":
                wanted = {_FORMAT: _SHOWN + format_}
            wanted[_CHANGED] = " ".join(wanted)
            commands += [["set-option", "-w", *target, "--", *pair] for pair in wanted.items()]
        server.chain(*commands)


def tidy(app: App, server: Server, ending: str | None) -> None:
    """Take a pane's label away, and give each window that has no other its own borders back."""
    fields = ["window_id", "pane_id", _CHANGED, _LABEL]
    with app.lock("layout"), suppress(tmux.TmuxError):
        rows = server.rows(["list-panes", "-a"], fields)
        in_use = {window for window, pane, _, label in rows if label and pane != ending}
        unused = {w: changed for w, _, changed, _ in rows if changed and w not in in_use}
        commands = [
            ["set-option", "-wu", "-t", window, option]
            for window, changed in unused.items()
            for option in (_STATUS, _FORMAT, _CHANGED)
            if option in (*changed.split(), _CHANGED)
        ]
        if ending and any(pane == ending and label for _, pane, _, label in rows):
            commands.append(["set-option", "-pu", "-t", ending, _LABEL])
        if commands:
            server.chain(*commands)


def _has_own_borders(pane: Pane) -> bool:
    asked = (["show-options", "-wq", "-t", pane.id, option] for option in (_STATUS, _FORMAT))
    return bool(pane.server.chain(*asked).strip())
