"""Giving a fork's work to the other machine, and taking its parent's work in."""

import os

from forkmux.core import App, journal
from forkmux.core.hosts import requests
from forkmux.core.worktrees import changes, exclusive, merging, notes, pulling
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.hosting import projects
from forkmux.hosting.reporting import Gone, WithFiles, fork_of
from forkmux.model import TimedOut
from forkmux.system.git import merges, packs
from forkmux.workflows.review import sync


def pull(app: App, request: requests.Pull) -> WithFiles:
    fork = fork_of(app, request.id)
    if fork.worktree and not os.path.lexists(fork.worktree.path):
        cause = f"The worktree {fork.worktree.path} has been moved or deleted."
        raise Gone(cause, "`forkmux rm` forgets the fork.")
    checkouts = checkouts_of(app, fork)
    if not request.between_turns:
        return _packed(checkouts, request, notes.files_now(app, checkouts.fork))

    def commit(require_idle: exclusive.RequireIdle) -> WithFiles:
        work = merging.finished_work(app, checkouts)
        require_idle()
        merging.checkpoint(checkouts, work)
        return _packed(checkouts, request, checkouts.fork.tree(work))

    return exclusive.run(_quiet(app), checkouts, [checkouts.fork.top], 0, commit)


def merge(app: App, request: requests.Merge) -> requests.Merged:
    """The other machine has merged the sides, and described the result in the note."""
    checkouts = checkouts_of(app, fork_of(app, request.id))
    git, sides = checkouts.fork, sync.Sides(request.fork, request.parent, [], request.base)

    def attempt(require_idle: exclusive.RequireIdle) -> str | None:
        if merging.finished_work(app, checkouts) != request.head:
            return None
        trial = merges.Merged(git.tree(request.merged), [*request.conflicts], [*request.stages])
        require_idle()
        with journal.begin(app, "sync", f"the sync of {checkouts.conversation.name}") as steps:
            sync.carry_out(app, steps, checkouts, request.work, sides, trial)
            return str(sync.write_note(app, steps, checkouts, request.note))

    with projects.lock(app, request.files):
        projects.update(app, request.files)  # a submodule's new commit is taken from there
        try:
            return requests.Merged(exclusive.run(_quiet(app), checkouts, [git.top], 0, attempt))
        except TimedOut:
            return requests.Merged(None)


def _quiet(app: App) -> App:
    """The other machine does the waiting, and tells of it."""
    return app.serving(app.call._replace(emit=lambda event: None))


def _packed(checkouts: Checkouts, request: requests.Pull, tree: str) -> WithFiles:
    git = checkouts.fork
    head, merging_in = git.run("rev-parse", "HEAD"), git.resolve("MERGE_HEAD")
    base = git.run("rev-parse", checkouts.worktree.base)
    made = [packs.make(git, filter(None, [head, merging_in, tree]), [*request.has, base])]
    moved = {}
    for path, inner in pulling.submodules_of(git):
        commit = inner.resolve("HEAD")
        if commit and path in request.submodules:
            moved[path] = commit
            made.append(packs.make(inner, [commit], request.submodules[path]))
    conflicts = merges.unresolved(git, tree, checkouts.markers, []) if merging_in else []
    left_out = tuple(changes.left_out(git))
    pulled = requests.Pulled(head, tree, merging_in, base, moved, tuple(conflicts), left_out)
    return WithFiles(pulled, made)
