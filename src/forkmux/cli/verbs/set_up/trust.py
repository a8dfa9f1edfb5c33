"""Read this repository's .forkmux.toml, and let its commands run.

Any change to the file needs trust again. An agent cannot grant it.
"""

from forkmux.api import working
from forkmux.cli import output
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.listing import short_path
from forkmux.workflows.project import init


def configure(parser: Parser) -> None:
    parser.add_yes()
    parser.add_argument("--revoke", action="store_true", help="take your trust back")


def run(args: Args, app: App) -> Report:
    if args.revoke:
        path = init.revoke(app)
        return Report(
            {"path": str(path), "trusted": False}, [f"{short_path(path)} is not trusted."]
        )
    project = working.trust(confirm=output.confirming(args), call=app)
    return Report(project, [f"{short_path(project.path)} is trusted, until it changes."])
