"""Search the prompts and answers of every agent's conversations.

Every word must be in the conversation, whole or as the start of a longer word.
Nothing in a query is syntax. To go on from a hit, give its first line's name or
id to `forkmux jump` or `forkmux fork`.

examples:
  forkmux search retry upload
  forkmux search migration --agent codex --folder .
"""

import argparse
import os
import time

from forkmux.agents.kit.records import timestamp
from forkmux.cli import output
from forkmux.cli.parser import add_json
from forkmux.core.app import App
from forkmux.core.conversations.snapshot import Snapshot
from forkmux.model.text import counted, one_line
from forkmux.system import paths
from forkmux.workflows.browse.search import Hit, search, state_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", metavar="WORDS", nargs="*", help="put -- before one like -x")
    parser.add_argument("--agent", metavar="AGENT", help="only this agent or provider")
    parser.add_argument("--folder", metavar="DIR", help="only in this folder or below it")
    parser.add_argument(
        "--limit", type=count, default=20, metavar="N", help="show the best N (default: 20)"
    )
    add_json(parser)


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run(args: argparse.Namespace, app: App) -> None:
    folder = args.folder and os.path.expanduser(args.folder)
    hits = search(app, " ".join(args.words), agent=args.agent, folder=folder, limit=args.limit)
    if args.json:
        output.say_json(_as_json(app, hits))
    elif hits:
        for hit in hits:
            _show(hit)
        output.notice("Resume one with `forkmux jump REF`, or fork it with `forkmux fork REF`.")
        if len(hits) == args.limit:
            output.notice("There may be more: raise --limit.")
    else:
        output.notice("No conversation has all of those words.")


def _show(hit: Hit) -> None:
    date = time.strftime("%Y-%m-%d %H:%M", time.localtime(hit.modified))
    facts = f"  {hit.conversation.agent}  {paths.short(hit.handle.cwd)}  {date}"
    output.say((hit.ref, "cyan"), (facts, "dim"))
    output.say("  ", one_line(hit.title, 60), (f"  ({counted(hit.turns, 'turn')})", "dim"))
    if match := hit.match:
        parts = [(part, "bold" * (place % 2)) for place, part in enumerate(match.parts)]
        output.say((f"  turn {match.turn}: ", "dim"), *parts)
    output.say()


def _as_json(app: App, hits: list[Hit]) -> list[dict[str, object]]:
    snapshot = Snapshot(app)
    return [
        {
            **state_of(app, hit, snapshot).as_json(),
            "ref": hit.ref,
            "title": hit.title,
            "match": hit.match and hit.match.text,
            "turn": hit.match and hit.match.turn,
            "date": timestamp(hit.modified),
        }
        for hit in hits
    ]
