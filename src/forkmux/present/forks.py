"""What the user is told of a fork that has opened."""

from collections.abc import Iterator

from forkmux.model import one_line
from forkmux.model.conversation import Context
from forkmux.model.shipping import short_ref
from forkmux.system import paths
from forkmux.workflows.fork.fork import Forked


def opened(forked: Forked, *, in_tmux: bool) -> Iterator[str]:
    state, conversation = forked.state, forked.state.conversation
    if state.pane is None and not conversation.host:
        yield f"{state.name} has run, and ended."
        return
    parent = forked.parent.name if forked.parent else ""
    knows = {
        Context.HISTORY: f"{conversation.agent}, with the history of {parent}",
        Context.BRIEF: f"{conversation.agent}, with a brief of {parent}",
        Context.NONE: "a command" if conversation.command else f"a fresh {conversation.agent}",
    }[forked.context]
    where = f"in pane {state.pane.id}" if state.pane else f"on {conversation.host}"
    yield f"Opened {state.name} {where}: {knows}."
    if worktree := conversation.worktree:
        start = f", from {short_ref(worktree.start)}" if worktree.start else ""
        place = f"{paths.short(worktree.path)}, on the branch {worktree.branch}"
        if state.report:
            place = one_line(state.report.worktree, 300)
        yield f"It works in {place}{start}."
    if forked.files_after is not None:
        moment = f"after turn {forked.files_after}" if forked.files_after else "at the start"
        yield f"Its files are as they were {moment}."
    if forked.mode:
        yield forked.mode
    if forked.hint:
        yield forked.hint
    if not forked.beside_user:
        way = state.pane.attach_command() if state.pane and not in_tmux else None
        yield f"To see it, run: {way or f'forkmux jump {state.name}'}"
