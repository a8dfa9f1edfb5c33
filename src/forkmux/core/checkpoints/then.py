"""The files as they were after a turn."""

from collections.abc import Sequence

from forkmux.core import App
from forkmux.core.checkpoints import hints
from forkmux.core.checkpoints.history import Files, TurnFiles
from forkmux.core.conversations import ConversationState
from forkmux.model import ForkmuxError, NamedTuple, NotFound
from forkmux.model.checkpoints.spans import Doubt
from forkmux.model.conversation import command
from forkmux.store.checkpoints import store as stores
from forkmux.system import paths
from forkmux.system.git import Git, checkout, objects

_LATE = "so these are the files at the next checkpoint, with any edits of yours until then."


class Then(NamedTuple):
    files: Files
    caveat: str | None = None


def checkout_of(app: App, state: ConversationState) -> Git:
    folder = state.conversation.cwd
    if git := checkout.containing(folder, app.environ):
        return git
    cause = f"{state.name} works in {paths.short(folder)}, which is not in a git repository."
    raise ForkmuxError(cause, "Checkpoints need one. Run `git init` there.")


def after(
    app: App,
    state: ConversationState,
    turns: Sequence[TurnFiles],
    keep: int,
    top: str | None = None,
) -> Then:
    """After the first `keep` turns. With `top`, only a checkpoint of that checkout will do."""
    known = options(turns, keep)
    if found := [one for one in known if top in (None, one.files.checkpoint.top)]:
        return found[0]
    if known:
        place = paths.short(known[0].files.checkpoint.top)
        way = f"{command('fork', state.conversation)} --at {keep} --files then"
        cause = f"At that point the conversation was still in another folder, {place}."
        raise NotFound(cause, f"Run `{way}`.")
    if keep and turns[keep - 1].doubt is Doubt.RUNNING:
        raise NotFound(f"Turn {keep} of {state.name} has not ended.", "Choose an earlier one.")
    moment = f"after turn {keep}" if keep else "before the first turn"
    hint = hints.for_conversation(app, state, turns)
    raise NotFound(f"{state.name} has no checkpoint {moment}.", hint)


def options(turns: Sequence[TurnFiles], keep: int) -> list[Then]:
    """The end of that turn, and the start of the next."""
    last = turns[keep - 1] if keep else None
    found = []
    if last and last.after and last.doubt is not Doubt.RUNNING:
        caveat = f"Turn {keep} was cut short, {_LATE}" if last.doubt is Doubt.UNENDED else None
        found.append(Then(last.after, caveat))
    if keep < len(turns) and (following := turns[keep].before):
        caveat = f"The end of turn {keep} has no checkpoint, {_LATE}"
        found.append(Then(following, caveat if last and not last.after else None))
    return found


def require_same_repository(git: Git, files: Files) -> None:
    if stores.of(git) != files.store:
        cause = f"That checkpoint is of another repository, {paths.short(files.checkpoint.top)}."
        raise ForkmuxError(cause, "Choose a turn that was made in this one.")


def commit_in(git: Git, files: Files, subject: str) -> str:
    """A commit of the files in the user's repository, on the HEAD of that time. No ref has it."""
    heads = (git.resolve(f"{name}^{{commit}}") for name in (files.checkpoint.head, "HEAD") if name)
    head = next(filter(None, heads), None)
    if head and git.tree(head) == files.tree:
        return head
    reader = objects.borrowing(git, files.store.objects)
    objects.pack(
        reader, [files.tree], [git.tree(head)] if head else [], git.common / "objects/pack"
    )
    return git.commit(files.tree, [head], subject)
