"""Close a conversation's agent. Its history and files stay.

If forkmux opened it, all that it started ends too.

`jump` opens it again. To delete a fork, use `rm`.
"""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import resolve_work
from forkmux.present import shapes
from forkmux.workflows.manage import stop


def configure(parser: Parser) -> None:
    parser.add_ref()


def run(args: Args, app: App) -> Report:
    state = resolve_work(app, args.ref)
    (after,) = stop.stop(app, state)
    line = f"Stopped {state.name}." if state.is_open else f"{state.name} is closed already."
    if after.is_open:
        line = f"Closed {state.name} here, but its agent keeps it running elsewhere."
    return Report(shapes.conversation(after), [line])
