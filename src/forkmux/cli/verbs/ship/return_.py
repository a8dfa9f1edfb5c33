"""Tell a fork's parent agent what it concluded and changed.

The report is RETURN.md in the parent's folder. The parent is told to read it,
and is revived if it is closed. A fork with no worktree brings back its
conclusions alone.

It merges nothing. Use `review` to read the work yourself, and `apply` to take
it.

examples:
  forkmux return webapp--codex
"""

from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.conversations import resolve_work
from forkmux.present import work
from forkmux.workflows.review import hand_back


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    parser.add_timeout()


def run(args: Args, app: App) -> Report:
    state = resolve_work(app, args.ref)
    returned = hand_back.hand_back(app, state, timeout=args.timeout)
    facts = work.returned_json(state.name, returned)
    return Report(facts, work.returned_lines(returned), 0 if returned.delivered else 1)
