"""Making trees and commits without an index or a ref, and copying objects between repositories."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from forkmux.system.git import Git

# One small pack is quicker to write than its objects one by one.
_IMPORT = (
    *("-c", "fastimport.unpackLimit=0", "-c", "core.fsync=none", "-c", "core.ignoreCase=false"),
    *("fast-import", "--quiet"),
)
_COMMIT = "commit refs/scratch\nmark :{}\ncommitter forkmux <> {} +0000\ndata 0\n"
_NO_REF = "reset refs/scratch\n"


def tree_with(git: Git, base: str | None, removed: Iterable[str], added: Mapping[str, str]) -> str:
    """`added` has a mode and an object for each path. It reads only the folders on their way."""
    lines = [_COMMIT.format(1, 0), f'M 040000 {base} ""\n' if base else ""]
    lines += [f"D {_quoted(path)}\n" for path in removed]
    lines += [f"M {entry} {_quoted(path)}\n" for path, entry in added.items()]
    return git.run(*_IMPORT, stdin=os.fsencode("".join([*lines, 'ls ""\n', _NO_REF]))).split()[2]


def chain(git: Git, trees: Sequence[str]) -> list[str]:
    """A commit for each tree, each on the one before."""
    lines = [
        f'{_COMMIT.format(number, number)}M 040000 {tree} ""\n\nget-mark :{number}\n'
        for number, tree in enumerate(trees, 1)
    ]
    return git.run(*_IMPORT, stdin="".join([*lines, _NO_REF]).encode()).split()


def blobs_at(git: Git, trees: Sequence[str], path: str) -> list[str | None]:
    """The file that each tree has at a path."""
    if "\n" in path:  # before git 2.38, a batch is in lines
        return [git.resolve(f"{tree}:{path}") for tree in trees]
    asked = os.fsencode("".join(f"{tree}:{path}\n" for tree in trees))
    answers = git.run("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=asked)
    return [line[5:] if line.startswith("blob ") else None for line in answers.split("\n")]


def contents(git: Git, blobs: Sequence[str]) -> Iterator[str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    output = io.BytesIO(git.attempt("cat-file", "--batch=%(objectsize)", stdin=asked).output)
    for _ in blobs:
        yield os.fsdecode(output.read(int(output.readline()) + 1)[:-1])


def pack(git: Git, tips: Iterable[str], known: Iterable[str], folder: Path, *flags: str) -> None:
    """Write a pack of all that `tips` hold and `known` do not. A partial clone lacks some blobs."""
    wanted = "".join([*(f"{tip}\n" for tip in tips), *(f"^{tip}\n" for tip in known)])
    command = "pack-objects", "--quiet", "--revs", "--delta-base-offset", "--missing=allow-any"
    git.run(*command, "--non-empty", *flags, str(folder / "pack"), stdin=wanted.encode())


def borrowing(git: Git, objects: Path) -> Git:
    """The same repository, which also reads the objects in another folder."""
    return git.with_variables(GIT_ALTERNATE_OBJECT_DIRECTORIES=_quoted(str(objects)))


def writing_to(git: Git, objects: Path) -> Git:
    """The same repository, whose new objects go into another folder."""
    return borrowing(git, git.common / "objects").with_variables(GIT_OBJECT_DIRECTORY=objects)


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
