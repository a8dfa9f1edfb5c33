"""Pushing a landed branch, and opening its pull request."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from forkmux.core import App, journal
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.changes import Change, Commit
from forkmux.model.conversation import Conversation
from forkmux.model.shipping import PullRequest, RemoteBranch
from forkmux.system.forges import choice
from forkmux.system.forges.base import Proposal
from forkmux.system.git import Git, diffs, merges, refs, remotes
from forkmux.workflows.ship import scratch
from forkmux.workflows.ship.content import Content
from forkmux.workflows.ship.destination import Destination
from forkmux.workflows.ship.request import LandRequest


class Outgoing(NamedTuple):
    """All that would leave this machine."""

    remote: RemoteBranch
    url: str  # of the remote
    message: str | None  # of the commit that is yet to be made
    commits: list[Commit]  # the others that the remote lacks
    not_the_forks: list[Commit]  # among those
    files: list[Change]  # what they all change together
    proposal: Proposal | None
    elsewhere: str | None  # the repository that gets the pull request, if it is not the remote
    lacks_base: bool  # the remote has no branch for the pull request to go into


def outgoing(
    to: Destination, content: Content, message: str | None, request: LandRequest
) -> Outgoing | None:
    """None if the remote has it all, and no pull request is to be opened."""
    git, remote = to.git, to.remote
    assert remote is not None
    whole = git.commit(content.tree, content.parents, "What would be pushed")
    # Of a branch that has moved on since the last fetch, we know only what it had then.
    tracked = (f"refs/remotes/{remote.remote}/{name}" for name in to.heads)
    theirs = os.fsencode("".join(f"^{one}\n" for one in (*to.heads.values(), *tracked)))
    listing = "rev-list", "--reverse", "--ignore-missing", "--boundary", "--stdin", whole
    listed = git.run(*listing, stdin=theirs).split()
    lacked = [commit for commit in listed if not commit.startswith("-") and commit != whole]
    shared = [commit[1:] for commit in listed if commit.startswith("-")]
    proposal = elsewhere = None
    if request.pull_request and not remote.url:
        proposal = _proposal(to, message, request.draft)
        elsewhere = choice.of_remote(git, remote.remote).other_target()
    if message is None and not proposal and to.heads.get(remote.name) == to.tips[0]:
        return None
    commits, landed = diffs.described(git, lacked), to.earlier.commits if to.earlier else ()
    start = merges.merge_base(git, whole, *shared) if shared else git.run("mktree")
    return Outgoing(
        remote=remote,
        url=remotes.shown_url(git, remote.remote),
        message=message,
        commits=commits,
        not_the_forks=[c for c in commits if not any(one.startswith(c.id) for one in landed)],
        files=diffs.changes(git, start or whole, content.tree),
        proposal=proposal,
        elsewhere=elsewhere,
        lacks_base=bool(proposal and proposal.base and proposal.base not in to.heads)
        and not elsewhere,
    )


def _proposal(to: Destination, message: str | None, draft: bool) -> Proposal:
    """Its title and text are those of the branch's first commit, followed by any later ones."""
    assert to.remote is not None
    landed = to.earlier.commits if to.earlier and not to.is_merged else ()
    messages = [diffs.message(to.git, c) for c in landed if refs.commit_of(to.git, c)]
    title, _, body = "\n\n".join(filter(None, [*messages, message])).strip().partition("\n")
    base = remotes.counterpart(to.git, to.onto)[1]
    if base == to.remote.name:  # the work was added to a branch of the user's
        base = None
    return Proposal(to.remote.name, base, title.strip(), body.strip(), draft)


def push(app: App, checkouts: Checkouts, to: Destination, commit: str) -> RemoteBranch:
    assert to.remote is not None
    fork, remote = checkouts.conversation, to.remote._replace(pushed=commit)
    if to.heads.get(remote.name) != commit:
        with _place_to_push_from(app, checkouts, to, commit) as git:
            remotes.push(git, remote.remote, to.branch, remote.name, app.progress)
    app.conversations.update(fork.id, remote_branch=remote)
    return remote


@contextmanager
def _place_to_push_from(app: App, checkouts: Checkouts, to: Destination, tip: str) -> Iterator[Git]:
    """A pre-push hook judges the files around it, which should be those that are pushed."""
    assert to.remote is not None
    if not scratch.has_hook(to.git, ["pre-push"]) or remotes.is_relative(to.git, to.remote.remote):
        yield to.git
        return
    with (
        journal.begin(app, "land", f"the push of {to.branch}") as steps,
        scratch.checkout_of(app, steps, checkouts, to.git, tip, with_files=True) as git,
    ):
        git.change("symbolic-ref", "HEAD", f"refs/heads/{to.branch}")
        yield git


def propose(
    app: App, fork: Conversation, to: Destination, remote: RemoteBranch, proposal: Proposal
) -> RemoteBranch:
    try:
        with app.progress_if_slow("Opening the pull request"):
            remote = remote._replace(url=choice.of_remote(to.git, remote.remote).open(proposal))
    except ForkmuxError as error:
        error.cause = f"{to.branch} is pushed, but has no pull request: {error.cause}"
        raise
    status = PullRequest("draft" if proposal.draft else "open")
    app.conversations.update(fork.id, remote_branch=remote, pull_request=status)
    return remote
