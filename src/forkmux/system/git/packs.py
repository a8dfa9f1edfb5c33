"""Objects on their way between two repositories, in git's own packs."""

import re
from collections.abc import Iterable, Sequence
from typing import IO

from forkmux.model import ForkmuxError
from forkmux.system import programs
from forkmux.system.git import Git
from forkmux.system.git.checkout import failure
from forkmux.system.spawning import git as starting
from forkmux.system.ssh.channel import scratch_file

_FEW_OBJECTS = 100  # fewer are stored loose, as `git fetch` stores them


def is_id(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text) is not None


def present(git: Git, ids: Iterable[str | None]) -> dict[str, str]:
    """Those that the repository has, each with its type. Any other text is passed over."""
    if not (asked := "".join(f"{one}\n" for one in ids if one and is_id(one))):
        return {}
    check = "cat-file", "--batch-check=%(objectname) %(objecttype)"
    found = (line.split() for line in git.run(*check, stdin=asked.encode()).split("\n"))
    return {one: kind for one, kind in found if kind != "missing"}


def make(git: Git, wanted: Iterable[str], theirs: Iterable[str | None]) -> IO[bytes]:
    """All that the commits and trees `wanted` need, less what comes with `theirs`."""
    pack = scratch_file()
    with scratch_file() as revisions:
        lines = [*wanted, *(f"^{one}" for one in present(git, theirs))]
        revisions.write("".join(f"{line}\n" for line in lines).encode())
        # --shallow also leaves out the files of a commit of theirs that is no ancestor.
        flags = "--revs", "--thin", "--shallow", "--delta-base-offset", "--missing=allow-promisor"
        _run(git, ["pack-objects", "--quiet", "--stdout", *flags], revisions, pack)
    return pack


def store(git: Git, pack: IO[bytes], *, checked: bool) -> None:
    """If `checked`, git refuses a malformed object, a missing one, and a path such as `.git`."""
    pack.seek(0)
    is_small = int.from_bytes(pack.read(12)[8:]) < _FEW_OBJECTS
    command = ["unpack-objects", "-q"] if is_small else ["index-pack", "--stdin", "--fix-thin"]
    with scratch_file() as nowhere:
        _run(git, [*command, "--strict"] if checked else command, pack, nowhere)


def require_whole(git: Git, commits: Sequence[str], trees: Sequence[str] = ()) -> None:
    """For ids that another machine has named."""
    expected = dict.fromkeys(commits, "commit") | dict.fromkeys(trees, "tree")
    if present(git, expected) != expected:
        raise ForkmuxError("It named git objects that it did not send.", "Try again.")


def shallow_commits(git: Git) -> list[str]:
    """Those whose parents a shallow clone lacks."""
    file = git.common / "shallow"
    return file.read_text().split() if file.exists() else []


def _run(git: Git, arguments: Sequence[str], source: IO[bytes], sink: IO[bytes]) -> None:
    source.seek(0)
    environ = {**git.environ, **starting.VARIABLES}
    result = programs.between(starting.argv(arguments), source, sink, env=environ, cwd=git.top)
    if result.code:
        raise failure(git.top, result)
