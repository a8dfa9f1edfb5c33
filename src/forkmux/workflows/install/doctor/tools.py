"""Checks of the programs that forkmux needs, and of its own installation."""

import sys
from collections.abc import Iterator

from forkmux import __version__
from forkmux.core import App
from forkmux.model import counted, few
from forkmux.model.text import is_older
from forkmux.store import setup_record
from forkmux.system import installation, paths, programs, tmux_config
from forkmux.system.paths import short
from forkmux.system.tmux import TmuxError
from forkmux.workflows.install import old_tools
from forkmux.workflows.install.doctor.finding import Finding, Level
from forkmux.workflows.install.setup.carry_out import carry_out, needs_reload
from forkmux.workflows.install.setup.plan import Choices, Plan


def forkmux(app: App) -> Iterator[Finding]:
    folder = short(installation.program("forkmux").parent)
    yield Finding(Level.OK, f"{__version__} in {folder}, on Python {sys.version.split()[0]}")
    if missing := [name for name in installation.PROGRAMS if not programs.which(name)]:
        hint = f"Add {folder} to PATH, or run ./install.sh."
        yield Finding(Level.WARNING, f"Not on PATH: {', '.join(missing)}.", hint)


def tmux(app: App) -> Iterator[Finding]:
    if not programs.which("tmux"):
        hint = "Run `sudo apt install tmux` or `brew install tmux`."
        yield Finding(Level.FAULT, "tmux is not installed.", hint)
        return
    version = tmux_config.version()
    if is_older(version, (3, 2)):
        yield Finding(Level.FAULT, f"tmux {version} is too old.", "Install 3.2 or later.")
        return
    restart = "When nothing in it matters, run `tmux kill-server`."
    try:
        sessions = app.tmux.rows(["list-sessions"], ["version"])
    except TmuxError as error:
        yield Finding(Level.FAULT, f"The server does not answer: {error.complaint}", restart)
        return
    server = counted(len(sessions), "session") if sessions else "no server running"
    yield Finding(Level.OK, f"{version}, {server}")
    if sessions and sessions[0][0] != version:
        yield Finding(Level.WARNING, f"The running server is still {sessions[0][0]}.", restart)


def git(app: App) -> Iterator[Finding]:
    if not programs.which("git"):
        yield Finding(Level.WARNING, "git is not installed.", "Install it to fork into worktrees.")
        return
    version = programs.run(["git", "--version"]).text.strip().removeprefix("git version ")
    if is_older(version, (2, 34)):
        yield Finding(Level.WARNING, f"git {version} is too old.", "Worktrees need 2.34 or later.")
    else:
        yield Finding(Level.OK, version)


def config(app: App) -> Iterator[Finding]:
    path, _ = paths.config_file(), app.config
    yield Finding(Level.OK, short(path) if path.exists() else f"defaults (no {short(path)})")


def setup(app: App) -> Iterator[Finding]:
    if setup_record.load() is None:
        text = "There are no tmux keys and no /child yet."
        yield Finding(Level.WARNING, text, "Run `forkmux setup`.")
        return
    plan = Plan(app, Choices())
    for problem in plan.problems:
        yield Finding(Level.FAULT, problem.error.cause, problem.error.hint)
    stale = [short(revision.file.path) for revision in plan.changes]
    if needs_reload(app, plan):
        stale.append("the running tmux server")

    def refresh() -> str:
        carry_out(app, plan)
        news = " Agents now take checkpoints at each turn." if plan.adds_checkpoints else ""
        return f"Refreshed {few(stale)}.{news}"

    if stale:
        yield Finding(Level.WARNING, f"Out of date: {few(stale)}.", "Run `forkmux setup`.", refresh)
    elif not plan.problems:
        yield Finding(Level.OK, f"up to date in {counted(len(plan.record.receipts), 'file')}")
    for text, hint in plan.tmux.clashes() if plan.tmux else ():
        yield Finding(Level.WARNING, text, hint)


def older_tools(app: App) -> Iterator[Finding]:
    for tool in old_tools.find(app):
        yield Finding(Level.FAULT if tool.shadows else Level.WARNING, tool.what, tool.remedy)
