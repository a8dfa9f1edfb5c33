"""Give one task to several agents, each in its own worktree.

Every entrant starts from the same turn of the conversation and the same files.
Follow with `compare`, and end with `pick`.

examples:
  forkmux race --to claude,codex,claude:opus --name retry \\
      --prompt 'make the upload resumable' --check 'pytest -q'
"""

import shlex
import time
from argparse import ArgumentParser, Namespace

from forkmux.cli import output, race_results, text_input
from forkmux.cli.parser import REF_HELP, add_json, add_ref, seconds
from forkmux.core.app import App
from forkmux.core.delivery.await_turn import Progress, Watch
from forkmux.model import lanes, races
from forkmux.model.conversation import Context, command
from forkmux.model.errors import NeedsUser, TimedOut, UsageError
from forkmux.present import failures
from forkmux.present.races import duration
from forkmux.workflows.fork.request import FORK, ForkRequest
from forkmux.workflows.race import compare, race


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    add = parser.add_argument
    add("--from", dest="source", metavar="REF", help=f"the same as REF: {REF_HELP}")
    add("--to", required=True, metavar="A,B,C", help="the entrants, each AGENT or AGENT:MODEL")
    add("--prompt", metavar="TEXT", help="the task")
    add("--prompt-file", metavar="FILE", help="read that from a file; - is stdin")
    add("--check", metavar="CMD", help="a shell command that `compare` runs in each worktree")
    add("--name", metavar="RACE", help="default: made from the task")
    add("--lane", metavar="PATHS", help="the entrants' territory, as git pathspecs")
    add("--at", type=int, metavar="N", help="keep the first N turns; -N drops the last N")
    add(
        "--context",
        choices=[context.value for context in Context],
        help="default: history for the same agent, a brief for another",
    )
    add("--wait", action="store_true", help="show their progress, and then the comparison")
    add("--timeout", type=seconds, metavar="S", help="limit --wait")
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    if args.check is not None and not args.check.strip():
        raise UsageError("--check is empty.", "Give a shell command, or leave it out.")
    started = race.start(app, _task(args), races.parse(args.to), args.check)
    for name, error in started.failures.items():
        output.notice(f"{name} did not start, and the others race without it.")
        output.notice(failures.describe(error))
    say = output.notice if args.wait or args.json else output.say
    names = ", ".join(state.name for state in started.entrants)
    say(f"The race {started.name} is on: {names}.")
    if args.wait:
        _wait(args, app, started)
    elif args.json:
        output.say_json([state.as_json() for state in started.entrants])
    else:
        say(f"To see how they stand, run: forkmux compare {shlex.quote(started.name)}")


def _task(args: Namespace) -> ForkRequest:
    if args.ref is not None and args.source is not None:
        raise UsageError("The parent was named twice.", "Give REF or --from, not both.")
    prompt = text_input.one_of([args.prompt], args.prompt_file)
    if prompt is None:
        raise UsageError("A race needs a task.", "Give --prompt or --prompt-file.")
    return FORK._replace(
        source=args.source if args.ref is None else args.ref,
        prompt=prompt,
        race=args.name,
        lane=() if args.lane is None else lanes.parse(args.lane),
        at=args.at,
        context=args.context and Context(args.context),
    )


def _wait(args: Namespace, app: App, started: race.Started) -> None:
    began = time.monotonic()

    def announce(watch: Watch) -> None:
        news = {
            Progress.WORKING: "is working again.",
            Progress.DONE: "has finished.",
            Progress.AT_DIALOG: f"is at a dialog: {command('jump', watch.state.conversation)}",
            Progress.FAILED: f"did not finish. {watch.problem}",
        }[watch.progress]
        output.notice(f"{duration(time.monotonic() - began):>8}  {watch.state.name} {news}")

    # On a terminal, there is someone to go and answer a dialog.
    patient = output.has_terminal()
    watches = race.follow(app, started.entrants, args.timeout, patient=patient, on_change=announce)
    race_results.show(
        compare.compare(app, started.name, compare.Checking()), None, as_json=args.json
    )
    again = f"`forkmux compare {shlex.quote(started.name)}`"
    if working := [watch.state.name for watch in watches if watch.progress is Progress.WORKING]:
        cause = f"Still at work after {args.timeout:g} s: {', '.join(working)}."
        raise TimedOut(cause, f"They race on. Look again with {again}.")
    if stuck := [watch.state.name for watch in watches if watch.progress is Progress.AT_DIALOG]:
        cause = f"Waiting at a dialog: {', '.join(stuck)}."
        raise NeedsUser(cause, f"Answer with `forkmux jump NAME`, and then run {again}.")
