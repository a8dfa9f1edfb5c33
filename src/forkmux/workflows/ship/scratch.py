"""A worktree made for the moment, in which the user's hooks find what is being landed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.runs import environment
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import NamedTuple
from forkmux.system import files
from forkmux.system.git import Git, as_user, checkout, globs, snapshots, worktrees


class ScratchMade(NamedTuple):
    common: str
    path: str

    def reverse(self, app: App) -> None:
        files.remove_what_we_may(Path(self.path))
        with app.repository_lock(self.common):
            files.remove(Path(self.common, "worktrees", Path(self.path).name))


def has_hook(git: Git, names: Iterable[str]) -> bool:
    folder = as_user.hooks_folder(git)
    return any(os.access(folder / name, os.X_OK) for name in names)


@contextmanager
def checkout_of(
    app: App, steps: journal.Steps, checkouts: Checkouts, git: Git, commit: str, *, with_files: bool
) -> Iterator[Git]:
    """Its index has that commit's files. `git` is the user's checkout, whose hooks it has."""
    path = Path(f"{checkouts.worktree.path}.landing-{files.new_id()}")
    steps.record(made := ScratchMade(str(git.common), str(path)))
    with app.repository_lock(git.common):
        git.change("worktree", "add", "--no-checkout", "--detach", str(path), commit)
    scratch = checkout.at(path, git.environ)
    assert scratch is not None
    if with_files:
        with app.progress_if_slow("Checking out the files for your hooks"):
            lender = git if checkouts.conversation.host else checkouts.fork  # a mirror has none
            worktrees.check_out(scratch, lender, [])
            _lend_ignored(lender, scratch)
    else:
        scratch.run(*snapshots.WHOLE, "read-tree", "HEAD")
    own = environment.for_fork(app, checkouts.conversation, checkouts.fork, scratch.environ)
    # A relative core.hooksPath would find the fork's version of the hooks, or none.
    hooks = {"core.hooksPath": str(as_user.hooks_folder(git))}
    yield scratch._replace(environ=own.environ).with_config(hooks)
    made.reverse(app)


def _lend_ignored(fork: Git, scratch: Git) -> None:
    """Hooks need node_modules and the like. A folder is real, so that a rule `name/` covers it."""
    names = [f"{n}/" if (fork.top / n).is_dir() else n for n in globs.ignored_paths(fork)]
    for name in snapshots.matching_rules(scratch, names):
        source, target = fork.top / name, scratch.top / name
        if os.path.lexists(target) or target.parent.resolve() != target.parent:
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if not source.is_dir():
            target.symlink_to(source)
            continue
        target.mkdir()
        for entry in source.iterdir():
            (target / entry.name).symlink_to(entry)
