"""Where a fork's work is to land: on which branch, after which commits, and on which remote."""

import itertools

from forkmux.core import App
from forkmux.core.worktrees import pull_requests
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import ForkmuxError, NamedTuple, NeedsUser, UsageError
from forkmux.model.conversation import Conversation
from forkmux.model.shipping import Landing, PullRequest, RemoteBranch, short_ref
from forkmux.system import paths
from forkmux.system.forges import choice
from forkmux.system.git import Git, history, patches, refs, remotes, worktrees
from forkmux.workflows.ship.request import LandRequest


class Destination(NamedTuple):
    git: Git  # the user's checkout
    branch: str
    onto: str  # a full ref, or a commit
    onto_commit: str
    local: str | None  # where the branch is now, if it exists
    tips: list[str]  # what the new commit follows: two if the branch and the remote's have parted
    earlier: Landing | None  # the landing whose work the tips have already
    remote: RemoteBranch | None
    heads: dict[str, str]  # the remote's branches, if it has been asked for them
    is_merged: bool = False  # the earlier landing's branch is done with, and this is a new one


def find(app: App, checkouts: Checkouts, request: LandRequest) -> Destination:
    fork, git = checkouts.conversation, worktrees.users_checkout(checkouts.parent)
    earlier, remote = fork.landing, fork.remote_branch
    is_same_branch = earlier is None or request.branch in (None, earlier.branch)
    onto = _onto(git, checkouts, request, earlier if is_same_branch else None)
    onto_commit = _commit_to_build_on(git, onto)
    status = _status(app, checkouts, request)
    is_merged = _is_merged(git, fork, onto, onto_commit, status)
    if is_merged or not is_same_branch or (request.onto and not earlier):
        remote = None
    if not (is_merged or is_same_branch):
        earlier = None
    if remote and status and status.state == "closed" and request.pull_request:
        app.notice(f"{remote.url} was closed, so another pull request will be opened.")
        remote = remote._replace(url=None)
    remote_name, heads = _remote(app, git, onto, remote, request)
    if earlier and not is_merged:
        branch = earlier.branch
    else:
        branch = _new_branch(git, fork.name, request.branch, onto, {} if remote else heads)
    if remote_name and not remote:
        remote = RemoteBranch(remote_name, branch)
    local = git.resolve(f"refs/heads/{branch}")
    found = Destination(
        git, branch, onto, onto_commit, local, [], earlier, remote, heads, is_merged
    )
    return _with_tips(app, found, request)


def _onto(git: Git, checkouts: Checkouts, request: LandRequest, earlier: Landing | None) -> str:
    if request.onto is not None:
        onto = refs.full(git, request.onto, "--onto")
        if earlier and onto != earlier.onto:
            cause = f"The branch {earlier.branch} is on top of {short_ref(earlier.onto)}."
            raise UsageError(cause, "To land on top of something else, name a new --branch.")
        return onto
    if earlier:
        return earlier.onto
    if checkouts.worktree.start:
        return checkouts.worktree.start
    return f"refs/heads/{branch}" if (branch := git.branch()) else git.run("rev-parse", "HEAD")


def _commit_to_build_on(git: Git, onto: str) -> str:
    if (commit := refs.commit_of(git, onto)) is None:
        cause = f"{short_ref(onto)} has no commits or is gone, so nothing can land on it."
        raise ForkmuxError(cause, "Commit there first, or name another with --onto and --branch.")
    _require_no_snapshots(git, commit, short_ref(onto))
    return commit


def _require_no_snapshots(git: Git, commit: str, name: str) -> None:
    """But for any that the user has made part of their own history."""
    if history.ours(git, commit, "--remotes", *filter(None, [git.resolve("HEAD")])):
        cause = f"{name} has forkmux's snapshots of uncommitted files, which must not be published."
        raise ForkmuxError(cause, "Land on a branch of your own, with --onto and --branch.")


def _status(app: App, checkouts: Checkouts, request: LandRequest) -> PullRequest | None:
    """Asked for only on the way to a push."""
    fork = checkouts.conversation
    if request.push and fork.remote_branch and fork.remote_branch.url:
        return pull_requests.refresh(app, fork, warn=True)
    return fork.pull_request


