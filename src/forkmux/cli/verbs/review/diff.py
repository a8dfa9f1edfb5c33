"""Show a fork's own work, committed or not.

What it got from its parent, and what has been applied, is left out. On a
terminal this is `git diff`, with your pager. In a pipe it is a patch that
`git apply` takes.

examples:
  forkmux diff webapp--codex
  forkmux diff webapp--codex --stat
"""

import sys
from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_ref
from forkmux.cli.work import files_json, say_stat, warn
from forkmux.core.app import App
from forkmux.core.conversations.resolve import resolve
from forkmux.core.worktrees import changes
from forkmux.present.work import work_warnings
from forkmux.system.git import diffs


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    parser.add_argument("--stat", action="store_true", help="only the files, with line counts")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    state = resolve(app, args.ref, eldest=True)
    work = changes.work_of(app, state.conversation)
    if args.json:
        facts = {"strays": work.strays, "left_out": work.left_out}
        patch = {} if args.stat else {"patch": work.patch()}
        output.say_json({"name": state.name, **files_json(work.files), **facts, **patch})
        return
    if args.stat:
        say_stat(work.files)
        output.say(changes.summary(work.files))
        warn(work_warnings(work))
        return
    if not work.files:
        output.notice(f"{state.name} has no work since it was forked or last applied.")
    elif sys.stdout.isatty():
        diffs.page(work.checkouts.fork, work.merge_base, work.commit)
    else:
        sys.stdout.buffer.write(work.patch(binary=True).encode(errors="surrogateescape"))
    for line in work_warnings(work):
        output.notice(line)
