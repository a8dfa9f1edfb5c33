"""Conversations: their settings, their tree, and the runs that open them."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum, StrEnum

from forkmux.model import NamedTuple
from forkmux.model.shipping import Landing, PullRequest, RemoteBranch

PORTS_EACH = 10  # for each worktree
# It comes before the project's `dev` command, and so marks the child that runs that.
DEV_FIRST_LINE = 'echo "http://localhost:$FORKMUX_PORT"\n'


class Permission(IntEnum):
    """How much an agent may do unasked, from narrowest to widest."""

    READ_ONLY = 0
    ASK = 1
    EDIT = 2
    BYPASS = 3

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


class Settings(NamedTuple):
    model: str | None = None
    # The level that another agent may be given. None leaves it to the agent's own config.
    permission: Permission | None = None
    # The agent's own arguments for its exact mode. If empty, the adapter maps `permission`.
    mode: tuple[str, ...] = ()
    # Its other arguments that a fork must repeat, such as tool restrictions.
    options: tuple[str, ...] = ()
    # A secret was taken out of an argument before it was stored, so that argument is of no use.
    masked: bool = False
    # It gets none of the grants that its parent has collected, or that a provider's command gives.
    narrowed: bool = False
    # The true mode could not be seen, and this one is taken for it to be safe.
    assumed: bool = False
    # The path and content of each private file that `options` name, until it has been written.
    # They may hold keys, so they are never stored with the rest.
    files: tuple[tuple[str, bytes], ...] = ()

    def values(self, flag: str) -> list[str]:
        """Those of its options of the form FLAG=VALUE."""
        given = (option.partition("=") for option in self.options)
        return [value for name, _, value in given if name == flag]

    def given(self, *flags: str) -> list[str]:
        return [option for option in self.options if option.partition("=")[0] in flags]

    def without(self, *flags: str) -> "Settings":
        dropped = self.given(*flags)
        return self._replace(options=tuple(o for o in self.options if o not in dropped))

    def adding(self, *options: str) -> "Settings":
        return self._replace(options=(*self.options, *options))

    def with_permission(self, permission: Permission) -> "Settings":
        return self._replace(permission=permission, mode=(), assumed=False)

    def in_mode_of(self, other: "Settings") -> "Settings":
        return self._replace(permission=other.permission, mode=other.mode, assumed=other.assumed)

    def no_wider_than(self, limit: Permission) -> "Settings":
        if self.permission is None:
            return self.with_permission(min(limit, Permission.ASK))
        return self if self.permission <= limit else self.with_permission(limit)


class Account(NamedTuple):
    """Enough to reach the same account again. It holds no secret."""

    variables: Mapping[str, str] = {}  # the config folder and the endpoint
    key_names: tuple[str, ...] = ()  # variables that held a secret


class Status(StrEnum):
    BUSY = "busy"
    WAITING = "waiting"  # on the user
    IDLE = "idle"
    CLOSED = "closed"
    FAILED = "failed"
    UNKNOWN = "unknown"

    @property
    def is_mid_turn(self) -> bool:
        return self in (Status.BUSY, Status.WAITING)


class Kind(StrEnum):
    """The verb that made a conversation. A root is one that the user started."""

    ROOT = "root"
    CHILD = "child"
    BRANCH = "branch"
    FORK = "fork"


class Place(StrEnum):
    PANE = "pane"
    WINDOW = "window"
    SESSION = "session"


class Context(StrEnum):
    HISTORY = "history"
    BRIEF = "brief"
    NONE = "none"


class Worktree(NamedTuple):
    path: str
    branch: str
    base: str  # the ref that marks what parent and fork last had in common
    origin: str  # the top of the checkout that it was forked from
    start: str | None = None  # the full ref or the commit of `new --base` or `--pr`
    venv: str | None = None  # the Python environment that its set-up made, from its top
    made_for: str | None = None  # an id, once a move to another machine has given it another base

    @property
    def first_owner(self) -> str:
        """The id of the conversation that it was made for. A successor may have it now."""
        return self.made_for or self.base.split("/")[2]

    def ref(self, purpose: str) -> str:
        """Another of the fork's own refs."""
        return self.base.removesuffix("base") + purpose


