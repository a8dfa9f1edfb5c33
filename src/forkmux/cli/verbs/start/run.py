"""Start an agent inside tmux, ready to fork (also: childmux).

The agent gets its arguments and your environment unchanged. It runs in place
if you are in tmux already, in a pipe, or not opening a conversation, as with
-p, --version or a subcommand. With no AGENT, `default_agent` is started.
"""

import argparse

from forkmux.cli import parser
from forkmux.core.app import App
from forkmux.workflows.workspaces.start_agent import start_agent

VERBATIM = True
RECOVERS = False


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", nargs="?", help="an agent, provider or program")
    parser.add_argument("rest", metavar="ARG", nargs="*", help="passed on to it")


def run(args: argparse.Namespace, app: App) -> None:
    words: list[str] = args.words
    if words[:1] in (["-h"], ["--help"]):
        parser.for_verb("run", "childmux").print_help()
        return
    name = words.pop(0) if words and not words[0].startswith("-") else None
    start_agent(app, name, words)
