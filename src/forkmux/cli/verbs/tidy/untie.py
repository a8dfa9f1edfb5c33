"""Let a child outlive its parent."""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import resolve_work
from forkmux.present import shapes
from forkmux.workflows.manage import stop


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)


def run(args: Args, app: App) -> Report:
    state = resolve_work(app, args.ref)
    outcome = "will now outlive its parent" if stop.untie(app, state) else "is not tied"
    return Report(shapes.conversation(state), [f"{state.name} {outcome}."])
