"""Who works in a worktree that is about to be deleted, whichever conversation they are in."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot
from forkmux.core.conversations.state import process_of
from forkmux.model import NamedTuple, NeedsUser
from forkmux.model.conversation import command
from forkmux.model.text import listing
from forkmux.system import files, paths, processes
from forkmux.system.processes import Process


class Bystanders(NamedTuple):
    """The programs and closed conversations that will lose their folder."""

    owner: str  # the name of the conversation whose worktree it is
    programs: list[Process]
    conversations: list[str]


def require_no_agent(
    snapshot: Snapshot, to_delete: Sequence[ConversationState], *, stopped: bool = False
) -> None:
    """Until they have been `stopped`, the conversations to delete themselves do not count."""
    excused = set() if stopped else {state.conversation.id for state in to_delete}
    for owner, folder in _worktrees(to_delete):
        for state in snapshot.open():
            if state.conversation.id not in excused and _works_in(state, folder):
                raise NeedsUser(
                    f"{state.name} ({state.status}) still works in the worktree of {owner.name}, "
                    "so nothing was deleted.",
                    f"Quit it, or run `{command('stop', state.conversation)}`, and try again.",
                )


def require_no_mount(to_delete: Sequence[ConversationState]) -> None:
    for owner, folder in _worktrees(to_delete):
        if mounted := [paths.short(point) for point in files.mounts_within(folder)]:
            cause = f"Something is mounted in the worktree of {owner.name}, so nothing was deleted."
            raise NeedsUser(cause, "Unmount it, and try again.", detail=listing(mounted))


def bystanders(
    app: App, snapshot: Snapshot, to_delete: Sequence[ConversationState]
) -> Iterator[Bystanders]:
    ids = {state.conversation.id for state in to_delete}
    for owner, folder in _worktrees(to_delete):
        others = (state for state in snapshot.all() if state.conversation.id not in ids)
        names = [state.name for state in others if _depends_on(state, folder)]
        yield Bystanders(owner.name, _other_programs(app, to_delete, folder), names)


def _worktrees(states: Sequence[ConversationState]) -> Iterator[tuple[ConversationState, Path]]:
    for state in states:
        if (worktree := state.conversation.worktree) and os.path.isdir(worktree.path):
            yield state, Path(worktree.path).resolve()


def _works_in(state: ConversationState, folder: Path) -> bool:
    now = state.instance.process.cwd() if state.instance else None
    return _is_in(state.conversation.cwd, folder) or _is_in(now, folder)


def _depends_on(state: ConversationState, folder: Path) -> bool:
    worktree = state.conversation.worktree
    return _is_in(worktree.origin if worktree else state.conversation.cwd, folder)


def _other_programs(app: App, states: Sequence[ConversationState], folder: Path) -> list[Process]:
    table, myself = processes.Table(), Process(app.call.pid)
    expected = {process.pid for process in (myself, *myself.ancestors())}
    # A screen asks git about the worktrees in the background.
    expected |= {p.pid for p in table.descendants(myself.pid) if p.program == "git"}
    for state in states:
        # After a crash, the last run's supervisor stays in its pane to show that.
        run = state.run or (None if state.is_open else app.runs.latest(state.conversation.id))
        top = processes.identified(run.supervisor) if run else process_of(state)
        if top:
            expected |= {top.pid, *(process.pid for process in table.descendants(top.pid))}
    others = (p for p in table.by_pid.values() if p.pid not in expected and p.program != "tmux")
    inside = (p for p in others if _is_in(p.cwd(), folder))
    # The tmux key that has opened this popup waits for it, in the pane's folder.
    return [p for p in inside if not any("forkmux.runtime.keys" in word for word in p.argv)]


def _is_in(path: str | None, folder: Path) -> bool:
    return path is not None and Path(os.path.realpath(path)).is_relative_to(folder)
