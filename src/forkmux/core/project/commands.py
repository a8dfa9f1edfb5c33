"""`setup` and `teardown`: the commands that begin and end a worktree's life."""

import time
from contextlib import suppress
from pathlib import Path

from forkmux.core import App
from forkmux.core.project import trust
from forkmux.core.runs import environment
from forkmux.model import ForkmuxError, NamedTuple, TimedOut, few
from forkmux.model.conversation import Conversation
from forkmux.store import project_file
from forkmux.store.project_file import WorktreeConfig
from forkmux.system import paths, programs
from forkmux.system.git import Git, checkout

# Where a set-up makes one, the likeliest first. tox and the like keep others, deeper down.
_VENVS = (".venv", "venv", "*", "*/.venv", "*/venv")


class SetupFailed(ForkmuxError):
    def __init__(self, code: int, log: Path, place: str) -> None:
        hint = f"Its output is in {paths.short(log)}. Correct {place}, and try again."
        self.failure = f"The set-up command exited with {code}"
        super().__init__(f"{self.failure}.", hint)


class SetUpBegun(NamedTuple):
    """A set-up may have started something, such as a container, before the fork failed."""

    conversation: str

    def reverse(self, app: App) -> None:
        fork = app.conversations.get(self.conversation)
        origin = fork and fork.worktree and checkout.at(fork.worktree.origin, app.environ)
        if fork and origin and (command := trust.config_if_trusted(app, origin).teardown):
            tear_down(app, fork, command)


def set_up(app: App, fork: Conversation, git: Git, config: WorktreeConfig) -> Conversation:
    """Run the project's command, and then the user's. Returns the fork with its Python venv."""
    commands = [
        # With no path, since on a host that would be one of a copy.
        (config.setup, f"`setup` in the {project_file.NAME} of your own checkout"),
        (app.config.worktree_setup, f"`worktree_setup` in {paths.short(paths.config_file())}"),
    ]
    if not any(command for command, _ in commands):
        return fork
    changed = _changed(git)
    for command, place in commands:
        if not command:
            continue
        app.progress(f"Setting up: {command}")
        log = new_log(app, f"{git.top.name}-setup")
        if code := _run(app, fork, git, command, log):
            raise SetupFailed(code, log, place)
        log.unlink()
        fork = _with_venv(app, fork, git, _venvs(git))
    if written := sorted(_changed(git) - changed):
        app.warn(f"The set-up wrote {few(written)}. That counts as work unless git ignores it.")
    return fork


def tear_down(app: App, fork: Conversation, command: str) -> None:
    """A failure is reported, and stops nothing."""
    if not (git := fork.worktree and checkout.at(fork.worktree.path, app.environ)):
        return
    app.progress(f"Tearing down {fork.name}: {command}")
    log = new_log(app, f"{git.top.name}-teardown")
    try:
        code = _run(app, fork, git, command, log, timeout=app.config.check_timeout)
    except TimedOut as error:
        code = error.exit_code
    if code:
        app.warn(f"The teardown of {fork.name} exited with {code}. See {paths.short(log)}.")
    else:
        log.unlink()


def _run(
    app: App, fork: Conversation, git: Git, command: str, log: Path, timeout: float | None = None
) -> int:
    environ = environment.for_fork(app, fork, git, git.environ).environ
    argv = ["sh", "-c", command]
    return programs.stream(
        argv, app.progress, env=environ, cwd=git.top, keep_in=log, timeout=timeout
    )


def new_log(app: App, name: str) -> Path:
    """Outside the worktree, which a failure takes away. Old ones go."""
    folder, too_old = paths.state_dir("logs"), time.time() - app.config.keep_deleted_days * 86400
    for log in folder.iterdir():
        with suppress(FileNotFoundError):  # an entrant beside this one has just succeeded
            if log.stat().st_mtime < min(too_old, time.time() - 86400):
                log.unlink()
    return folder / f"{name}.log"


def _changed(git: Git) -> set[str]:
    status = "status", "-z", "--porcelain", "--no-renames", "--ignore-submodules=all"
    return {entry[3:] for entry in git.fields(*status, "--untracked-files=normal")}


def _venvs(git: Git) -> list[str]:
    """But for any that came with the repository, or that a symlink leads to."""
    marks = (mark for place in _VENVS for mark in sorted(git.top.glob(f"{place}/pyvenv.cfg")))
    found = dict.fromkeys(
        str(mark.parent.relative_to(git.top)) for mark in marks if mark.resolve() == mark
    )
    return [venv for venv in found if not git.run("--literal-pathspecs", "ls-files", "--", venv)]


def _with_venv(app: App, fork: Conversation, git: Git, made: list[str]) -> Conversation:
    """Only one that is there when a trusted command has run is ever put on PATH."""
    if not made or fork.worktree is None:
        return fork
    for rules in (git.top / venv / ".gitignore" for venv in made):
        if not rules.exists():
            rules.write_text("*\n")  # as Python does itself from 3.13
    worktree = fork.worktree._replace(venv=made[0])
    app.conversations.update(fork.id, worktree=worktree)
    return fork._replace(worktree=worktree)
