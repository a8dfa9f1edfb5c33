"""Give one task to several agents, each in its own worktree.

Every entrant starts from the same turn of the conversation and the same files.
Follow with `compare`, and end with `pick`.

examples:
  forkmux race --to claude,codex,claude:opus --name retry \\
      --prompt 'make the upload resumable' --check 'pytest -q'
"""

import shlex
import time

from forkmux.api import racing
from forkmux.cli import forking, output
from forkmux.cli.parser import seconds
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import races, shapes
from forkmux.present.cells import Aside
from forkmux.workflows.race import compare, race


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    add = parser.add_argument
    add("--to", required=True, metavar="A,B,C", help="the entrants, each AGENT or AGENT:MODEL")
    forking.add_task_options(add)
    add("--host", metavar="A,B,C", help="a machine for all or for each: a host, auto or local")
    add("--check", metavar="CMD", help="a shell command that `compare` runs in each worktree")
    add("--name", dest="race", metavar="RACE", help="default: made from the task")
    add("--wait", action="store_true", help="show their progress, and then the comparison")
    add("--timeout", type=seconds, metavar="S", help="limit --wait")


def run(args: Args, app: App) -> Report | None:
    ref, options = forking.asked(args)
    started = racing.start(app, ref, args.to, args.check, {**options, "name": args.race})
    for name, error in started.failures.items():
        output.notice(f"{name} did not start, and the others race without it.")
        output.failure(error)
    news = f"The race {started.name} is on: {', '.join(e.name for e in started.entrants)}."
    output.say(Aside(news) if args.wait or args.json else news)
    if args.wait:
        _wait(args, app, started)
        return None
    hint = f"To see how they stand, run: forkmux compare {shlex.quote(started.name)}"
    return Report([shapes.conversation(state) for state in started.entrants], [hint])


def _wait(args: Args, app: App, started: race.Started) -> None:
    began = time.monotonic()
    watches = race.follow(
        app,
        started.entrants,
        args.timeout,
        patient=output.has_terminal(),  # there is someone to go and answer a dialog
        on_change=lambda watch: output.notice(races.news(watch, time.monotonic() - began)),
    )
    results = compare.compare(app, started.name, compare.Checking())
    facts = [races.as_json(result, None) for result in results]
    output.show(args, Report(facts, races.comparison(results, None)))
    race.require_ended(started.name, watches, args.timeout)
