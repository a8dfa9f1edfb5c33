"""Three-way merges, made on the side so that no checkout changes until the result is known."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from forkmux.model import NamedTuple
from forkmux.system import files
from forkmux.system.git import Git, diffs, filters, snapshots
from forkmux.system.git.checkout import failure, git_folder, listed

_ANY_MARKER = r"^(<{7,}|>{7,})([[:space:]]|$)"
_NO_UNION = "-c", "merge.union.driver=git merge-file --quiet %A %O %B"
_LEFT_OPEN = "forkmux-conflicts"  # in the git folder: the conflicts of the last merge of ours


class Merged(NamedTuple):
    tree: str
    conflicts: list[str]
    stages: list[str]  # the index entries of the conflicts


def trial(
    git: Git,
    ours: str,
    theirs: str,
    *,
    base: str | None = None,
    markers: str | None = None,
    strict: bool = False,
    theirs_win: bool = False,
) -> Merged:
    """Merge two commits. `markers` is their name in conflict markers.

    Without it, a conflicted path has our version, or theirs if we have none.
    With `strict`, `merge=union` has conflicts too: it would take in their unchanged lines.
    With `theirs_win`, lines that both sides have changed are theirs, and no conflict.
    `merge-tree --write-tree` is too new: it came in git 2.38, and takes a base only from 2.40.
    """
    bases = [base] if base else git.merge_bases(ours, theirs)
    if bases in ([ours], [theirs]):
        return Merged(git.tree(theirs if bases == [ours] else ours), [], [])
    sides = {f"GITHEAD_{ours}": "HEAD", f"GITHEAD_{theirs}": markers or "theirs"}
    # A filter could need the checkout or the network, and would decrypt into the temporary folder.
    unfiltered = filters.without(git, filters.drivers(git, with_lfs=True))
    with (
        tempfile.TemporaryDirectory(prefix="forkmux-") as folder,
        snapshots.scratch_index(unfiltered.with_files_in(Path(folder)), copied=False) as scratch,
    ):
        scratch.run(*snapshots.WHOLE, "read-tree", ours)
        command = ("merge-recursive", "--theirs") if theirs_win else ("merge-recursive",)
        merge = *(_NO_UNION if strict else ()), *command, *bases, "--", ours, theirs
        result = scratch.with_variables(**sides).attempt(*snapshots.WHOLE, *merge)
        stages = scratch.fields(*snapshots.WHOLE, "ls-files", "-z", "--unmerged")
        if result.code and not stages:
            raise failure(git.top, result)
        if stages:
            stages = _renamed_clashes(scratch, stages)
            chosen = _one_version_each(stages)
            update = *snapshots.WHOLE, "update-index", "-z"
            scratch.run(*update, "--index-info", stdin=listed(chosen.values()))
            marked = [path for path in chosen if markers and Path(folder, path).is_file()]
            scratch.run(*update, "--add", "--replace", "--stdin", stdin=listed(marked))
        conflicts = dict.fromkeys(map(_path, stages))
        return Merged(scratch.run(*snapshots.WHOLE, "write-tree"), [*conflicts], stages)


def _path(index_entry: str) -> str:
    return index_entry.partition("\t")[2]


def _renamed_clashes(scratch: Git, stages: list[str]) -> list[str]:
    """Move each file that meets a folder of its name to NAME~file, as newer gits do themselves."""
    folders = {str(up) for path in scratch.fields("ls-files", "-z") for up in Path(path).parents}
    clashing = folders.intersection(map(_path, stages))
    scratch.run("update-index", "-z", "--force-remove", "--stdin", stdin=listed(clashing))
    return [f"{entry}~file" if _path(entry) in clashing else entry for entry in stages]


def _one_version_each(stages: list[str]) -> dict[str, str]:
    """Input for `update-index --index-info`, by path. Mode 0 removes one."""
    chosen: dict[str, str] = {}
    for entry in stages:
        details, _, path = entry.partition("\t")
        mode, blob, stage = details.split()
        if chosen.get(path, "0 ").startswith("0 "):
            chosen[path] = f"{0 if stage == '1' else mode} {blob}\t{path}"
    return chosen


def leave_open(git: Git, merged: Merged, theirs: str, message: str) -> None:
    """Make a checkout that has the files of a conflicted merge look as `git merge` leaves it."""
    git.change("read-tree", "--reset", "-i", merged.tree)
    git.change("update-index", "-q", "--refresh")
    removals = [f"0 {'0' * len(theirs)}\t{path}" for path in merged.conflicts]
    git.change("update-index", "-z", "--index-info", stdin=listed([*removals, *merged.stages]))
    files.write(git.private / _LEFT_OPEN, listed(merged.conflicts))
    files.write(git.private / "MERGE_MSG", f"{message}\n", 0o666)
    files.write(git.private / "MERGE_HEAD", f"{theirs}\n", 0o666)


def merge_base(git: Git, one: str, *others: str) -> str | None:
    """The commit that a merge of `one` with the others would start from."""
    return joined(git, git.merge_bases(one, *others))


def joined(git: Git, commits: Sequence[str]) -> str | None:
    """A merge of them all. Where they conflict, the earlier one wins."""
    first, *rest = commits or [""]
    for base in rest:
        first = git.commit(trial(git, first, base).tree, [first, base], "Common ground")
    return first or None


def unresolved(git: Git, tree: str, markers: str, changed: Sequence[str]) -> list[str]:
    """Conflicts that nobody has dealt with. Editing the file is enough; staging it is not needed.

    `tree` is the files now. The `changed` ones are searched for our own markers too, which may
    have been staged or committed.
    """
    unmerged = git.unmerged()
    found = set(diffs.containing(git, tree, f"^>{{7,}} {markers}", changed))
    found.update(diffs.containing(git, tree, _ANY_MARKER, unmerged))
    # A binary file, a link, a submodule and a file that one side deleted have no markers.
    if (merge := git.private / "MERGE_HEAD").exists():
        stopped = merge.stat().st_mtime_ns
        present = (path for path in unmerged if os.path.lexists(git.top / path))
        found.update(path for path in present if (git.top / path).lstat().st_ctime_ns <= stopped)
    return sorted(found)


def has_open_conflict(top: Path) -> bool:
    """Whether a conflict that `leave_open` left is still there. It runs no git, for screens."""
    private = git_folder(top)
    try:
        stopped = (private / "MERGE_HEAD").stat().st_mtime_ns
        names = os.fsdecode((private / _LEFT_OPEN).read_bytes()).split("\0")[:-1]
    except OSError:
        return False
    return any(_is_untouched_or_marked(top / name, stopped) for name in names)


def _is_untouched_or_marked(file: Path, since: int) -> bool:
    try:
        if file.lstat().st_ctime_ns <= since:
            return True
        with open(file, "rb") as lines:
            return any(re.match(rb"(<{7,}|>{7,})(\s|$)", line) for line in lines)
    except OSError:  # it was deleted, or is a submodule
        return False