class Conversation(NamedTuple):
    id: str
    name: str
    agent: str
    agent_id: str | None
    cwd: str
    created: float
    parent: str | None = None
    kind: Kind = Kind.ROOT
    settings: Settings = Settings()
    account: Account = Account()
    # We made or imported the agent's transcript, so we may delete it.
    owned: bool = False
    # How many forks in a row were made by an agent's own tool call.
    depth: int = 0
    excerpt: str | None = None
    question: str | None = None
    at_turn: int | None = None  # the number of the parent's turns kept, if not all
    command: str | None = None  # the shell command of a `--cmd` child
    worktree: Worktree | None = None
    lane: tuple[str, ...] = ()
    race: str | None = None
    session: str | None = None  # the tmux session that it was in when it was last forked
    settings_seen: float | None = None  # when `settings` was last read, if not at `created`
    # The id of the last turn that a fork took over, or "" for none. See `count_inherited`.
    last_inherited: str | None = None
    port: int | None = None  # the first of its worktree's
    landing: Landing | None = None
    remote_branch: RemoteBranch | None = None
    pull_request: PullRequest | None = None
    history_from: str | None = None  # the id of the one whose turns it inherited, if not its parent
    replaced_by: str | None = None  # the id of the one that a rewind or `continue` put in its place
    continues: str | None = None  # the id of the one whose work it goes on with
    # The machine that it runs on, if not this one. Its `cwd` and `worktree` are then of its mirror.
    host: str | None = None

    @property
    def is_dev_server(self) -> bool:
        return (self.command or "").startswith(DEV_FIRST_LINE)


def command(verb: str, conversation: Conversation) -> str:
    return f"forkmux {verb} {shlex.quote(conversation.name)}"


class Ending(StrEnum):
    """Why a run ended."""

    LEFT = "left"  # the program exited by itself
    FAILED = "failed"
    PARENT_ENDED = "parent ended"
    STOPPED = "stopped"  # by forkmux
    PANE_CLOSED = "pane closed"
    LOST = "lost"  # with its tmux server, its supervisor or the machine


class Run(NamedTuple):
    """One opening of a conversation. Processes are named by their identity, never a bare pid."""

    id: str
    conversation: str
    place: Place
    socket: str
    started: float
    session: str | None = None
    pane: str | None = None
    supervisor: str | None = None
    owner: str | None = None  # the process that it was opened for
    tied: bool = False  # it ends when the owner ends
    seen: float | None = None  # when the user last had it on screen
    ended: float | None = None
    ending: Ending | None = None
    exit_code: int | None = None
    last_lines: str | None = None


class Delivery(StrEnum):
    QUEUED = "queued"
    SENT = "sent"  # handed to the agent, and never handed over again
    ARRIVED = "arrived"  # seen in the transcript
    FAILED = "failed"

    @property
    def is_pending(self) -> bool:
        return self in (Delivery.QUEUED, Delivery.SENT)


class Message(NamedTuple):
    id: str
    conversation: str
    text: str
    created: float
    state: Delivery = Delivery.QUEUED
    submit: bool = True  # False leaves it in the input box
    sent: float | None = None
    problem: str | None = None
    turn: str | None = None  # the id of the turn that it began, once it has arrived


class Tree:
    def __init__(self, conversations: Iterable[Conversation]) -> None:
        self._by_id = {conversation.id: conversation for conversation in conversations}
        self._children: dict[str | None, list[Conversation]] = defaultdict(list)
        for conversation in self._by_id.values():
            parent = conversation.parent if conversation.parent in self._by_id else None
            self._children[parent].append(conversation)

    def roots(self) -> list[Conversation]:
        return self._children[None]

    def children(self, conversation: Conversation) -> list[Conversation]:
        return self._children.get(conversation.id, [])

    def lineage(self, conversation: Conversation) -> list[Conversation]:
        """From the topic's root down to `conversation`."""
        line = [conversation]
        while parent := self._by_id.get(line[-1].parent or ""):
            line.append(parent)
        return line[::-1]

    def root(self, conversation: Conversation) -> Conversation:
        return self.lineage(conversation)[0]

    def subtree(self, top: Conversation) -> list[Conversation]:
        """`top` and its descendants, each parent before its children."""
        return [conversation for _, conversation in self.outline(top)]

    def outline(self, top: Conversation) -> Iterator[tuple[str, Conversation]]:
        """The subtree in reading order, each with the guide lines to draw before it."""
        pending = [("", "", top)]
        while pending:
            guide, below, conversation = pending.pop()
            yield guide, conversation
            for place, child in enumerate(reversed(self.children(conversation))):
                corner, rail = ("├─ ", "│  ") if place else ("└─ ", "   ")
                pending.append((below + corner, below + rail, child))
