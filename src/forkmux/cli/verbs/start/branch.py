"""Follow a tangent in a side quest, with a window of its own.

On a terminal, with no question given, it asks for one as prefix+B does.

It shares its parent's files, and makes no git branch. Use `fork` for that.

examples:
  forkmux branch --text 'retries are not idempotent' --ask 'why not?'
  forkmux branch --at 3
"""

from forkmux.cli import forking, output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import Declined
from forkmux.workflows.fork import sources
from forkmux.workflows.fork.request import BRANCH, ForkRequest


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [REF] [--text EXCERPT] [--ask QUESTION] [OPTIONS]"
    parser.add_ref(optional=True)
    parser.add_argument("--text", metavar="EXCERPT", help="what the question is about")
    about = "without one, the excerpt waits in the input box"
    parser.add_argument("--ask", metavar="QUESTION", help=about)
    forking.add_options(parser, BRANCH)


def run(args: Args, app: App) -> Report:
    scripted = (args.ask, args.prompt, args.prompt_file, args.command)
    asks = output.has_terminal() and not args.json and all(given is None for given in scripted)

    def amend(request: ForkRequest) -> ForkRequest:
        request = request._replace(excerpt=args.text or None)
        if not asks or not (parent := sources.find(app, request).parent):
            return request
        from forkmux.tui.plain import flows

        if answered := flows.ask_here(app, parent, request):
            return answered
        raise Declined

    return forking.fork(args, app, args.ask, amend=amend)
