"""What forkmux has put into a worktree, so that none of it passes for the fork's work.

The records are in the worktree's own git folder, so they go and come back with it.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forkmux.core import App
from forkmux.system import files, waiting
from forkmux.system.git import Git, excludes, snapshots

_RECORD, _READY = "forkmux-supplied.json", "forkmux-ready"
_RULE_LABEL = "Linked or copied into a worktree by forkmux"


def record(app: App, git: Git, links: Sequence[str], copies: Sequence[str]) -> None:
    """And have git ignore them: a rule `data/` misses a symlink, and `--base` has other rules."""
    if not (names := [*links, *copies]):
        return
    ignored = set(snapshots.matching_rules(git, names))
    earlier = _read(git.private)
    # One may be ignored only through the rule of another worktree, which goes with that.
    ruled = set(excludes.named_in(excludes.file_of(git), _RULE_LABEL))
    to_rule = [name for name in names if name not in ignored or name in ruled]
    added = {"links": links, "copies": copies, "ruled": to_rule}
    now = {kind: list(dict.fromkeys([*earlier[kind], *added[kind]])) for kind in added}
    files.write(git.private / _RECORD, json.dumps(now))
    tidy_rules(app, git)


def links(git: Git) -> list[str]:
    """Those that the fork has not replaced with files of its own."""
    return [name for name in _read(git.private)["links"] if (git.top / name).is_symlink()]


def copies(git: Git) -> list[str]:
    """The files and folders that are copies of ignored ones of the parent's."""
    return _read(git.private)["copies"]


def tidy_rules(app: App, git: Git) -> None:
    """Leave rules only for the worktrees that there are."""
    with app.repository_lock(git.common):
        records = sorted(git.common.glob(f"worktrees/*/{_RECORD}"))
        names = (name for path in records for name in _read(path.parent)["ruled"])
        excludes.replace(git, _RULE_LABEL, names)


def mark_ready(git: Git) -> None:
    """Every file that is there now counts as older, though a file system's clock moves in steps."""
    mark = git.private / _READY
    mark.touch()
    first = mark.stat().st_mtime_ns

    def has_moved() -> bool:
        mark.touch()
        return mark.stat().st_mtime_ns > first

    waiting.until(has_moved, timeout=2, first=0.001)


def is_as_supplied(git: Git, path: Path) -> bool:
    """Whether it was copied or set up, and has not been touched since."""
    with suppress(FileNotFoundError):
        return path.lstat().st_ctime_ns < (git.private / _READY).stat().st_mtime_ns
    return False


def _read(private: Path) -> dict[str, list[str]]:
    try:
        found: dict[str, list[str]] = json.loads((private / _RECORD).read_bytes())
    except FileNotFoundError:
        return {"links": [], "copies": [], "ruled": []}
    return found
