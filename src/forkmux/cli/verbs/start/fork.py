"""Fork a conversation into a git worktree, for work to review.

Its edits reach your files only when you `apply` them. If it need not know the
conversation, use `new`. To have another agent take this one's place, use
`continue`.

examples:
  forkmux fork webapp --to codex --lane tests/ --prompt 'write the tests'
  forkmux fork --at -1
  forkmux fork --host big --prompt 'run the migration'
"""

from forkmux.cli import forking
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.workflows.fork.request import FORK


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [REF] [OPTIONS]"
    parser.add_ref(optional=True)
    forking.add_options(parser, FORK)


def run(args: Args, app: App) -> Report:
    return forking.fork(args, app)
