"""A row of the dashboard or the tree, and choosing among rows."""

from collections.abc import Sequence

from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple
from forkmux.model.attention import Attention
from forkmux.model.changes import Change
from forkmux.model.conversation import Conversation, Kind, Status
from forkmux.model.go_on.spending import Spender, Spent, Standing, spent
from forkmux.system.tmux import Pane
from forkmux.workflows.browse.monitor import Sample
from forkmux.workflows.workspaces import workspaces


class Verdict(NamedTuple):
    """Of a fork's last check."""

    passed: bool
    is_stale: bool
    seconds: float


class Summary(NamedTuple):
    """Of a fork's own work."""

    repository: str  # its common git folder
    files: tuple[Change, ...]
    check: Verdict | None


class Overlap(NamedTuple):
    other: str  # the name of a fork that changes these files too
    paths: tuple[str, ...]


class Spending(NamedTuple):
    spent: Spent
    standing: Standing

    @classmethod
    def of(cls, spender: Spender) -> "Spending":
        return cls(spent([spender]), spender.standing)


class OnHost(NamedTuple):
    """Of a conversation on a host, as that last reported it."""

    host: str
    folder: str
    is_open: bool
    is_current: bool
    seen: float | None  # set only once it is not current, as each change costs a redraw
    is_awaited: bool = False  # the screen has just opened, and its host has yet to answer

    @classmethod
    def of(cls, state: ConversationState) -> "OnHost | None":
        if state.remote is None:
            return None
        report, seen, is_current = state.remote
        host, folder = state.conversation.host or "", report.cwd if report else ""
        return cls(host, folder, state.is_open, is_current, None if is_current else seen)

    @property
    def is_silent(self) -> bool:
        return not (self.is_current or self.is_awaited)


class Entry(NamedTuple):
    """The facts of a row: a workspace, a conversation, or a workspace with the one root it runs."""

    depth: int
    workspace: workspaces.Row | None
    conversation: Conversation | None
    status: Status | None
    minute: int | None  # of its last activity, since the epoch
    has_conflict: bool = False  # a sync has left one in its worktree
    attention: Attention | None = None
    task: str = ""  # on one line
    work: Summary | None = None
    is_work_awaited: bool = False  # git has yet to answer
    overlaps: tuple[Overlap, ...] = ()
    spending: Spending | None = None
    on_host: OnHost | None = None

    @property
    def key(self) -> str:
        """The same for as long as the thing that it stands for is there."""
        return self.conversation.id if self.conversation else f"/{self.name}"

    @property
    def keys(self) -> list[str]:
        """Its own, and that of the workspace which it also stands for."""
        return [self.key, f"/{self.workspace.name}"] if self.workspace else [self.key]

    @property
    def name(self) -> str:
        """A conversation's is the one that every command knows it by."""
        named = self.conversation or self.workspace
        return named.name if named else ""

    @property
    def folder(self) -> str:
        """On this machine. For one on a host it is a mirror, which is not for the user."""
        if self.conversation:
            return self.conversation.cwd
        return self.workspace.folder if self.workspace else ""

    @property
    def state(self) -> str:
        """A workspace's state, or what kind of conversation it is."""
        if self.workspace:
            return self.workspace.state
        if not self.conversation or self.conversation.kind is Kind.ROOT:
            return "running" if self.is_open else "topic"
        return "race" if self.conversation.race else self.conversation.kind

    @property
    def is_open(self) -> bool:
        if self.workspace:
            return self.workspace.session is not None
        if self.on_host:
            return self.on_host.is_open
        return self.status not in (Status.CLOSED, Status.FAILED)

    @property
    def is_fork(self) -> bool:
        return self.conversation is not None and self.conversation.kind is not Kind.ROOT

    def pane(self, sample: Sample) -> Pane | None:
        """Its agent's pane, or else the last active of its session's."""
        if self.conversation:
            return sample.states[self.conversation.id].pane
        panes = sample.panes_in(self.workspace.session) if self.workspace else []
        return max(panes, key=lambda pane: pane.last_active, default=None)


def matches(entry: Entry, words: str) -> bool:
    """Whether each of the words is somewhere in what is known of it."""
    facts = [entry.name, entry.state, entry.status, entry.task]
    facts += [entry.attention and entry.attention.reason, "conflict" * entry.has_conflict]
    if row := entry.workspace:
        facts += [row.name, row.folder, row.description, *row.aliases]
    if conversation := entry.conversation:
        facts += [conversation.agent, conversation.race, conversation.host]
        facts += [text[:2000] for text in (conversation.excerpt, conversation.question) if text]
    known = "\n".join(filter(None, facts)).casefold()
    return all(word in known for word in words.casefold().split())


def with_ancestors(entries: Sequence[Entry], keys: set[str]) -> list[Entry]:
    kept, wanted_above = [], 0
    for entry in reversed(entries):
        if entry.key in keys or entry.depth < wanted_above:
            kept.append(entry)
            wanted_above = entry.depth
    return kept[::-1]


def by_urgency(entries: Sequence[Entry]) -> list[Entry]:
    """Those that need the user, the most urgent first."""
    urgencies = [(e.attention.urgency, place) for place, e in enumerate(entries) if e.attention]
    return [entries[place] for _, place in sorted(urgencies)]
