"""`path`, `exec` and `check`: going into a fork's worktree, and running things there."""

import os
from collections.abc import Sequence
from typing import NoReturn

from forkmux.core import App, journal
from forkmux.core.delivery import idle
from forkmux.core.project import commands, supplying, trust
from forkmux.core.runs import environment, opening
from forkmux.core.worktrees import changes, checking, merging
from forkmux.core.worktrees.checkouts import Checkouts, checkouts_of, fork_lock
from forkmux.model import ForkmuxError, few
from forkmux.model.conversation import Conversation
from forkmux.store import project_file
from forkmux.system import programs
from forkmux.system.git import checkout, diffs


def folder_of(app: App, conversation: Conversation) -> str:
    """The top of the worktree that it works in, or else its own folder."""
    owner = opening.worktree_owner(app, conversation)
    if owner and owner.worktree and checkout.at(owner.worktree.path, app.environ):
        return owner.worktree.path
    if owner:
        return checkouts_of(app, owner).worktree.path  # which says what has become of it
    if not os.path.isdir(conversation.cwd):
        cause = f"The folder of {conversation.name}, {conversation.cwd}, is gone."
        raise ForkmuxError(cause, "Bring it back first.")
    return conversation.cwd


def worktree_of(app: App, conversation: Conversation) -> Checkouts:
    """Its own, or the one that it shares."""
    return checkouts_of(app, opening.worktree_owner(app, conversation) or conversation)


def become(app: App, conversation: Conversation, argv: Sequence[str]) -> NoReturn:
    """Replace this process with a command there, or else with the user's shell."""
    folder, environ = folder_of(app, conversation), dict(app.call.environ)
    owner = opening.worktree_owner(app, conversation)
    if owner and (git := checkout.at(folder, app.environ)):
        own = environment.for_fork(app, owner, git, environ)
        environ = own.environ
        if notice := own.notice():
            app.notice(notice)
    if not argv:
        app.notice(f"This is a shell in {folder}. `exit` leaves it.")
    app.close()
    programs.become(argv or [environ.get("SHELL") or "sh"], {**environ, "PWD": folder}, folder)


def set_up_again(app: App, conversation: Conversation) -> Conversation:
    """As for a new worktree. No file that is there is copied over."""
    checkouts = worktree_of(app, conversation)
    config = trust.config(app, checkouts.parent)
    if not (config.copy or config.link or config.setup or app.config.worktree_setup):
        raise lacking("setup")
    with fork_lock(app, checkouts.conversation.id):
        supplying.supply(app, config, checkouts.parent, checkouts.fork)
        commands.set_up(app, checkouts.conversation, checkouts.fork, config)
    return app.conversations.get(conversation.id) or conversation


def check(app: App, conversation: Conversation, timeout: float | None) -> checking.Known:
    """`timeout` is how long to wait for a busy agent."""
    checkouts = worktree_of(app, conversation)
    fork = checkouts.conversation
    if (command := checking.command_for(app, checkouts, to_run=True)) is None:
        raise lacking("check")
    while True:
        idle.wait_for(app, idle.working_in(checkouts.fork.top), timeout)
        with fork_lock(app, fork.id):
            journal.recover(app)
            app.progress(f"Checking {fork.name}: {command.text}")
            work = changes.work_of(app, fork)
            if checking.run_check(app, work, command, app.config.check_timeout, attended=True):
                _warn_of_changes(app, work)
                return last_check(app, fork)


def _warn_of_changes(app: App, before: changes.Work) -> None:
    git = before.checkouts.fork
    if changed := diffs.paths(git, before.commit, merging.fork_now(app, git)):
        app.warn(
            f"Changed during the check: {few(changed)}. If it writes those, have git ignore them."
        )


def last_check(app: App, conversation: Conversation) -> checking.Known:
    checkouts = worktree_of(app, conversation)
    if known := checking.known(app, checkouts, merging.fork_now(app, checkouts.fork)):
        return known
    cause = f"{checkouts.conversation.name} has not been checked."
    raise ForkmuxError(cause, f"Run `{checkouts.command('check')}`.")


def lacking(key: str) -> ForkmuxError:
    hint = f"Set `{key}` in {project_file.NAME}. If there is no such file, run `forkmux init`."
    return ForkmuxError(f"This repository has no {key} command.", hint)
