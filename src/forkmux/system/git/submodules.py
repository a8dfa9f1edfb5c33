"""Submodules, filled from another checkout's objects and never from the network."""

import shutil
from pathlib import Path

from forkmux.system import files
from forkmux.system.git import Git, checkout, diffs, filters, merges, snapshots, worktrees, writing

_LOCAL = "-c", "protocol.file.allow=always", "-c", "protocol.version=2"
_CARRIED = "refs/forkmux/carried"  # in a fork's submodule: its files as the parent had them


def pinned(git: Git) -> dict[str, str]:
    """The commit that the index records for each submodule."""
    lines = git.fields("ls-files", "-z", "--stage")
    links = (line.partition("\t") for line in lines if line.startswith("160000"))
    return {path: details.split()[1] for details, _, path in links}


def filled(git: Git) -> dict[str, Git]:
    found = {path: checkout.at(git.top / path, git.environ) for path in pinned(git)}
    return {path: inner for path, inner in found.items() if inner}


def edited(git: Git) -> list[str]:
    """Those with uncommitted changes inside, which no tree of the outer repository holds."""
    return [path for path, inner in filled(git).items() if inner.run("status", "--porcelain")]


def fill(git: Git, source: Git) -> None:
    """Give a new checkout each submodule that `source` has, with its files as they are there."""
    for path, commit in pinned(git).items():
        if original := checkout.at(source.top / path, git.environ):
            tree = snapshots.take(original)  # first, so that the clone gets its objects
            inner = _clone(git, git.top / path, original, commit)
            if tree != inner.tree(commit):
                inner.set_ref(_CARRIED, inner.commit(tree, [commit], "The parent's edits"))
                writing.move(inner, commit, tree)
            fill(inner, original)


def add(git: Git, path: str, original: Git, commit: str) -> None:
    """Fill the empty folder of a submodule that is new here. It appears whole or not at all."""
    draft = git.private / "forkmux-clone"
    files.remove(draft)
    try:
        fill(_clone(git, draft, original, commit), original)
        (git.top / path).rmdir()
        shutil.move(draft, git.top / path)
    finally:
        files.remove(draft)


def fetch(inner: Git, original: Git, commit: str) -> None:
    inner.run(*_LOCAL, "fetch", "--no-tags", "--", str(original.top), commit)


def files_at(inner: Git, now: str, commit: str) -> merges.Merged:
    """The files of another commit, with the uncommitted edits that the commit `now` holds."""
    head = inner.run("rev-parse", "HEAD")
    merged = merges.trial(inner, now, commit, base=head)
    if not merged.conflicts or not inner.resolve(_CARRIED):
        return merged
    # An edit that only came along from the parent gives way to what the parent made of it.
    carried = set(merged.conflicts) - set(diffs.paths(inner, _CARRIED, now))
    own = inner.commit(snapshots.with_paths_from(inner, now, head, carried), [head], "Own edits")
    return merges.trial(inner, own, commit, base=head)


def set_head(inner: Git, commit: str, branch: str | None) -> None:
    """It changes no file, and not the index."""
    if branch and inner.resolve(f"refs/heads/{branch}") == commit:
        inner.change("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    else:
        inner.change("update-ref", "--no-deref", "HEAD", commit)


def only_branch_at(git: Git, commit: str) -> str | None:
    at_commit = "for-each-ref", "--format=%(refname:lstrip=2)", "--points-at", commit, "refs/heads"
    branches = git.run(*at_commit).split()
    return branches[0] if len(branches) == 1 else None


def follow(git: Git, before: str, after: str) -> None:
    """Check out the submodule commits that differ between two trees. git refuses over an edit."""
    for entry in diffs.entries(git, before, after):
        if entry.is_submodule and (inner := checkout.at(git.top / entry.path, git.environ)):
            was, branch = inner.run("rev-parse", "HEAD"), only_branch_at(inner, entry.object)
            target = [branch, "--"] if branch else ["--detach", entry.object]
            inner.change("checkout", "--quiet", "--no-overwrite-ignore", *target)
            follow(inner, was, entry.object)


def _clone(git: Git, top: Path, original: Git, commit: str) -> Git:
    clone = "clone", "--quiet", "--no-checkout", "--origin=origin"
    git.run(*_LOCAL, *clone, "--", str(original.top), str(top))
    inner = Git(top, top / ".git", top / ".git", git.environ)
    for key, value in filters.settings(original, "--local").items():
        inner.run("config", "--", key, value)
    set_head(inner, commit, None)
    worktrees.check_out(inner, original, [])
    if url := original.ask("config", "remote.origin.url"):
        inner.run("config", "--", "remote.origin.url", url)
    return inner
