"""Landing a fork's work, from first to last."""

from collections.abc import Callable

from forkmux.core import App
from forkmux.core.call import Question
from forkmux.core.conversations import ConversationState, successors, transcripts
from forkmux.core.worktrees import changes, exclusive, merging
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model import ForkmuxError, NamedTuple, UsageError, few
from forkmux.model.changes import Change
from forkmux.model.shipping import PullRequest, RemoteBranch, short_ref
from forkmux.model.turns import Turn
from forkmux.system import files
from forkmux.system.git import as_user, diffs
from forkmux.workflows.ship import cautions, committing, content, destination, message, publishing
from forkmux.workflows.ship.content import Content
from forkmux.workflows.ship.destination import Destination
from forkmux.workflows.ship.request import LandRequest


class Landed(NamedTuple):
    name: str
    branch: str
    onto: str
    commit: str  # the branch's last
    is_new: bool  # this call made it
    files: list[Change]
    remote: RemoteBranch | None
    was_pushed: bool = False  # by this call
    was_proposed: bool = False


def land(
    app: App,
    state: ConversationState,
    request: LandRequest,
    agree: Callable[[publishing.Outgoing], None],
    agree_to_hooks: Callable[[Question], None],
) -> Landed:
    """`agree` is shown what would leave the machine, before anything is made. It raises for no.

    So does `agree_to_hooks`, which is asked only about files from a host.
    """
    _check(request)
    with app.lock(f"land-{state.conversation.id}"):
        fork = app.conversations.get(state.conversation.id) or state.conversation
        checkouts = checkouts_of(app, fork, pull=False)
        work = _finished_work(app, checkouts, request.timeout)
        to = destination.find(app, checkouts, request)
        with app.progress_if_slow(f"Collecting the work of {state.name}"):
            new = content.compose(checkouts, work.commit, to)
        has_landed = to.earlier or (fork.landing and to.local)
        if not new.is_new and (to.is_merged or not has_landed):
            raise _nothing_to_land(checkouts, to)
        if new.is_new or to.local != to.tips[0]:
            destination.require_not_checked_out(to)
        cautions.report(app, work, to, new)
        if fork.host and new.is_new and committing.has_hooks(to):
            agree_to_hooks(Question(f"Your commit hooks may run code from {fork.host}. Go on?"))
        turns = _own_turns(app, state)
        text = _message(checkouts, to, new, request, turns) if new.is_new else None
        outgoing = publishing.outgoing(to, new, text, request) if request.push else None
        if outgoing:
            agree(outgoing)
        if text:
            commit = committing.commit(app, checkouts, to, new, request, text, len(turns))
            files.remove(message.draft_file(checkouts).parent)
        elif (commit := to.tips[0]) != to.local:  # others have added to it
            to.git.change("update-ref", f"refs/heads/{to.branch}", commit, to.local or "")
        if (tree := to.git.tree(commit)) != new.tree:
            app.notice(f"Your hooks have changed {few(diffs.paths(to.git, new.tree, tree))}.")
            new = new._replace(tree=tree, files=diffs.changes(to.git, new.parents[0], tree))
            if outgoing and (outgoing := publishing.outgoing(to, new, text, request)):
                agree(outgoing)
        landed = Landed(state.name, to.branch, to.onto, commit, new.is_new, new.files, to.remote)
        return _publish(app, checkouts, to, landed, outgoing, request) if request.push else landed


def _check(request: LandRequest) -> None:
    if request.draft and not request.pull_request:
        raise UsageError("--draft is for a pull request.", "Add --pr.")
    if request.message is not None and not request.message.strip():
        raise UsageError("The message is empty.", "Give some text, or leave out -m.")


def _finished_work(app: App, checkouts: Checkouts, timeout: float | None) -> changes.Work:
    """Its files between two turns. It may go on working while they land."""

    def take(require_idle: exclusive.RequireIdle) -> changes.Work:
        work = changes.measured(checkouts, merging.resolved_work(app, checkouts))
        require_idle()
        return work

    return exclusive.run(app, checkouts, [checkouts.fork.top], timeout, take)


def _own_turns(app: App, state: ConversationState) -> list[Turn]:
    """They only make the default message, so a history that cannot be read stops nothing."""
    turns = transcripts.turns_if_readable(app, state)
    return successors.turns_of_work(app, state.conversation, turns)


def _nothing_to_land(checkouts: Checkouts, to: Destination) -> ForkmuxError:
    name, onto = checkouts.conversation.name, short_ref(to.onto)
    cause = f"{name} has no work that {onto} lacks."
    return ForkmuxError(cause, "Once it is closed, `forkmux clean` removes it.")


def _message(
    checkouts: Checkouts, to: Destination, new: Content, request: LandRequest, turns: list[Turn]
) -> str:
    as_user.require_identity(to.git)
    if request.message is not None:
        return request.message
    if not new.files:
        text = f"Merge the new commits of {to.branch}\n"
    else:
        since = turns[to.earlier.turns if to.earlier else 0 :]
        text = message.default(checkouts, since, is_first=to.earlier is None)
    text = message.saved(checkouts) or text
    return message.edited(to.git, checkouts, text, to.branch, new.files) if request.edit else text


def _publish(
    app: App,
    checkouts: Checkouts,
    to: Destination,
    landed: Landed,
    outgoing: publishing.Outgoing | None,
    request: LandRequest,
) -> Landed:
    fork = checkouts.conversation
    remote = publishing.push(app, checkouts, to, landed.commit)
    was_pushed = to.heads.get(remote.name) != landed.commit
    if outgoing and outgoing.proposal:
        remote = publishing.propose(app, fork, to, remote, outgoing.proposal)
    elif remote.url and (request.pull_request or fork.pull_request):
        known = (app.conversations.get(fork.id) or fork).pull_request or PullRequest("unknown")
        # Its checks were those of the commit before.
        status = known._replace(checks=None) if was_pushed else known
        app.conversations.update(fork.id, pull_request=status)
    was_proposed = bool(outgoing and outgoing.proposal)
    return landed._replace(remote=remote, was_pushed=was_pushed, was_proposed=was_proposed)
