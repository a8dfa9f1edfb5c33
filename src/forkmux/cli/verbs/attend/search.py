"""Search the prompts and answers of every agent's conversations.

Every word must be in the conversation, whole or as the start of a longer word.
Nothing in a query is syntax. A passage that forks have inherited is shown once,
but --json lists every conversation that has it. To go on from a hit, give its
first line's name or id to `forkmux jump` or `forkmux fork`.

examples:
  forkmux search retry upload
  forkmux search migration --agent codex --folder .
"""

import os

from forkmux.api import searching
from forkmux.cli.parser import count
from forkmux.cli.verbs import App, Args, Parser, Report
from forkmux.present import hits
from forkmux.workflows.browse.search import search


def configure(parser: Parser) -> None:
    parser.add_argument("words", metavar="WORDS", nargs="*", help="put -- before one like -x")
    parser.add_argument("--agent", metavar="AGENT", help="only this agent or provider")
    parser.add_argument("--folder", metavar="DIR", help="only in this folder or below it")
    about = "show the best N (default: 20)"
    parser.add_argument("--limit", type=count, default=20, metavar="N", help=about)


def run(args: Args, app: App) -> Report:
    folder = args.folder and os.path.expanduser(args.folder)
    words, agent, limit = " ".join(args.words), args.agent, args.limit
    # A script asks which conversations hold the words, and a person where they were said.
    if args.json:
        return Report(searching.search(words, agent=agent, folder=folder, limit=limit, call=app))
    found = search(app, words, agent=agent, folder=folder, limit=limit)
    return Report(None, hits.lines(found, limit))
