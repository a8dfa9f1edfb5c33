"""Finding the ignored files that globs name."""

import glob
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from forkmux.system.git import Git

_Parts = Sequence[str]


def ignored_paths(git: Git) -> list[str]:
    """Those that a rule matches. Nothing in an ignored folder is listed, or even read."""
    status = "status", "-z", "--porcelain", "--no-renames", "--ignore-submodules=all"
    entries = git.fields(*status, "--ignored=matching", "--untracked-files=normal")
    return [entry[3:].removesuffix("/") for entry in entries if entry.startswith("!!")]


def matching(top: Path, ignored: Sequence[str], pattern: str) -> list[str]:
    """A folder that git does not ignore stands for the ignored paths in it.

    `**` crosses any folders but ignored ones, so `**/.env` does not search node_modules.
    """
    parts = pattern.removesuffix("/**/*").split("/")
    found = (name for path in ignored for name in _within(top, path, parts))
    return list(dict.fromkeys(found))


def _within(top: Path, path: str, pattern: _Parts) -> Iterator[str]:
    parts = path.split("/")
    if any(_fits(parts[:length], pattern) for length in range(1, len(parts) + 1)):
        yield path
        return
    for length in range(1, len(pattern)):
        if pattern[length - 1] != "**" and _fits(parts, pattern[:length]):
            rest = "/".join(pattern[length:])
            inside = glob.glob(rest, root_dir=top / path, recursive=True, include_hidden=True)
            yield from (f"{path}/{name.removesuffix('/')}" for name in sorted(inside))


def _fits(parts: _Parts, pattern: _Parts) -> bool:
    if not pattern:
        return not parts
    if pattern[0] == "**":
        return any(_fits(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    is_same = bool(parts) and (parts[0] == pattern[0] or fnmatchcase(parts[0], pattern[0]))
    return is_same and _fits(parts[1:], pattern[1:])
