"""Open a side quest in its own window, on an excerpt.

On a terminal, with no question given, it asks for one as prefix+B does.

examples:
  forkmux branch --text 'retries are not idempotent' --ask 'why not?'
  forkmux branch --at 3
"""

from argparse import ArgumentParser, Namespace

from forkmux.cli import forking, output
from forkmux.cli.parser import add_ref
from forkmux.core.app import App
from forkmux.workflows.fork import sources
from forkmux.workflows.fork.fork import fork
from forkmux.workflows.fork.request import BRANCH


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [REF] [--text EXCERPT] [--ask QUESTION] [OPTIONS]"
    add_ref(parser, optional=True)
    parser.add_argument("--text", metavar="EXCERPT", help="what the question is about")
    parser.add_argument(
        "--ask", metavar="QUESTION", help="without one, the excerpt waits in the input box"
    )
    forking.add_options(parser, BRANCH)


def run(args: Namespace, app: App) -> int:
    request = forking.request(args, BRANCH, args.ask)._replace(excerpt=args.text or None)
    scripted = (args.ask, args.prompt, args.prompt_file, args.cmd)
    if output.has_terminal() and not args.json and all(given is None for given in scripted):
        from forkmux.tui.plain import branch

        parent = sources.find(app, request).parent
        answered = branch.on_terminal(app, parent, request) if parent else request
        if answered is None:
            return 1
        request = answered
    forking.finish(app, args, fork(app, request))
    return 0
