"""What a host can be asked, and what it answers. The names and fields are the protocol.

A request about a fork has that fork's `id`, and its reply comes with the fork's report.
"""

from collections.abc import Mapping
from enum import StrEnum

from forkmux.model import NamedTuple
from forkmux.model.conversation import Message, Permission, Settings
from forkmux.model.go_on.spending import Standing, Tally
from forkmux.model.turns import Progress, Turn
from forkmux.store.project_file import WorktreeConfig


class Nothing(NamedTuple):
    """The reply to a request that is only to be done."""


class Fate(StrEnum):
    KEPT = "kept"
    CLOSED = "closed"  # another has taken its place, and its messages
    REMOVED = "removed"
    PURGED = "purged"


class Wish(NamedTuple):
    """What should become of a fork. It goes along with every request, until one is answered."""

    id: str
    fate: Fate
    stamp: float
    teardown: str | None = None


# The host itself


class Describe(NamedTuple):
    with_logins: bool


class InstalledAgent(NamedTuple):
    name: str
    is_logged_in: bool | None


class Description(NamedTuple):
    version: str
    python: str
    tmux: str | None
    git: str | None
    cores: int
    agents: tuple[InstalledAgent, ...]
    variables: Mapping[str, str]


class Load(NamedTuple):
    pass


class Busy(NamedTuple):
    busy: int
    cores: int
    agents: tuple[str, ...]  # those that are installed


class Look(NamedTuple):
    ids: tuple[str, ...]
    doubtful: tuple[str, ...] = ()  # if these are not made or being made, they must never be


class Looked(NamedTuple):
    unmade: tuple[str, ...]  # of the doubtful ones


# Going there


class Repository(NamedTuple):
    """The top of a checkout, or one of its submodules."""

    path: str
    head: str
    files: str  # a commit
    others: tuple[str, ...] = ()  # further commits that are needed
    shallow: tuple[str, ...] = ()
    tags: Mapping[str, str] = {}


class Files(NamedTuple):
    project: str  # the folder of the host's copy
    branch: str | None
    repositories: tuple[Repository, ...]
    filters: tuple[str, ...] = ()  # whose keys and stores stay here
    excludes: str = ""  # ignore rules that are in no commit
    sees_modes: bool = True  # its `core.fileMode`


class Offer(NamedTuple):
    files: Files
    agent: str | None = None  # that is going to be started
    blocks: tuple[str, ...] = ()  # the digests of those of its transcript


class Has(NamedTuple):
    commits: Mapping[str, tuple[str, ...]]  # by the repository's path
    blocks: tuple[str, ...] = ()


class Store(NamedTuple):
    """With a pack for each repository."""

    files: Files


class Copy(NamedTuple):
    """A transcript in its agent's own form."""

    agent_id: str
    keep: int | None
    last_turn: str  # its id
    files: Mapping[str, tuple[str, ...]]  # by each one's path, the digests of its blocks


class Make(NamedTuple):
    """With an archive of ignored files, and one of the blocks of `copy` that the host lacks."""

    id: str
    name: str
    agent: str
    settings: Settings
    depth: int
    lane: tuple[str, ...]
    files: Files
    subfolder: str
    base: str
    config: WorktreeConfig
    trusted: str | None  # the digest of the .forkmux.toml that `config` is from
    host: str  # the rest is for what the fork is told
    parent: str | None
    parents_folder: str
    start: str | None
    turn: int | None
    note: str | None
    copy: Copy | None
    turns: tuple[Turn, ...] | None
    brief: str | None
    prompt: str | None
    command: str | None
    rules: tuple[str, ...] = ()  # digests of what the user's own settings of that agent forbid
    keeps_mode: bool = False  # the user has chosen it, whatever rules it goes without


class Made(NamedTuple):
    prompt: Message | None
    is_narrowed: bool = False  # to ask mode, as the host lacks some of the rules


# Being there


class Send(NamedTuple):
    id: str
    message: str  # its id
    text: str


class Undelivered(NamedTuple):
    id: str
    action: str  # pending, retry or discard


class Messages(NamedTuple):
    messages: tuple[Message, ...]
    is_repeat: bool = False  # of one that it had got already


