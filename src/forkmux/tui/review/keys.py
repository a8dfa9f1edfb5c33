"""What the review screen can do, and on which keys."""

from enum import StrEnum

from rich.text import Text

from forkmux.model import NamedTuple
from forkmux.model.review.comments import Stage
from forkmux.tui import render
from forkmux.tui.review.items import Item, Remark
from forkmux.tui.review.state import State
from forkmux.tui.widgets import key_name


class Group(StrEnum):
    """A heading in the help, and a module with a function for each action."""

    MOVING = "moving"
    COMMENTING = "commenting"
    APPLYING = "applying"
    SHOWING = "showing"


class Command(NamedTuple):
    group: Group
    keys: str  # with spaces between them
    does: str


COMMANDS = {
    "down": Command(Group.MOVING, "down j", "Next line, or in the list the next file"),
    "up": Command(Group.MOVING, "up k", "Previous line or file"),
    "page_down": Command(Group.MOVING, "pagedown ctrl+d", "Next page of the diff"),
    "page_up": Command(Group.MOVING, "pageup ctrl+u", "Previous page of the diff"),
    "first": Command(Group.MOVING, "g home", "First line or file"),
    "last": Command(Group.MOVING, "G end", "Last line or file"),
    "next_file": Command(Group.MOVING, "J", "Next file"),
    "previous_file": Command(Group.MOVING, "K", "Previous file"),
    "next_hunk": Command(Group.MOVING, "]", "Next hunk"),
    "previous_hunk": Command(Group.MOVING, "[", "Previous hunk"),
    "next_comment": Command(Group.MOVING, "}", "Next comment"),
    "previous_comment": Command(Group.MOVING, "{", "Previous comment"),
    "search": Command(Group.MOVING, "/", "Search the diff of every file, and their paths"),
    "next_match": Command(Group.MOVING, "n", "Next match"),
    "previous_match": Command(Group.MOVING, "N", "Previous match"),
    "switch": Command(Group.MOVING, "tab", "Go between the list of files and the diff"),
    "old_side": Command(Group.MOVING, "left h", "Side by side: go to the old lines"),
    "new_side": Command(Group.MOVING, "right l", "Side by side: go to the new lines"),
    "back": Command(Group.MOVING, "escape", "End a range or a search, or go back"),
    "close": Command(Group.MOVING, "q", "Close. Comments and viewed files are kept"),
    "comment": Command(Group.COMMENTING, "c", "Comment on the line, range or file, or edit one"),
    "enter": Command(Group.COMMENTING, "enter", "In the list, go to the diff. There, comment"),
    "select": Command(Group.COMMENTING, "V", "Start or end a range. So does dragging the mouse"),
    "comment_on_all": Command(Group.COMMENTING, "C", "Comment on the whole change"),
    "drop": Command(Group.COMMENTING, "x", "Delete the comment, or drop the draft"),
    "keep": Command(Group.COMMENTING, "y", "Keep the draft, or bring back what x deleted"),
    "send": Command(Group.COMMENTING, "S", "Send your comments to the agent, as one message"),
    "second_opinion": Command(Group.COMMENTING, "o", "Ask another agent for a second opinion"),
    "viewed": Command(Group.COMMENTING, "v", "Mark the file as viewed, and go to the next"),
    "choose": Command(Group.APPLYING, "space", "Choose the hunk or the file, to be applied"),
    "apply": Command(Group.APPLYING, "a", "Apply what is chosen, or else this hunk or file"),
    "apply_all": Command(Group.APPLYING, "A", "Apply everything"),
    "undo": Command(Group.APPLYING, "u", "Undo the last apply"),
    "check": Command(Group.APPLYING, "t", "Run the check"),
    "check_log": Command(Group.APPLYING, "T", "Read the log of the last check"),
    "land": Command(Group.APPLYING, "L", "Land all of the work, as a commit or a pull request"),
    "since": Command(Group.SHOWING, "r", "Only what changed since your review, or everything"),
    "split": Command(Group.SHOWING, "s", "Side by side, or unified"),
    "expand": Command(Group.SHOWING, "z", "The whole file, or only its hunks"),
    "about": Command(Group.SHOWING, "i", "Read all of the task and the conclusion"),
    "blame": Command(Group.SHOWING, "b", "Read the prompt that wrote the line, and its answer"),
    "edit": Command(Group.SHOWING, "e", "Open $EDITOR at the line"),
    "reload": Command(Group.SHOWING, "R", "Read the files again"),
    "help": Command(Group.SHOWING, "?", "Show this"),
}
ACTIONS = {key: action for action, command in COMMANDS.items() for key in command.keys.split()}
# These need no more of a long file than its start.
NEAR = ("down", "up", "next_file", "previous_file", "switch", "back", "close", "viewed")
TYPING = [("enter", "done"), ("ctrl+j", "new line")]
SEARCHING = [("enter", "find"), ("escape", "cancel")]


def likely(state: State, item: Item | None) -> list[tuple[str, str]]:
    """For the line of keys, which has no room for all. `item` is None in the list of files."""
    hints = [_hint("send")] if state.count(Stage.PENDING) else []
    if isinstance(item, Remark):
        keep = [_hint("keep")] if item.placed.comment.stage is Stage.DRAFT else []
        hints = [*keep, _hint("drop"), _hint("comment", "edit"), *hints]
    elif item:
        hints += [_hint("comment"), _hint("select", "range"), _hint("viewed")]
    elif state.entries:
        hints += [_hint("enter", "read"), _hint("viewed")]
    if state.count(Stage.DRAFT):
        hints.append(_hint("next_comment"))
    if state.review.is_since:
        hints.append(_hint("since", "show all"))
    if state.review.whole.checkouts:
        hints += [_hint("choose"), _hint("apply")] if state.entries else []
        hints.append(_hint("land"))
    if state.entries:
        if not state.review.whole.conversation.host:
            hints.append(_hint("second_opinion", "opinion"))
        hints += [_hint("split"), _hint("search")]
    return [*hints, _hint("close"), _hint("help")]


def _hint(action: str, label: str = "") -> tuple[str, str]:
    return COMMANDS[action].keys.split()[0], label or action.replace("_", " ")


def help_lines() -> list[Text]:
    lines = []
    for group in (Group.COMMENTING, Group.APPLYING, Group.SHOWING, Group.MOVING):
        lines.append(Text(group.capitalize(), "bold"))
        for command in COMMANDS.values():
            if command.group is group:
                keys = render.cell(" ".join(map(key_name, command.keys.split())), 10, "bold cyan")
                lines.append(Text.assemble(" ", keys, command.does))
        lines.append(Text())
    return lines[:-1]
