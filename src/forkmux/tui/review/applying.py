"""Applying, checking and landing what is under review."""

from collections.abc import Sequence
from functools import partial

from forkmux.core import App
from forkmux.model import ForkmuxError, counted
from forkmux.model.changes import stat, summary
from forkmux.model.conversation import command
from forkmux.tui.review.screen import ReviewScreen
from forkmux.workflows.review import parts
from forkmux.workflows.review.parts import Part


def choose(screen: ReviewScreen) -> None:
    chosen, hunks = screen.state.chosen, _under_cursor(screen)
    assert screen.entry
    before = chosen.pop(screen.entry.path, set())
    if after := before - hunks if hunks <= before else before | hunks:
        chosen[screen.entry.path] = after
    screen.diff.chosen = screen.state.chosen_in(screen.entry)
    screen.diff.refresh()
    screen.files.refresh()


def _under_cursor(screen: ReviewScreen) -> set[int]:
    _require_worktree(screen)
    diff, entry = screen.diff, screen.entry
    hunks: set[int] = set()
    if entry and diff.is_active and diff.is_among_lines:
        for shown in diff.selected_hunks():
            hunks |= screen.state.to_apply(entry, shown)
    elif entry:
        hunks = screen.state.to_apply(entry, None)
    if not hunks:
        hint = "The parent has these lines as they are."
        raise ForkmuxError("There is nothing to apply here.", hint)
    return hunks


async def apply(screen: ReviewScreen) -> None:
    state = screen.state
    chosen = state.chosen
    if not chosen:
        hunks = _under_cursor(screen)
        assert screen.entry
        chosen = {screen.entry.path: hunks}
    files = state.review.whole.files
    wanted = [parts.some_hunks(file, chosen[file.path]) for file in files if file.path in chosen]
    wanted = parts.with_displaced(wanted, files)
    whole_files = sum(part.hunks is None for part in wanted)
    hunks_apart = sum(len(part.hunks or ()) for part in wanted)
    counts = [(whole_files, "file"), (hunks_apart, "hunk")]
    await _apply(screen, wanted, " and ".join(counted(*pair) for pair in counts if pair[0]))


async def apply_all(screen: ReviewScreen) -> None:
    _require_worktree(screen)
    if not (files := screen.state.review.whole.files):
        screen.app.say(f"{screen.conversation.name} has no work that its parent lacks.", "yellow")
        return
    await _apply(screen, [Part(file) for file in files], "all the work")


async def _apply(screen: ReviewScreen, wanted: Sequence[Part], what: str) -> None:
    from forkmux.workflows.review.apply import Applied, apply

    program, fork, changes = screen.app, screen.conversation, [part.change for part in wanted]
    lines = stat(changes)
    if screen.state.review.is_since:
        lines += ["", "That includes what you reviewed there before, and not only what is shown."]
    if not await program.confirm(f"Apply {what} of {fork.name} to its parent?", lines):
        return

    def work(app: App) -> Applied:
        return apply(app, fork, choose=partial(parts.tree_with, wanted))

    try:
        applied = await program.perform(f"Applying {what}", work)
        screen.state.chosen = {}
    finally:
        await screen.reload(since=False)
    program.say(f"Applied {summary(applied.files)}. u undoes it.")


async def undo(screen: ReviewScreen) -> None:
    from forkmux.workflows.manage.undo import choose, undo

    program, key = screen.app, screen.conversation.id
    entry = await program.perform("Looking", lambda app: choose(app, key, folder=None).entry)
    if await program.confirm(f"Undo {entry.operation.summary}?"):
        await program.perform("Undoing", lambda app: undo(app, entry))
        await screen.reload(since=False)
        program.say(f"Undid {entry.operation.summary}.")


async def check(screen: ReviewScreen) -> None:
    from forkmux.tui import shipping

    await shipping.check(screen.app, screen.conversation)
    await screen.reload(since=screen.state.review.is_since)


async def check_log(screen: ReviewScreen) -> None:
    from forkmux.tui import shipping

    await shipping.check_log(screen.app, screen.conversation)


async def land(screen: ReviewScreen) -> None:
    from forkmux.tui import shipping

    _require_worktree(screen)
    await shipping.land(screen.app, screen.conversation)


def _require_worktree(screen: ReviewScreen) -> None:
    if screen.state.review.whole.checkouts is None:
        conversation = screen.conversation
        cause = f"{conversation.name} has no worktree, so these changes are in your files already."
        hint = f"Commit them with git. `{command('fork', conversation)}` makes a fork that has one."
        raise ForkmuxError(cause, hint)
