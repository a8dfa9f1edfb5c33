"""Giving a fork its own worktree."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from forkmux.core import App
from forkmux.core.conversations import ConversationState
from forkmux.core.journal import Steps
from forkmux.core.project import commands, supplied, supplying, trust
from forkmux.core.runs import ports
from forkmux.core.worktrees import merging, mirrors, notes, rule_files
from forkmux.core.worktrees.steps import Made
from forkmux.model import ForkmuxError, NamedTuple, UsageError, few, lanes
from forkmux.model.conversation import Conversation, Worktree
from forkmux.model.turns import turns_to_keep
from forkmux.store.config import Config
from forkmux.store.project_file import WorktreeConfig
from forkmux.system import paths, processes
from forkmux.system.git import Git, checkout, diffs, snapshots, submodules, worktrees

Result = TypeVar("Result")


class Start(NamedTuple):
    """A parent's files at one moment. Any number of forks can start from it."""

    git: Git
    commit: str
    subfolder: str
    taken: float
    config: WorktreeConfig  # trusted
    ref: str | None = None  # set if these are the files of a ref, and not the parent's
    turn: int | None = None  # set if they are the parent's as they were after so many turns
    # For a fork's work on its way to another machine:
    base: str | None = None  # what that fork and its parent last had in common
    source: Git | None = None  # its checkout
    work: str | None = None  # files from a host, which replace these once the set-up has run


def at_turn(app: App, parent: ConversationState, at: int) -> Start:
    """The parent's files after that turn. Only the agents' settings are today's."""
    from forkmux.core.checkpoints import history, recording, then

    git = then.checkout_of(app, parent)
    turns = history.of(app, parent)
    keep = turns_to_keep(at, len(turns))
    wanted, caveat = then.after(app, parent, turns, keep)
    config = trust.config(app, git)
    own, now = wanted.store.git(app.environ), recording.look(app, git).tree or ""
    then.require_same_repository(git, wanted)
    settings = list(filter(rule_files.is_settings, diffs.paths(own, wanted.tree, now)))
    if settings:
        app.notice(f"The fork gets today's {few(settings)}, so that it may do no more than now.")
    if caveat:
        app.warn(caveat)
    if skipped := wanted.checkpoint.skipped:
        app.notice(f"That checkpoint left out {few(skipped)}.")
    tree = snapshots.with_paths_from(own, wanted.tree, now, settings)
    wanted = wanted._replace(checkpoint=wanted.checkpoint._replace(tree=tree))
    commit = then.commit_in(git, wanted, merging.PARENT_SNAPSHOT)
    subfolder = os.path.relpath(os.path.realpath(parent.conversation.cwd), git.top)
    return Start(git, commit, subfolder, time.time(), config, turn=keep)


def at_ref(git: Git, cwd: str, ref: str, config: WorktreeConfig) -> Start:
    """The files of a full ref or a commit, with nothing of the parent's."""
    commit = git.run("rev-parse", f"{ref}^{{commit}}")
    subfolder = os.path.relpath(os.path.realpath(cwd), git.top)
    has_it = subfolder != "." and git.resolve(f"{commit}:{subfolder}")
    origin = worktrees.users_checkout(git)  # it owes nothing to a fork that it was asked for in
    return Start(origin, commit, subfolder if has_it else ".", time.time(), config, ref)


def snapshot(app: App, cwd: str) -> Start | None:
    """None if `cwd` is in no repository."""
    git = checkout.containing(cwd, app.environ)
    if git is None:
        return None
    config = trust.config(app, git)
    merging.require_settled(git, "it cannot be forked")
    subfolder = os.path.relpath(os.path.realpath(cwd), git.top)
    with app.progress_if_slow("Taking a snapshot of the files"), app.repository_lock(git.common):
        tree, head = notes.files_now(app, git), git.resolve("HEAD")
    hidden = subfolder != "." and not git.resolve(f"{tree}:{subfolder}")
    if hidden and git.ask("check-ignore", "--", f"./{subfolder}") is not None:
        raise ForkmuxError(
            f"The repository {paths.short(git.top)} ignores {subfolder}, so a worktree would have "
            "none of its files.",
            "Run `git init` in that folder, or add --no-worktree.",
        )
    unchanged = head and git.tree(head) == tree
    commit = head if head and unchanged else git.commit(tree, [head], merging.PARENT_SNAPSHOT)
    return Start(git, commit, subfolder, time.time(), config)


def create(
    app: App, steps: Steps, fork: Conversation, start: Start, *, for_agent: bool = True
) -> Conversation:
    """Returns the fork as it is in its worktree, which is ready to work in."""
    fork, git = check_out(app, steps, fork, start, for_agent=for_agent)
    fork = set_up(app, steps, fork, git, start.config)
    if start.work:
        _take_work(app, git, fork, start.commit, start.work)
    return fork


def check_out(
    app: App, steps: Steps, fork: Conversation, start: Start, *, for_agent: bool = True
) -> tuple[Conversation, Git]:
    """All that comes from the parent's checkout."""
    origin = start.git
    included, venvs = worktrees.included(origin)
    git, worktree = _register(app, steps, fork, start)
    with app.progress_if_slow(f"Checking out the files for {fork.name}"):
        copies = worktrees.check_out(git, origin, merging.users_files(origin, included))
        submodules.fill(git, origin)
        if for_agent:
            copies += rule_files.carry(app, origin, git, start.subfolder)
        supplied.record(app, git, [], copies)
    fork = _placed(app, fork, git, worktree, start)
    supplying.report_venvs(app, venvs)
    supplying.supply(app, start.config, origin, git)
    return fork, git


