"""Print shell completions for forkmux, child and childmux.

Load them from your shell's start-up file:

  bash   eval "$(forkmux completion bash)"
  zsh    eval "$(forkmux completion zsh)"      (after compinit)
  fish   forkmux completion fish | source
"""

import argparse
import re
from collections.abc import Iterator

from forkmux.cli import output, parser
from forkmux.cli.verbs import App
from forkmux.model import UsageError

RECOVERS = False
HAS_JSON = False


def configure(parser: argparse.ArgumentParser) -> None:
    shells = ("bash", "zsh", "fish")
    parser.add_argument("shell", metavar="SHELL", nargs="?", choices=shells, help=", ".join(shells))
    parser.add_argument("--list", choices=("names", "agents"), help=argparse.SUPPRESS)


def run(args: argparse.Namespace, app: App) -> None:
    if args.list:
        words = app.agents.names()
        if args.list == "names":
            words = sorted({*app.conversations.names(), *app.config.workspaces})
        # The shells split and expand these, so a name that needs quoting is left out.
        output.say("\n".join(word for word in words if re.fullmatch(r"[\w.+@-]+", word)))
    elif args.shell:
        print(_script(args.shell))
    else:
        raise UsageError("Which shell?", "Run `forkmux completion bash`, or zsh, or fish.")


def _script(shell: str) -> str:
    import shtab

    listing = "forkmux completion --list {} 2>/dev/null"
    listed = {"REF": "names", "AGENT": "agents"}
    by_metavar = {metavar: shtab.cmd(listing.format(what)) for metavar, what in listed.items()}
    by_metavar |= dict.fromkeys(("FILE", "FILE|REF"), shtab.FILE)
    by_metavar |= dict.fromkeys(("FOLDER", "DIR"), shtab.DIRECTORY)
    roots = parser.whole(), parser.for_verb("child", "child"), parser.for_verb("run", "childmux")
    for root in roots:
        for action in _actions(root):
            if completer := by_metavar.get(str(action.metavar)):
                vars(action)["complete"] = completer
            elif action.nargs in ("*", "+") and shell == "zsh":
                # With no list at all, zsh shows a hint for the text instead of completing flags.
                vars(action)["complete"] = {"zsh": "()"}
    return "\n".join(shtab.complete(root, shell) for root in roots)


def _actions(root: argparse.ArgumentParser) -> Iterator[argparse.Action]:
    for action in root._actions:
        yield action
        if isinstance(action, argparse._SubParsersAction):
            for below in action.choices.values():
                yield from _actions(below)
