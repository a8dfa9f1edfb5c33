"""`new`: the files that an agent with no parent conversation starts from."""

from forkmux.core import App
from forkmux.core.call import Question
from forkmux.core.project import trust
from forkmux.core.worktrees import creation
from forkmux.model import Declined, ForkmuxError, NeedsUser, UsageError
from forkmux.model.conversation import Context
from forkmux.model.shipping import RemoteBranch
from forkmux.system import files
from forkmux.system.forges import choice
from forkmux.system.forges.base import Forge, Source
from forkmux.system.git import Git, checkout, refs, remotes
from forkmux.workflows.fork.request import ForkRequest


def with_start(
    app: App, request: ForkRequest, base: str | None, number: int | None, *, yes: bool = False
) -> ForkRequest:
    """From the ref `base`, from the pull request `number`, or else from the files as they are."""
    _check(request, base, number)
    request = request._replace(parentless=True, context=Context.NONE)
    if not request.worktree:
        return request
    git = checkout.containing(app.call.cwd, app.environ)
    if git is None:
        cause = "This folder is not in a git repository, so it can have no worktree."
        raise ForkmuxError(cause, "Run `git init`, or add --no-worktree.")
    if number is not None:
        return _from_pull_request(app, request, git, number, yes=yes)
    if base is None:
        return request
    ref = refs.full(git, base, "--base")
    return request._replace(start=creation.at_ref(git, app.call.cwd, ref, trust.config(app, git)))


def _check(request: ForkRequest, base: str | None, number: int | None) -> None:
    of_a_parent = (request.source, request.session, request.at, request.summarize, request.excerpt)
    has_history = request.files_then or request.context not in (None, Context.NONE)
    if has_history or any(option is not None for option in of_a_parent):
        cause = "`new` has no parent conversation, so there is no history to choose."
        raise UsageError(cause, "Use `forkmux fork` to go on from a conversation.")
    if base is not None and number is not None:
        raise UsageError("--base and --pr both say where to start.", "Keep one of them.")
    if not request.worktree and (base is not None or number is not None):
        raise UsageError("--base and --pr need a worktree.", "Leave out --no-worktree.")


def _from_pull_request(
    app: App, request: ForkRequest, git: Git, number: int, *, yes: bool
) -> ForkRequest:
    config = trust.config(app, git)
    remote = "upstream" if "upstream" in remotes.names(git) else remotes.for_pushing(git, "HEAD")
    forge = choice.of_remote(git, remote)
    forge.require_installed()
    if (usual := forge.target.remote) is None:
        cause = f"{forge.program} is set to use {forge.target.path}, which is not a remote here."
        raise ForkmuxError(cause, "Add it with `git remote add upstream URL`.")
    with app.progress_if_slow(f"Fetching pull request {number}"):
        source = forge.source(number)
        remote = _remote_of(git, source, usual)
    if source.is_foreign and not yes:
        _agree_to_foreign(app, source)
    with app.progress_if_slow(f"Fetching pull request {number}"):
        ref, remote_branch = _fetch(git, remote, forge, number, source)
    return request._replace(
        start=creation.at_ref(git, app.call.cwd, ref, config),
        remote_branch=remote_branch,
        stem=f"pr-{number}",
    )


def _remote_of(git: Git, source: Source, usual: str) -> str:
    """The forge's command may have passed over a host. After a renaming, no remote fits."""
    url = source.url.lower()
    places = remotes.places(git).items()
    fitting = [name for name, place in places if f"/{place.path.lower()}/" in url]
    return fitting[0] if fitting and usual not in fitting else usual


def _fetch(
    git: Git, remote: str, forge: Forge, number: int, source: Source
) -> tuple[str, RemoteBranch | None]:
    """The ref or commit to start from, and the branch that `land --push` can add to."""
    if not source.is_foreign and source.branch in remotes.heads(git, remote):
        ref = f"refs/remotes/{remote}/{source.branch}"
        remotes.fetch(git, remote, f"refs/heads/{source.branch}", ref)
        return ref, RemoteBranch(remote, source.branch, url=source.url)
    passing = f"refs/forkmux/fetched/{files.new_id()}"
    try:
        remotes.fetch(git, remote, forge.head_ref.format(number=number), passing)
        return git.run("rev-parse", passing), None
    finally:
        git.set_ref(passing, None)


def _agree_to_foreign(app: App, source: Source) -> None:
    """The user trusted the commands, and not the files that those would now run."""
    cause = (
        f"{source.url} comes from another repository. The set-up, and any hooks that it gives the "
        "agent, would run its code as you."
    )
    if app.call.ask is None:
        raise NeedsUser(cause, "Read it first, and add --yes to go ahead.")
    if not app.call.ask(Question(f"{cause} Go on?")):
        raise Declined
