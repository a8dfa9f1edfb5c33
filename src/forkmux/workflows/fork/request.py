"""What can be asked of a fork. The three verbs are presets of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple
from forkmux.model.conversation import Context, Conversation, Kind, Permission, Place, Settings
from forkmux.model.layout import Split
from forkmux.model.shipping import RemoteBranch
from forkmux.model.turns import Turn

if TYPE_CHECKING:
    from forkmux.core.worktrees.creation import Start as Start
else:
    Start = object  # a name in quotes would be compiled at every start


class Takeover(NamedTuple):
    """For a fork that will take its parent's place and go on with its work."""

    turns: Sequence[Turn]  # the history, for another agent
    note: str | None  # for the end of that history
    earlier: Conversation | None  # one in this kind of agent that had the work before
    unattended: bool  # the user is not there to be warned


class ForkRequest(NamedTuple):
    kind: Kind
    place: Place
    tied: bool = False
    worktree: bool = False
    focus: bool = False  # take the user there

    source: ConversationState | str | None = None  # a REF; None is the one that the user is in
    session: str | None = None  # fork this conversation instead, but open and tie as for `source`
    agent: str | None = None
    context: Context | None = None  # None: history for the same agent, a brief for another
    at: int | None = None
    files_then: bool = False  # its files are those after turn `at`
    summarize: str | None = None  # the agent that writes the brief

    name: str | None = None
    lane: tuple[str, ...] = ()
    model: str | None = None
    bypass: bool | None = None  # None follows the parent
    mode: Permission | None = None
    prompt: str | None = None
    excerpt: str | None = None  # quoted before the prompt, or left in the input box without one
    command: str | None = None  # a shell command instead of an agent
    split: Split | None = None
    main_pid: int | None = None

    typed_by_user: bool = False  # a slash command, and so not the agent's own doing
    typed_in: str | None = None  # the agent's id of the conversation where it was typed
    exact_mode: Settings | None = None  # the parent's permission mode, if its hook was told
    race: str | None = None
    start: Start | None = None  # the files to start from, if they were snapshot already
    parentless: bool = False  # it is nobody's fork, whatever runs where it was asked for
    stem: str | None = None  # for its name, if it is given none
    remote_branch: RemoteBranch | None = None  # that of the pull request which it starts from
    id: str | None = None  # that it is to have, if the journal of another operation names it
    takeover: Takeover | None = None
    host: str | None = None  # a host's name, or "auto"


CHILD = ForkRequest(Kind.CHILD, Place.PANE, tied=True)
BRANCH = ForkRequest(Kind.BRANCH, Place.WINDOW, focus=True)
FORK = ForkRequest(Kind.FORK, Place.SESSION, worktree=True)
