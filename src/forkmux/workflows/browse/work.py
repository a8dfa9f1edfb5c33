"""What the screens tell of a fork's work, where no command tells the same."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from forkmux.core import App
from forkmux.core.conversations import ConversationState, successors, transcripts
from forkmux.core.runs import opening
from forkmux.core.worktrees import checking, merging
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model import ForkmuxError
from forkmux.model.conversation import Conversation
from forkmux.model.turns import Turn
from forkmux.store import project_file
from forkmux.system.files import tail
from forkmux.system.git import diffs
from forkmux.system.git.checkout import git_folder
from forkmux.workflows.browse.entry import OnHost, Summary, Verdict

_END_OF_LOG = 200_000  # bytes
_MOST_FILES = 30  # of a fork's changed files, that are watched


def summary(app: App, fork: Conversation) -> Summary:
    """For one on a host, of its work as that was last fetched."""
    with looking(app, [fork]):
        checkouts = checkouts_of(app, fork, pull=False)
        commit = merging.fork_now(app, checkouts.fork)
        files = diffs.changes(checkouts.fork, merging.merge_base_of(checkouts, commit), commit)
        known = checking.known(app, checkouts, commit)
    check = Verdict(known.check.passed, known.is_stale, known.check.seconds) if known else None
    return Summary(str(checkouts.fork.common), tuple(files), check)


def fetch(app: App, fork: Conversation) -> bool:
    """Bring the work of a fork on a host here. False if that has failed."""
    from forkmux.core.hosts import reports
    from forkmux.core.worktrees import pulling

    with suppress(ForkmuxError, OSError), looking(app, [fork]):
        if reports.of(app, fork).is_current:  # the fetch before this one may have met silence
            checkouts = checkouts_of(app, fork, pull=False)
            pulling.pull(app, fork, checkouts.fork, checkouts.parent, between_turns=False)
            return True
    return False


def telling_paths(fork: Conversation, known: Summary | None) -> list[str]:
    """A few paths that most changes to its work would touch.

    A commit, a merge and a check each replace a file in the worktree's own git folder.
    """
    assert fork.worktree is not None
    top = fork.worktree.path
    paths = {top, os.path.join(fork.worktree.origin, project_file.NAME)}
    with suppress(OSError):
        paths.add(str(git_folder(top)))
    if known:
        paths.add(os.path.join(known.repository, fork.worktree.base))  # which an apply moves
        changed = [os.path.join(top, file.path) for file in known.files[:_MOST_FILES]]
        paths |= {*changed, *map(os.path.dirname, changed)}
    return list(paths)


@contextmanager
def looking(app: App, forks: Iterable[Conversation]) -> Iterator[None]:
    """A deletion takes it too, or it would find a screen's own git at work in the worktree.

    Each machine has its own lock, so a host that is silent holds up only its own forks.
    """
    hosts = {fork.host for fork in forks}
    with ExitStack() as locks:
        for host in sorted(filter(None, hosts)):
            locks.enter_context(app.lock(f"looking-{host}"))
        if None in hosts:
            locks.enter_context(app.lock("looking"))
        yield


def with_its_forks(app: App, top: Conversation) -> list[Conversation]:
    return [top, *filter(None, map(app.conversations.get, app.conversations.below(top.id)))]


def on_host(app: App, fork: Conversation) -> OnHost | None:
    if not fork.host:
        return None
    from forkmux.core.conversations import remote

    return OnHost.of(remote.state_of(app, fork))


def checkouts_for(app: App, conversation: Conversation) -> Checkouts:
    """Its own worktree, or the one that it shares."""
    return checkouts_of(app, opening.worktree_owner(app, conversation) or conversation)


def turns_since_landing(app: App, state: ConversationState) -> list[Turn]:
    fork, turns = state.conversation, transcripts.turns_if_readable(app, state)
    own = successors.turns_of_work(app, fork, turns)
    return own[fork.landing.turns if fork.landing else 0 :]


def end_of_log(path: str) -> str:
    return tail(path, _END_OF_LOG).decode(errors="replace")
