"""Go to a conversation, and revive it if it is closed."""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import shapes
from forkmux.workflows.attend import attention


def configure(parser: Parser) -> None:
    parser.add_ref()


def run(args: Args, app: App) -> Report:
    state, attach = attention.to(app, args.ref)
    lines = [f"{state.name} is open. To see it, run: {attach}"] if attach else []
    return Report(shapes.conversation(state), lines)
