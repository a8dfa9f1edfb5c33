"""Making the user's own commit, with their hooks and signing, and recording it."""

from typing import Any

from forkmux.core import App, journal
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.core.worktrees.merge_steps import keep_commit
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.shipping import Landing, RemoteBranch
from forkmux.model.text import listing
from forkmux.system import files
from forkmux.system.git import Git, as_user, checkout
from forkmux.workflows.ship import scratch
from forkmux.workflows.ship.content import Content
from forkmux.workflows.ship.destination import Destination
from forkmux.workflows.ship.request import LandRequest

_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")


class Committing(NamedTuple):
    """However it ends, a commit that git has made is recorded, and stays."""

    conversation: str
    common: str
    before: str | None  # the branch
    parent: str
    landing: dict[str, Any]  # as it will be, but for the new commit
    remote: dict[str, Any] | None

    def reverse(self, app: App) -> None:
        self.settle(app)

    def settle(self, app: App) -> str | None:
        """The branch's new tip, if there is one."""
        if (git := checkout.bare(self.common, app.environ)) is None:
            return None
        ref = f"refs/heads/{self.landing['branch']}"
        tip = git.resolve(ref)
        if tip == self.parent:
            git.set_ref(ref, self.before)
        if tip is None or tip in (self.parent, self.before) or not git.contains(tip, self.parent):
            return None
        self._record(app, git, tip)
        return tip

    def _record(self, app: App, git: Git, tip: str) -> None:
        fork = app.conversations.get(self.conversation)
        if not fork or not fork.worktree:
            return
        # A hook may have added a commit of its own.
        made = git.lines("rev-list", "--first-parent", "--reverse", tip, f"^{self.parent}", "--")
        landing = Landing(**self.landing)
        landing = landing._replace(commits=[*landing.commits, *made])
        kept = git.commit(git.tree(tip), [landing.given, landing.work, *landing.commits], "Landed")
        git.set_ref(fork.worktree.ref("landed"), kept)
        remote = RemoteBranch(**self.remote) if self.remote else None
        status = fork.pull_request if remote and remote.url else None
        changes = {"landing": landing, "remote_branch": remote, "pull_request": status}
        app.conversations.update(fork.id, **changes)


def has_hooks(to: Destination) -> bool:
    return scratch.has_hook(to.git, _HOOKS)


def commit(
    app: App,
    checkouts: Checkouts,
    to: Destination,
    content: Content,
    request: LandRequest,
    message: str,
    turns: int,
) -> str:
    fork, git, (parent, *merged) = checkouts.conversation, to.git, content.parents
    earlier = to.earlier.commits if to.earlier and not to.is_merged else ()
    landing = Landing(to.branch, to.onto, earlier, *content.patch, turns)._asdict()
    remote = to.remote._asdict() if to.remote else None
    step = Committing(fork.id, str(git.common), to.local, parent, landing, remote)
    ref, wanted = f"refs/heads/{to.branch}", git.commit(content.tree, [parent], "About to land")
    is_hooked = has_hooks(to)
    with (
        journal.begin(app, "land", f"the landing of {fork.name}") as steps,
        scratch.checkout_of(app, steps, checkouts, git, wanted, with_files=is_hooked) as staged,
    ):
        keep_commit(steps, git, git.commit(content.tree, content.patch, "What is being landed"))
        steps.record(step)
        git.change("update-ref", ref, parent, to.local or "")  # it fails if the branch has moved
        staged.change("symbolic-ref", "HEAD", ref)
        if merged:
            files.write(staged.private / "MERGE_HEAD", "".join(f"{one}\n" for one in merged))
        files.write(text := staged.private / "forkmux-message", message)
        flags = ["--quiet", "--cleanup=whitespace", f"--file={text}"]
        flags += [] if request.verify else ["--no-verify"]
        _, lines = as_user.shown(staged, app.progress, "commit", *flags)
        if made := step.settle(app):
            return made
    hint = "Have the fork fix what it names, and land again."
    hint += " --no-verify skips your commit hooks." if is_hooked and request.verify else ""
    cause = "git made no commit, so nothing was landed."
    raise ForkmuxError(cause, hint, detail=listing(lines[-3:]))
