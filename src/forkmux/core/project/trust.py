"""Reading .forkmux.toml, which is code from a repository, and using it only once it is trusted."""

from forkmux.agents.registry import adapted
from forkmux.core import App
from forkmux.core.call import Question
from forkmux.core.conversations import discovery
from forkmux.model import Declined, ForkmuxError, NeedsUser
from forkmux.store import project_file, repositories
from forkmux.store.project_file import ProjectFile, WorktreeConfig
from forkmux.system import offspring, paths
from forkmux.system.git import Git, worktrees


def read(git: Git) -> ProjectFile | None:
    """From the user's checkout, even if `git` is a fork's. Nothing in it may be run yet."""
    return project_file.load(worktrees.users_checkout(git).top)


def config(app: App, git: Git, *, only_for: str | None = None) -> WorktreeConfig:
    """Fit to be used. With `only_for`, a file that lacks that key needs no trust."""
    file = read(git)
    if file is None or (only_for and not getattr(file.worktree, only_for)):
        return WorktreeConfig()
    if not is_trusted(app, git, file):
        _ask(app, git, file)
    return file.worktree


def config_if_trusted(app: App, git: Git) -> WorktreeConfig:
    """For a rollback or an undo, which no file may stop."""
    try:
        file = read(git)
    except ForkmuxError:
        return WorktreeConfig()
    return file.worktree if file and is_trusted(app, git, file) else WorktreeConfig()


def is_trusted(app: App, git: Git, file: ProjectFile) -> bool:
    return file.digest in repositories.trusted(app.database, git.common)


def question(file: ProjectFile) -> Question:
    """Its lines are the whole file, under its path."""
    lines = (f"{paths.short(file.path)}:", *(f"  {line}" for line in file.text.splitlines()))
    return Question("Its commands run as you, outside any sandbox. Trust it?", lines)


def grant(app: App, git: Git, file: ProjectFile) -> None:
    """For the very bytes that were shown, whatever the file holds by now."""
    require_user(app)
    repositories.trust(app.database, git.common, file.digest)


def require_user(app: App) -> None:
    if is_agents_call(app):
        cause = f"Only the user can trust {project_file.NAME}, and an agent ran this command."
        raise NeedsUser(cause, "Have the user run `forkmux trust` in a shell of their own.")


def is_agents_call(app: App) -> bool:
    """Also if the agent has detached the command, or had a child's pane run it."""
    environ = app.call.environ
    if app.call.by_agent or any(spec.marker in environ for spec in adapted() if spec.marker):
        return True
    run = app.runs.get(environ.get(offspring.MARK, ""))
    around = app.conversations.get(run.conversation) if run and not run.ended else None
    if around and (around.command is None or around.depth):
        return True
    return discovery.caller(app, discovery.Panes()) is not None


def _ask(app: App, git: Git, file: ProjectFile) -> None:
    was_trusted = bool(repositories.trusted(app.database, git.common))
    state = "has changed since it was trusted" if was_trusted else "is not trusted yet"
    cause = f"{paths.short(file.path)} {state}."
    is_agent = is_agents_call(app)
    if is_agent or app.call.ask is None:
        run = "Have the user run" if is_agent else "Run"
        place = paths.short(file.path.parent)
        raise NeedsUser(cause, f"{run} `forkmux trust` in {place}, to read it and agree.")
    app.notice(cause)
    if not app.call.ask(question(file)):
        raise Declined
    grant(app, git, file)
