"""The keys of config.toml, with their defaults. The comment above a key is its documentation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.providers import Provider
from forkmux.system import files

LARGEST = 1_000_000  # bytes


class Keys(NamedTuple):
    # Branch on the selection.
    branch: str = "B"
    # Show the topic's tree.
    tree: str = "T"
    # Delete this conversation.
    delete: str = "X"
    # Open the fork dialog.
    fork: str = "F"
    # Go to the next conversation in the inbox.
    next: str = "N"
    # Open the dashboard in a popup.
    dashboard: str = "A"


class Workspace(NamedTuple):
    folder: str
    command: str | None = None
    description: str = ""
    aliases: tuple[str, ...] = ()


class Host(NamedTuple):
    destination: str | None = None
    ssh_options: tuple[str, ...] = ()
    send_ignored: tuple[str, ...] = ()


class Config(NamedTuple):
    # The agent that `childmux` starts, and that a fork with no parent uses.
    default_agent: str = "claude"
    # How many forks in a row agents may make with their own tool calls.
    max_depth: int = 3
    # How many forks may be open at once.
    max_open: int = 32
    # Programs that live on when the child that started them ends.
    spare: tuple[str, ...] = ("ssh-agent", "gpg-agent", "tmux")
    # Which idle windows close when forkmux moves you.
    tidy: Literal["branches", "all", "off"] = "branches"
    # With `tidy = "branches"`: how long a side quest may be idle and unseen.
    tidy_after_minutes: float = 15
    # How long `undo` can bring a deletion back.
    keep_deleted_days: float = 30
    # Characters of history that another agent gets (a Chinese one is four). The rest is a digest.
    history_budget: int = 200_000
    # An agent that writes each brief, with one model call. Unset, briefs are free.
    summarize: str | None = None
    # Agents to go on in at a usage limit, in order. "wait" goes on in the same one after the reset.
    on_limit: tuple[str, ...] = ()
    # Where worktrees go. A relative path starts beside the repository.
    worktree_dir: str = ".forkmux-forks"
    # A shell command to run in each new worktree of every repository, after its own `setup`.
    worktree_setup: str | None = None
    # Seconds that a check or a teardown may take.
    check_timeout: float = 600
    # Whether agents save the files at each turn, for `log`, `blame`, `bisect` and `rewind`.
    checkpoints: bool = True
    # Folders whose repositories get no checkpoints.
    no_checkpoints_in: tuple[str, ...] = ()
    # How long a checkpoint is kept.
    checkpoint_days: float = 30
    # The space that one repository's checkpoints may take. The oldest go first.
    checkpoint_megabytes: float = 1000
    # A checkpoint skips an untracked file that is larger than this.
    checkpoint_file_megabytes: float = 10
    # Seconds that a turn waits for a checkpoint before it goes on without one. 0 is no limit.
    checkpoint_timeout: float = 3
    # Folders whose subfolders the dashboard offers as workspaces.
    scan_paths: tuple[str, ...] = ("~/projects",)
    # Where to announce a fork that finishes or waits out of sight.
    notify: Literal["tmux", "desktop", "off"] = "tmux"
    # A shell command to run for each announcement.
    notify_command: str | None = None
    # Seconds that a list waits for a host, before it shows that host's forks as unknown.
    host_timeout: float = 3
    # Keys after the tmux prefix. An empty string binds none.
    keys: Keys = Keys()
    # The dashboard's keys, by action.
    dashboard_keys: Mapping[str, str] = {}
    # Descriptions for scanned folders, by folder name.
    labels: Mapping[str, str] = {}
    # Named folders, each with a start command and a tmux session.
    workspaces: Mapping[str, Workspace] = {}
    # Further agents, and other commands for the built-in ones.
    providers: Mapping[str, Provider] = {}
    # Other machines to fork onto, which ssh reaches.
    hosts: Mapping[str, Host] = {}


def located(error: ForkmuxError, path: Path, *keys: str) -> ForkmuxError:
    """A mistake that was found after loading, with its line."""
    from forkmux.store.config_reader import place_of

    place = place_of(keys, path.read_text("utf-8-sig"), path)
    return ForkmuxError(f"{place}: {error.cause}", error.hint)


def load(path: Path) -> Config:
    try:
        data = files.read(path, LARGEST)
    except FileNotFoundError:
        return Config()
    return read(data, path)


def read(data: bytes, path: Path) -> Config:
    if len(data) > LARGEST:
        raise ForkmuxError(f"{path} is larger than 1 MB.", "Check that it is the right file.")
    from forkmux.store.config_reader import parse  # tomllib is slow to import

    return parse(Config, data, path)
