"""The options and the output that `child`, `branch` and `fork` share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from forkmux.cli import output, parser, text_input
from forkmux.core.app import App
from forkmux.model.conversation import Context, Place
from forkmux.model.errors import UsageError
from forkmux.model.layout import Split
from forkmux.system import paths
from forkmux.workflows.fork.fork import Forked
from forkmux.workflows.fork.request import ForkRequest


def add_options(command: ArgumentParser, preset: ForkRequest) -> None:
    add = command.add_argument_group("what it knows and does").add_argument
    add("--from", dest="source", metavar="REF", help=f"the parent: {parser.REF_HELP}")
    add("--session", metavar="ID", help="fork the conversation that has this id in its agent")
    add("--to", "--agent", dest="agent", help="who continues (default: the parent's agent)")
    add(
        "--context",
        choices=[context.value for context in Context],
        help="default: history for the same agent, a brief for another",
    )
    add("--no-fork", dest="context", action="store_const", const="none", help="--context none")
    add("--at", type=int, metavar="N", help="keep the first N turns; -N drops the last N")
    add("--summarize", metavar="AGENT", help="have this agent write the brief (one model call)")
    add("--prompt", metavar="TEXT", help="its first message")
    add("--prompt-file", metavar="FILE", help="read that from a file; - is stdin")
    add("--cmd", metavar="COMMAND", help="run a shell command instead of an agent")
    add("--model", help="default: the parent's")
    add(
        "--dangerously-skip-permissions",
        dest="bypass",
        action=BooleanOptionalAction,
        help="force bypass on or off (default: as the parent)",
    )

    add = command.add_argument_group("where it lives").add_argument
    add("--name", help="default: made from its prompt or its parent")
    add("--place", choices=[place.value for place in Place], help=f"default: {preset.place}")
    for flags, split in (
        (("-H", "--horizontal"), Split.SIDE_BY_SIDE),
        (("-V", "--vertical"), Split.STACKED),
    ):
        add(*flags, dest="split", action="store_const", const=split, help=f"split {split}")
    tied, free = (" (default)", "") if preset.tied else ("", " (default)")
    add("--tied", action="store_true", help=f"end it when its parent ends{tied}")
    add("--free", dest="tied", action="store_false", help=f"let it outlive its parent{free}")
    add("--main-pid", type=int, metavar="PID", help="tie it to this process")
    add(
        "--worktree",
        action=BooleanOptionalAction,
        help=f"its own checkout and git branch (default: {'yes' if preset.worktree else 'no'})",
    )
    add("--lane", metavar="PATHS", help="its territory, as git pathspecs: 'docs/,README.md'")

    command.add_argument("--wait", action="store_true", help="wait for its answer, and print it")
    command.add_argument("--timeout", type=parser.seconds, metavar="S", help="limit --wait")
    parser.add_json(command)
    command.set_defaults(place=preset.place, tied=None, worktree=preset.worktree)


def request(args: Namespace, preset: ForkRequest, *prompts: str | None) -> ForkRequest:
    """`prompts` are the verb's own ways to give one."""
    ref = getattr(args, "ref", None)
    if ref is not None and args.source is not None:
        raise UsageError("The parent was named twice.", "Give REF or --from, not both.")
    prompt = text_input.one_of([args.prompt, *prompts], args.prompt_file)
    if args.wait and not (prompt or args.cmd):
        raise UsageError("--wait needs a task to wait for.", "Give a prompt.")
    lane: tuple[str, ...] = ()
    if args.lane is not None:
        from forkmux.model import lanes

        lane = lanes.parse(args.lane)
    return preset._replace(
        place=Place(args.place),
        tied=(preset.tied or args.main_pid is not None) if args.tied is None else args.tied,
        worktree=args.worktree,
        source=args.source if ref is None else ref,
        session=args.session,
        agent=args.agent,
        context=args.context and Context(args.context),
        at=args.at,
        summarize=args.summarize,
        name=args.name,
        lane=lane,
        model=args.model,
        bypass=args.bypass,
        prompt=prompt,
        command=args.cmd,
        split=args.split,
        main_pid=args.main_pid,
    )


def finish(app: App, args: Namespace, forked: Forked) -> None:
    """Say what was opened. With --wait, that goes to stderr and the answer is the result."""
    if not args.wait:
        output.say_json(forked.state.as_json()) if args.json else output.say(describe(app, forked))
        return
    from forkmux.core.conversations import transcripts
    from forkmux.core.delivery import await_turn

    output.notice(describe(app, forked))
    (state,) = await_turn.wait(app, [forked.state], args.timeout)
    answer = "".join(turn.answer for turn in transcripts.turns_so_far(app, state)[-1:])
    output.say_json({**state.as_json(), "answer": answer}) if args.json else output.say(answer)


def describe(app: App, forked: Forked) -> str:
    state, conversation = forked.state, forked.state.conversation
    if state.pane is None:
        return f"{state.name} has run, and ended."
    parent = forked.parent.name if forked.parent else ""
    knows = {
        Context.HISTORY: f"{conversation.agent}, with the history of {parent}",
        Context.BRIEF: f"{conversation.agent}, with a brief of {parent}",
        Context.NONE: "a command" if conversation.command else f"a fresh {conversation.agent}",
    }[forked.context]
    lines = [f"Opened {state.name} in pane {state.pane.id}: {knows}."]
    if worktree := conversation.worktree:
        lines.append(f"It works in {paths.short(worktree.path)}, on the branch {worktree.branch}.")
    if forked.mode:
        lines.append(forked.mode)
    if forked.beside_user:
        return "\n".join(lines)
    way = f"forkmux jump {state.name}" if app.call.pane else state.pane.attach_command()
    return "\n".join([*lines, f"To see it, run: {way}"])
