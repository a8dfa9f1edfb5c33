"""What differs between two trees, and between two histories."""

import os
import tempfile
from collections.abc import Iterator, Sequence

from forkmux.model import ForkmuxError, NamedTuple
from forkmux.model.changes import Change, Commit
from forkmux.model.diff.hunks import FileDiff, Version
from forkmux.system import programs
from forkmux.system.git import Git

LARGEST_SHOWN = 8_000_000  # bytes of a file
_LARGEST_PATCH = 100_000_000  # bytes, of all files together
_LISTING = "diff-tree", "-z", "-r", "-M", "--raw"
_NEXT_FILE = "\ndiff --git "
_SUBMODULE = "160000"
_WORDS = {"A": "added", "D": "deleted", "R": "renamed"}


class Entry(NamedTuple):
    """One path in two trees."""

    path: str
    status: str  # A, D, M or T
    old_mode: str
    mode: str
    old_object: str
    object: str

    @property
    def was_submodule(self) -> bool:
        return self.old_mode == _SUBMODULE

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE

    @property
    def was_file(self) -> bool:
        return self.status != "A" and not self.was_submodule

    @property
    def is_file(self) -> bool:
        return self.status != "D" and not self.is_submodule


def entries(git: Git, before: str, after: str) -> list[Entry]:
    fields = git.fields("diff-tree", "-z", "-r", "--ignore-submodules=none", before, after, "--")
    found = []
    for line, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, mode, old, new, status = line[1:].split()
        found.append(Entry(path, status, old_mode, mode, old, new))
    return found


def paths(git: Git, before: str, after: str, pathspecs: Sequence[str] = ()) -> list[str]:
    """A rename counts as both of its paths."""
    return git.fields("diff-tree", "-z", "-r", "--name-only", before, after, "--", *pathspecs)


def changes(git: Git, before: str, after: str) -> list[Change]:
    return _changes(git.fields(*_LISTING, "--numstat", before, after, "--"))


