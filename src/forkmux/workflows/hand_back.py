"""`return`: telling the parent what a fork concluded and changed. It merges nothing."""

from pathlib import Path
from typing import NamedTuple

from forkmux.model.digest import clipped
from forkmux.model.errors import ForkmuxError
from forkmux.model.forkmux_words import shown
from forkmux.model.markdown import block, quoted, section
from forkmux.model.text import one_line
from forkmux.model.turns import Turn
from forkmux.system.git.diffs import Commit
from forkmux.workflows import changes, conclusions, notes, quiet
from forkmux.workflows.app import App
from forkmux.workflows.changes import Work
from forkmux.workflows.pairs import command
from forkmux.workflows.progress import progress
from forkmux.workflows.survey import Survey
from forkmux.workflows.view import View

_EARLIER_TURNS = 20
_IN_A_MESSAGE = 4000  # characters of a conclusion; the note has all of it


class Review(NamedTuple):
    work: Work
    commits: list[Commit]
    uncommitted: list[str]
    conflicts: list[str]

    def verdict(self) -> str:
        if not self.work.files:
            return "It has no changes to apply."
        merges = "would conflict" if self.conflicts else "would apply cleanly"
        return f"Its work ({changes.summary(self.work.files)}) {merges}."


class Returned(NamedTuple):
    parent: View
    note: Path
    conclusion: str
    review: Review | None  # None for a fork with no worktree
    commands: dict[str, str]  # in the order to run them, each with its purpose
    delivered: bool


def hand_back(app: App, view: View, *, timeout: float | None = None) -> Returned:
    """`timeout` is how long to wait for the end of the fork's turn."""
    fork, parent = view.conversation, parent_of(app, view)
    quiet.wait_for(app, lambda other: other.id == fork.id, timeout)
    turns = conclusions.substantial(conclusions.own_turns(app, view))
    review = _review(app, view) if fork.worktree else None
    if not turns and not review:
        raise ForkmuxError(
            f"{view.name} has concluded nothing since it was forked.", "Ask it something first."
        )
    conclusion, commands = conclusions.last_answer(turns), _commands(view, review)
    note = notes.write(app, _folder(parent, review), "RETURN", _note(view, turns, review, commands))
    news = [
        f"Your fork {view.name} has handed back its work.",
        conclusion and f"It concluded:\n{excerpt(conclusion)}",
        review.verdict() if review else "",
        f"The full report is in {note}. Tell the user in brief what came back."
        + (" Nothing was merged: do not apply or remove it unless they ask." if review else ""),
    ]
    delivered = quiet.tell(app, parent, "\n\n".join(filter(None, news)))
    return Returned(parent, note, conclusion, review, commands, delivered)


def parent_of(app: App, view: View) -> View:
    parent = app.conversations.get(view.conversation.parent or "")
    if parent is None:
        raise ForkmuxError(
            f"{view.name} has no parent conversation to return to.",
            f"Name a fork; `forkmux tree` shows them. `{command('read', view.conversation)}` "
            "prints its answer.",
        )
    return Survey(app).of(parent)


def excerpt(conclusion: str) -> str:
    return quoted(clipped(conclusion, _IN_A_MESSAGE))


def _review(app: App, view: View) -> Review:
    with progress(app, f"Reading the work of {view.name}"):
        work = changes.work_of(app, view.conversation)
        return Review(work, work.commits(), work.uncommitted(), changes.conflicts(app, work))


def _folder(parent: View, review: Review | None) -> Path:
    folder = Path(parent.conversation.cwd)
    if folder.is_dir():
        return folder
    if review:
        return review.work.pair.parent.top
    raise ForkmuxError(f"The folder of {parent.name}, {folder}, is gone.", "Bring it back first.")


def _commands(view: View, review: Review | None) -> dict[str, str]:
    fork, commands = view.conversation, {}
    if review and review.work.files:
        commands[command("diff", fork)] = "review"
        if review.conflicts:
            commands[command("sync", fork)] = "have the fork resolve the conflicts"
            commands[command("wait", fork)] = "until it has"
        commands[command("apply", fork)] = "merge, as uncommitted changes"
    return commands | {f"{command('rm', fork)} --yes": "clean up"}


def _note(view: View, turns: list[Turn], review: Review | None, commands: dict[str, str]) -> str:
    earlier = (
        f"Asked: {one_line(shown(turn.prompt), 300)}\n\n{quoted(clipped(turn.answer, 2000))}"
        for turn in turns[-_EARLIER_TURNS - 1 : -1]
    )
    conclusion = quoted(conclusions.last_answer(turns)) or "It has given no answer of its own."
    asked = f"Asked: {one_line(shown(turns[-1].prompt), 300)}" if turns else ""
    steps = [f"{line}  # {purpose}" for line, purpose in commands.items()]
    return "".join(
        [
            f"# {view.name} ({view.conversation.agent}) is back\n",
            section("What it concluded", conclusion, asked),
            section("What it said before that", "\n\n".join(earlier)),
            *(_about_the_work(review) if review else ()),
            section("Commands", block(steps, "sh"), "For the user to run, or to ask for."),
        ]
    )


def _about_the_work(review: Review) -> list[str]:
    work, worktree = review.work, review.work.pair.worktree
    where = f"It works in {worktree.path}, on the branch {worktree.branch}. Nothing was merged."
    return [
        section("Its work", f"{review.verdict()} {where}"),
        section("Changed files", block(changes.stat(work.files))),
        section("Commits", block(map(" ".join, review.commits))),
        section("Uncommitted", block(review.uncommitted), "`diff` and `apply` include these."),
        section("Outside its lane", block(work.strays)),
        section("Conflicts", block(review.conflicts)),
        section("Left out", block(work.out_of_reach), "These are other git repositories."),
    ]
