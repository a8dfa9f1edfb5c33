"""The FILE|REF argument of `digest` and `brief`."""

import sys

from forkmux.cli import output
from forkmux.cli.parser import REF_HELP, Args, Parser
from forkmux.core import App
from forkmux.model import counted
from forkmux.workflows.handover import digests


def add_source(parser: Parser) -> None:
    text = f"a transcript (- is stdin), or {REF_HELP} (default: the one you are in)"
    parser.add_argument("source", metavar="FILE|REF", nargs="?", help=text)


def load(args: Args, app: App) -> digests.Source:
    if args.source == "-":
        return digests.load_stream(app, sys.stdin.buffer)
    return digests.load(app, args.source)


def note_masked(secrets: int) -> None:
    if secrets:
        output.notice(f"Masked {counted(secrets, 'likely secret')}.")
