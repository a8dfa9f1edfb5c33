"""Bring a fork's work into its parent's files, as uncommitted changes.

HEAD and the index do not move. On a conflict nothing changes, and the exit
code is 3. A later apply brings only what is new, and `undo` takes it out again.

examples:
  forkmux apply webapp--codex
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output, work
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.worktrees import changes
from forkmux.present.work import work_warnings
from forkmux.system import paths
from forkmux.workflows.review import apply


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    work.add_timeout(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state = resolve(app, args.ref, eldest=True)
    applied = apply.apply(app, state.conversation, timeout=work.timeout(args))
    if args.json:
        facts = {"strays": applied.work.strays, "left_out": applied.work.left_out}
        output.say_json({"name": state.name, **work.files_json(applied.files), **facts})
        return
    if applied.files:
        work.say_stat(applied.files)
        place = paths.short(applied.work.checkouts.parent.top)
        output.say(
            f"Applied {state.name} to {place}: {changes.summary(applied.files)} "
            "(`forkmux undo` takes it out)."
        )
    else:
        output.say(f"{state.name} has nothing new to apply.")
    work.warn(work_warnings(applied.work))
