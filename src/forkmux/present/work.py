"""A fork's changes to files. Paths start at the top of the checkout."""

from collections.abc import Sequence
from typing import Any

from forkmux.core.worktrees.changes import Work
from forkmux.model import NamedTuple, counted, few
from forkmux.model.changes import Change, Commit, stat, summary, totals
from forkmux.present import shapes
from forkmux.present.cells import Lines, Table
from forkmux.system import paths
from forkmux.workflows.review import apply, hand_back, selecting, sync


class Diff(NamedTuple):
    name: str
    files: tuple[Change, ...]
    added: int
    deleted: int
    strays: tuple[str, ...]  # outside the lane
    left_out: tuple[str, ...]  # other repositories, whose files nothing carries
    rewritten: bool  # it has rewritten commits that it shares with its parent
    patch: str | None


class Applied(NamedTuple):
    name: str
    files: tuple[Change, ...]  # how the parent's files changed
    added: int
    deleted: int
    strays: tuple[str, ...]
    left_out: tuple[str, ...]
    rewritten: bool
    folder: str  # the parent's checkout


class Synced(NamedTuple):
    name: str
    note: str | None  # the file that tells the fork; None if there was nothing new
    commits: tuple[Commit, ...]
    files: tuple[Change, ...]  # how the fork's files changed
    added: int
    deleted: int
    both: tuple[str, ...]  # touched by both sides
    conflicts: tuple[str, ...]  # left for the fork to resolve
    withdrawn: tuple[str, ...]  # uncommitted work that the parent has since stashed or discarded
    untracked: tuple[str, ...]  # the parent has come to ignore them
    strays: tuple[str, ...]
    before: str  # a commit with the fork's files as they were
    ref: str | None  # what was merged, if not the parent's files


def file_fields(files: Sequence[Change]) -> dict[str, Any]:
    added, deleted = totals(files)
    return {"files": tuple(files), "added": added, "deleted": deleted}


def _work_fields(work: Work) -> dict[str, Any]:
    strays, left_out = tuple(work.strays), tuple(work.left_out)
    return {"strays": strays, "left_out": left_out, "rewritten": work.rewritten}


def diff(work: Work, patch: str | None) -> Diff:
    name = work.checkouts.conversation.name
    return Diff(name=name, **file_fields(work.files), **_work_fields(work), patch=patch)


def diff_of_part(part: selecting.Selection, patch: str | None) -> Diff:
    shown, whole = part
    about = _work_fields(whole) if whole else {"strays": (), "left_out": (), "rewritten": False}
    return Diff(name=shown.conversation.name, **file_fields(shown.changes), **about, patch=patch)


def applied(done: apply.Applied) -> Applied:
    name, folder = done.work.checkouts.conversation.name, str(done.work.checkouts.parent.top)
    return Applied(name=name, **file_fields(done.files), **_work_fields(done.work), folder=folder)


def synced(name: str, done: sync.Synced) -> Synced:
    return Synced(
        name=name,
        note=str(done.note) if done.note else None,
        commits=tuple(done.commits),
        **file_fields(done.files),
        both=tuple(done.both),
        conflicts=tuple(done.conflicts),
        withdrawn=tuple(done.withdrawn),
        untracked=tuple(done.untracked),
        strays=tuple(done.strays),
        before=done.before,
        ref=done.ref,
    )


def returned_json(name: str, returned: hand_back.Returned) -> dict[str, object]:
    review = returned.review
    where = {"name": name, "parent": returned.parent.conversation.id, "note": str(returned.note)}
    told = {**shapes.fields(returned, "delivered conclusion"), "commands": list(returned.commands)}
    return {**where, **told, "work": review and _review_json(review)}


def _review_json(review: hand_back.Review) -> dict[str, object]:
    own = shapes.fields(review, "commits uncommitted conflicts")
    return {**file_fields(review.work.files), **_work_fields(review.work), **own}


def stat_lines(files: Sequence[Change], outcome: str, warnings: list[str]) -> Lines:
    for line in stat(files):
        yield "  " + line.replace("\n", "\\n")
    yield outcome
    for warning in warnings:
        yield warning, "yellow"


def diff_lines(work: Diff) -> Lines:
    return stat_lines(work.files, summary(work.files), work_warnings(work))


def applied_lines(done: Applied) -> Lines:
    outcome = f"{done.name} has nothing new to apply."
    if done.files:
        where = f"{paths.short(done.folder)}: {summary(done.files)}"
        outcome = f"Applied {done.name} to {where} (`forkmux undo` takes it out)."
    return stat_lines(done.files, outcome, work_warnings(done))


def synced_lines(done: Synced) -> Lines:
    outcome = f"{done.name} is up to date."
    if done.note:
        source = done.ref or "the parent's work"
        outcome = f"Merged {source} into {done.name}: {sync_summary(done)}."
    return stat_lines(done.files, outcome, sync_warnings(done))


def returned_lines(returned: hand_back.Returned) -> Lines:
    told = f", and told {returned.parent.name}" if returned.delivered else ""
    yield f"Wrote {paths.short(returned.note)}{told}."
    if review := returned.review:
        outcome = f"{review.verdict()} Nothing was merged."
        yield from stat_lines(review.work.files, outcome, work_warnings(review.work))
    yield Table([], [[f"  {line}", (f"# {why}", "dim")] for line, why in returned.commands.items()])


def work_warnings(work: Work | Diff | Applied) -> list[str]:
    lines = _strays(work.strays)
    if work.left_out:
        lines.append(f"Left out, as they are other repositories: {few(work.left_out)}")
    if work.rewritten:
        lines.append(
            "The fork has amended, rebased or reset commits that it shares with its parent. So "
            "the parent's changes may count as its own, and what it took back may not count."
        )
    return lines


def sync_summary(synced: sync.Synced | Synced) -> str:
    return f"{counted(len(synced.commits), 'commit')}; {summary(synced.files)}"


def sync_warnings(synced: sync.Synced | Synced) -> list[str]:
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


def _strays(strays: Sequence[str]) -> list[str]:
    return [f"Outside its lane: {few(strays)}"] if strays else []
