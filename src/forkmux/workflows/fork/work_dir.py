"""Where a fork works: its parent's folder, or a git worktree of its own."""

from typing import TYPE_CHECKING, NamedTuple

from forkmux.agents.spec import Ability
from forkmux.core.app import App
from forkmux.core.conversations.state import ConversationState
from forkmux.core.journal import Steps
from forkmux.core.runs import sending
from forkmux.model import forkmux_words
from forkmux.model.conversation import Conversation, Worktree
from forkmux.workflows.fork.request import ForkRequest

if TYPE_CHECKING:
    from forkmux.core.worktrees.creation import Checkout
else:
    Checkout = object  # a name in quotes would be compiled at every start

_SHARING = (
    "This folder is not a git repository, so you and another agent, {other}, work in the very same "
    "files. Its edits can appear at any moment and yours can overwrite them: read a file again "
    "before you change it."
)


class WorkDir(NamedTuple):
    cwd: str
    note: str | None = None  # tells the fork
    checkout: Checkout | None = None
    shared_folder: bool = False  # a worktree was wanted, and there is no repository

    @property
    def worktree(self) -> Worktree | None:
        return self.checkout.worktree if self.checkout else None


def prepare(
    app: App,
    steps: Steps,
    request: ForkRequest,
    parent: ConversationState | None,
    fork: Conversation,
) -> WorkDir:
    lane = f"Keep your changes within: {', '.join(fork.lane)}" if fork.lane else None
    if not request.worktree:
        return WorkDir(fork.cwd, lane)
    from forkmux.core.worktrees import creation

    start = request.start or creation.snapshot(app, fork.cwd)
    if start is None:
        app.notice("This is not a git repository, so the fork shares the folder with its parent.")
        warning = _SHARING.format(other=parent.name) if parent else None
        note = " ".join(filter(None, [warning, lane])) or None
        return WorkDir(fork.cwd, note, shared_folder=True)
    checkout = creation.create(
        *(app, steps, parent.conversation if parent else fork),
        fork_id=fork.id,
        name=fork.name,
        agent=fork.agent,
        lane=fork.lane,
        start=start,
    )
    app.conversations.update(fork.id, cwd=checkout.cwd, worktree=checkout.worktree)
    return WorkDir(checkout.cwd, checkout.note, checkout)


def kickoff(
    app: App, place: WorkDir, note: str | None, brief: str | None, *, has_task: bool
) -> str:
    """What we tell a fork that has no history. Only a worktree gets its brief as a file."""
    parts = [note] if note else []
    if brief and not has_task:
        parts.append("Say in a line that you have read the brief, and wait for instructions.")
    if brief and place.checkout:
        from forkmux.core.worktrees import creation

        parts.insert(0, creation.hand_over(app, place.checkout, brief))
    elif brief:
        parts.append(
            f"You are taking over from another conversation. Here is its brief.\n\n{brief}"
        )
    return "\n\n".join(parts)


def warn_parent(
    app: App, parent: ConversationState, fork: ConversationState, *, hears_us: bool
) -> None:
    warning = _SHARING.format(other=fork.name)
    if not hears_us and parent.is_open and parent.agent.can(Ability.SEND):
        sending.send(app, parent, forkmux_words.marked(f"{warning} There is nothing to do now."))
    else:
        app.notice(warning)
