"""Merging the parent's new work, committed or not, into a fork."""

from functools import partial
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState, transcripts
from forkmux.core.journal import Steps
from forkmux.core.runs import sending
from forkmux.core.worktrees import changes, exclusive, merge_steps, merging, notes
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of
from forkmux.model import ForkmuxError, NamedTuple, UsageError, counted
from forkmux.model.changes import Change, Commit, stat, summary
from forkmux.model.shipping import short_ref
from forkmux.model.text import block, section
from forkmux.system.git import diffs, merges, refs, snapshots


class Synced(NamedTuple):
    commits: list[Commit]
    files: list[Change]  # how the fork's files changed
    both: list[str]  # touched by both sides
    conflicts: list[str]  # left for the fork to resolve
    withdrawn: list[str]  # uncommitted work that the parent has since stashed or discarded
    untracked: list[str]  # the parent has come to ignore them, so they have left the branch
    strays: list[str]
    before: str  # a commit with the fork's files as they were
    ref: str | None  # what was merged, if not the parent's files
    note: Path | None = None  # None if there was nothing new


class Sides(NamedTuple):
    """The commits to merge. Neither has the `untracked` files."""

    fork: str
    parent: str
    untracked: list[str]
    base: str  # the fork's, afterwards
    ref: str | None = None  # set if `parent` is the commit of a ref, and not the parent's files


def sync(
    app: App,
    state: ConversationState,
    *,
    timeout: float | None = None,
    ref: str | None = None,
    from_parent: bool = False,
) -> Synced:
    """`timeout` is how long to wait for a busy fork. A conflict is in the record, not raised.

    A fork that began at a ref follows that, unless `ref` or `from_parent` says otherwise.
    """
    checkouts = checkouts_of(app, state.conversation, pull=False)
    if ref is not None and from_parent:
        raise UsageError("--with and --parent both say what to merge.", "Keep one of them.")
    if ref is not None:
        ref = refs.full(checkouts.parent, ref, "--with")
    elif not from_parent:
        ref = checkouts.worktree.start
    synced = merge_parent(app, checkouts, timeout, ref)
    if synced.note:
        to_resolve = "Resolve the conflicts that it lists"
        task = to_resolve if synced.conflicts else "Nothing else is needed"
        sending.tell(app, state, f"{transcripts.SYNC_NEWS} Read {synced.note}. {task}.")
    return synced


def merge_parent(
    app: App, checkouts: Checkouts, timeout: float | None = None, ref: str | None = None
) -> Synced:
    attempt = partial(_merge_parent, app, checkouts, ref)
    while not (synced := exclusive.run(app, checkouts, [checkouts.fork.top], timeout, attempt)):
        app.progress(f"{checkouts.conversation.name} has gone on meanwhile. Trying again…")
    return synced


def _merge_parent(
    app: App, checkouts: Checkouts, ref: str | None, require_idle: exclusive.RequireIdle
) -> Synced | None:
    """None if the fork is on a host, and has gone on there since it was pulled."""
    with (
        journal.begin(app, "sync", f"the sync of {checkouts.conversation.name}") as steps,
        app.progress_if_slow("Merging the parent's work"),
    ):
        if ref is None:
            merging.require_settled(checkouts.parent, "its files cannot be synced")
        work = changes.measured(checkouts, merging.finished_work(app, checkouts))
        sides = _sides(app, work) if ref is None else _sides_with(work, ref)
        merged = merges.trial(checkouts.fork, sides.fork, sides.parent, markers=checkouts.markers)
        synced = _foreseen(work, sides, merged)
        require_idle()
        if not (synced.commits or synced.files or synced.conflicts or synced.untracked):
            if checkouts.fork.under_way():  # the last sync's conflicts have been resolved
                merging.checkpoint(checkouts, work.commit)
            return synced
        if checkouts.conversation.host:
            from forkmux.workflows.review import remote_sync

            commits = sides.fork, sides.parent, sides.base
            there = remote_sync.merge(app, checkouts, work.commit, *commits, merged, _note(synced))
            return synced._replace(note=there) if there else None
        carry_out(app, steps, checkouts, work.commit, sides, merged)
        return synced._replace(note=write_note(app, steps, checkouts, _note(synced)))


def write_note(app: App, steps: Steps, checkouts: Checkouts, text: str) -> Path:
    folder = Path(checkouts.conversation.cwd)
    folder.mkdir(parents=True, exist_ok=True)

    def record(path: Path) -> None:
        earlier = path.read_bytes().decode(errors="replace") if path.exists() else None
        steps.record(merge_steps.NoteWritten(str(path), earlier))

    return notes.write(app, folder, "SYNC", text, replacing=record)


def _sides(app: App, work: changes.Work) -> Sides:
    checkouts, git = work.checkouts, work.checkouts.fork
    parent = merging.parent_now(app, checkouts)
    untracked = _to_untrack(app, work, parent)
    if not untracked:
        return Sides(work.commit, parent, [], parent)

    def without(commit: str, parents: list[str], message: str) -> str:
        return git.commit(snapshots.with_paths_from(git, commit, None, untracked), parents, message)

    fork = without(work.commit, [work.commit], "Untrack what the parent ignores")
    parent = without(parent, git.run("rev-parse", f"{parent}^@").split(), merging.PARENT_SNAPSHOT)
    return Sides(fork, parent, untracked, parent)


def _sides_with(work: changes.Work, ref: str) -> Sides:
    """Only the ref that it began at counts as given. Any other is news to the parent too."""
    git, worktree = work.checkouts.fork, work.checkouts.worktree
    theirs, base = commit_of(work.checkouts, ref), git.run("rev-parse", worktree.base)
    if ref == worktree.start:
        tree = merges.trial(git, theirs, base).tree
        base = git.commit(tree, [theirs, base], merging.PARENT_SNAPSHOT)
    return Sides(work.commit, theirs, [], base, ref)