def _is_merged(
    git: Git, fork: Conversation, onto: str, commit: str, status: PullRequest | None
) -> bool:
    """Whether `onto` has what was landed before. Raises if only the forge has it."""
    earlier, remote = fork.landing, fork.remote_branch
    own_names = (earlier and earlier.branch, remote and remote.name)
    is_own_branch = (name := remotes.counterpart(git, onto)[1]) is not None and name in own_names
    if earlier and not is_own_branch and patches.has_branch(git, commit, earlier.commits[-1]):
        return True
    if not status or status.state != "merged":
        return False
    cause = f"The pull request of {fork.name} has been merged"
    if is_own_branch:
        raise NeedsUser(f"{cause}.", "Land any new work with --onto and a new --branch.")
    merge = status.merged_as and refs.commit_of(git, status.merged_as)
    if merge and git.contains(commit, merge):
        return earlier is not None
    hint = "Pull, and land again. Any new work then gets a new branch."
    raise NeedsUser(f"{cause}, and {short_ref(onto)} does not have that yet.", hint)


def _remote(
    app: App, git: Git, onto: str, known: RemoteBranch | None, request: LandRequest
) -> tuple[str | None, dict[str, str]]:
    if not request.push:
        return None, {}
    name = known.remote if known else remotes.for_pushing(git, onto)
    if request.pull_request:
        choice.of_remote(git, name).require_installed()
    with app.progress_if_slow(f"Asking {name} what it has"):
        return name, remotes.heads(git, name)


def _new_branch(git: Git, fork: str, asked: str | None, onto: str, heads: dict[str, str]) -> str:
    taken = [*refs.branches(git), *heads]
    if asked is None:
        stem = refs.branch_name_from(fork.replace("/", "-"))
        numbered = (f"{stem}-{number}" for number in itertools.count(2))
        free = (name for name in itertools.chain([stem], numbered) if not refs.clash(name, taken))
        return next(name for name in free if refs.is_branch_name(git, name))
    if not refs.is_branch_name(git, asked):
        raise UsageError(f"git does not accept {asked[:100]!r} as a branch.", "Choose another.")
    if (other := refs.clash(asked, taken)) and remotes.counterpart(git, onto)[1] != asked:
        hint = f"Choose another --branch. To add a commit to {other}, give it as --onto too."
        raise ForkmuxError(f"There is a branch {other} already.", hint)
    return asked


def _with_tips(app: App, found: Destination, request: LandRequest) -> Destination:
    git, local, remote, earlier = found.git, found.local, found.remote, found.earlier
    theirs = _remote_tip(app, found, request)
    if local and theirs and remote and not git.contains(local, theirs):
        # Someone may have rebased it there. That loses nothing of ours, if all was pushed.
        is_behind = git.contains(theirs, local) or local == remote.pushed
        tips = [theirs] if is_behind else [local, theirs]
    elif tip := local or theirs:
        tips = [tip]
    else:
        tips = [found.onto_commit]
        if not found.is_merged:  # the branch has been deleted, so all the work lands again
            earlier = None
    last = earlier.commits[-1] if earlier and not found.is_merged else None
    if last and not any(patches.has_branch(git, tip, last) for tip in tips):
        app.notice(f"{found.branch} no longer has what was landed, so all the work lands again.")
        earlier = None
    for tip in tips:
        _require_no_snapshots(git, tip, found.branch)
    return found._replace(tips=tips, earlier=earlier)


def _remote_tip(app: App, found: Destination, request: LandRequest) -> str | None:
    git, remote = found.git, found.remote
    if remote is None:
        return None
    if not request.push:
        return git.resolve(f"refs/remotes/{remote.remote}/{remote.name}")
    if (theirs := found.heads.get(remote.name)) is None:
        return None
    with app.progress_if_slow(f"Fetching {remote.name}"):
        remotes.fetch_pushed(git, remote.remote, remote.name, theirs)
    ours = found.earlier.commits if found.earlier else ()
    is_meant = remote.pushed or remote.url or remotes.counterpart(git, found.onto)[1] == remote.name
    if not is_meant and not any(git.contains(theirs, commit) for commit in ours):
        cause = f"{remote.remote} has a branch {remote.name} already, which is somebody else's."
        raise ForkmuxError(cause, "Land on another, with --branch.")
    return theirs


def require_not_checked_out(found: Destination) -> None:
    if refs.is_being_rebased(found.git, found.branch):
        cause = f"A rebase of the branch {found.branch} is under way."
        raise NeedsUser(cause, "Finish it, and land again.")
    for top, branch in found.git.checkouts().items():
        if branch == found.branch:
            cause = f"The branch {branch} is checked out in {paths.short(top)}."
            hint = "`land` changes no checkout. Switch to another branch there, or use `apply`."
            raise NeedsUser(cause, hint)