class Follow(NamedTuple):
    id: str
    message: Message | None


class Followed(NamedTuple):
    progress: Progress
    problem: str
    answer: str
    is_limited: bool


class Read(NamedTuple):
    id: str
    last: int | None = None


class History(NamedTuple):
    turns: tuple[Turn, ...]
    last_inherited: str


class Inspect(NamedTuple):
    id: str


class Inspected(NamedTuple):
    model: str | None
    permission: Permission | None
    draft: str | None
    is_assumed: bool = False  # its mode could not be seen


class Capture(NamedTuple):
    id: str
    history: bool  # with its scrollback, and without its colours


class Captured(NamedTuple):
    text: str


class ShowDialog(NamedTuple):
    id: str


class Dialog(NamedTuple):
    screen: str
    cursor: str
    progress: str  # a digest of how far the conversation has got
    written: str | None  # the transcript's stamp
    has_unread_keys: bool


class Showing(NamedTuple):
    dialog: Dialog | None


class Press(NamedTuple):
    """The key is passed on only if `dialog` still shows."""

    id: str
    press: str  # its id
    dialog: Dialog
    animated: tuple[int, ...]  # the rows that may differ
    text: str
    is_paste: bool


class Pressed(NamedTuple):
    outcome: str


class Stop(NamedTuple):
    id: str


class Revive(NamedTuple):
    id: str


class Attach(NamedTuple):
    id: str


class Exec(NamedTuple):
    id: str
    argv: tuple[str, ...]


class SetUp(NamedTuple):
    """With an archive of ignored files."""

    id: str
    config: WorktreeConfig


class RunCheck(NamedTuple):
    id: str
    command: str
    subfolder: str
    timeout: float
    attended: bool


class Checked(NamedTuple):
    """With the end of its log."""

    tree: str | None  # None if an agent is or was at work on the files
    exit_code: int = 0
    seconds: float = 0
    timed_out: bool = False


class Serve(NamedTuple):
    id: str
    server: str  # the id that the server's conversation is to have
    command: str


class Serving(NamedTuple):
    port: int
    is_listening: bool
    was_running: bool


class AwaitEnd(NamedTuple):
    id: str


class Log(NamedTuple):
    id: str
    last: int | None
    columns: int


class TurnDiff(NamedTuple):
    id: str
    turn: int
    paths: tuple[str, ...]
    binary: bool


class Spend(NamedTuple):
    ids: tuple[str, ...]


class Spending(NamedTuple):
    tallies: tuple[Tally, ...]
    standing: Standing


class Spent(NamedTuple):
    by_id: Mapping[str, Spending]


# Coming back


class Pull(NamedTuple):
    id: str
    has: tuple[str, ...]  # commits and trees
    submodules: Mapping[str, tuple[str, ...]]  # the same, by path
    between_turns: bool  # then its work is also committed on its branch


class Pulled(NamedTuple):
    """With a pack for the fork, and one for each of `submodules`."""

    head: str
    tree: str
    merging: str | None
    base: str
    submodules: Mapping[str, str]  # the commit of each
    conflicts: tuple[str, ...]
    left_out: tuple[str, ...]


class Merge(NamedTuple):
    id: str
    files: Files
    head: str  # its own, as it was pulled
    work: str
    fork: str
    parent: str
    base: str
    merged: str  # a commit of the result, which this machine's merge drivers have made
    conflicts: tuple[str, ...]
    stages: tuple[str, ...]
    note: str


class Merged(NamedTuple):
    note: str | None  # its path. None if the fork has gone on since the pull


class Foresee(NamedTuple):
    id: str


class Foreseen(NamedTuple):
    """What a deletion would take along."""

    below: tuple[str, ...] = ()
    undelivered: int = 0
    other_repositories: tuple[str, ...] = ()
    unwatched: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    other_branch: str | None = None
    is_astray: bool = False  # its worktree has been moved, locked or deleted


class FindCopies(NamedTuple):
    id: str
    names: tuple[str, ...]  # of ignored files and folders in its worktree


class Copies(NamedTuple):
    names: tuple[str, ...]  # those that are still as it was given them
