"""Commit a fork's work on a clean branch, or open a pull request.

The commit is yours, with your signing and hooks. It has none of the parent's
uncommitted work, and no checkout changes. A later land adds one commit. On a
conflict nothing changes, and the exit code is 3.

To have the work in your own files instead, use `apply`.

examples:
  forkmux land rate-limit
  forkmux land rate-limit --pr --draft
  forkmux land rate-limit --onto release-2 --branch limit-2 -m 'Add a limit'
"""

from forkmux.api import shipping
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import landings
from forkmux.workflows.ship.request import LandRequest


def configure(parser: Parser) -> None:
    parser.add_ref(optional=True)
    add = parser.add_argument
    add("--branch", metavar="NAME", help="default: the fork's name")
    add("--onto", metavar="GITREF", help="default: the fork's --base, or else the parent's branch")
    about = "default: made from the task and the conclusion, and opened in your editor"
    add("-m", "--message", metavar="TEXT", help=about)
    add("--no-edit", action="store_true", help="take the default message as it is")
    add("--no-verify", action="store_true", help="skip your commit hooks")
    add("--push", action="store_true", help="push the branch, after showing what would leave")
    add("--pr", action="store_true", help="push, and open a pull request with gh or glab")
    add("--draft", action="store_true", help="open it as a draft")
    parser.add_yes()
    parser.add_timeout()


def run(args: Args, app: App) -> Report:
    request = LandRequest(
        branch=args.branch,
        onto=args.onto,
        message=args.message,
        edit=output.has_terminal() and not args.no_edit,
        push=args.push or args.pr,
        pull_request=args.pr,
        draft=args.draft,
        verify=not args.no_verify,
        timeout=args.timeout,
    )
    done = shipping.carry_out(app, args.ref, request, False, output.confirming(args))
    return Report(landings.landed(done), landings.landed_lines(done, with_files=not request.push))
