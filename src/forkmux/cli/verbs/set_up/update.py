"""Upgrade forkmux the way it was installed, and refresh the set-up.

A clone is pulled first.
"""

import shlex

from forkmux import __version__
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present.cells import Aside
from forkmux.workflows.install import update

RECOVERS = False  # it must work when the database is from a newer forkmux
HAS_JSON = False


def configure(parser: Parser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the commands and run none")


def run(args: Args, app: App) -> Report:
    if args.dry_run:
        return Report(None, map(shlex.join, update.commands(app)))
    version, setup_code = update.update(app)
    if not version:
        broken = Aside("The new forkmux does not start. Install it again with ./install.sh.")
        return Report(None, [broken], 1)
    before = "" if version == __version__ else f" from {__version__}"
    lines = [f"Updated forkmux{before} to {version}."]
    if setup_code is None:
        lines.append("`forkmux setup` installs the tmux keys and /child.")
    return Report(None, lines, setup_code or 0)
