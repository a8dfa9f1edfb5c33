"""Making the user's own commit, with their hooks and signing, in a worktree made for the moment."""

import os
from pathlib import Path
from typing import Any

from forkmux.core import App, journal
from forkmux.core.runs import environment
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.core.worktrees.steps import landed_ref
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.shipping import Landing, RemoteBranch
from forkmux.model.text import listing
from forkmux.system import files
from forkmux.system.git import Git, as_user, checkout, globs, snapshots, worktrees
from forkmux.workflows.ship.content import Content
from forkmux.workflows.ship.destination import Destination

_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


class Committing(NamedTuple):
    """However it ends, the worktree goes. A commit that git has made is recorded, and stays."""

    conversation: str
    common: str
    path: str
    before: str | None  # the branch
    parent: str
    landing: dict[str, Any]  # as it will be, but for the new commit
    remote: dict[str, Any] | None

    def reverse(self, app: App) -> None:
        self.settle(app)

    def settle(self, app: App) -> str | None:
        """The new commit, if there is one."""
        files.remove_what_we_may(Path(self.path))
        if (git := checkout.bare(self.common, app.environ)) is None:
            return None
        ref = f"refs/heads/{self.landing['branch']}"
        with app.repository_lock(self.common):
            files.remove(git.common / "worktrees" / Path(self.path).name)
            tip = git.resolve(ref)
            if tip == self.parent:
                git.set_ref(ref, self.before)
            if tip in (None, self.before) or git.resolve(f"{tip}^") != self.parent:
                return None
            assert tip is not None
            self._record(app, git, tip)
        return tip

    def _record(self, app: App, git: Git, commit: str) -> None:
        fork = app.conversations.get(self.conversation)
        if not fork or not fork.worktree:
            return
        landing = Landing(**self.landing)
        landing = landing._replace(commits=[*landing.commits, commit])
        kept = [landing.given, landing.work, *landing.commits]
        git.set_ref(landed_ref(fork.worktree.base), git.commit(git.tree(commit), kept, "Landed"))
        remote = RemoteBranch(**self.remote) if self.remote else None
        status = fork.pull_request if remote and remote.url else None
        app.conversations.update(
            fork.id, landing=landing, remote_branch=remote, pull_request=status
        )


def commit(
    app: App,
    checkouts: Checkouts,
    to: Destination,
    content: Content,
    message: str,
    *,
    turns: int,
    verify: bool,
) -> str:
    fork, own = checkouts.conversation, content.own
    earlier = to.earlier.commits if to.earlier and not to.is_merged else ()
    step = Committing(
        conversation=fork.id,
        common=str(to.git.common),
        path=f"{checkouts.worktree.path}.landing-{files.new_id()}",
        before=to.local,
        parent=content.parents[0],
        landing=Landing(to.branch, to.onto, earlier, own.given, own.work, turns)._asdict(),
        remote=to.remote._asdict() if to.remote else None,
    )
    # A relative core.hooksPath would find the fork's version of the hooks, or none.
    hooks = as_user.hooks_folder(to.git)
    has_hooks = any(os.access(hooks / name, os.X_OK) for name in _HOOKS)
    with journal.begin(app, "land", f"the landing of {fork.name}") as steps:
        steps.record(step)
        scratch = _staged(app, checkouts, to, content, Path(step.path), with_files=has_hooks)
        files.write(text := scratch.private / "forkmux-message", message)
        flags = ["--quiet", "--cleanup=whitespace", f"--file={text}"]
        flags += [] if verify else ["--no-verify"]
        environ = environment.for_fork(app, fork, checkouts.fork, scratch.environ).environ
        command = "-c", f"core.hooksPath={hooks}", "commit", *flags
        _, lines = as_user.shown(scratch._replace(environ=environ), app.progress, *command)
        if made := step.settle(app):
            return made
    hint = "Have the fork fix what it names, and land again."
    hint += " --no-verify skips your hooks." if has_hooks and verify else ""
    raise ForkmuxError(
        "git made no commit, so nothing was landed.", hint, detail=listing(lines[-3:])
    )


def _staged(
    app: App,
    checkouts: Checkouts,
    to: Destination,
    content: Content,
    path: Path,
    *,
    with_files: bool,
) -> Git:
    """A checkout of the branch in which the new files are staged. Only hooks need them on disk."""
    git, (parent, *merged) = to.git, content.parents
    wanted = git.commit(content.tree, [parent], "About to land")
    with app.repository_lock(git.common):
        git.change("worktree", "add", "--no-checkout", "--detach", str(path), wanted)
    scratch = checkout.at(path, git.environ)
    assert scratch is not None
    if with_files:
        with app.progress_if_slow("Checking out the files for your hooks"):
            worktrees.check_out(scratch, checkouts.fork, [])
            _lend_ignored(checkouts.fork, scratch)
    else:
        scratch.run(*snapshots.WHOLE, "read-tree", "HEAD")
    ref = f"refs/heads/{to.branch}"
    git.change("update-ref", ref, parent, to.local or "")  # which fails if it has moved meanwhile
    scratch.change("symbolic-ref", "HEAD", ref)
    if merged:
        files.write(scratch.private / "MERGE_HEAD", "".join(f"{commit}\n" for commit in merged))
    return scratch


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
