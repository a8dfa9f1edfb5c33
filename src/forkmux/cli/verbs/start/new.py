"""Start a fresh agent on a task, in its own worktree.

It starts from your files as they are, or cleanly from --base or --pr. The task
can also be piped in.

It knows no conversation. Use `fork` for an agent that does.

examples:
  forkmux new rate-limit --base main --mode edit --prompt 'add rate limiting'
  forkmux new --pr 128 --prompt 'address the review comments'
  forkmux new flaky < task.md
"""

import shlex

from forkmux.cli import forking, output, parser, text_input
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import UsageError
from forkmux.workflows.fork import new
from forkmux.workflows.fork.request import FORK, ForkRequest


def configure(command: Parser) -> None:
    command.usage = "%(prog)s [NAME] [--base GITREF | --pr NUMBER] [OPTIONS]"
    command.add_argument("called", metavar="NAME", nargs="?", help="default: made from the task")
    add = command.add_mutually_exclusive_group().add_argument
    add("--base", metavar="GITREF", help="start from this branch or commit, and not your files")
    add("--pr", type=parser.count, metavar="NUMBER", help="start from this pull request")
    about = "do not ask about a pull request from another repository"
    command.add_argument("-y", "--yes", action="store_true", help=about)
    forking.add_options(command, FORK)


def run(args: Args, app: App) -> Report:
    if args.called is not None and args.name is not None:
        raise UsageError("The name was given twice.", "Give NAME or --name, not both.")
    args.name = args.name if args.called is None else args.called
    has_task = any(given is not None for given in (args.prompt, args.prompt_file, args.command))

    def amend(request: ForkRequest) -> ForkRequest:
        return new.with_start(app, request, args.base, args.pr, yes=args.yes)

    piped = None if has_task else text_input.piped(app)
    report = forking.fork(args, app, piped, amend=amend)
    if not (has_task or piped) and " " in (args.called or ""):
        send = f"forkmux send {shlex.quote(args.called)} TASK"
        output.notice(f"Those words are its name, and it has no task yet. Give it one: {send}")
    return report
