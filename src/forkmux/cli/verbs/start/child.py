"""Hand a chore to a fork, in a pane that ends with its parent.

It edits the same files as its parent. Use `forkmux fork` for work that you want
to review first, and `forkmux branch` for a tangent.

examples:
  child fix the flaky tests
  child --agent codex review the last commit
  child --cmd 'npm run dev'
"""

from forkmux.api.forking import request
from forkmux.cli import forking
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import counted
from forkmux.present import shapes
from forkmux.present.cells import Line
from forkmux.workflows.fork import fork, sources
from forkmux.workflows.fork.request import CHILD


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [--] [PROMPT...]"
    parser.add_argument("words", nargs="*", metavar="PROMPT", help="its first message")
    forking.add_options(parser, CHILD)
    parser.add_argument("--open", action="store_true", help="outside tmux, open a terminal on it")
    instead = parser.add_argument_group("instead of forking")
    add = instead.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="list this parent's open children")
    add("--killall", action="store_true", help="stop them")
    add("--update", action="store_true", help="the same as `forkmux update`")


def run(args: Args, app: App, amend: forking.Amend = lambda request: request) -> Report:
    if args.update:
        from forkmux.cli.verbs.set_up import update

        return update.run(Args(dry_run=False), app)
    if args.list or args.killall:
        return _list_or_stop(args, app, amend)
    opener = None
    if args.open and not app.call.pane:
        from forkmux.system.desktop import windows

        opener = windows.opener(app.environ)

    def open_terminal(forked: fork.Forked) -> None:
        if opener and (pane := forked.state.pane) and not pane.on_screen:
            opener(pane.attach_argv())

    return forking.fork(args, app, " ".join(args.words), amend=amend, on_open=open_terminal)


def _list_or_stop(args: Args, app: App, amend: forking.Amend) -> Report:
    from forkmux.present import listing
    from forkmux.workflows.manage import stop

    children = sources.children(app, amend(request(*forking.asked(args))))
    line: Line = "No children are open."
    if args.killall:
        children = stop.stop(app, *children)
        line = f"Stopped {counted(len(children), 'child', 'children')}."
    elif children:
        line = listing.table([("", state) for state in children])
    return Report([shapes.conversation(state) for state in children], [line])