def changes_of_each(git: Git, pairs: Sequence[tuple[str, str]]) -> list[list[Change]]:
    """For many pairs of trees, with one git. Where a partial clone lacks a file, as `uncounted`."""
    headings = [f"{before} {after}\n" for before, after in pairs]
    result = git.attempt(*_LISTING, "--numstat", "--stdin", stdin="".join(headings).encode())
    if result.code and (half := len(pairs) // 2):
        return changes_of_each(git, pairs[:half]) + changes_of_each(git, pairs[half:])
    if result.code:
        return [uncounted(git, *pair) for pair in pairs]
    output, found, end = os.fsdecode(result.output), [], 0
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        start = output.index(heading, end) + len(heading)
        end = output.index(following, start) if following else len(output)
        found.append(_changes(output[start:end].split("\0")[:-1]))
    return found


def uncounted(git: Git, before: str, after: str) -> list[Change]:
    """With no line counts and no renames, which would need the files' contents."""
    found = entries(git, before, after)
    return [Change(entry.path, _WORDS.get(entry.status, "modified"), None, None) for entry in found]


def _changes(listing: Sequence[str]) -> list[Change]:
    fields = iter(listing)
    named: list[Change] = []
    counts: list[list[int | None]] = []
    for field in fields:
        if field.startswith(":"):
            named.append(_listed(field, fields).change)
        else:
            *lines, path = field.split("\t", 2)
            counts.append([int(number) if number != "-" else None for number in lines])
            if not path:  # a rename's two paths follow
                next(fields), next(fields)
    paired = zip(named, counts, strict=True)
    return [change._replace(added=added, deleted=gone) for change, (added, gone) in paired]


def by_file(git: Git, before: str, after: str, *, context: int = 3) -> list[FileDiff]:
    """Each changed file with its patch. One over `LARGEST_SHOWN` counts as binary."""
    settings = "-c", f"core.bigFileThreshold={LARGEST_SHOWN}", "-c", "diff.suppressBlankEmpty=false"
    git = git.with_variables(GIT_DIFF_OPTS=f"-u{context}")  # the user's would win over a flag
    # Not through a pipe: in a thread, each of its many reads would wait for Python's lock.
    with tempfile.NamedTemporaryFile(prefix="forkmux-") as output:
        git.run(*settings, *_LISTING, "--patch", f"--output={output.name}", before, after, "--")
        if os.path.getsize(output.name) > _LARGEST_PATCH:
            cause = f"The diff is larger than {_LARGEST_PATCH // 10**6} MB."
            raise ForkmuxError(cause, "Have git ignore what is generated, or use `forkmux diff`.")
        listing, _, text = os.fsdecode(output.read()).removesuffix("\n").partition("\0\0")
    fields, patches = iter(listing.split("\0") if listing else []), iter(text.split(_NEXT_FILE))
    found = []
    for file in (_listed(field, fields) for field in fields):
        # A file that became a link is printed as one that went and one that came.
        kinds = {file.old.mode[:2], file.new.mode[:2]} - {"00"}
        own = [next(patches) for _ in kinds]
        found.append(file._replace(change=_counted(file.change, own), patch=_NEXT_FILE.join(own)))
    return found


def _listed(field: str, paths: Iterator[str]) -> FileDiff:
    """One entry of `--raw`, which its path or its two paths follow."""
    old_mode, mode, old, new, status = field[1:].split()
    source = next(paths) if status[0] == "R" else None
    change = Change(next(paths), _WORDS.get(status[0], "modified"), None, None, source)
    return FileDiff(change, Version(old_mode, old), Version(mode, new), "")


def _counted(change: Change, patches: Sequence[str]) -> Change:
    """With `--numstat`, git would compare each file twice."""
    halves = [patch.partition("\n@@") for patch in patches]
    if any("\nBinary files " in header for header, _, _ in halves):
        return change
    added, deleted = (sum(hunks.count(f"\n{sign}") for _, _, hunks in halves) for sign in "+-")
    return change._replace(added=added, deleted=deleted)


def content(git: Git, blob: str) -> str | None:
    """`blob` is an id, or TREE:PATH. None if that is no file."""
    result = git.attempt("cat-file", "blob", blob)
    return None if result.code else os.fsdecode(result.output)


def patch(
    git: Git, before: str, after: str, *, binary: bool = False, only: Sequence[str] = ()
) -> str:
    """The same on every machine, and fit for `git apply`."""
    flags = ["--binary"] if binary else []
    command = "--literal-pathspecs", "diff-tree", "-r", "-M", "--patch"
    text = git.run(*command, *flags, before, after, "--", *only)
    return text and text + "\n"


def page(git: Git, before: str, after: str, *, only: Sequence[str] = ()) -> None:
    """Show a diff as `git diff` does for the user, with their pager, colours and diff driver."""
    command = "git", "--literal-pathspecs", "diff", "--find-renames", "--no-relative"
    programs.interact([*command, before, after, "--", *only], env=git.environ, cwd=git.top)


def commits(git: Git, tip: str, *known: str) -> list[Commit]:
    """Those that lead to `tip` and to none of `known`, oldest first, without merges."""
    log = "rev-list", "--reverse", "--no-merges", "--no-commit-header", "--format=%h %s"
    return _commits(git.run(*log, tip, "--not", *known, "--"))


def described(git: Git, ids: Sequence[str]) -> list[Commit]:
    log = "rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=%h %s", "--stdin"
    return _commits(git.run(*log, stdin="\n".join([*ids, ""]).encode())) if ids else []


def _commits(log: str) -> list[Commit]:
    return [Commit(*line.partition(" ")[::2]) for line in log.split("\n") if line]


def message(git: Git, commit: str) -> str:
    return git.run("rev-list", "-n1", "--no-commit-header", "--format=%B", commit, "--").strip()


def added_by(git: Git, tip: str, *known: str, but_for: str) -> list[str]:
    """The paths that those commits added, but for the commits with the subject `but_for`."""
    others = "--no-merges", "--invert-grep", "--fixed-strings", f"--grep={but_for}"
    listing = "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A"
    return git.fields("log", *others, *listing, tip, "--not", *known, "--")


def containing(git: Git, tree: str, pattern: str, among: Sequence[str]) -> list[str]:
    """Those of the paths whose text in `tree` has a line that matches."""
    found = []
    for start in range(0, len(among), 500):  # git grep takes paths only as arguments
        grep = "--literal-pathspecs", "grep", "--no-color", "-z", "-l", "-I", "-E", "-e", pattern
        output = git.ask(*grep, tree, "--", *among[start : start + 500]) or ""
        found += [name.removeprefix(f"{tree}:") for name in output.split("\0")[:-1]]
    return found


def has_trees(git: Git, *trees: str) -> bool:
    """With all their files. `git gc` takes those that no ref holds, by default after two weeks."""
    return git.attempt("rev-list", "--objects", "--quiet", *trees, "--").code == 0
