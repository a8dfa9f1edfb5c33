"""List a conversation's turns, with the files that each changed.

A fork's log begins with the turns that it inherited. The numbers are those
that `--at` and `diff --turn` take.

examples:
  forkmux log
  forkmux log webapp--codex -n 10
  forkmux log --browse
"""

import shutil

from forkmux.cli import output
from forkmux.cli.parser import count
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import NeedsUser
from forkmux.present.go_back import log as logged
from forkmux.workflows.go_back import log


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    parser.add_argument("-n", "--last", type=count, metavar="N", help="only the last N turns")
    about = "open the timeline, with each turn's diff and keys to fork or rewind"
    parser.add_argument("--browse", action="store_true", help=about)


def run(args: Args, app: App) -> Report | None:
    state = log.meant(app, args.ref)
    if args.browse and not args.json:
        if not output.has_terminal():
            raise NeedsUser("The timeline needs a terminal.", "Leave out --browse.")
        from forkmux.tui import timeline

        timeline.show(app, state)
        return None
    columns = shutil.get_terminal_size((100, 0)).columns
    if host := state.conversation.host:
        from forkmux.api import going_back
        from forkmux.present.go_back import remote_log

        there = going_back.log_on_host(app, state, args.last, columns)
        return Report(there.turns, remote_log.lines(there, host))
    found = log.read(app, state)
    turns = [logged.turn(entry) for entry in found.entries[-(args.last or 0) :]]
    return Report(turns, logged.lines(found, args.last, columns))
