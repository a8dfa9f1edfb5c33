"""Running a fork's check in its worktree, and knowing whether the result still holds."""

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.delivery import idle
from forkmux.core.project import trust
from forkmux.core.runs import environment
from forkmux.core.worktrees.changes import Work
from forkmux.core.worktrees.check_step import CheckRan, activity
from forkmux.core.worktrees.checkouts import Checkouts
from forkmux.model import ForkmuxError, NamedTuple, TimedOut
from forkmux.store import checks
from forkmux.store.checks import Check
from forkmux.system import files, processes, programs, waiting
from forkmux.system.git import Git

LONGEST_LOG = 5_000_000  # bytes, of one that comes from a host


class Command(NamedTuple):
    text: str
    folder: Path


class Known(NamedTuple):
    """The last result, which is stale once the files or the command have changed."""

    check: Check
    is_stale: bool


def command_for(app: App, checkouts: Checkouts, *, to_run: bool) -> Command | None:
    """The one that its race was given, or else the project's, which only running needs trusted."""
    if (assigned := checks.command_of(checkouts.fork)) is not None:
        return Command(assigned, Path(checkouts.conversation.cwd))
    if to_run:
        text = trust.config(app, checkouts.parent, only_for="check").check
    else:
        try:
            text = file.worktree.check if (file := trust.read(checkouts.parent)) else None
        except ForkmuxError:  # whatever would run it tells what is wrong
            text = None
    return Command(text, checkouts.fork.top) if text else None


def known(app: App, checkouts: Checkouts, commit: str) -> Known | None:
    """`commit` has the fork's files as they are now."""
    if (check := checks.last(checkouts.fork)) is None:
        return None
    command = command_for(app, checkouts, to_run=False)
    is_same = command and (command.text, checkouts.fork.tree(commit)) == (check.command, check.tree)
    return Known(check, not is_same)


def run_check(
    app: App, work: Work, command: Command, timeout: float, *, attended: bool = False
) -> Check | None:
    """Call it with `checkouts.fork_lock` held. None if an agent is or was at work on the files.

    An `attended` one shows its output, and of what it writes only caches are cleared away.
    """
    # Imported here, as what only shows a check's result should not load the checkpoints.
    from forkmux.core.worktrees.merge_steps import keep_commit

    fork, git = work.checkouts.conversation, work.checkouts.fork
    if fork.host:
        return _run_on_host(app, work, command, timeout, attended=attended)
    caller = idle.asker(app) if attended else None
    if (before := activity(app, fork, git, but_for=caller)) is None:
        return None
    checks.forget(git)
    own = environment.for_fork(app, fork, git, git.environ)
    if notice := own.notice():
        app.notice(f"The check of {fork.name}: {notice}")
    with (
        hangups_as_ctrl_c(),
        _awaited_at_exit() as leaving,
        journal.begin(app, "check", f"the check of {fork.name}") as steps,
    ):
        keep_commit(steps, git, work.commit)
        step = CheckRan(fork.id, work.commit, before, processes.myself().identity, attended, caller)
        steps.record(step)
        with nullcontext() if attended else app.progress_if_slow(f"Checking {fork.name}"):
            show = app.progress if attended else lambda line: None
            started = time.monotonic()
            code = _execute(git._replace(environ=own.environ), command, timeout, leaving, show)
            seconds = round(time.monotonic() - started, 2)
        if not step.tidy(app):
            check_of = f"the check of {fork.name}"
            app.notice(f"An agent was at work during {check_of}, so it does not count.")
            return None
    exit_code, log = TimedOut.exit_code if code is None else code, str(checks.log_of(git))
    check = Check(command.text, git.tree(work.commit), exit_code, seconds, code is None, log)
    checks.remember(git, check)
    return check


def _run_on_host(
    app: App, work: Work, command: Command, timeout: float, *, attended: bool
) -> Check | None:
    """The result is kept here, where it is compared with the files of each pull."""
    from forkmux.core.hosts import connection, requests

    fork, git = work.checkouts.conversation, work.checkouts.fork
    subfolder = os.path.relpath(command.folder, git.top)
    asked = requests.RunCheck(fork.id, command.text, subfolder, timeout, attended)
    call = connection.begin(app, fork.host or "", asked, requests.Checked)
    done = call.result()
    if done.tree is None:
        return None
    log = checks.log_of(git)
    files.write(log, call.files[0].read(LONGEST_LOG) if call.files else b"")
    check = Check(command.text, done.tree, done.exit_code, done.seconds, done.timed_out, str(log))
    checks.remember(git, check)
    return check


@contextmanager
def hangups_as_ctrl_c() -> Iterator[None]:
    """So that what the check wrote is still put back when our pane is closed."""
    may_handle = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGHUP, signal.SIGTERM) if may_handle else ()
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _awaited_at_exit() -> Iterator[threading.Event]:
    """A screen runs checks in a thread, which would just vanish when the user quits."""
    leaving, over = threading.Event(), threading.Event()

    def stop() -> None:
        leaving.set()
        over.wait()

    atexit.register(stop)
    try:
        yield leaving
    finally:
        over.set()
        if not leaving.is_set():
            atexit.unregister(stop)


def _execute(
    git: Git,
    command: Command,
    timeout: float,
    leaving: threading.Event,
    show: Callable[[str], None],
) -> int | None:
    """Its exit code, or None if its time ran out."""
    log, argv = checks.log_of(git), ["sh", "-c", command.text]
    with (
        open(log, "wb") as output,
        programs.following(log, show) as show_more,
        programs.started(argv, output, env=git.environ, cwd=command.folder) as exit_code,
    ):

        def is_over() -> bool:
            show_more()
            return exit_code() is not None or leaving.is_set()

        waiting.until(is_over, timeout, slowest=0.05)
        if leaving.is_set():
            sys.exit()  # which ends this thread
        return exit_code()
