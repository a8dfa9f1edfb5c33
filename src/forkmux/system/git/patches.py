"""A change between two commits, which is carried to other commits by a three-way merge."""

from collections import Counter

from forkmux.model import NamedTuple
from forkmux.system.git import Git, diffs, history, merges

_MOST_TRIALS = 8  # commits that are tried, each by a merge, for holding a change


class Patch(NamedTuple):
    """Neither commit need be related to the other, or to any branch."""

    before: str
    after: str

    def on(self, git: Git, commit: str) -> merges.Merged:
        return merges.trial(git, commit, self.after, base=self.before, strict=True)

    def taken_out_of(self, git: Git, commit: str) -> merges.Merged:
        return Patch(self.after, self.before).on(git, commit)

    def paths(self, git: Git) -> list[str]:
        return diffs.paths(git, self.before, self.after)

    def missing_from(self, git: Git, commit: str) -> set[str]:
        """The paths in which that commit does not have it."""
        merged = self.on(git, commit)
        return {*merged.conflicts, *diffs.paths(git, commit, merged.tree)}

    def is_in_history(self, git: Git, target: str, since: str) -> bool:
        """Whether a commit that `since` lacks has all of it, as after a squash merge."""
        likely = likeliest(history.since(git, target, since), set(self.paths(git)))
        return bool(likely) and any(not self.missing_from(git, one) for one in [target, *likely])

    def added_lines(self, git: Git, path: str) -> Counter[bytes]:
        return Counter(lines_of(git, self.after, path)) - Counter(lines_of(git, self.before, path))


def lines_of(git: Git, commit: str, path: str) -> list[bytes]:
    """Empty for a path that is no file there."""
    return git.attempt("cat-file", "blob", f"{commit}:{path}").output.splitlines()


def as_commit(git: Git, tree: str) -> str:
    return git.commit(tree, [], "Files, for a merge")


def has_branch(git: Git, target: str, tip: str) -> bool:
    """By a merge, a squash or a rebase."""
    if git.contains(target, tip):
        return True
    if (start := merges.merge_base(git, tip, target)) is None:
        return False
    change = Patch(start, tip)
    return bool(change.paths(git)) and change.is_in_history(git, target, tip)


def likeliest(revisions: list[history.Revision], paths: set[str]) -> list[str]:
    """The commits that changed most of these paths, and among equals the oldest."""
    counts = {r.commit: len(paths.intersection(r.files)) for r in reversed(revisions)}
    return sorted(filter(counts.get, counts), key=lambda commit: -counts[commit])[:_MOST_TRIALS]
