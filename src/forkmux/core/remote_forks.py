"""Catching up with the forks on hosts, before they are listed."""

from collections.abc import Iterable

from forkmux.core import App
from forkmux.model.conversation import Conversation


def catch_up(app: App, *, only_open: bool = False) -> None:
    """It takes `host_timeout` at most. With no host, it does nothing."""
    if not app.config.hosts:
        return
    from forkmux.core.hosts import reports

    forks = app.conversations.on_hosts()
    if only_open:
        known = ((fork, reports.of(app, fork).report) for fork in forks)
        forks = [fork for fork, report in known if report is None or report.is_open]
    look_at(app, forks)


def look_at(app: App, forks: Iterable[Conversation]) -> None:
    from forkmux.core.hosts import polling

    for key in polling.look(app, forks):
        forget_unmade(app, key)


def forget_unmade(app: App, key: str) -> None:
    """Its connection was cut, and its host has since said that it has no such fork."""
    from forkmux.core.hosts import unanswered
    from forkmux.core.runs.steps import ConversationAdded
    from forkmux.core.worktrees import steps
    from forkmux.store.hosts.tables import RemoteForks
    from forkmux.system import processes
    from forkmux.system.git import checkout

    if (fork := app.conversations.get(key)) is None:
        return
    worktree = fork.worktree
    if worktree and (common := checkout.repository_of(worktree.origin, app.environ)):
        maker = processes.myself().identity
        steps.Made(str(common), worktree.path, worktree.branch, worktree.base, maker).reverse(app)
    ConversationAdded(key).reverse(app)
    RemoteForks(app.database).drop(key)
    unanswered.forget(app, key)
    app.notice(f"{fork.host} never made {fork.name}, as the connection was cut.")
