"""Asking the forge about a fork's pull request."""

from forkmux.core import App
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation
from forkmux.model.shipping import PullRequest
from forkmux.system.forges import choice
from forkmux.system.git import checkout


def refresh(app: App, fork: Conversation, *, warn: bool = False) -> PullRequest:
    """It is stored only for a fork that was landed with `--pr`. A failure makes it unknown."""
    if fork.pull_request and fork.pull_request.state == "merged":
        return fork.pull_request
    remote = fork.remote_branch
    git = fork.worktree and checkout.at(fork.worktree.origin, app.environ)
    status = PullRequest("unknown")
    if git and remote and remote.url:
        try:
            status = choice.of_pull_request(git, remote.remote, remote.url).status(remote.url)
        except ForkmuxError as error:
            if warn:
                app.warn(f"The state of {remote.url} is unknown. {error.cause} {error.detail}")
    now = app.conversations.get(fork.id)
    if now and now.remote_branch == remote and now.pull_request not in (None, status):
        app.conversations.update(fork.id, pull_request=status)
    return status
