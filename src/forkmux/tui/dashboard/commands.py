"""What the dashboard can do, and on which keys unless the user has chosen others."""

from enum import StrEnum

from forkmux.model import NamedTuple


class Group(StrEnum):
    """A heading in the help. Each but the last is a module with a function for each action."""

    START = "start"
    ATTEND = "attend"
    REVIEW = "review"
    GO_BACK = "go_back"
    GO_ON = "go_on"
    SHIP = "ship"
    CONVERSATIONS = "conversations"
    WORKSPACES = "workspaces"
    SETTINGS = "settings"
    SCREEN = "screen"


class Command(NamedTuple):
    group: Group
    keys: str  # with commas between them. With none, it is in the palette only
    does: str
    also: str = ""  # other words that the palette finds it by


def _group(group: Group, **commands: tuple[str, ...]) -> dict[str, Command]:
    return {action: Command(group, *facts) for action, facts in commands.items()}


COMMANDS = {
    **_group(
        Group.START,
        fork=("f", "Fork it into a worktree of its own"),
        child=("h", "Fork it into a pane that ends with it", "split"),
        branch=("b", "Open a side quest in its own window"),
        race=("E", "Give one task to several agents", "entrants"),
        new_agent=("+", "Start a new agent on a task, with no parent", "worktree"),
    ),
    **_group(
        Group.ATTEND,
        reply=("space,i", "Reply in place, or answer its dialog", "approve permission"),
        attach=("enter,a", "Attach, or start and attach", "jump go open"),
        send=("m", "Send it a message"),
        read=("o", "Read its last answer"),
        waiting=("w", "Next row that needs you", "inbox attention"),
        seen=("M", "Mark it as seen", "inbox dismiss"),
        all_seen=("", "Mark every row as seen", "inbox clear"),
    ),
    **_group(
        Group.REVIEW,
        review=("v", "Review its changes, and comment on them"),
        diff=("D", "Read a fork's diff"),
        check=("t", "Run its check", "tests"),
        check_log=("T", "Read the log of its last check", "output"),
        dev=("V", "Start the project's server for it"),
        compare=("C", "Compare the entrants of its race"),
        sync=("y", "Merge the parent's new work into the fork"),
    ),
    **_group(
        Group.GO_BACK,
        timeline=("l", "See each turn's change, and fork or rewind there", "history turns bisect"),
    ),
    **_group(
        Group.GO_ON,
        go_on=(">", "Go on in another agent, in its place", "continue switch limit"),
    ),
    **_group(
        Group.SHIP,
        apply=("A", "Bring the fork's work into its parent, after asking"),
        pick=("p", "End its race with it as the winner, after asking"),
        land=("L", "Commit its work, and push it or open a pull request", "pr ship"),
        hand_back=("F", "Tell its parent what it concluded and changed", "return"),
        clean=("Z", "Remove the closed forks that are done, after asking", "prune"),
    ),
    **_group(
        Group.CONVERSATIONS,
        rename=("r", "Rename it"),
        delete=("X,ctrl+x", "Delete it and its forks, after asking", "rm remove"),
        undo=("u", "Undo the last delete, clean, apply, pick or rewind"),
        resume=("R", "Resume a past conversation of this folder"),
        search=("S", "Search every conversation", "find"),
        restore=("O", "Reopen what was open before a reboot", "restart"),
    ),
    **_group(
        Group.WORKSPACES,
        start=("s", "Start it in the background", "revive"),
        stop=("x", "Stop its tmux session, or a fork, after asking", "close kill"),
        new=("N", "Register a new workspace"),
        save=("n", "Save this row as a workspace, or change it"),
        drop=("d", "Drop its registration"),
        snapshot=("c", "Save the text of its pane"),
    ),
    **_group(
        Group.SETTINGS,
        providers=("P", "Add, log in to, check or remove a provider"),
        edit=("e", "Edit the config", "settings"),
        init=("", "Write a .forkmux.toml for its repository", "setup"),
        trust=("", "Read and trust its repository's .forkmux.toml"),
    ),
    **_group(
        Group.SCREEN,
        up=("up,k", "Previous row"),
        down=("down,j", "Next row"),
        page_up=("pageup", "Previous page"),
        page_down=("pagedown", "Next page"),
        first=("home,g", "First row"),
        last=("end,G", "Last row"),
        preview=("tab", "Preview the pane, the answer, the diff or the check"),
        preview_up=("K", "Scroll the preview up"),
        preview_down=("J", "Scroll the preview down"),
        zoom=("z", "Give the screen to the preview, the rows or both"),
        filter=("/", "Filter the rows; Esc clears"),
        palette=(":,ctrl+p", "Find any action by typing", "commands"),
        help=("?", "Show the keys and the marks"),
        quit=("q", "Quit", "exit"),
    ),
}
