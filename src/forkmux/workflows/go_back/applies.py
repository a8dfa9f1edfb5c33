"""The applies that a rewind takes out of the files. Their forks can then be applied again."""

from collections.abc import Iterator, Sequence

from forkmux.core import App, journal
from forkmux.core.worktrees.merge_steps import Applied, CommitsReleased, keep_commit
from forkmux.model import NamedTuple
from forkmux.model.checkpoints import Checkpoint
from forkmux.store.operations import Operation
from forkmux.system.git import Git, checkout


class BaseMoved(NamedTuple):
    common: str
    ref: str  # the fork's base
    old_base: str

    def reverse(self, app: App) -> None:
        if (git := checkout.bare(self.common, app.environ)) and git.resolve(self.ref):
            with app.repository_lock(self.common):
                # `git gc` may have taken it. The fork then only offers what its parent has.
                if git.resolve(f"{self.old_base}^{{commit}}"):
                    git.set_ref(self.ref, self.old_base)


def take_back(
    app: App, steps: journal.Steps, git: Git, since: Checkpoint, sources: Sequence[str]
) -> None:
    """`sources` are the checkouts whose work has arrived since."""
    for operation, applied in _applies(app, since, sources):
        base = git.resolve(applied.base)
        # An earlier rewind may have taken it back already.
        if (
            base
            and git.resolve(f"{applied.after}^{{commit}}")
            and git.contains(base, applied.after)
        ):
            keep_commit(steps, git, base)
            _keep_commits_of(app, operation)
            steps.record(BaseMoved(applied.common, applied.base, base))
            applied.reverse(app)


def _keep_commits_of(app: App, operation: Operation) -> None:
    """The base keeps them no more, and the apply can be undone even once the rewind is final."""
    for _, kind, data in app.operations.steps(operation):
        if kind == "merging.CommitsReleased":
            CommitsReleased(**data).reverse(app)


def _applies(
    app: App, since: Checkpoint, sources: Sequence[str]
) -> Iterator[tuple[Operation, Applied]]:
    """The newest first."""
    for operation in app.operations.done():
        for _, kind, data in app.operations.steps(operation):
            if kind != "merging.Applied" or data["origin"] != since.top:
                continue
            fork = app.conversations.with_base(data["base"])
            # A pick begins, and then waits for the end of a turn.
            has_arrived = fork and fork.worktree and fork.worktree.path in sources
            if operation.started > since.time or (operation.kind == "pick" and has_arrived):
                yield operation, Applied(**data)
