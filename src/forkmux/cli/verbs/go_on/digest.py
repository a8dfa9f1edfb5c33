"""Print a conversation without the bulk of its tool output.

It holds every prompt and answer, the commands and their failures, the files
touched and the open to-dos. No model is called.

examples:
  forkmux digest api-docs
  forkmux digest api-docs --budget 20000 --mask
"""

import argparse
import sys

from forkmux.cli import output, source
from forkmux.cli.parser import add_json
from forkmux.core.app import App
from forkmux.model import forkmux_words, secrets
from forkmux.model.handover import digest
from forkmux.model.text import printable
from forkmux.model.turns import Action, ActionKind, Decision, Turn

RECOVERS = False
_LEAST_BUDGET = 500


def configure(parser: argparse.ArgumentParser) -> None:
    source.add_source(parser)
    parser.add_argument(
        "--budget",
        type=_budget,
        metavar="CHARS",
        help="print at most this many characters, shortening the oldest turns first",
    )
    parser.add_argument("--mask", action="store_true", help="mask likely secrets")
    add_json(parser)


def run(args: argparse.Namespace, app: App) -> None:
    agent, turns, _ = source.load(args, app)
    turns, masked = secrets.mask_turns(turns) if args.mask else (turns, 0)
    pieces = [digest.within(turns, args.budget)] if args.budget else digest.pieces(turns)
    if args.json:
        # `jq -r` would turn JSON's escaping back into the real thing.
        turns = [turn.with_texts(printable) for turn in turns]
        output.say_json(
            {
                "agent": agent,
                "text": "".join(pieces),
                "turns": [_turn_json(turn) for turn in turns],
                "edited": digest.files(turns, ActionKind.EDIT),
                "read": digest.files(turns, ActionKind.READ),
                "todos": digest.open_todos(turns),
                "secrets": masked,
            }
        )
    else:
        sys.stdout.writelines(pieces)
    source.note_masked(masked)


def _budget(text: str) -> int:
    if not text.isdecimal() or int(text) < _LEAST_BUDGET:
        raise argparse.ArgumentTypeError(f"give a number of characters, at least {_LEAST_BUDGET}")
    return int(text)


def _turn_json(turn: Turn) -> dict[str, object]:
    actions = [
        {"deed": step.kind, "tool": step.tool, "target": step.target, "failure": step.failure}
        for step in turn.steps
        if isinstance(step, Action)
    ]
    decisions = [step._asdict() for step in turn.steps if isinstance(step, Decision)]
    return {
        "prompt": forkmux_words.shown(turn.prompt),
        "answer": turn.answer,
        "actions": actions,
        "decisions": decisions,
        "time": turn.started,
    }
