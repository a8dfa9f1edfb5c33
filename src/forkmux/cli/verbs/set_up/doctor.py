"""Check tmux, the agents and the set-up, and say what to fix.

Exits 1 if it finds a fault. Warnings do not count.
"""

from forkmux.api import serving
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import UsageError
from forkmux.present import failures
from forkmux.present.install import diagnosis
from forkmux.workflows.install.doctor.examine import examine
from forkmux.workflows.install.doctor.selftest import selftest

RECOVERS = False  # it must work when the config or the database is broken


def configure(parser: Parser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--fix", action="store_true", help="repair what can safely be repaired")
    about = "fork each installed agent against a scripted model, with no login or cost"
    either.add_argument("--selftest", action="store_true", help=about)
    parser.add_argument("agents", metavar="AGENT", nargs="*", help="with --selftest: only these")


def run(args: Args, app: App) -> Report:
    serving.require_unconfined(app)  # or every finding would be about the sandbox
    if args.selftest:
        trials = selftest(app, args.agents)
        facts = [diagnosis.trial_json(trial) for trial in trials]
        return Report(facts, diagnosis.trial_lines(trials), int(any(t.failed for t in trials)))
    if args.agents:
        raise UsageError("An AGENT goes with --selftest.", "See `forkmux doctor --help`.")
    found = examine(app, failures.explained, fix=args.fix)
    return Report(diagnosis.as_json(found), diagnosis.lines(found), 0 if found.healthy else 1)
