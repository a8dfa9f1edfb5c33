"""Checks of the state folder and of what the database holds."""

import os
import signal
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from forkmux.core import App, journal
from forkmux.core.conversations import tracking
from forkmux.core.conversations.snapshot import open_runs
from forkmux.core.delivery import deliver
from forkmux.core.worktrees import notes
from forkmux.model import counted, few
from forkmux.store import operations, salvage
from forkmux.system import files, log, offspring, paths, processes, programs
from forkmux.system.git import checkout, old_includes
from forkmux.system.paths import short
from forkmux.system.waiting import until
from forkmux.workflows.install.doctor.finding import Finding, Level

_FIX = "Run `forkmux doctor --fix`."
_LAUNCH_TIMEOUT = 300  # seconds; a supervisor reads its file within the first


def folder(app: App) -> Iterator[Finding]:
    path = paths.state_dir()
    mode = path.stat().st_mode & 0o777

    def close_off() -> str:
        path.chmod(0o700)
        return f"Made {short(path)} yours alone (mode 700)."

    if mode != 0o700:
        problem = "is open to other users" if mode & 0o700 == 0o700 else "is read-only"
        yield Finding(Level.FAULT, f"{short(path)} {problem} (mode {mode:o}).", _FIX, close_off)
    probe = path / f"probe-{files.new_id()}"
    files.write(probe, bytes(4096))
    probe.unlink()
    yield Finding(Level.OK, short(path))

    too_old = time.time() - _LAUNCH_TIMEOUT
    unread = [file for file in path.glob("launch/*") if file.stat().st_mtime < too_old]

    def delete() -> str:
        for file in unread:
            file.unlink(missing_ok=True)
        return f"Deleted {counted(len(unread), 'launch file')}."

    if unread:
        text = "A pane that never started left its environment in launch/, keys included."
        yield Finding(Level.WARNING, text, _FIX, delete)


def failures(app: App) -> Iterator[Finding]:
    if count := log.count(log.BACKGROUND_FAILURE, since=time.time() - 86400):
        text = f"{counted(count, 'background task')} failed in the last day."
        yield Finding(Level.WARNING, text, f"See {short(log.path())}, and please report it.")
    else:
        yield Finding(Level.OK, short(log.path()))


def database(app: App) -> Iterator[Finding]:
    path = paths.state_dir() / "forkmux.db"

    def rebuild() -> str:
        with app.lock("salvage"):
            count, kept, dropped = salvage.rebuild(path, journal.read_step)
        lost = f" Lost {few(dropped)}." if dropped else ""
        return f"Saved {counted(count, 'conversation')}.{lost} The damaged file is {short(kept)}."

    if path.exists() and (damage := salvage.damage(path, journal.read_step)):
        yield Finding(Level.FAULT, f"{short(path)} is damaged: {damage}.", _FIX, rebuild)
        if salvage.damage(path, journal.read_step):  # it was not repaired just now
            return
    yield Finding(Level.OK, counted(len(app.conversations.all()), "conversation"))
    yield from _interruptions(app)
    yield from _private_files(app)
    yield from _messages(app)
    yield from _worktrees(app)
    yield from _old_includes(app)


def orphans(app: App) -> Iterator[Finding]:
    open_runs(app)  # records the runs that have lost their supervisor
    table, cut_off = processes.Table(), app.runs.tied_and_cut_off()
    left = [p for run in cut_off for p in offspring.orphans(table, run.id, app.config.spare)]
    names = few([f"{process.name} (pid {process.pid})" for process in left])

    def end() -> str:
        for number in (signal.SIGTERM, signal.SIGKILL):
            for process in left:
                process.signal(number)
            if until(lambda: not any(process.alive() for process in left), offspring.GRACE):
                return f"Ended {names}."
        return ""

    if left:
        text = f"A child whose supervisor was killed left these running: {names}."
        yield Finding(Level.WARNING, text, _FIX, end)


def _interruptions(app: App) -> Iterator[Finding]:
    def abandoned() -> list[operations.Operation]:
        return [o for o in app.operations.needing_attention(0) if not processes.identified(o.owner)]

    def roll_back() -> str:
        journal.recover(app)
        return "" if abandoned() else f"Rolled back {names}."

    if names := few([operation.summary for operation in abandoned()]):
        yield Finding(Level.WARNING, f"Interrupted: {names}.", _FIX, roll_back)
    for operation, problem in app.operations.stuck().items():
        error = journal.stuck_error(operation, problem)
        yield Finding(Level.WARNING, f"{error.cause} {problem}", error.hint)


def _private_files(app: App) -> Iterator[Finding]:
    def delete() -> str:
        tracking.remove_unused_files(app)
        return f"Deleted {count} in options/."

    if unused := tracking.unused_files(app):
        count = counted(len(unused), "file")
        text = f"No conversation needs {count} in options/, where keys may be."
        yield Finding(Level.WARNING, text, _FIX, delete)


def _messages(app: App) -> Iterator[Finding]:
    waiting = Counter(
        (m.conversation, m.problem or m.state, deliver.is_on_its_way(app, m))
        for m in app.messages.undelivered()
    )
    for (conversation_id, state, is_fine), count in waiting.items():
        if conversation := app.conversations.get(conversation_id):
            text = f"{counted(count, 'message')} to {conversation.name}: {state}"
            hint = f"Run `forkmux send {conversation.name} --retry`, or --discard."
            yield Finding(Level.OK, text) if is_fine else Finding(Level.WARNING, text, hint)


def _worktrees(app: App) -> Iterator[Finding]:
    for conversation in app.conversations.all():
        if not (worktree := conversation.worktree):
            continue
        name, place = conversation.name, short(worktree.path)
        if conversation.host and not os.path.isdir(worktree.path):
            text = f"{place}, which stands here for {name} on {conversation.host}, is gone."
            hint = f"Its work is safe there. Push it from `forkmux exec {name}`."
            yield Finding(Level.WARNING, text, hint)
        elif not os.path.isdir(worktree.path):
            tidy_up = f"`forkmux rm {name}` tidies up."
            hint = f"Its commits are on the branch {worktree.branch}. {tidy_up}"
            yield Finding(Level.WARNING, f"The worktree of {name}, {place}, is gone.", hint)
        elif not Path(worktree.origin).is_dir():
            text = f"{name} was forked from {short(worktree.origin)}, which is gone."
            yield Finding(Level.WARNING, text, "Move it back, or leave a symlink there.")
        elif programs.which("git") and not checkout.at(worktree.path, app.environ):
            hint = f"Run `git worktree repair {place}` in {short(worktree.origin)}."
            yield Finding(Level.WARNING, f"git no longer knows the worktree of {name}.", hint)


def _old_includes(app: App) -> Iterator[Finding]:
    origins = {c.worktree.origin for c in app.conversations.all() if c.worktree}
    found = (checkout.at(origin, app.environ) for origin in origins if programs.which("git"))
    affected = [git for git in found if git and old_includes.are_in(git)]
    places = few(sorted(short(git.top) for git in affected))

    def take_out() -> str:
        for git in affected:
            notes.tidy_rules(app, git)
        return f"Took forkmux's `includeIf` out of the git config of {places}."

    if affected:
        text = f"The git config of {places} has forkmux's `includeIf`, which Claude Code refuses."
        yield Finding(Level.WARNING, text, _FIX, take_out)
