"""Upgrade forkmux the way it was installed, and refresh the set-up.

A clone is pulled first. This is the only command that uses the network.
"""

import argparse
import shlex

from forkmux import __version__
from forkmux.cli import output
from forkmux.core.app import App
from forkmux.workflows.install import update

# It must work when the database is from a newer forkmux.
RECOVERS = False


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="print the commands and run none")


def run(args: argparse.Namespace, app: App) -> int:
    if args.dry_run:
        output.say("\n".join(map(shlex.join, update.commands(app))))
        return 0
    version, setup_code = update.update(app)
    if not version:
        output.notice("The new forkmux does not start. Install it again with ./install.sh.")
        return 1
    before = "" if version == __version__ else f" from {__version__}"
    output.say(f"Updated forkmux{before} to {version}.")
    if setup_code is None:
        output.say("`forkmux setup` installs the tmux keys and /child.")
    return setup_code or 0
