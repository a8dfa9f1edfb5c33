"""What the user is asked and told before a deletion."""

from collections.abc import Iterator

from forkmux.core.worktrees.removal import Losses
from forkmux.model import counted, few, one_line
from forkmux.model.conversation import Conversation, Kind, Status
from forkmux.model.text import by_kind
from forkmux.workflows.manage.remove import Deletion, Removal

_REASONS_TO_STAY = {
    "no repository": "{} has lost its repository",
    "moved": "its worktree has been moved to {}",
    "another checkout": "{} now holds another checkout",
    "locked": "{} is locked with `git worktree lock`",
}


def question(removal: Removal) -> str:
    name, count = removal.top.name, len(removal.deletions)
    if removal.top.conversation.kind is Kind.ROOT:
        text = f"Untrack {name} and delete its {counted(count, 'fork')}?"
    elif count > 1:
        text = f"Delete {name} and the {counted(count - 1, 'fork')} below it?"
    else:
        text = f"Delete {name}?"
    return f"{text} This cannot be undone." if removal.purge else text


def checkpoints_question(name: str) -> str:
    return f"Delete the checkpoints of {name}? This cannot be undone."


def entrants_question(removals: list[Removal]) -> str:
    return f"Remove the {counted(len(removals), 'other entrant')}?"


def lines(*removals: Removal) -> list[str]:
    """What will go."""
    return [line for removal in removals for line in _lines(removal)]


def _lines(removal: Removal) -> Iterator[str]:
    for deletion in removal.deletions:
        yield _heading(deletion)
        if deletion.losses:
            for line in losses(deletion.state.conversation, deletion.losses, purge=removal.purge):
                yield f"  {line}"
        if below := deletion.below_on_host:
            yield f"  These were made from it on its host, and go too: {few(below)}."
        if deletion.teardown:
            yield f"  Its teardown runs first: {one_line(deletion.teardown, 200)}"
    for owner, programs, conversations in removal.bystanders:
        if running := [f"{program.name} (pid {program.pid})" for program in programs]:
            yield f"These run in the worktree of {owner}, and stay: {few(running)}."
        if conversations:
            yield f"These need the worktree of {owner} to go on: {few(conversations)}."
    for operation in removal.made_final:
        yield f"It also makes {operation.summary} final."
    if removal.loses_checkpoints:
        yield f"The checkpoints of {few(removal.loses_checkpoints)} are deleted too."
    if removal.top.conversation.kind is Kind.ROOT:
        yield f"{removal.top.name} itself is only untracked: it and its transcript stay."


def _heading(deletion: Deletion) -> str:
    state = deletion.state
    status = "busy, and will be interrupted" if state.status is Status.BUSY else state.status
    facts = [state.conversation.agent, status]
    if state.conversation.host:
        facts.append(f"on {state.conversation.host}")
    if deletion.undelivered:
        facts.append(f"{counted(deletion.undelivered, 'message')} undelivered")
    if deletion.keeps_transcript:
        facts.append(f"its transcript stays with {state.agent.spec.title}")
    return f"{state.name} ({', '.join(facts)})"


def losses(conversation: Conversation, found: Losses, *, purge: bool = False) -> Iterator[str]:
    name = conversation.name
    fate = "which will be lost" if purge else "kept only for undo"
    if found.staying:
        reason = _REASONS_TO_STAY[found.staying.reason].format(found.staying.path)
        yield f"{name}: {reason}, so the folder will stay."
    if found.is_gone and conversation.worktree:
        yield f"{name}: its worktree, {conversation.worktree.path}, is already gone."
    if files := found.unapplied:
        after = "It will be lost." if purge else f"It will be saved as {found.saved_as}."
        yield f"{name} has unapplied work in {counted(len(files), 'file')}: {few(files)}. {after}"
    if found.other_repositories:
        yield f"{name} has work in other repositories, {fate}: {few(found.other_repositories)}."
    if found.unwatched:
        yield f"{name} has files that git does not watch, {fate}: {few(found.unwatched)}."
    if found.ignored:
        yield f"{name} has ignored files, which undo cannot bring back: {by_kind(found.ignored)}."
    if found.other_branch:
        yield f"{name} has the branch {found.other_branch} checked out. That branch will stay."
