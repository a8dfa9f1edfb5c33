"""What stays on this machine, and telling the user of it."""

from forkmux.core import App
from forkmux.core.hosts import connection
from forkmux.core.project import sendable
from forkmux.core.worktrees import rule_files
from forkmux.core.worktrees.creation import Start
from forkmux.model import counted, few
from forkmux.model.conversation import Context
from forkmux.store.hosts.tables import Hosts
from forkmux.system import paths
from forkmux.system.git import Git, filters, globs, snapshots, worktrees


def explain_once(app: App, host: str, start: Start, context: Context, ignored: list[str]) -> None:
    """Before anything has left."""
    if connection.host_named(app, host).known.was_explained:
        return
    history = {
        Context.HISTORY: "the conversation, with its likely secrets masked",
        Context.BRIEF: "a brief of the conversation, with its likely secrets masked",
        Context.NONE: "the task",
    }[context]
    repository = paths.short(start.git.top)
    extra = f"the ignored {few(ignored, 5)}" if ignored else "no ignored file"
    app.notice(
        f"This is the first fork to {host}. It sends {history}; the files of {repository}, "
        f"committed or not, with their git history; and {extra}. "
        f"No environment variable, login or key is sent: the agent uses the login of {host}."
    )


def note_explained(app: App, host: str) -> None:
    Hosts(app.database).update(host, was_explained=True)


def report_files(app: App, host: str, start: Start, git: Git, sent: list[str]) -> None:
    """Those that a worktree on this machine would have got."""
    allow = f"`forkmux host add {host} --send-ignored PATH` allows one."
    rules = snapshots.among_ignored(git, rule_files.found(git.top, start.subfolder))
    if rules := [name for name in rules if name not in sent]:
        app.warn(f"git ignores {few(rules, 5)}, so the rules there do not bind the fork. {allow}")
    patterns = (*start.config.copy, *start.config.link)
    ignored = globs.ignored_paths(git) if patterns else []
    wanted = [name for one in patterns for name in globs.matching(git.top, ignored, one)]
    wanted += worktrees.included(git)[0]
    allowed = set(sendable.matching(git, app.config.hosts[host].send_ignored))
    if lacked := [name for name in dict.fromkeys(wanted) if name not in {*allowed, *rules}]:
        app.notice(f"These ignored files stay here: {few(lacked, 5)}. {allow}")
    if filters.drivers(git, with_lfs=True) and (stored := _filtered(git)):
        app.warn(
            f"Filters such as git-lfs and git-crypt do not run on {host}, so it has "
            f"{counted(len(stored), 'file')} as git stores them: {few(stored, 3)}."
        )


def _filtered(git: Git) -> list[str]:
    unfiltered = ":(exclude,attr:!filter)", ":(exclude,attr:-filter)"
    return git.fields("ls-files", "-z", "--", ".", *unfiltered)
