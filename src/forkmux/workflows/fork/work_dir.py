"""Where a fork works: its parent's folder, or a git worktree of its own."""

from pathlib import Path

from forkmux.agents import Ability
from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState
from forkmux.model import NamedTuple, UsageError, forkmux_words, prompts
from forkmux.model.conversation import Conversation, Worktree
from forkmux.workflows.fork.request import ForkRequest, Start


class WorkDir(NamedTuple):
    cwd: str
    note: str | None = None  # tells the fork
    worktree: Worktree | None = None
    port: int | None = None
    shared_folder: bool = False  # a worktree was wanted, and there is no repository


def starting_files(
    app: App, request: ForkRequest, parent: ConversationState | None
) -> Start | None:
    """None if there is no repository."""
    from forkmux.core.worktrees import creation

    if not request.files_then:
        return creation.snapshot(app, parent.conversation.cwd if parent else app.call.cwd)
    if parent is None or request.at is None:
        raise UsageError("--files then needs a conversation.", "Name one with --from.")
    return creation.at_turn(app, parent, request.at)


def prepare(app: App, steps: journal.Steps, request: ForkRequest, fork: Conversation) -> WorkDir:
    lane = prompts.keep_within(fork.lane)
    if not request.worktree:
        return WorkDir(fork.cwd, lane)
    from forkmux.core.worktrees import creation

    parent = app.conversations.get(fork.parent or "")
    if (start := request.start) is None:
        app.notice("This is not a git repository, so the fork shares the folder with its parent.")
        warning = prompts.shared_folder(parent.name) if parent else None
        return WorkDir(fork.cwd, prompts.paragraphs(warning, lane) or None, shared_folder=True)
    made = creation.create(app, steps, fork, start)
    told, moved = made, None
    if parent and parent.host and made.worktree:
        from forkmux.core.hosts import reports

        there = made.worktree._replace(origin=reports.worktree_of(app, parent), start=None)
        told, moved = made._replace(worktree=there), prompts.back_from(parent.host)
    name = parent.name if parent else None
    note = prompts.paragraphs(
        moved, prompts.in_worktree(name, told, start.config.check, start.turn)
    )
    return WorkDir(made.cwd, note, made.worktree, made.port)


def init_hint(app: App, request: ForkRequest) -> str | None:
    """Once for each repository that has no .forkmux.toml."""
    if request.start is None:
        return None
    from forkmux.core.project import trust
    from forkmux.store import repositories

    git = request.start.git
    if trust.read(git) is None and repositories.is_first_init_hint(app.database, git.common):
        return "`forkmux init` gives worktrees your dependencies and .env."
    return None


def kickoff(app: App, place: WorkDir, note: str | None, brief: str | None, task: str | None) -> str:
    """The first prompt of a fork that has no history. Only a worktree gets its brief as a file."""
    waiting = prompts.ACKNOWLEDGE_BRIEF if brief and not task else None
    if brief and place.worktree:
        from forkmux.core.worktrees import notes

        path = notes.write(app, Path(place.cwd), "HANDOFF", prompts.paragraphs(place.note, brief))
        ours = prompts.paragraphs(prompts.read_brief(path), note, waiting)
    else:
        ours = prompts.paragraphs(note, waiting, brief and prompts.take_over(brief))
    return forkmux_words.marked(ours, task) if ours else task or ""


def warn_parent(
    app: App, parent: ConversationState, fork: ConversationState, *, hears_us: bool
) -> None:
    from forkmux.core.runs import sending

    warning = prompts.shared_folder(fork.name)
    if not hears_us and parent.is_open and parent.agent.can(Ability.SEND):
        sending.send(app, parent, forkmux_words.marked(f"{warning} {prompts.NOTHING_TO_DO}"))
    else:
        app.notice(warning)
