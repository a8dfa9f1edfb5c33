"""The options and the output that the verbs which fork share."""

from argparse import BooleanOptionalAction
from collections.abc import Callable
from typing import Any, cast

from forkmux.api import forking
from forkmux.cli import output, parser, text_input
from forkmux.core import App
from forkmux.model import UsageError
from forkmux.model.conversation import Context, Permission, Place
from forkmux.present import forks, shapes
from forkmux.workflows.fork.fork import Forked
from forkmux.workflows.fork.request import ForkRequest

Amend = Callable[[ForkRequest], ForkRequest]


def add_task_options(add: Callable[..., Any]) -> None:
    """Those that a race has too."""
    add("--from", dest="source", metavar="REF", help=f"the parent: {parser.REF_HELP}")
    about = "default: history for the same agent, a brief for another"
    add("--context", choices=[context.value for context in Context], help=about)
    add("--at", type=int, metavar="N", help="keep the first N turns; -N drops the last N")
    about = "then: a worktree with the files as they were after turn N (default: now)"
    add("--files", choices=["now", "then"], help=about)
    add("--prompt", metavar="TEXT", help="the first message")
    add("--prompt-file", metavar="FILE", help="read that from a file; - is stdin")
    modes = [mode.word for mode in Permission]
    add("--mode", choices=modes, help="how much it may do unasked (default: as the parent)")
    add("--lane", metavar="PATHS", help="the territory, as git pathspecs: 'docs/,README.md'")


def add_options(command: parser.Parser, preset: ForkRequest) -> None:
    add = command.add_argument_group("what it knows and does").add_argument
    add_task_options(add)
    add("--no-fork", dest="context", action="store_const", const="none", help="--context none")
    add("--session", metavar="ID", help="fork the conversation that has this id in its agent")
    add("--to", "--agent", dest="agent", help="who continues (default: the parent's agent)")
    add("--summarize", metavar="AGENT", help="have this agent write the brief (one model call)")
    add("--cmd", dest="command", help="run a shell command instead of an agent")
    add("--model", help="default: the parent's")
    about = "force bypass on or off (default: as the parent)"
    add("--dangerously-skip-permissions", dest="bypass", action=BooleanOptionalAction, help=about)

    add = command.add_argument_group("where it lives").add_argument
    add("--name", help="default: made from its prompt or its parent")
    if preset.worktree:
        add("--host", help="the machine to run on: a host's name, auto or local (default)")
    add("--place", choices=[place.value for place in Place], help=f"default: {preset.place}")
    split: dict[str, Any] = {"dest": "split", "action": "store_const"}
    add("-H", "--horizontal", const="horizontal", help="split side by side", **split)
    add("-V", "--vertical", const="vertical", help="split stacked", **split)
    tied, free = (" (default)", "") if preset.tied else ("", " (default)")
    add("--tied", action="store_true", help=f"end it when its parent ends{tied}")
    add("--free", dest="tied", action="store_false", help=f"let it outlive its parent{free}")
    add("--main-pid", type=int, metavar="PID", help="tie it to this process")
    about = f"its own checkout and git branch (default: {'yes' if preset.worktree else 'no'})"
    add("--worktree", action=BooleanOptionalAction, help=about)

    command.add_argument("--wait", action="store_true", help="wait for its answer, and print it")
    command.add_argument("--timeout", type=parser.seconds, metavar="S", help="limit --wait")
    command.set_defaults(kind=preset.kind.value, tied=None)


def asked(args: parser.Args, *prompts: str | None) -> tuple[str | None, forking.ForkOptions]:
    """The parent's REF, and the options. `prompts` are the verb's own ways to give one."""
    ref = getattr(args, "ref", None)
    if ref is not None and args.source is not None:
        raise UsageError("The parent was named twice.", "Give REF or --from, not both.")
    options = {key: getattr(args, key, None) for key in forking.ForkOptions.__optional_keys__}
    options["prompt"] = text_input.one_of([args.prompt, *prompts], args.prompt_file)
    return args.source if ref is None else ref, cast(forking.ForkOptions, options)


def fork(
    args: parser.Args,
    app: App,
    *prompts: str | None,
    amend: Amend = lambda request: request,
    on_open: Callable[[Forked], None] = lambda forked: None,
) -> output.Report:
    """With --wait, what was opened goes to stderr, and the answer is the result."""
    ref, options = asked(args, *prompts)
    if args.wait and not (options["prompt"] or args.command):
        raise UsageError("--wait needs a task to wait for.", "Give a prompt.")
    forked = forking.carry_out(amend(forking.request(ref, options)), app)
    on_open(forked)
    lines = forks.opened(forked, in_tmux=bool(app.call.pane))
    if not args.wait:
        if forked.hint and args.json:
            output.notice(forked.hint)
        return output.Report(shapes.conversation(forked.state), lines)
    from forkmux.workflows.attend import messages

    output.notice("\n".join(lines))
    state, answer = messages.await_answer(app, forked.state, forked.prompt, args.timeout)
    return output.Report(shapes.conversation_with(state, answer=answer), [answer])
