"""Take over lemux's tree, and forklane's workspaces and providers.

Shows what it will add and asks first. Their files are never changed, and
running it again adds only what is new. It looks in $LEMUX_DIR (~/.lemux) and
$FORKLANE_CONFIG_DIR (~/.config/forklane).
"""

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.model import verbs
from forkmux.present.install import imports
from forkmux.workflows.install import old_tools
from forkmux.workflows.install.importing.plan import Import


def configure(parser: Parser) -> None:
    parser.add_yes()
    parser.add_argument("--dry-run", action="store_true", help="show what would be added")


def run(args: Args, app: App) -> int:
    plan, clashes = Import(app, verbs.RESERVED), old_tools.find(app)
    if not args.json:
        output.say(*imports.additions(plan))
    summary = imports.summary(plan)
    agreed = not args.dry_run and (not summary or output.confirm(args, f"Add {summary}?"))
    if agreed:
        plan.carry_out()
    lines = imports.outcome(plan, clashes, applied=agreed)
    output.show(args, Report(imports.as_json(plan, clashes, applied=agreed), lines))
    for problem in plan.problems:
        output.failure(problem)
    return 0 if (agreed or args.dry_run) and not plan.problems else 1
