"""Merge the parent's new work into a fork, and tell the fork.

That is the parent's commits and its uncommitted changes. The fork's own work
is committed on its branch first. A conflict is left for the fork to resolve,
and the exit code is 3.

examples:
  forkmux sync webapp--codex
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output, work
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.model.conversation import command
from forkmux.model.errors import NeedsUser
from forkmux.model.text import listing
from forkmux.present.work import sync_summary, sync_warnings
from forkmux.workflows.review import sync


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    work.add_timeout(parser)
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state = resolve(app, args.ref, eldest=True)
    synced = sync.sync(app, state, timeout=work.timeout(args))
    if args.json:
        keys = "both", "conflicts", "withdrawn", "untracked", "strays"
        lists = {key: getattr(synced, key) for key in keys}
        commits = [commit._asdict() for commit in synced.commits]
        note = synced.note and str(synced.note)
        files = work.files_json(synced.files)
        output.say_json({"name": state.name, "note": note, "commits": commits, **files, **lists})
    elif synced.note:
        work.say_stat(synced.files)
        output.say(f"Merged the parent's work into {state.name}: {sync_summary(synced)}.")
    else:
        output.say(f"{state.name} is up to date.")
    if not args.json:
        work.warn(sync_warnings(synced))
    if synced.conflicts:
        raise NeedsUser(
            f"There are conflicts for {state.name} to resolve.",
            f"{synced.note} tells it how. Follow it with `{command('wait', state.conversation)}`.",
            detail=listing(synced.conflicts),
        )
