"""The three programs."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from io import TextIOWrapper
from typing import NoReturn

from forkmux.cli import output, parser
from forkmux.core import App, Call
from forkmux.model import Declined
from forkmux.model.verbs import NAMES, RESERVED

_LISTINGS = ("ls", "inbox")  # where a user looks first after a restart


def forkmux() -> NoReturn:
    _exit(lambda: dispatch(sys.argv[1:]))


def child() -> NoReturn:
    _exit(lambda: run_verb("child", sys.argv[1:], prog="child"))


def childmux() -> NoReturn:
    _exit(lambda: run_verb("run", sys.argv[1:], prog="childmux"))


def dispatch(arguments: Sequence[str]) -> int:
    if list(arguments[:2]) == ["host", "serve"]:  # for the forkmux of another machine
        from forkmux.hosting import server

        if arguments[2:]:
            server.serve_in_terminal(arguments[2], Call.current(output.event))
        else:
            server.serve()
        return 0
    if arguments and arguments[0] in NAMES and not _is_workspace(arguments):
        return run_verb(arguments[0], arguments[1:], prog=f"forkmux {arguments[0]}")
    if len(arguments) == 2 and arguments[0] == "hook":  # for plugins, which know no Python path
        from forkmux.cli import hook

        return hook.handle(arguments[1])
    if len(arguments) > 1 and arguments[0] == "help" and arguments[1] in NAMES:
        return dispatch([*arguments[1:], "--help"])
    if arguments and arguments[0] in ("-h", "--help", "help"):
        print(parser.overview())
        return 0
    if arguments and arguments[0].startswith("-"):
        parser.whole().parse_args(arguments)
    if not arguments and not output.has_terminal():
        return run_verb("ls", [], prog="forkmux")
    from forkmux.api import serving
    from forkmux.cli import home

    app = App(Call.current(output.event))
    serving.prepare(app)
    home.run(arguments, app)
    return 0


def _is_workspace(arguments: Sequence[str]) -> bool:
    """One keeps a name that has since become a verb, when nothing follows it."""
    if len(arguments) > 1 or (name := arguments[0]) in RESERVED:
        return False
    registered = App(Call.current()).config.workspaces
    return name in registered or any(name in one.aliases for one in registered.values())


def run_verb(verb: str, arguments: Sequence[str], prog: str) -> int:
    module = parser.load(verb)
    if getattr(module, "VERBATIM", False):
        args = parser.Args(words=list(arguments))
    else:
        args = parser.for_verb(verb, prog).read(arguments)
    with closing(App(Call.current(output.event)._replace(ask=output.asker()))) as app:
        if getattr(module, "RECOVERS", True):
            from forkmux.api import serving

            serving.prepare(app)
        result = module.run(args, app)
        if isinstance(result, output.Report):
            output.show(args, result)
            if verb in _LISTINGS and not args.json:
                _mention_restore(app)
            return result.exit_code
        return int(result or 0)


def _mention_restore(app: App) -> None:
    from forkmux.workflows.workspaces import lost

    if lost.is_anything(app):
        output.notice(
            "Some of what was open when tmux ended is still closed. "
            "`forkmux restore` reopens it, and `forkmux restore --forget` ends this reminder."
        )


def _exit(command: Callable[[], int]) -> NoReturn:
    # Or Python would spend 10 ms at the end on taking the imported modules apart. Any later, and
    # the database would never be closed.
    gc.freeze()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # as the agents do, whatever the locale
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        code = command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except Declined:
        code = 1
    except BrokenPipeError:
        # The reader has had enough. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except Exception as error:
        from forkmux.present import failures

        failure = failures.explained(error)
        output.failure(failure)
        code = failure.exit_code
    sys.exit(code)
