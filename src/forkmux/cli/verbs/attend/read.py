"""Print a conversation's last answer, or its last turns."""

from argparse import ArgumentParser, Namespace

from forkmux.cli import output
from forkmux.cli.parser import add_json, add_ref
from forkmux.core.app import App
from forkmux.core.conversations import transcripts
from forkmux.core.conversations.resolve import resolve
from forkmux.model import forkmux_words
from forkmux.model.conversation import Status
from forkmux.model.errors import ForkmuxError, UsageError


def configure(parser: ArgumentParser) -> None:
    add_ref(parser, optional=True)
    parser.add_argument(
        "-n", "--turns", "--last", type=int, metavar="N", help="the last N prompts and answers"
    )
    add_json(parser)


def run(args: Namespace, app: App) -> None:
    if args.turns is not None and args.turns < 1:
        raise UsageError("--turns must be 1 or more.", "Leave it out for the last answer.")
    state = resolve(app, args.ref)
    turns = transcripts.turns(app, state)[-(args.turns or 1) :]
    turns = [turn._replace(prompt=forkmux_words.shown(turn.prompt)) for turn in turns]
    if state.status in (Status.BUSY, Status.WAITING):
        output.notice(f"{state.name} is {state.status}, so its last turn is not finished.")
    if args.json:
        pairs = [{"prompt": turn.prompt, "answer": turn.answer} for turn in turns]
        answer = turns[-1].answer if turns else ""
        output.say_json({**state.as_json(), "answer": answer, "turns": pairs})
    elif args.turns:
        for turn in turns:
            output.say(("> " + turn.prompt.replace("\n", "\n> "), "bold"), f"\n\n{turn.answer}\n")
    elif turns and turns[-1].answer:
        output.say(turns[-1].answer)
    else:
        raise ForkmuxError(
            f"{state.name} has not answered its last prompt.",
            f"Try `forkmux wait {state.name}`, or --turns 2 for the turn before.",
        )
