"""Put your files and the conversation back to an earlier turn.

It shows what will change and asks first. The conversation up to that turn opens
in place of the present one, which stays in the tree. HEAD and the index are
left alone, and `undo` reverses it.

To try again and leave your files as they are, use `fork --at N --files then`.

examples:
  forkmux rewind --at 11
  forkmux rewind webapp--codex --at -1
"""

from forkmux.api import going_back
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import shapes
from forkmux.present.go_back import rewind


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    about = "keep the first N turns; -N drops the last N"
    parser.add_argument("--at", type=int, metavar="N", required=True, help=about)
    parser.add_timeout()
    parser.add_yes()


def run(args: Args, app: App) -> Report:
    confirm = output.confirming(args)
    plan, forked = going_back.carry_out(app, args.ref, args.at, args.timeout, False, confirm)
    lines = rewind.lines(plan, forked, in_tmux=bool(app.call.pane))
    return Report(shapes.conversation(forked.state), lines)
