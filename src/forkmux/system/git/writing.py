"""Changing a checkout's files from one tree to another.

git empties a file and then writes it, so an interruption or a full disk would destroy it. Here git
writes only into a staging folder. Callers hold the repository's lock.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.system.editing import replacement
from forkmux.system.git import Git, diffs, filters
from forkmux.system.git.checkout import listed
from forkmux.system.git.snapshots import WHOLE, plain_files, scratch_index


def move(git: Git, before: str, after: str) -> None:
    """Turn files that match one tree into another. It refuses if one has changed meanwhile."""
    entries = diffs.entries(git, before, after)
    written = [entry.path for entry in entries if entry.is_file]
    deleted = [entry.path for entry in entries if entry.was_file and not entry.is_file]
    with replacement.replacing(git.top, _staging(git), written=written, deleted=deleted) as folder:
        if changed := sorted(differing(git, entries)):
            raise replacement.changed_meanwhile(git.top, changed)
        _check_out(git, after, entries, folder)
        for path in plain_files(git, written):  # git writes a private file again for all to read
            readers, file = (git.top / path).stat().st_mode & 0o444, folder / path
            if not file.is_symlink():
                file.chmod(file.stat().st_mode & (readers | readers >> 1 | readers >> 2))
    for entry in entries:
        if entry.is_submodule:
            (git.top / entry.path).mkdir(parents=True, exist_ok=True)
        elif entry.was_submodule and not entry.is_file:
            with suppress(OSError):  # as with git, one that has files stays
                (git.top / entry.path).rmdir()
                replacement.remove_empty_parents(git.top, entry.path)


def copy_in(git: Git, source: Path, names: Sequence[str]) -> None:
    """Replace files with those of the same names in another folder."""
    with replacement.replacing(git.top, _staging(git), written=names) as folder:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, folder / name)


def settle(git: Git) -> None:
    """Take back a change that was cut short."""
    replacement.roll_back(git.top, _staging(git))


def abandon(git: Git) -> None:
    """Leave a change that was cut short as it is."""
    replacement.abandon(_staging(git))


def differing(git: Git, entries: Sequence[diffs.Entry]) -> Iterator[str]:
    """The paths that are not as the first tree of a diff has them. Each may take a git call."""
    old = [f"{e.old_mode} {e.old_object}\t{e.path}" for e in entries if e.was_file]
    added = [entry.path for entry in entries if entry.is_file and not entry.was_file]
    yield from [path for path in added if replacement.is_file(git.top, path)]
    with scratch_index(git, copied=False) as scratch:
        scratch.run(*WHOLE, "update-index", "-z", "--index-info", stdin=listed(old))
        scratch.run(*WHOLE, "update-index", "-q", "--refresh")
        suspect = set(scratch.fields(*WHOLE, "diff-files", "-z", "--name-only"))
    yield from (e.path for e in entries if e.path in suspect and not _is_as_stored(git, e))


def _is_as_stored(git: Git, entry: diffs.Entry) -> bool:
    """For a file that git would not store the same way twice, as under a cipher with a salt."""
    if not plain_files(git, [entry.path]) or not entry.old_mode.startswith("100"):
        return False
    file = git.top / entry.path
    stored = git.attempt("cat-file", "--filters", f"--path={entry.path}", entry.old_object)
    has_its_mode = bool(file.stat().st_mode & 0o100) == (entry.old_mode == "100755")
    return has_its_mode and stored.code == 0 and stored.output == file.read_bytes()


def _check_out(git: Git, tree: str, entries: Sequence[diffs.Entry], folder: Path) -> None:
    paths = [entry.path for entry in entries if entry.is_file]
    # In the checkout, git would go by the old attributes.
    if any(Path(entry.path).name == ".gitattributes" for entry in entries):
        git, place = filters.with_files_in(git, folder), []
    else:
        place = [f"--prefix={folder}/"]
    with scratch_index(git, copied=False) as scratch:
        scratch.run(*WHOLE, "read-tree", tree)
        command = "-c", "checkout.workers=0", "checkout-index", *place, "-z", "--stdin"
        scratch.run(*WHOLE, *command, stdin=listed(paths))


def _staging(git: Git) -> Path:
    return git.private / "forkmux-staging"
