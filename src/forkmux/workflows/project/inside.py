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
from forkmux.model.conversation import Conversation, command
from forkmux.store import project_file
from forkmux.system import programs
from forkmux.system.git import checkout, diffs


def folder_of(app: App, conversation: Conversation) -> str:
    """The top of the worktree that it works in, or else its own folder."""
    if conversation.host:
        cause = f"{conversation.name} works on {conversation.host}, and has no folder here."
        raise ForkmuxError(cause, f"`{command('exec', conversation)}` opens a shell there.")
    owner = opening.worktree_owner(app, conversation)
    if owner and owner.worktree and checkout.at(owner.worktree.path, app.environ):
        return owner.worktree.path
    if owner:
        return checkouts_of(app, owner).worktree.path  # which says what has become of it
    if not os.path.isdir(conversation.cwd):
        cause = f"The folder of {conversation.name}, {conversation.cwd}, is gone."
        raise ForkmuxError(cause, "Bring it back first.")
    return conversation.cwd


def worktree_of(app: App, conversation: Conversation, *, pull: bool = False) -> Checkouts:
    """Its own, or the one that it shares."""
    return checkouts_of(app, opening.worktree_owner(app, conversation) or conversation, pull=pull)


def become(app: App, conversation: Conversation, argv: Sequence[str]) -> NoReturn:
    """Replace this process with a command there, or else with the user's shell."""
    if conversation.host:
        _become_ssh(app, conversation, argv)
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


def _become_ssh(app: App, conversation: Conversation, argv: Sequence[str]) -> NoReturn:
    from forkmux.core.hosts import connection, requests

    asked, host = requests.Exec(conversation.id, tuple(argv)), conversation.host or ""
    ssh, environ = connection.in_terminal(app, host, asked, terminal=app.call.has_terminal)
    app.close()
    programs.become(ssh, environ)


def set_up_again(app: App, conversation: Conversation) -> Conversation:
    """As for a new worktree. No file that is there is copied over."""
    checkouts = worktree_of(app, conversation)
    config = trust.config(app, checkouts.parent)
    if not (config.copy or config.link or config.setup or app.config.worktree_setup):
        raise lacking("setup")
    if conversation.host:
        _set_up_on_host(app, checkouts, config)
        return conversation
    with fork_lock(app, checkouts.conversation.id):
        supplying.supply(app, config, checkouts.parent, checkouts.fork)
        commands.set_up(app, checkouts.conversation, checkouts.fork, config)
    return app.conversations.get(conversation.id) or conversation


def _set_up_on_host(app: App, checkouts: Checkouts, config: project_file.WorktreeConfig) -> None:
    from forkmux.core.hosts import connection, requests
    from forkmux.core.project import sendable
    from forkmux.system.ssh import archives

    fork, parent = checkouts.conversation, checkouts.parent
    host = connection.host_named(app, fork.host or "").name
    ignored = archives.pack(parent.top, sendable.allowed(app, host, parent))
    connection.ask(app, host, requests.SetUp(fork.id, config), requests.Nothing, [ignored])


def check(app: App, conversation: Conversation, timeout: float | None) -> checking.Known:
    """`timeout` is how long to wait for a busy agent."""
    checkouts = worktree_of(app, conversation)
    fork = checkouts.conversation
    if (wanted := checking.command_for(app, checkouts, to_run=True)) is None:
        raise lacking("check")
    while True:
        idle.wait_for(app, idle.working_in(checkouts.fork.top), timeout)
        if fork.host:
            from forkmux.core.worktrees import pulling

            pulling.pull_between_turns(app, fork, checkouts.fork, checkouts.parent, timeout)
        with fork_lock(app, fork.id):
            journal.recover(app)
            app.progress(f"Checking {fork.name}: {wanted.text}")
            work = changes.measured(checkouts, merging.fork_now(app, checkouts.fork))
            if checking.run_check(app, work, wanted, app.config.check_timeout, attended=True):
                known = last_check(app, fork)
                _warn_of_changes(app, work)
                return known


def _warn_of_changes(app: App, before: changes.Work) -> None:
    git = before.checkouts.fork
    if changed := diffs.paths(git, before.commit, merging.fork_now(app, git)):
        app.warn(
            f"Changed during the check: {few(changed)}. If it writes those, have git ignore them."
        )


def last_check(app: App, conversation: Conversation) -> checking.Known:
    checkouts = worktree_of(app, conversation, pull=True)
    if known := checking.known(app, checkouts, merging.fork_now(app, checkouts.fork)):
        return known
    cause = f"{checkouts.conversation.name} has not been checked."
    raise ForkmuxError(cause, f"Run `{checkouts.command('check')}`.")


def lacking(key: str) -> ForkmuxError:
    hint = f"Set `{key}` in {project_file.NAME}. If there is no such file, run `forkmux init`."
    return ForkmuxError(f"This repository has no {key} command.", hint)
