"""Start an agent inside tmux, ready to fork (also: childmux).

The agent gets its arguments and your environment unchanged. It runs in place
if you are in tmux already, in a pipe, or not opening a conversation, as with
-p, --version or a subcommand. With no AGENT, `default_agent` is started.
"""

from forkmux.cli.parser import for_verb
from forkmux.cli.verbs import App, Args, Parser
from forkmux.workflows.workspaces.start_agent import start_agent

VERBATIM = True
RECOVERS = False
HAS_JSON = False


def configure(parser: Parser) -> None:
    parser.add_argument("agent", metavar="AGENT", nargs="?", help="an agent, provider or program")
    parser.add_argument("rest", metavar="ARG", nargs="*", help="passed on to it")


def run(args: Args, app: App) -> None:
    words: list[str] = args.words
    if words[:1] in (["-h"], ["--help"]):
        for_verb("run", "childmux").print_help()
        return
    name = words.pop(0) if words and not words[0].startswith("-") else None
    start_agent(app, name, words)
