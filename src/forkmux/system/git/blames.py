"""Asking `git blame` about one line."""

import codecs
import os

from forkmux.model import NamedTuple
from forkmux.system.git import Git


class Blamed(NamedTuple):
    commit: str
    path: str  # as that commit has it
    line: int
    authored: int  # epoch seconds
    committed: int


def line(git: Git, tip: str, path: str, number: int) -> Blamed:
    """It follows renames. With -M it would follow moves, but take a copy for one too."""
    flags = "--porcelain", "--no-textconv", "--no-ignore-revs-file"
    printed = git.run("blame", *flags, f"-L{number},{number}", tip, "--", path)
    first, *rest = printed.split("\n")
    facts = dict(entry.partition(" ")[::2] for entry in rest)
    commit, original = first.split()[:2]
    times = int(facts["author-time"]), int(facts["committer-time"])
    return Blamed(commit, _unquoted(facts["filename"]), int(original), *times)


def as_if_from(git: Git, commit: str, path: str, number: int) -> Blamed:
    times = git.run("rev-list", "-n1", "--no-commit-header", "--format=%at %ct", commit, "--")
    return Blamed(commit, path, number, *map(int, times.split()))


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return os.fsdecode(codecs.decode(os.fsencode(path[1:-1]), "unicode_escape").encode("latin-1"))
