"""Running a check on a checkpoint's files, each time in a worktree that is made for it.

A new worktree takes longer than a switch of files. But then no build, cache or dependency of
one turn can decide the result of another.
"""

import os
import time
from enum import StrEnum
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.call import Event, EventKind
from forkmux.core.checkpoints import then
from forkmux.core.checkpoints.history import Files
from forkmux.core.conversations import ConversationState
from forkmux.core.project import commands, trust
from forkmux.core.runs import environment
from forkmux.core.runs.steps import ConversationAdded
from forkmux.core.worktrees import checking, creation, merging
from forkmux.model import ForkmuxError, NamedTuple, UsageError
from forkmux.model.conversation import Conversation, Kind
from forkmux.model.text import as_last_drawn
from forkmux.system import files, programs, waiting
from forkmux.system.git import Git, checkout

_SKIP, _FIRST_FATAL = 125, 128  # exit codes, as `git bisect run` reads them
_LAST_LINES = 10
_END_OF_LOG = 10_000  # bytes


class Outcome(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"


class Trial(NamedTuple):
    outcome: Outcome
    words: str
    log: Path

    def last_lines(self) -> str:
        lines = files.tail(self.log, _END_OF_LOG).decode(errors="replace").rstrip().split("\n")
        return "\n".join(as_last_drawn(line)[:300] for line in lines[-_LAST_LINES:])


class Trials:
    def __init__(self, app: App, state: ConversationState, git: Git, check: str | None) -> None:
        if check is not None and not check.strip():
            raise UsageError("--check is empty.", "Give a shell command.")
        self._state, self._git, self._config = state, git, trust.config(app, git)
        if not (command := check or self._config.check):
            hint = "Give one, as in --check 'pytest -q', or set `check` in .forkmux.toml."
            raise UsageError("bisect needs a check.", hint)
        self._command = command
        # The user's command is meant for where they are, and the project's for its top.
        here = Path(app.call.cwd).resolve()
        folder = here if here.is_relative_to(git.top) else Path(state.conversation.cwd).resolve()
        self._subfolder = os.path.relpath(folder, git.top) if check else "."
        self._app = _without_repeats(app)

    def run(self, version: Files, name: str, *, is_first: bool) -> Trial:
        app, log = self._app, commands.new_log(self._app, f"bisect-{files.new_id()}")
        summary = f"the bisect of {self._state.name}"
        with checking.hangups_as_ctrl_c(), journal.temporary(app, "bisect", summary) as steps:
            try:
                scratch = self._worktree(steps, version)
            except commands.SetupFailed as error:
                if is_first:
                    error.cause = f"{error.failure} with the files {name}."
                    raise
                return Trial(Outcome.SKIP, f"skipped. {error.failure}.", log)
            began = time.monotonic()
            code = self._execute(scratch, log)
            return _trial(code, time.monotonic() - began, name, log)

    def _worktree(self, steps: journal.Steps, version: Files) -> Conversation:
        """It has a row while it lasts, for its ports and for its teardown after a crash."""
        app, key = self._app, files.new_id()
        row = Conversation(key, f"bisect-{key[:6]}", "sh", None, str(self._git.top), time.time())
        row = row._replace(kind=Kind.FORK, command=self._command)
        steps.record(ConversationAdded(key))
        app.conversations.add(row)
        commit = then.commit_in(self._git, version, merging.PARENT_SNAPSHOT)
        start = creation.Start(self._git, commit, self._subfolder, time.time(), self._config)
        scratch = creation.create(app, steps, row._replace(name="bisect"), start, for_agent=False)
        if self._config.teardown and not self._config.setup:
            steps.record(commands.SetUpBegun(key))
        return scratch

    def _execute(self, scratch: Conversation, log: Path) -> int | None:
        """None if its time ran out."""
        git = checkout.containing(scratch.cwd, self._app.environ)
        assert git is not None
        environ = environment.for_fork(self._app, scratch, git, git.environ).environ
        argv, folder = ["sh", "-c", self._command], Path(scratch.cwd)
        with (
            open(log, "wb") as output,
            programs.started(argv, output, env=environ, cwd=folder) as exit_code,
        ):
            limit = self._app.config.check_timeout
            waiting.until(lambda: exit_code() is not None, limit, slowest=0.05)
            return exit_code()


def _trial(code: int | None, seconds: float, name: str, log: Path) -> Trial:
    if code is None:
        return Trial(Outcome.BAD, f"bad: it had not ended after {seconds:.0f} s", log)
    if code >= _FIRST_FATAL:
        cause = f"The check exited with {code} {name}. As with git, 128 or more ends the search."
        raise ForkmuxError(cause, "If a crash is the fault, add `|| exit 1` to the check.")
    if code == _SKIP:
        return Trial(Outcome.SKIP, "skipped, as it exited with 125", log)
    if code:
        return Trial(Outcome.BAD, f"bad: it exited with {code} in {seconds:.1f} s", log)
    log.unlink()
    return Trial(Outcome.GOOD, f"good, in {seconds:.1f} s", log)


def _without_repeats(app: App) -> App:
    """Each worktree would give the same notices."""
    told: set[Event] = set()

    def emit(event: Event) -> None:
        if event.kind is EventKind.PROGRESS:
            app.call.emit(event._replace(text=f"  {event.text}"))
        elif event not in told:
            told.add(event)
            app.call.emit(event)

    return app.serving(app.call._replace(emit=emit))
