"""Running a race's check in an entrant's worktree."""

import atexit
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.conversations import ConversationState
from forkmux.core.runs import environment
from forkmux.core.worktrees.changes import Work
from forkmux.model import TimedOut
from forkmux.store import checks
from forkmux.store.checks import Check
from forkmux.system import processes, programs, waiting
from forkmux.system.git import Git
from forkmux.workflows.race.steps import CheckRan, activity


def run_check(app: App, state: ConversationState, work: Work, timeout: float) -> Check | None:
    """Call it with `checkouts.fork_lock` held. None if an agent is or was at work on the files."""
    git = work.checkouts.fork
    if (command := checks.command_of(git)) is None:
        return None
    if (before := activity(app, state.conversation, git)) is None:
        return None
    checks.forget(git)
    own = environment.redirected(git, git.environ)
    if notice := own.notice():
        app.notice(f"The check of {state.name}: {notice}")
    with (
        _hangups_as_ctrl_c(),
        _awaited_at_exit() as leaving,
        journal.begin(app, "check", f"the check of {state.name}") as steps,
    ):
        step = CheckRan(state.conversation.id, work.commit, before, processes.myself().identity)
        steps.record(step)
        with app.progress_if_slow(f"Checking {state.name}"):
            check = _execute(git._replace(environ=own.environ), command, work, timeout, leaving)
        if not step.tidy(app):
            check_of = f"the check of {state.name}"
            app.notice(f"An agent was at work during {check_of}, so it does not count.")
            return None
    checks.remember(git, check)
    return check


@contextmanager
def _hangups_as_ctrl_c() -> Iterator[None]:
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


def _execute(git: Git, command: str, work: Work, timeout: float, leaving: threading.Event) -> Check:
    log, folder = checks.log_of(git), Path(work.checkouts.conversation.cwd)
    started, argv = time.monotonic(), ["sh", "-c", command]
    with (
        open(log, "wb") as output,
        programs.started(argv, output, env=git.environ, cwd=folder) as exit_code,
    ):
        waiting.until(lambda: exit_code() is not None or leaving.is_set(), timeout, slowest=0.05)
        if leaving.is_set():
            sys.exit()  # which ends this thread
        code = exit_code()
    timed_out, code = code is None, TimedOut.exit_code if code is None else code
    seconds = round(time.monotonic() - started, 2)
    return Check(command, git.tree(work.commit), code, seconds, timed_out, str(log))
