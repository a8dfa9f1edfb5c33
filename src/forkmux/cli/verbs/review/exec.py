"""Run a command in a fork's worktree, or open a shell there.

It has the worktree's environment: its port, and its own Python. The exit code
is the command's.

examples:
  forkmux exec rate-limit
  forkmux exec rate-limit -- pytest -x tests/test_limits.py
  forkmux exec rate-limit --setup
"""

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser
from forkmux.core.conversations import resolve_work
from forkmux.workflows.project import inside

HAS_JSON = False


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s REF [--setup] [-- CMD...]"
    parser.add_ref()
    parser.add_argument("words", nargs="*", metavar="CMD", help="a program and its arguments")
    about = "copy, link and set up again first; with no CMD, do only that"
    parser.add_argument("--setup", action="store_true", help=about)


def run(args: Args, app: App) -> None:
    conversation = resolve_work(app, args.ref).conversation
    if args.setup:
        conversation = inside.set_up_again(app, conversation)
        if not args.words:
            output.say(f"The worktree of {conversation.name} is ready.")
            return
    inside.become(app, conversation, args.words)
