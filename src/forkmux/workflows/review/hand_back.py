"""`return`: telling the parent what a fork concluded and changed. It merges nothing."""

from pathlib import Path

from forkmux.core import App
from forkmux.core.conversations import ConversationState, Snapshot, successors, transcripts
from forkmux.core.conversations.snapshot import look_again
from forkmux.core.delivery import idle
from forkmux.core.runs import sending
from forkmux.core.worktrees import changes, notes
from forkmux.model import ForkmuxError, NamedTuple, clipped, one_line, prompts
from forkmux.model.changes import Commit, stat, summary
from forkmux.model.conversation import command
from forkmux.model.forkmux_words import shown
from forkmux.model.text import block, quoted, section
from forkmux.model.turns import Turn
from forkmux.workflows.review import reports

_EARLIER_TURNS = 20
_IN_A_MESSAGE = 4000  # characters of a conclusion; the note has all of it


class Review(NamedTuple):
    work: changes.Work
    commits: list[Commit]
    uncommitted: list[str]
    conflicts: list[str]

    def verdict(self) -> str:
        if not self.work.files:
            return "It has no changes to apply."
        merges = "would conflict" if self.conflicts else "would apply cleanly"
        return f"Its work ({summary(self.work.files)}) {merges}."


class Returned(NamedTuple):
    parent: ConversationState
    note: Path
    conclusion: str
    review: Review | None  # None for a fork with no worktree
    commands: dict[str, str]  # in the order to run them, each with its purpose
    delivered: bool


def hand_back(app: App, state: ConversationState, *, timeout: float | None = None) -> Returned:
    """`timeout` is how long to wait for the end of the fork's turn."""
    fork, parent = state.conversation, parent_of(app, state)
    idle.wait_for_turn(app, state, timeout)
    turns = successors.turns_of_work(app, fork, transcripts.turns_so_far(app, state))
    turns = transcripts.substantial(turns)
    review = _review(app, state) if fork.worktree else None
    if not turns and not review:
        cause = f"{state.name} has concluded nothing since it was forked."
        raise ForkmuxError(cause, "Ask it something first.")
    conclusion, commands = transcripts.last_answer(turns), _commands(state, review)
    text = _note(state, turns, review, commands)
    folder, verdict = _folder(parent, review), review.verdict() if review else None
    with app.lock(f"return-{parent.conversation.id}"):  # until the parent is told, it looks read
        reports.clear_way(app, folder, fork, look_again(app, parent))
        note = notes.write(app, folder, "RETURN", text)
        news = prompts.handed_back(
            state.name, excerpt(conclusion), verdict, None if parent.remote else note
        )
        delivered = sending.tell(app, parent, news)
    return Returned(parent, note, conclusion, review, commands, delivered)


def parent_of(app: App, state: ConversationState) -> ConversationState:
    parent = app.conversations.get(state.conversation.parent or "")
    if parent is None:
        raise ForkmuxError(
            f"{state.name} has no parent conversation to return to.",
            f"Name a fork; `forkmux tree` shows them. `{command('read', state.conversation)}` "
            "prints its answer.",
        )
    heir = successors.follow(app, Snapshot(app).of(parent))
    if heir.conversation.id == state.conversation.id and state.conversation.worktree:
        cause = f"{state.name} has taken the place of its parent, so there is none to return to."
        raise ForkmuxError(cause, f"`{command('apply', state.conversation)}` brings in its work.")
    return heir


def excerpt(conclusion: str) -> str:
    return quoted(clipped(conclusion, _IN_A_MESSAGE))


def _review(app: App, state: ConversationState) -> Review:
    with app.progress_if_slow(f"Reading the work of {state.name}"):
        work = changes.work_of(app, state.conversation)
        return Review(work, work.commits(), work.uncommitted(), changes.conflicts(app, work))


def _folder(parent: ConversationState, review: Review | None) -> Path:
    folder = Path(parent.conversation.cwd)
    if folder.is_dir() and not (parent.remote and review):
        return folder
    if review:
        return review.work.checkouts.parent.top
    raise ForkmuxError(f"The folder of {parent.name}, {folder}, is gone.", "Bring it back first.")


def _commands(state: ConversationState, review: Review | None) -> dict[str, str]:
    fork, commands = state.conversation, {}
    if review and review.work.files:
        commands[command("diff", fork)] = "review"
        if review.conflicts:
            commands[command("sync", fork)] = "have the fork resolve the conflicts"
            commands[command("wait", fork)] = "until it has"
        commands[command("apply", fork)] = "merge, as uncommitted changes"
    return commands | {f"{command('rm', fork)} --yes": "clean up"}


def _note(
    state: ConversationState, turns: list[Turn], review: Review | None, commands: dict[str, str]
) -> str:
    earlier = (
        f"Asked: {one_line(shown(turn.prompt), 300)}\n\n{quoted(clipped(turn.answer, 2000))}"
        for turn in turns[-_EARLIER_TURNS - 1 : -1]
    )
    conclusion = quoted(transcripts.last_answer(turns)) or "It has given no answer of its own."
    asked = f"Asked: {one_line(shown(turns[-1].prompt), 300)}" if turns else ""
    steps = [f"{line}  # {purpose}" for line, purpose in commands.items()]
    return "".join(
        [
            f"# {state.name} ({state.conversation.agent}) is back\n",
            section("What it concluded", conclusion, asked),
            section("What it said before that", "\n\n".join(earlier)),
            *(_about_the_work(review) if review else ()),
            section("Commands", block(steps, "sh"), "For the user to run, or to ask for."),
            notes.signature(state.conversation),
        ]
    )


def _about_the_work(review: Review) -> list[str]:
    work, worktree = review.work, review.work.checkouts.worktree
    host = work.checkouts.conversation.host
    place = f"on {host}" if host else f"in {worktree.path}, on the branch {worktree.branch}"
    where = f"It works {place}. Nothing was merged."
    return [
        section("Its work", f"{review.verdict()} {where}"),
        section("Changed files", block(stat(work.files))),
        section("Commits", block(map(" ".join, review.commits))),
        section("Uncommitted", block(review.uncommitted), "`diff` and `apply` include these."),
        section("Outside its lane", block(work.strays)),
        section("Conflicts", block(review.conflicts)),
        section("Left out", block(work.left_out), "These are other git repositories."),
    ]
