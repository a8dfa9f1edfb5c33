"""What a branch's commits did to each file."""

from forkmux.model import NamedTuple
from forkmux.system.git import Git
from forkmux.system.git.checkout import OUR_EMAIL

_MOST_COMMITS = 2000
Version = tuple[str, str] | None  # a file's mode and object, or None where there is no file


class Revision(NamedTuple):
    commit: str
    files: dict[str, Version]  # those that it changed


class OwnCommit(NamedTuple):
    """One that forkmux made."""

    parents: list[str]
    subject: str
    is_rewritten: bool  # someone has amended or rebased it since


def since(git: Git, tip: str, known: str) -> list[Revision]:
    """The newest first. A merge counts as one change, with all that it brought in."""
    listing = "rev-list", "--first-parent", "--parents", f"-n{_MOST_COMMITS}", tip, f"^{known}"
    pairs = "".join(f"{' '.join(line.split()[:2])}\n" for line in git.lines(*listing, "--"))
    if not pairs:
        return []
    fields = git.run("diff-tree", "--stdin", "--root", "-r", "-z", stdin=pairs.encode()).split("\0")
    found: list[Revision] = []
    remaining = iter(fields[:-1])
    for field in remaining:
        if field.startswith(":"):
            _, mode, _, blob, status = field.split()
            found[-1].files[next(remaining)] = None if status == "D" else (mode, blob)
        else:
            found.append(Revision(field, {}))
    return found


def versions(git: Git, tree: str) -> dict[str, Version]:
    entries = (entry.partition("\t") for entry in git.fields("ls-tree", "-r", "-z", tree))
    return {path: (facts[:6], facts.rpartition(" ")[2]) for facts, _, path in entries}


def ours(git: Git, tip: str, *known: str) -> dict[str, OwnCommit]:
    """Our snapshots and merges among the commits that lead to `tip`, and to none of `known`."""
    author = f"--author=<{OUR_EMAIL}>"
    log = "rev-list", "--no-commit-header", "--format=%H%x00%P%x00%ce%x00%s", author
    rows = (line.split("\0") for line in git.lines(*log, tip, "--not", *known, "--"))
    return {
        commit: OwnCommit(parents.split(), subject, committer != OUR_EMAIL)
        for commit, parents, committer, subject in rows
    }


def changed_by(git: Git, commits: list[str]) -> set[str]:
    """For a merge, only the files that it took from neither side."""
    if not commits:
        return set()
    listing = "diff-tree", "--stdin", "--root", "-c", "-r", "-z", "--name-only", "--no-commit-id"
    return set(git.run(*listing, stdin="\n".join([*commits, ""]).encode()).split("\0")) - {""}
