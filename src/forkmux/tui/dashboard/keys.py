"""What the dashboard can do, and on which keys."""

import re
from collections.abc import Mapping
from enum import StrEnum

from rich.text import Text
from textual.keys import Keys

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.tui import render
from forkmux.tui.widgets import key_name
from forkmux.workflows.browse.overview import Entry


class Group(StrEnum):
    """A heading in the help. Each but the last is a module with a function for each action."""

    CONVERSATIONS = "conversations"
    WORKTREES = "worktrees"
    WORKSPACES = "workspaces"
    SETTINGS = "settings"
    SCREEN = "screen"


class Command(NamedTuple):
    group: Group
    keys: str  # with commas between them
    does: str


COMMANDS = {
    "attach": Command(Group.CONVERSATIONS, "enter,a", "Attach, or start and attach"),
    "fork": Command(Group.CONVERSATIONS, "f", "Fork it"),
    "send": Command(Group.CONVERSATIONS, "m", "Send it a message"),
    "hand_back": Command(Group.CONVERSATIONS, "F", "Tell its parent what it concluded and changed"),
    "rename": Command(Group.CONVERSATIONS, "r", "Rename it"),
    "delete": Command(Group.CONVERSATIONS, "X,ctrl+x", "Delete it and its forks, after asking"),
    "undo": Command(Group.CONVERSATIONS, "u", "Undo the last delete, clean, apply or pick"),
    "resume": Command(Group.CONVERSATIONS, "R", "Resume a past conversation of this folder"),
    "search": Command(Group.CONVERSATIONS, "S", "Search every conversation"),
    "diff": Command(Group.WORKTREES, "D", "Read a fork's diff"),
    "sync": Command(Group.WORKTREES, "y", "Merge the parent's new work into the fork"),
    "apply": Command(Group.WORKTREES, "A", "Bring the fork's work into its parent, after asking"),
    "compare": Command(Group.WORKTREES, "C", "Compare the entrants of its race"),
    "start": Command(Group.WORKSPACES, "s", "Start it in the background"),
    "stop": Command(Group.WORKSPACES, "x", "Stop its tmux session, or a fork, after asking"),
    "new": Command(Group.WORKSPACES, "N", "Register a new workspace"),
    "save": Command(Group.WORKSPACES, "n", "Save this row as a workspace, or change it"),
    "drop": Command(Group.WORKSPACES, "d", "Drop its registration"),
    "snapshot": Command(Group.WORKSPACES, "c", "Save the text of its pane"),
    "providers": Command(Group.SETTINGS, "P", "Add, log in to, check or remove a provider"),
    "edit": Command(Group.SETTINGS, "e", "Edit the config"),
    "up": Command(Group.SCREEN, "up,k", "Previous row"),
    "down": Command(Group.SCREEN, "down,j", "Next row"),
    "page_up": Command(Group.SCREEN, "pageup", "Previous page"),
    "page_down": Command(Group.SCREEN, "pagedown", "Next page"),
    "first": Command(Group.SCREEN, "home,g", "First row"),
    "last": Command(Group.SCREEN, "end,G", "Last row"),
    "waiting": Command(Group.SCREEN, "w", "Next row that waits for you"),
    "preview": Command(Group.SCREEN, "tab", "Preview the pane, the last answer or the diff"),
    "preview_up": Command(Group.SCREEN, "K", "Scroll the preview up"),
    "preview_down": Command(Group.SCREEN, "J", "Scroll the preview down"),
    "filter": Command(Group.SCREEN, "/", "Filter the rows; Esc clears"),
    "help": Command(Group.SCREEN, "?", "Show this"),
    "quit": Command(Group.SCREEN, "q", "Quit"),
}
_RESERVED = ("escape", "ctrl+c", "ctrl+q")


class Keymap:
    """A key that the user gives to one action is taken from any other that has it by default."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self.chosen = chosen
        own: dict[str, str] = {}
        for action, keys in chosen.items():
            for key in _checked(action, keys):
                if own.setdefault(key, action) != action:
                    raise _mistake(f"gives {key} to both {own[key]} and {action}", "Change one.")
        kept = {action: c.keys for action, c in COMMANDS.items() if action not in chosen}
        self.actions = {key: action for action in kept for key in _split(kept[action])} | own

    def keys(self, action: str) -> list[str]:
        return [key for key, bound in self.actions.items() if bound == action]

    def hints(self, entry: Entry | None) -> list[tuple[str, str]]:
        """For the line of keys, which has no room for all of them."""
        bound = ((self.keys(action), action.replace("_", " ")) for action in _likely_actions(entry))
        return [(keys[0], label) for keys, label in bound if keys]

    def help(self) -> list[Text]:
        lines = []
        for group in Group:
            lines.append(Text(group.capitalize(), "bold"))
            for action, command in COMMANDS.items():
                if command.group is group:
                    keys = render.cell(" ".join(map(key_name, self.keys(action))), 9, "bold cyan")
                    does = render.cell(command.does, 52)
                    lines.append(Text.assemble(" ", keys, does, (action, "dim")))
            lines.append(Text())
        example = 'To change a key, name its action under [dashboard_keys]: fork = "b,f5"'
        return [*lines, Text(example, "dim")]


def _likely_actions(entry: Entry | None) -> list[str]:
    if entry is None:
        return ["new", "search", "providers", "edit", "quit", "help"]
    conversation, actions = entry.conversation, ["attach"]
    if conversation and conversation.worktree:
        if conversation.race:
            actions.append("compare")
        actions += ["diff", "sync", "hand_back", "apply"]
    if conversation:
        actions += ["fork", "send", "delete"] if entry.is_fork else ["fork", "send"]
    actions.append("stop" if entry.is_open else "start")
    if entry.workspace:
        actions += ["resume", "drop" if entry.workspace.is_registered else "save"]
    return [*actions, "filter", "search", "quit", "help"]


def _split(keys: str) -> list[str]:
    return [keys] if keys == "," else [key.strip() for key in keys.split(",") if key.strip()]


def _checked(action: str, keys: str) -> list[str]:
    if action not in COMMANDS:
        import difflib

        close = difflib.get_close_matches(action, COMMANDS, 1)
        hint = f"Did you mean {close[0]}?" if close else "The help lists the actions."
        raise _mistake(f"has no action {action!r}", hint)
    for key in _split(keys):
        named = key in set(Keys) or re.fullmatch(r"alt\+[a-z]", key)
        if key in _RESERVED or not (named or (len(key) == 1 and key.isprintable())):
            hint = 'Write a key as "z", "Z", "ctrl+g" or "f5". Esc, Ctrl-C and Ctrl-Q are fixed.'
            raise _mistake(f"cannot give the key {key!r} to {action}", hint)
    return _split(keys)


def _mistake(problem: str, hint: str) -> ForkmuxError:
    return ForkmuxError(f"[dashboard_keys] {problem}.", hint)
