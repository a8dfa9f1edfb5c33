"""What the user should know before a landing, none of which stops it."""

from forkmux.core import App
from forkmux.core.worktrees import changes, checking
from forkmux.model import few
from forkmux.system import paths
from forkmux.system.git import diffs
from forkmux.workflows.ship.content import Content
from forkmux.workflows.ship.destination import Destination


def report(app: App, work: changes.Work, to: Destination, new: Content) -> None:
    if to.earlier and to.is_merged:
        app.notice(f"{to.earlier.branch} has been merged, so the new work goes on {to.branch}.")
    if problem := _problem_with_check(app, work):
        app.warn(problem)
    if new.withdrawn:
        app.warn(
            f"The parent discarded the work in {few(new.withdrawn)}, and a sync took it from the "
            "fork. The branch keeps it, but for the files that the fork has changed again."
        )
    if not new.is_new:
        return
    if new.left_behind:
        app.notice(
            f"The parent's uncommitted changes to {few(new.left_behind)} are left out. The fork "
            "had them, so see that its work does not need them."
        )
    if new.supplied:
        app.warn(f"Left out, as they are copies of your ignored files: {few(new.supplied)}")
    if work.left_out:
        app.warn(f"Left out, as they are other repositories: {few(work.left_out)}")
    if work.strays:
        app.warn(f"Outside its lane: {few(work.strays)}")
    entries = diffs.entries(work.checkouts.fork, new.parents[0], new.tree)
    if moved := [entry.path for entry in entries if entry.is_submodule]:
        app.warn(f"It moves the submodule {few(moved)}. Push that commit from the fork's worktree.")


def _problem_with_check(app: App, work: changes.Work) -> str | None:
    checkouts = work.checkouts
    name, run = checkouts.conversation.name, f"`{checkouts.command('check')}` runs it."
    known = checking.known(app, checkouts, work.commit)
    if known is None:
        has_check = checking.command_for(app, checkouts, to_run=False)
        return f"The check of {name} has not been run. {run}" if has_check else None
    if known.is_stale:
        result = "passed" if known.check.passed else "failed"
        return f"The check of {name} is stale: it {result}, but things have changed since. {run}"
    if not known.check.passed:
        return f"The check of {name} failed. Its output is in {paths.short(known.check.log)}."
    return None
