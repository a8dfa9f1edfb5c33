"""Running a project's commands here. The user has trusted them on the other machine."""

from typing import IO

from forkmux.core import App, journal
from forkmux.core.hosts import requests
from forkmux.core.project import commands, supplied, supplying
from forkmux.core.worktrees import changes, checking
from forkmux.core.worktrees.checkouts import checkouts_of, fork_lock
from forkmux.hosting import login
from forkmux.hosting.reporting import WithFiles, fork_of, making
from forkmux.store.project_file import WorktreeConfig
from forkmux.system import files
from forkmux.system.git import Git, globs
from forkmux.system.ssh import archives, channel
from forkmux.workflows.project import dev


def as_far_as_here(config: WorktreeConfig, origin: Git) -> WorktreeConfig:
    """`copy` and `link` take what the user has put into this host's copy, which may be nothing."""
    ignored = globs.ignored_paths(origin) if config.copy or config.link else []

    def matched(patterns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(one for one in patterns if globs.matching(origin.top, ignored, one))

    return config._replace(copy=matched(config.copy), link=matched(config.link))


def unpack_ignored(app: App, git: Git, archive: IO[bytes]) -> None:
    supplied.record(app, git, [], archives.unpack(archive, git.top))


def set_up(app: App, request: requests.SetUp, ignored: IO[bytes]) -> requests.Nothing:
    app = login.logged_in(app)
    checkouts = checkouts_of(app, fork_of(app, request.id))
    config = as_far_as_here(request.config, checkouts.parent)
    with fork_lock(app, checkouts.conversation.id):
        supplying.supply(app, config, checkouts.parent, checkouts.fork)
        unpack_ignored(app, checkouts.fork, ignored)
        commands.set_up(app, checkouts.conversation, checkouts.fork, config)
    return requests.Nothing()


def check(app: App, request: requests.RunCheck) -> WithFiles:
    app = login.logged_in(app)
    fork = fork_of(app, request.id)
    with fork_lock(app, fork.id):
        journal.recover(app)
        work = changes.work_of(app, fork)
        command = checking.Command(request.command, work.checkouts.fork.top / request.subfolder)
        done = checking.run_check(app, work, command, request.timeout, attended=request.attended)
    if done is None:
        return WithFiles(requests.Checked(None), [])
    log = channel.scratch_file()
    log.write(files.tail(done.log, checking.LONGEST_LOG))
    return WithFiles(
        requests.Checked(done.tree, done.exit_code, done.seconds, done.timed_out), [log]
    )


def serve(app: App, request: requests.Serve) -> requests.Serving:
    app = login.logged_in(app)
    with making(app, request.server):
        server = dev.start(app, fork_of(app, request.id), request.command, request.server)
    return requests.Serving(server.port, server.is_listening, server.was_running)
