"""Have another agent or machine take over a conversation.

The new agent takes the same folder and the same place on screen, with the
history and no wider a mode. If a usage limit cut the last turn short, it is
told what was done, and finishes it. This sends the conversation to that agent's
vendor, and spends on that account.

The present agent closes. To keep it at work too, use `fork --to`.

examples:
  forkmux continue --to codex
  forkmux continue webapp--codex --to claude --prompt 'now write the tests'
  forkmux continue --host big
"""

from forkmux.api import forking, going_on
from forkmux.cli import text_input
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model.conversation import Permission
from forkmux.present import shapes
from forkmux.present.go_on import continuations
from forkmux.workflows.go_on.request import ContinueRequest


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    add = parser.add_argument
    add("--to", "--agent", dest="agent", help="who goes on (default: the first of `on_limit`)")
    add("--host", help="go on on this machine: a host's name, auto or local")
    add("--model", help="default: the one that this agent had before, or its own default")
    modes = [mode.word for mode in Permission]
    add("--mode", choices=modes, help="how much it may do unasked (default: as now)")
    add("--name", help="default: the present name, ending in the new agent's")
    add("--prompt", metavar="TEXT", help="a message for the new agent")
    add("--prompt-file", metavar="FILE", help="read that from a file; - is stdin")
    about = "do not ask about changes that were made to the agents' settings on a host"
    add("-y", "--yes", action="store_true", help=about)
    parser.add_timeout()


def run(args: Args, app: App) -> Report:
    prompt = text_input.one_of([args.prompt], args.prompt_file)
    mode = args.mode and forking.choice("mode", args.mode)
    request = ContinueRequest(args.agent, args.model, mode, args.name, prompt, args.timeout)
    request = request._replace(host=args.host, yes=args.yes)
    continued = going_on.carry_out(app, args.ref, request)
    lines = continuations.lines(continued, in_tmux=bool(app.call.pane))
    return Report(shapes.conversation(continued.state), lines)
