"""What the user is asked before a rewind, and told after it."""

from collections.abc import Iterator

from forkmux.core.call import Question
from forkmux.model import counted, few
from forkmux.model.changes import stat_lines, summary
from forkmux.system import paths
from forkmux.workflows.fork.fork import Forked
from forkmux.workflows.go_back.rewind_plan import RewindPlan


def question(plan: RewindPlan) -> Question:
    return Question(f"Rewind {plan.state.name} to {_moment(plan)}?", tuple(_lines(plan)))


def _lines(plan: RewindPlan) -> Iterator[str]:
    place, changes = paths.short(plan.git.top), plan.target.changes
    if changes:
        yield f"The files in {place} go back ({summary(changes)}):"
        yield from (f"  {line}" for line in stat_lines(changes, 50))
    else:
        yield f"The files in {place} need no change."
    if plan.users_own:
        yield f"Edits made between turns go too, and may be yours: {few(plan.users_own)}."
    if plan.target.staying:
        yield f"These differ too, and stay as they are: {few(plan.target.staying)}."
    if plan.then.caveat:
        yield plan.then.caveat
    if plan.has_head_moved and changes:
        yield "HEAD has moved since, and stays. git will show the way back as uncommitted changes."
    if plan.arrivals and changes:
        sources = few(list(map(paths.short, plan.arrivals)))
        harm = " You can apply it again."
        if plan.is_fork:
            harm = " After a sync, `apply` would take it out of the parent too."
        yield f"This takes out the work that was brought in from {sources}.{harm}"
    closes = "closes, and stays" if plan.present.is_open else "stays"
    if plan.present.conversation.id == plan.state.conversation.id:
        yield f"{plan.state.name} {closes} in the tree with its {counted(plan.total, 'turn')}."
    else:
        yield f"{plan.present.name}, which has its place now, {closes} in the tree."
    if plan.tied:
        yield f"Its children close with it: {few(plan.tied)}."
    if plan.has_draft:
        yield "What you have typed in it and not sent will be lost."


def done(plan: RewindPlan, forked: Forked) -> str:
    files = f"Put back {counted(len(plan.target.changes), 'file')}. " if plan.target.changes else ""
    return f"{files}{forked.state.name} goes on from {_moment(plan)}."


def lines(plan: RewindPlan, forked: Forked, *, in_tmux: bool) -> Iterator[str]:
    yield f"{done(plan, forked)} `forkmux undo` reverses this."
    if (pane := forked.state.pane) and not plan.present.pane:
        way = f"forkmux jump {forked.state.name}" if in_tmux else pane.attach_command()
        yield f"To see it, run: {way}"


def _moment(plan: RewindPlan) -> str:
    return f"the end of turn {plan.keep}" if plan.keep else "the start"
