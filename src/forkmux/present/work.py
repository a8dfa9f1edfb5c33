"""A fork's changes to files."""

from forkmux.core.worktrees import changes
from forkmux.core.worktrees.changes import Work
from forkmux.model.text import counted, few
from forkmux.workflows.review.sync import Synced


def work_warnings(work: Work) -> list[str]:
    lines = _strays(work.strays)
    if work.left_out:
        lines.append(f"Left out, as they are other repositories: {few(work.left_out)}")
    if work.rewritten:
        lines.append(
            "The fork has amended, rebased or reset commits that it shares with its parent. So "
            "the parent's changes may count as its own, and what it took back may not count."
        )
    return lines


def sync_summary(synced: Synced) -> str:
    return f"{counted(len(synced.commits), 'commit')}; {changes.summary(synced.files)}"


def sync_warnings(synced: Synced) -> list[str]:
    lines = _strays(synced.strays)
    if synced.withdrawn:
        lines.append(
            f"The parent has stashed or discarded its changes to {few(synced.withdrawn)}, so "
            f"they are gone from the fork too. The commit {synced.before[:12]} still has them."
        )
    if synced.untracked:
        lines.append(
            f"The parent now ignores {few(synced.untracked)}. The fork keeps its own copy, and "
            "its branch no longer has one."
        )
    return lines


def _strays(paths: list[str]) -> list[str]:
    return [f"Outside its lane: {few(paths)}"] if paths else []