def commit_of(checkouts: Checkouts, ref: str) -> str:
    if commit := refs.commit_of(checkouts.fork, ref):
        return commit
    cause = f"{checkouts.conversation.name} began at {short_ref(ref)}, which is gone."
    raise ForkmuxError(cause, "Name what to merge, with --with or --parent.")


def _to_untrack(app: App, work: changes.Work, parent: str) -> list[str]:
    """What the parent has come to ignore. On the branch, a squash would make it the user's commit.

    A file that the fork added although git ignores it there is the fork's work, and stays.
    """
    checkouts, git = work.checkouts, work.checkouts.fork
    shared = merging.ignored_by_parent(app, checkouts)
    lacked = [e.path for e in diffs.entries(git, parent, work.commit) if e.status == "A"]
    added = set(lacked) & {file.path for file in work.files}
    if new := snapshots.ignored_under(git, parent, added):  # unless the fork has changed the rules
        new = snapshots.ignored_under(git, merges.trial(git, work.commit, parent).tree, new)
    if not (shared or new):
        return []
    known = filter(None, [checkouts.parent.resolve("HEAD")])
    own = diffs.added_by(git, work.commit, *known, but_for=merging.PARENT_SNAPSHOT)
    forced = git.fields("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    return sorted({*shared, *new} - (set(own) & set(forced)))


def _foreseen(work: changes.Work, sides: Sides, merged: merges.Merged) -> Synced:
    checkouts, git = work.checkouts, work.checkouts.fork
    merge_base = merges.merge_base(git, work.commit, sides.parent) or work.merge_base
    theirs = set(diffs.paths(git, merge_base, sides.parent)) - set(sides.untracked)
    arriving = set(diffs.paths(git, sides.fork, merged.tree))
    return Synced(
        commits=new_commits(checkouts, work.commit, sides.parent if sides.ref else None),
        files=diffs.changes(git, sides.fork, merged.tree),
        both=[path for path in diffs.paths(git, merge_base, work.commit) if path in theirs],
        conflicts=merged.conflicts,
        withdrawn=[] if sides.ref else sorted(_withdrawn(checkouts, sides.parent) & arriving),
        untracked=sides.untracked,
        strays=work.strays,
        before=work.commit,
        ref=sides.ref and short_ref(sides.ref),
    )


def new_commits(checkouts: Checkouts, work: str, tip: str | None) -> list[Commit]:
    """Those that the fork lacks, of `tip` or else of the parent."""
    tip = tip or checkouts.parent.resolve("HEAD")
    return diffs.commits(checkouts.fork, tip, work) if tip else []


def _withdrawn(checkouts: Checkouts, parent: str) -> set[str]:
    """Files that the parent had changed and not committed, and that are back as they were."""
    git, base, head = checkouts.fork, checkouts.worktree.base, checkouts.parent.resolve("HEAD")
    then = head and merges.merge_base(git, base, head)
    if not then:
        return set()
    # They differ if the parent has switched to another branch since.
    last = git.users_last(base) or then
    had = set(diffs.paths(git, then, base)) & set(diffs.paths(git, last, base))
    return had - set(diffs.paths(git, then, parent))


def carry_out(
    app: App, steps: Steps, checkouts: Checkouts, work: str, sides: Sides, trial: merges.Merged
) -> None:
    """`work` is a commit of the fork's files."""
    git, base = checkouts.fork, checkouts.worktree.base
    merge = written = git.commit(trial.tree, [work, sides.parent], merging.MERGE)
    if absent := snapshots.not_checked_out(git).difference(trial.conflicts):
        tree = snapshots.with_paths_from(git, merge, sides.fork, absent)
        written = git.commit(tree, [merge], "What is checked out")
    merging.require_clear_way(app, git, sides.fork, written)
    merging.checkpoint(checkouts, work)
    merge_steps.write_files(app, steps, git, sides.fork, written, checkouts.parent)
    old_base = git.run("rev-parse", base)
    steps.record(merge_steps.Synced(str(git.top), base, old_base, work, merge, sides.base))
    if trial.conflicts:
        merges.leave_open(git, trial, sides.parent, merging.MERGE)
    else:
        snapshots.reset(git, merge)
    git.set_ref(base, sides.base)


def _note(synced: Synced) -> str:
    resolve = (
        "Edit each file so that it has what both sides meant, with no conflict markers. That is "
        "enough: you need not stage or commit. A binary file, a link, a submodule and a file that "
        "one side deleted have no markers: replace it, delete it, or `touch -h` it to keep it."
    )
    withdrawn = (
        "The parent has stashed or discarded these changes, so they are gone here too. "
        f"`git show {synced.before[:12]}:PATH` prints a file as it was."
    )
    source = synced.ref or "The parent's work"
    return "".join(
        [
            f"# {source} was merged in\n\n{counted(len(synced.commits), 'commit')}; "
            f"{summary(synced.files)}. Paths start at the top of the worktree. "
            "Read a file again before you edit it.\n",
            section("Conflicts to resolve", block(synced.conflicts), resolve),
            section("The new commits", block(map(" ".join, synced.commits))),
            section("Files that changed", block(stat(synced.files))),
            section("Files that both sides touched", block(synced.both)),
            section("Withdrawn by the parent", block(synced.withdrawn), withdrawn),
            section("Now ignored by the parent, and untracked here", block(synced.untracked)),
            section("Your changes outside your lane", block(synced.strays)),
        ]
    )
