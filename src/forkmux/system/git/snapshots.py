"""Between a checkout's files and git trees, without touching its index."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from forkmux.system.editing import replacement
from forkmux.system.git import Git, diffs, filters
from forkmux.system.git.checkout import failure, listed

# For an index that is not the checkout's own, and has every path.
WHOLE = "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor="
Paths = Collection[str]


@contextmanager
def scratch_index(git: Git, *, copied: bool = True) -> Iterator[Git]:
    """The same checkout with another index. A copy spares git from reading unchanged files."""
    with tempfile.TemporaryDirectory(prefix="forkmux-") as folder:
        index = Path(folder, "index")
        if copied:
            with suppress(FileNotFoundError), open(git.private / "index", "rb") as real:
                index.write_bytes(real.read())
                # git distrusts entries as young as the index, so a younger copy would hide edits.
                written = os.fstat(real.fileno()).st_mtime_ns
                os.utime(index, ns=(written, written))
        yield git.with_variables(GIT_INDEX_FILE=index)


def take(git: Git, *, without: Paths = (), also: Paths = (), tracked_in: Paths = ()) -> str:
    """The tree of the files as they are: staged, unstaged and untracked.

    Ignored files are left out, except for `also` and those that the commits `tracked_in` have.
    """
    with scratch_index(git) as scratch:
        nested = [f":(exclude,literal){path}" for path in nested_repositories(scratch)]
        scratch.run("add", "--all", "--sparse", "--", ".", *nested)
        if without:
            scratch.run("update-index", "--force-remove", "-z", "--stdin", stdin=listed(without))
        wanted = {*also}
        for commit in tracked_in:
            compare = "diff-index", "-z", "--cached", "--name-only", "--diff-filter=D"
            wanted.update(scratch.fields(*compare, commit, "--"))
        if present := [path for path in wanted - {*without} if _can_be_added(git.top, path)]:
            scratch.run("update-index", "--add", "-z", "--stdin", stdin=listed(present))
        return scratch.run("write-tree")


def staged(git: Git) -> str | None:
    """The tree of the index. There is none during a conflict."""
    with scratch_index(git) as scratch:
        result = scratch.attempt("write-tree")
    if result.code and not git.unmerged():
        raise failure(git.top, result)
    return None if result.code else result.text.strip()


def _can_be_added(top: Path, name: str) -> bool:
    path = top / name
    if any((top / folder / ".git").exists() for folder in Path(name).parents[:-1]):
        return False  # a folder on the way has become a submodule
    if path.parent.resolve() != path.parent:  # a folder on the way has become a symlink
        return False
    return path.is_symlink() or path.is_file() or (path / ".git").exists()


def with_paths_from(git: Git, tree: str, source: str | None, paths: Collection[str]) -> str:
    """A tree in which some paths are as `source` has them. With no source, they are absent."""
    if not paths:
        return git.tree(tree)
    wanted = set(paths)
    listing = git.fields("ls-tree", "-z", "-r", "--full-tree", source) if source else []
    entries = [entry for entry in listing if entry.partition("\t")[2] in wanted]
    return with_entries(git, tree, paths, entries)


def with_entries(git: Git, tree: str, removed: Collection[str], entries: Iterable[str]) -> str:
    """A tree without some paths, and then with these lines of `ls-tree`."""
    with scratch_index(git, copied=False) as scratch:
        scratch.run(*WHOLE, "read-tree", tree)
        # The mode 0 removes a path, and needs no checkout. A partial clone lacks some blobs.
        any_object = git.tree(tree)
        lines = [*(f"0 {any_object}\t{path}" for path in removed), *entries]
        scratch.run(*WHOLE, "update-index", "-z", "--index-info", stdin=listed(lines))
        return scratch.run(*WHOLE, "write-tree", "--missing-ok")


def among_ignored(git: Git, paths: Iterable[str]) -> list[str]:
    """Those that are files, that git does not track, and that it ignores."""
    ignored = matching_rules(git, [path for path in paths if replacement.is_file(git.top, path)])
    tracked = set(git.fields("ls-files", "-z")) if ignored else set()
    return [path for path in ignored if path not in tracked]


def ignored_under(git: Git, tree: str, paths: Collection[str]) -> list[str]:
    """Those that would be ignored in a checkout of this tree."""
    if not paths:
        return []
    with (
        tempfile.TemporaryDirectory(prefix="forkmux-") as folder,
        scratch_index(git.with_files_in(Path(folder)), copied=False) as scratch,
    ):
        scratch.run(*WHOLE, "read-tree", tree)
        rules = scratch.fields(*WHOLE, "ls-files", "-z", "--", ":(glob)**/.gitignore")
        scratch.run(*WHOLE, "checkout-index", "-z", "--stdin", stdin=listed(rules))
        return matching_rules(scratch, paths)


def matching_rules(git: Git, paths: Collection[str]) -> list[str]:
    """Those that an ignore rule covers, tracked or not."""
    if not paths:
        return []
    # Without --no-index, git dies on a path in a submodule. Without ./, a colon is magic.
    check = "check-ignore", "--no-index", "-z", "--stdin"
    found = git.ask(*check, stdin=listed(f"./{path}" for path in paths)) or ""
    return [path.removeprefix("./") for path in found.split("\0")[:-1]]


def nested_repositories(git: Git) -> list[str]:
    """Untracked repositories inside this one. git would record a commit id, and no files."""
    others = git.fields("ls-files", "-z", "--others", "--exclude-standard")
    return [path.removesuffix("/") for path in others if path.endswith("/")]


def ignored(git: Git) -> list[str]:
    """Ignored files. A folder that holds nothing else is named once, with a slash."""
    status = "status", "-z", "--porcelain", "--no-renames", "--ignored", "--untracked-files=normal"
    return [entry[3:] for entry in git.fields(*status) if entry.startswith("!!")]


def plain_files(git: Git, paths: Iterable[str]) -> list[str]:
    """Those that are regular files, with no link on the way."""
    places = ((path, git.top / path) for path in paths)
    return [path for path, place in places if place.is_file() and place.resolve() == place]


def unwatched(git: Git) -> list[str]:
    """Files marked skip-worktree or assume-unchanged. No snapshot has their edits."""
    flagged = git.fields("ls-files", "-z", "-v")
    return [line[2:] for line in flagged if line[0] == "S" or line[0].islower()]


def not_checked_out(git: Git) -> set[str]:
    """The files outside a sparse checkout."""
    return {path for path in unwatched(git) if not os.path.lexists(git.top / path)}


def reset(git: Git, commit: str) -> None:
    """Move the branch and the index, and no file."""
    absent = not_checked_out(git)
    git.change("reset", "--quiet", "--mixed", commit, "--")
    # git 2.34 takes the mark from one that has changed, which would make it a deleted file.
    if absent and (unmarked := absent & {*git.fields("ls-files", "-z")} - {*unwatched(git)}):
        git.change("update-index", "--skip-worktree", "-z", "--stdin", stdin=listed(unmarked))


def inexact(git: Git, changed: Iterable[str]) -> list[str]:
    """Files that a snapshot may not bring back as they are, with each byte and their mode."""
    names = "ls-files", "-z", "--exclude-standard"
    uncommitted = git.fields(*names, "--modified", "--others")
    filtered = filters.filtered(git, git.fields(*names))
    return plain_files(git, dict.fromkeys([*changed, *uncommitted, *filtered, *unwatched(git)]))


def stripped(git: Git, before: str, after: str) -> list[str]:
    """Files on the way that hold more than git's filter keeps, as a notebook holds its outputs."""
    present = [entry.path for entry in diffs.entries(git, before, after) if entry.status != "A"]
    return [
        path
        for path in filters.filtered(git, plain_files(git, present))
        if git.attempt("cat-file", "--filters", f"{before}:{path}").output
        != (git.top / path).read_bytes()
    ]


