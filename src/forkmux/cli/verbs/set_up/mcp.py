"""Serve forkmux's tools to an agent, over MCP on stdin and stdout.

An agent starts this itself, once `forkmux setup --mcp` has registered it.
"""

from forkmux.cli.parser import seconds
from forkmux.cli.verbs import App, Args, Parser
from forkmux.model import UsageError

HAS_JSON = False
RECOVERS = False


def configure(parser: Parser) -> None:
    about = "how long the client waits for a call; each is answered sooner (default: 60)"
    parser.add_argument("--timeout", type=seconds, default=60, metavar="S", help=about)


def run(args: Args, app: App) -> None:
    if app.call.has_terminal:
        cause = "`forkmux mcp` speaks to an agent, and not to a terminal."
        raise UsageError(cause, "Run `forkmux setup --mcp` to register it with your agents.")
    if args.timeout < 1:
        raise UsageError("--timeout must be a second or more.", "Leave it out for 60.")
    from forkmux.mcp import server  # the SDK takes a second to import

    server.serve(args.timeout)
