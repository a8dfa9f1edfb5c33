"""What `clean` lists."""

from collections.abc import Iterator

from forkmux.core.call import Question
from forkmux.model import NamedTuple, counted, few, one_line
from forkmux.model.attention import Attention
from forkmux.present import shapes
from forkmux.workflows.manage.clean import Cleaning


class Cleaned(NamedTuple):
    """A `Conversation`, with why it goes."""

    id: str
    name: str
    agent: str
    agent_id: str | None
    parent: str | None
    status: str
    cwd: str
    pane: str | None
    worktree: shapes.Worktree | None
    lane: tuple[str, ...]
    task: str | None
    attention: Attention | None
    host: str | None
    last_seen: float | None
    reason: str  # applied, merged or empty
    size: int  # of its worktree, in bytes


def cleaned(cleaning: Cleaning) -> tuple[Cleaned, ...]:
    return tuple(Cleaned(*shapes.conversation(s.state), s.reason, s.size) for s in cleaning.spent)


def total(cleaning: Cleaning) -> str:
    held = size(sum(one.size for one in cleaning.spent))
    return f"{counted(len(cleaning.spent), 'fork')} ({held})"


def size(count: float) -> str:
    for unit in ("KB", "MB"):
        if (count := count / 1000) < 999.5:
            return f"{count:.0f} {unit}"
    return f"{count / 1000:.1f} GB"


def question(cleaning: Cleaning) -> Question:
    return Question(f"Remove {total(cleaning)}?", tuple(lines(cleaning)))


def lines(cleaning: Cleaning) -> Iterator[str]:
    names = [one.state.name for one in cleaning.spent]
    for state, reason, held in cleaning.spent:
        yield f"{reason:7}  {size(held):>7}  {state.name}"
    deletions = [deletion for removal in cleaning.removals for deletion in removal.deletions]
    if below := [deletion.state.name for deletion in deletions if deletion.state.name not in names]:
        yield f"These closed forks of theirs go with them: {few(below)}."
    for teardown in dict.fromkeys(deletion.teardown for deletion in deletions if deletion.teardown):
        yield f"The teardown runs first: {one_line(teardown, 200)}"
