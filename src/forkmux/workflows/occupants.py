"""Who works in a worktree that is about to be deleted, whichever conversation they are in."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.model.errors import NeedsUser
from forkmux.model.text import few, listing
from forkmux.system import mounts, paths, processes
from forkmux.workflows.pairs import command
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View


def require_no_agent(survey: Survey, doomed: Sequence[View], *, stopped: bool = False) -> None:
    """Until they have been `stopped`, the doomed conversations themselves do not count."""
    excused = set() if stopped else {view.conversation.id for view in doomed}
    for owner, folder in _worktrees(doomed):
        for view in survey.open():
            if view.conversation.id not in excused and _works_in(view, folder):
                raise NeedsUser(
                    f"{view.name} ({view.status}) still works in the worktree of {owner.name}, "
                    "so nothing was deleted.",
                    f"Quit it, or run `{command('stop', view.conversation)}`, and try again.",
                )


def require_no_mount(doomed: Sequence[View]) -> None:
    for owner, folder in _worktrees(doomed):
        if mounted := [paths.short(point) for point in mounts.within(folder)]:
            raise NeedsUser(
                f"Something is mounted in the worktree of {owner.name}, so nothing was deleted.",
                "Unmount it, and try again.",
                detail=listing(mounted),
            )


def warnings(survey: Survey, doomed: Sequence[View]) -> list[str]:
    """The programs and closed conversations that will lose their folder."""
    lines = []
    for owner, folder in _worktrees(doomed):
        if programs := _other_programs(doomed, folder):
            lines.append(f"These run in the worktree of {owner.name}, and stay: {few(programs)}.")
        ids = {view.conversation.id for view in doomed}
        others = (view for view in survey.all() if view.conversation.id not in ids)
        if names := [view.name for view in others if _depends_on(view, folder)]:
            lines.append(f"These need the worktree of {owner.name} to go on: {few(names)}.")
    return lines


def _worktrees(views: Sequence[View]) -> Iterator[tuple[View, Path]]:
    for view in views:
        if (worktree := view.conversation.worktree) and os.path.isdir(worktree.path):
            yield view, Path(worktree.path).resolve()


def _works_in(view: View, folder: Path) -> bool:
    now = view.instance.process.cwd() if view.instance else None
    return _is_in(view.conversation.cwd, folder) or _is_in(now, folder)


def _depends_on(view: View, folder: Path) -> bool:
    worktree = view.conversation.worktree
    return _is_in(worktree.origin if worktree else view.conversation.cwd, folder)


def _other_programs(doomed: Sequence[View], folder: Path) -> list[str]:
    table, myself = processes.Table(), processes.myself()
    expected = {process.pid for process in (myself, *myself.ancestors())}
    for view in doomed:
        top = processes.identified(view.run.supervisor) if view.run else view.process
        if top:
            expected |= {top.pid, *(process.pid for process in table.descendants(top.pid))}
    others = (p for p in table.by_pid.values() if p.pid not in expected and p.program != "tmux")
    return [f"{p.name} (pid {p.pid})" for p in others if _is_in(p.cwd(), folder)]


def _is_in(path: str | None, folder: Path) -> bool:
    return path is not None and Path(os.path.realpath(path)).is_relative_to(folder)