def unpack(git: Git, tree: str, folder: Path) -> None:
    """Write a tree's files into an empty folder. Those with a filter are as git stores them."""
    unfiltered = filters.without(git, filters.drivers(git))
    with scratch_index(unfiltered.with_files_in(folder), copied=False) as scratch:
        scratch.run("-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree)


def obstacles(git: Git, before: str, after: str) -> list[str]:
    """What a move from `before` to `after` would destroy or skip, because no tree has it.

    git overwrites ignored files without a word, whatever `--no-overwrite-ignore` says.
    """
    entries = diffs.entries(git, before, after)
    leaving = {entry.path for entry in entries if entry.status == "D"}
    found: set[str] = set()
    for entry in entries:
        if entry.status == "A" or (entry.status == "T" and entry.was_submodule):
            found.update(_occupants(git.top, entry))
    return sorted((found - leaving) | ({*unwatched(git)} & {entry.path for entry in entries}))


def _occupants(top: Path, entry: diffs.Entry) -> Iterator[str]:
    for step in [*reversed(Path(entry.path).parents[:-1]), Path(entry.path)]:
        if (top / step).is_symlink() or (top / step).is_file():
            yield str(step)
            return
    if entry.is_submodule and (top / entry.path / ".git").exists():
        return
    for folder, subfolders, names in os.walk(top / entry.path):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        yield from (str(Path(folder, name).relative_to(top)) for name in names + links)
