"""Fork this conversation into a pane that ends with it.

examples:
  child fix the flaky tests
  child --agent codex review the last commit
  child --cmd 'npm run dev'
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import forking, listing, output
from forkmux.core.app import App
from forkmux.core.conversations.state import closed
from forkmux.core.runs import stopping
from forkmux.model.text import counted
from forkmux.system.desktop import terminal_app
from forkmux.workflows.fork import fork, sources
from forkmux.workflows.fork.request import CHILD, ForkRequest


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] [--] [PROMPT...]"
    parser.add_argument("words", nargs="*", metavar="PROMPT", help="its first message")
    forking.add_options(parser, CHILD)
    parser.add_argument("--open", action="store_true", help="outside tmux, open a terminal on it")
    add = (
        parser.add_argument_group("instead of forking").add_mutually_exclusive_group().add_argument
    )
    add("--list", action="store_true", help="list this parent's open children")
    add("--killall", action="store_true", help="stop them")
    add("--update", action="store_true", help="the same as `forkmux update`")


def run(args: Namespace, app: App, preset: ForkRequest = CHILD) -> int:
    if args.update:
        from forkmux.cli.main import run_verb

        return run_verb("update", [], prog="child --update")
    request = forking.request(args, preset, " ".join(args.words))
    if args.list or args.killall:
        _list_or_stop(args, app, request)
        return 0
    opener = terminal_app.opener(app.environ) if args.open and not app.call.pane else None
    forked = fork.fork(app, request)
    if opener and (pane := forked.state.pane) and not pane.on_screen:
        opener(pane.attach_argv())
    forking.finish(app, args, forked)
    return 0


def _list_or_stop(args: Namespace, app: App, request: ForkRequest) -> None:
    children = sources.children(app, request)
    if args.killall:
        stopping.stop(app, *children)
        children = [closed(app, state.conversation) for state in children]
    if args.json:
        output.say_json([state.as_json() for state in children])
    elif args.killall:
        output.say(f"Stopped {counted(len(children), 'child', 'children')}.")
    elif children:
        listing.table([("", state) for state in children])
    else:
        output.say("No children are open.")