def set_up(
    app: App, steps: Steps, fork: Conversation, git: Git, config: WorktreeConfig
) -> Conversation:
    if config.setup and config.teardown:
        steps.record(commands.SetUpBegun(fork.id))
    try:
        fork = commands.set_up(app, fork, git, config)
    except commands.SetupFailed as error:
        error.cause = f"{error.failure}, so no fork was made."
        raise
    supplied.mark_ready(git)
    return fork


def mirror(
    app: App,
    steps: Steps,
    fork: Conversation,
    start: Start,
    project: str,
    meanwhile: Callable[[], Result],
) -> tuple[Conversation, Result]:
    """For a fork on a host. `meanwhile` waits for the network while git fills the index."""
    from concurrent.futures import ThreadPoolExecutor

    git, worktree = _register(app, steps, fork, start)
    with ThreadPoolExecutor() as pool:
        filled = pool.submit(mirrors.begin, git, project, start.commit)
        result = meanwhile()
    filled.result()
    return _placed(app, fork, git, worktree, start), result


def _register(app: App, steps: Steps, fork: Conversation, start: Start) -> tuple[Git, Worktree]:
    origin = start.git
    _require_pathspecs(origin, start.subfolder, fork.lane)
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{fork.id[:6]}"
    base, where = f"refs/forkmux/{fork.id}/base", f"@{_slug(fork.host)}" if fork.host else ""
    with app.repository_lock(origin.common):
        path = _home(app, origin) / f"{_slug(fork.name)}-{fork.id[:6]}{where}"
        if os.path.lexists(path):
            raise ForkmuxError(f"{path} is in the way of the new worktree.", "Try again.")
        branch = worktrees.free_branch(origin, [_slug(fork.agent), stamp])
        steps.record(Made(str(origin.common), str(path), branch, base, processes.myself().identity))
        origin.set_ref(base, start.base or start.commit)
        git = worktrees.register(origin, path, branch, start.commit)
    return git, Worktree(str(path), branch, base, str(origin.top), start.ref)


def _placed(
    app: App, fork: Conversation, git: Git, worktree: Worktree, start: Start
) -> Conversation:
    cwd = Path(worktree.path, start.subfolder)
    cwd.mkdir(parents=True, exist_ok=True)
    _warn_of_overlaps(app, git, start, fork.lane)
    app.conversations.update(fork.id, cwd=str(cwd), worktree=worktree)
    return fork._replace(cwd=str(cwd), worktree=worktree, port=ports.of(app, fork))


def _take_work(app: App, git: Git, fork: Conversation, given: str, work: str) -> None:
    """It may not replace what the set-up has made, nor add a program to the agent's PATH."""
    merging.require_clear_way(app, git, given, work)
    venv = fork.worktree.venv if fork.worktree else None
    if venv and any(
        name.lower().startswith(f"{venv.lower()}/") for name in diffs.paths(git, given, work)
    ):
        cause = f"The work has files in {venv}, whose programs would run here."
        raise ForkmuxError(cause, "Have the fork take them out of git, and try again.")
    git.run("-c", "checkout.workers=0", "reset", "--quiet", "--hard", work, "--")
    submodules.follow(git, given, work)
    if not Path(fork.cwd).resolve().is_relative_to(git.top):
        cause = f"The work has replaced {paths.short(fork.cwd)} with a link to somewhere else."
        raise ForkmuxError(cause, "Have the fork take that back, and try again.")
    Path(fork.cwd).mkdir(parents=True, exist_ok=True)


def _slug(text: str) -> str:
    """Safe in a path, a ref and a config pattern."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", text)[:60].strip("-") or "fork"


def _home(app: App, git: Git) -> Path:
    if worktrees.is_adopted(git):  # a fork of a fork
        return git.top.parent
    home = (git.top.parent / Path(app.config.worktree_dir).expanduser()).resolve()
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    # A container's /app, or a home folder, has no room beside it.
    if app.config.worktree_dir == Config().worktree_dir and not os.access(nearest, os.W_OK):
        return paths.xdg("XDG_DATA_HOME", ".local/share").resolve() / "forkmux/worktrees"
    return home


def _require_pathspecs(git: Git, subfolder: str, lane: tuple[str, ...]) -> None:
    if lane and (result := git.attempt("-C", subfolder, "ls-files", "--", *lane)).code:
        cause = f"git does not accept the lane {lanes.shown(lane)}."
        hint = "Give pathspecs inside the repository, relative to the parent's folder."
        raise UsageError(cause, hint, detail=result.complaint)


def _warn_of_overlaps(app: App, git: Git, start: Start, lane: tuple[str, ...]) -> None:
    def covered(subfolder: str, pathspecs: tuple[str, ...]) -> set[str]:
        if not (git.top / subfolder).is_dir():
            return set()
        return set(git.fields("-C", subfolder, "ls-files", "-z", "--full-name", "--", *pathspecs))

    for sibling in app.conversations.all() if lane else ():
        theirs = sibling.worktree
        # Forks made from this same snapshot are a race, and share their lane by design.
        if not (theirs and sibling.lane and sibling.created < start.taken):
            continue
        if theirs.origin != str(start.git.top):
            continue
        subfolder = os.path.relpath(sibling.cwd, theirs.path)
        both = sorted(covered(start.subfolder, lane) & covered(subfolder, sibling.lane))
        if both or (subfolder == start.subfolder and lanes.nested(lane, sibling.lane)):
            whose = f"{sibling.name} ({lanes.shown(sibling.lane)})"
            app.warn(f"The lane overlaps that of {whose}" + (f": {few(both)}." if both else "."))
