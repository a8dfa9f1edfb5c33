"""Show the tokens and cost of each conversation, or their totals.

A reply counts once, for the conversation that paid for it, so a fork is not
charged for what it inherited. Costs are estimates, from an offline price list.

examples:
  forkmux usage
  forkmux usage webapp
  forkmux usage --by day --days 7
"""

from forkmux.api import usage as api
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.go_on import usage
from forkmux.workflows.usage import report, totals


def configure(parser: Parser) -> None:
    add = parser.add_argument
    add("ref", metavar="REF", nargs="?", help="only it and its forks, or a race (default: all)")
    groupings = ", ".join(totals.GROUPINGS)
    add("--by", metavar="WHAT", choices=totals.GROUPINGS, help=f"show totals by {groupings}")
    add("--days", type=int, metavar="N", help="count only the last N days; 1 is today")
    add("--all", action="store_true", help=f"list more than the latest {usage.LATEST} topics")


def run(args: Args, app: App) -> Report:
    if args.json and args.by:
        return Report(api.usage_totals(args.ref, by=args.by, days=args.days, call=app))
    if args.json:
        return Report([usage.as_json(one) for one in api.usage(args.ref, days=args.days, call=app)])
    found = report.read(app, args.ref, args.days)
    if args.by:
        return Report(None, usage.grouped(found, args.by, totals.by(found, args.by)))
    return Report(None, usage.conversations(found, latest=None if args.all else usage.LATEST))
