"""The dashboard's keys, with the user's own, and which of them the bottom line offers."""

import re
from collections.abc import Mapping

from textual.keys import Keys

from forkmux.model import ForkmuxError
from forkmux.model.attention import Reason
from forkmux.model.conversation import Status
from forkmux.tui.dashboard.commands import COMMANDS
from forkmux.workflows.browse.entry import Entry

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
        actions = [*likely(entry), "filter", "search", "quit", "palette", "help"]
        bound = ((self.keys(action), _label(action, entry)) for action in dict.fromkeys(actions))
        return [(keys[0], label) for keys, label in bound if keys]


def _label(action: str, entry: Entry | None) -> str:
    if action == "reply" and entry and entry.status is Status.WAITING:
        return "answer"
    labels = {"palette": "actions", "waiting": "next", "new": "new workspace"}
    return labels.get(action, action.replace("_", " "))


def likely(entry: Entry | None) -> list[str]:
    """The actions that suit a row, the likeliest first."""
    if entry is None:
        return ["new_agent", "new", "search", "providers", "edit"]
    conversation, attention = entry.conversation, entry.attention
    actions = ["attach", "reply"] if conversation else ["attach"]
    if attention:
        actions.reverse()
    if attention and attention.reason is Reason.LIMITED:
        actions.insert(0, "go_on")
    has_work = conversation and conversation.worktree and (not entry.work or entry.work.files)
    if conversation and has_work:
        actions += ["review", "compare", "pick"] if conversation.race else ["review"]
    if attention and attention.reason not in (Reason.WAITING, Reason.CONFLICT):
        actions.append("seen")
    if attention:
        actions.append("waiting")
    if has_work:
        actions += ["land", "apply", "check", "diff", "sync", "hand_back"]
    if entry.on_host:
        actions += ["review", "go_on"]
    elif conversation:
        actions += ["fork", "review", "timeline", "child", "branch", "race"]
    if not entry.is_open:
        actions.append("start")
    actions += ["new_agent", *(["stop"] if entry.is_open else [])]
    if entry.is_fork:
        actions += ["delete"] if entry.is_open else ["delete", "clean"]
    if entry.workspace:
        actions += ["resume", "drop" if entry.workspace.is_registered else "save"]
    return actions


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
