"""Add another machine to fork onto, list them, or check one.

A host is whatever your ssh reaches. Its agents use its own logins, and no
ignored file goes there unless you allow it.

examples:
  forkmux host add big me@build.example.com
  forkmux host add lab -- -p 2222 -J gate me@lab.example.com
  forkmux host add big --send-ignored .env.test
  forkmux host doctor
"""

from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.core.call import Question
from forkmux.present import hosts
from forkmux.workflows.hosts import examining, managing

HAS_JSON = False  # each action has it


def configure(parser: Parser) -> None:
    actions = parser.add_actions(_add, _list, _doctor, _remove)
    for action in ("add", "remove"):
        actions[action].add_argument("name", metavar="NAME")
        actions[action].add_yes()
    add = actions["add"].add_argument
    about = "as for ssh, with any of its options after -- (default: NAME)"
    add("destination", metavar="DESTINATION", nargs="*", help=about)
    about = "let these ignored files go there; may be repeated"
    add("--send-ignored", metavar="GLOB", action="append", default=[], help=about)
    actions["doctor"].add_argument("names", metavar="NAME", nargs="*", help="default: all")


def run(args: Args, app: App) -> object:
    return args.action(args, app)


def _add(args: Args, app: App) -> Report:
    """Connect, find or install forkmux there, and save it in the config."""
    agree, done = _agreeing(args), "Updated" if args.name in app.config.hosts else "Added"
    described = managing.add(app, args.name, args.destination, args.send_ignored, agree)
    found = examining.judged(args.name, described)
    added = f"{done} {args.name}. Fork onto it with `forkmux fork --host {args.name}`."
    return Report(hosts.health(found), [*hosts.health_lines(found), added])


def _list(args: Args, app: App) -> Report:
    """List the hosts, and how busy each is."""
    found = [hosts.host(row) for row in managing.rows(app)]
    return Report(found, hosts.table(found))


def _doctor(args: Args, app: App) -> Report:
    """Show the versions of each, and which agents are installed and logged in."""
    found = examining.examine(app, args.names or list(app.config.hosts))
    lines = [line for one in found for line in hosts.health_lines(one)] or hosts.table([])
    is_faulty = any(one.problems for one in found)
    return Report([hosts.health(one) for one in found], lines, 1 if is_faulty else 0)


def _remove(args: Args, app: App) -> Report:
    """Take a host out of the config. Nothing on it changes."""
    row = managing.remove(app, args.name, _agreeing(args))
    return Report(hosts.host(row), [f"Removed {args.name}."])


def _agreeing(args: Args) -> managing.Agree:
    def agree(question: Question) -> None:
        output.require_yes(args, question.text, question.lines)

    return agree
